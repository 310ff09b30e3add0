"""Footnotes and reference links, spelt out. A lesson is shown in pieces, and each must stand alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from markdown_it.common.utils import normalizeReference

_CODE_OR_FORMULA = r"```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\\."
FOOTNOTE = r"\[\^(?P<note>[^\]\s]+)\]"
_LINK = r"\[(?P<text>[^\[\]]+)\](?:\[(?P<label>[^\[\]]*)\])?(?!\()"
_MARK = re.compile(f"{_CODE_OR_FORMULA}|{FOOTNOTE}|{_LINK}", re.DOTALL)
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class References:
    """Addresses and notes, by their labels. cited: the notes' labels, in the order of first use."""

    addresses: Mapping[str, str]
    notes: Mapping[str, str]
    cited: list[str] = field(default_factory=list)

    def spelt_out(self, text: str) -> str:
        return _MARK.sub(self._replacement, text)

    def _replacement(self, mark: re.Match[str]) -> str:
        if mark["note"] in self.notes:
            if mark["note"] not in self.cited:
                self.cited.append(mark["note"])
            # Notes 2 and 1 side by side must not read as 21.
            gap = "\N{THIN SPACE}" if mark.string.startswith("[^", mark.end()) else ""
            return str(self.cited.index(mark["note"]) + 1).translate(_RAISED) + gap
        address = self.addresses.get(normalizeReference(mark["label"] or mark["text"] or ""))
        return f"[{mark['text']}]({address})" if address else mark[0]

    def footer(self) -> str:
        """The notes that were cited, as a numbered list. One that cites another makes the list grow."""
        notes = (self.spelt_out(self.notes[label]).replace("\n", "\n    ") for label in self.cited)
        return "\n".join(f"{number}. {note}" for number, note in enumerate(notes, 1))
