"""The field's words, in plain ones."""

import re

from credal_lab.paths import APP_FOLDER

_LESSON = (APP_FOLDER / "course" / "glossary.md").read_text(encoding="utf-8")
GLOSSARY = dict(re.findall(r"^\*\*(.+?)\.\*\* (.+)$", _LESSON, re.MULTILINE))
# The words that show their meaning where they occur in a sentence.
TERMS = {
    **{
        term.lower(): GLOSSARY[term] for term in ("Belief", "Plausibility", "Ignorance", "Conflict", "Stress")
    },
    **{term.lower(): GLOSSARY[term] for term in ("Outlier", "Nonspecificity", "Credal partition")},
    **dict.fromkeys(("masses", "mass is", "its mass", "mass function"), GLOSSARY["Mass function"]),
    "plausible": GLOSSARY["Plausibility"],
    "outliers": GLOSSARY["Outlier"],
}
