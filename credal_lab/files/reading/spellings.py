"""Decide which names that differ only in case, spaces or a final full stop are one name."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.grid import TEXT, flags
from credal_lab.files.reading.table import listed, quoted
from evcore._utils.progress import report
from evcore.data.second_table import is_genotype

# Where nearly every value is different, they are names, and case may be all that tells two apart.
MOST_CLASSES_PER_ROW = 0.75
# A spelling this common is meant, and no slip of the shift key.
COMMON_COUNT = 3
COMMON_SHARE = 0.1
_THREE_LETTERS = re.compile(r"[^\W\d_]{3}")


def merge_spellings(encoded: pa.DictionaryArray, keep_case: bool | None, notes: list[str]) -> pa.Array:
    """For each distinct text, the commonest spelling of the name that it stands for."""
    spellings = encoded.dictionary
    if keep_case:
        return spellings
    report("Comparing the spellings", 0)
    spaced = pc.replace_substring_regex(pc.utf8_normalize(spellings, "NFKC"), r"\s+", " ")
    if flags(pc.ends_with(spaced, ".")).any():
        spaced = pc.replace_substring_regex(spaced, r"([^0-9 .]{2})\.$", r"\1")
    report("Comparing the spellings", 0.5)
    folded = pc.utf8_lower(spaced)
    counts = pd.Series(np.bincount(encoded.indices.drop_null(), minlength=len(spellings)))
    n_names = len(pc.unique(folded))
    if n_names == len(spellings) or n_names > MOST_CLASSES_PER_ROW * counts.sum():
        return spellings
    keys = folded.to_pandas()
    if keep_case is None:
        cased = spaced.to_pandas()
        is_meant = keys.isin(_names_whose_case_is_meant(cased, keys, counts))
        keys = keys.mask(is_meant, cased)
        if is_meant.any():
            kept = listed([quoted(text) for text in cased[is_meant].unique()[:5]], cased[is_meant].nunique())
            notes.append(f"has codes that differ only in case, which were kept apart: {kept}.")
    chosen = counts.groupby(keys).transform("idxmax").to_numpy()
    merged = spellings.take(chosen).cast(TEXT)
    changed = np.flatnonzero(chosen != np.arange(len(chosen))).tolist()
    if changed:
        pairs = [f"{quoted(spellings[i].as_py())} as {quoted(merged[i].as_py())}" for i in changed[:5]]
        shown = listed(pairs, len(changed))
        notes.append(f"has names that differ only in case, spaces or a full stop, now merged: {shown}.")
    return merged


def _names_whose_case_is_meant(cased: pd.Series, keys: pd.Series, counts: pd.Series) -> set[str]:
    uses = counts.groupby([keys, cased]).sum()
    by_name = uses.groupby(level=0)
    n_spellings = by_name.size()
    varied = n_spellings.index[n_spellings > 1]
    # Where Yes is also yes, case is a matter of typing, and so No is also no.
    is_varied = keys.isin(varied)
    is_word = cased[is_varied].map(lambda text: _is_word(text) and not is_genotype(text)).astype(bool)
    if is_word.groupby(keys[is_varied]).all().any():
        return set()
    is_common = (uses >= COMMON_COUNT) & (uses >= COMMON_SHARE * by_name.transform("sum"))
    n_common = is_common.groupby(level=0).sum()
    return {name for name in varied if n_common[name] > 1 or is_genotype(name)}


def _is_word(text: str) -> bool:
    """Three letters or more, no digit, and capitals where a typist would put them."""
    is_typed = text.islower() or text.isupper() or text.istitle() or text == text.capitalize()
    return is_typed and not any(map(str.isdigit, text)) and _THREE_LETTERS.search(text) is not None
