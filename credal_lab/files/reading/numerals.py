"""Recognise numbers and gaps, and settle the decimal mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.grid import TEXT, Cells, flags, matches
from credal_lab.files.reading.table import ReadState, quoted
from evcore._utils.progress import report
from evcore.errors import InputError

GAPS = {"", "?", "NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N", "."}
GAPS |= {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
# Among words these may mean something: a minus sign, sodium, a class called "missing".
GAPS_AMONG_NUMBERS = {gap.lower() for gap in GAPS} | {"-", "--", "–", "—", ".", "..", "missing", "-nan"}
# Stata and SAS tell kinds of gap apart by a letter.
GAPS_AMONG_NUMBERS |= {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_"}

SIGN = "[%‰$€£¥₹₩₽]"
SPACE = "[ \u00a0\u2009\u202f]"
GROUPING = "[ \u00a0\u2009\u202f'’]"
MINUS = "[−–]"
PLAIN = {mark: f"-?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?" for mark in ".,"}
AMBIGUOUS_MARK = r"[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*"


def group_mark(decimal: str) -> str:
    """The pattern of the mark that is left to separate thousands."""
    return "," if decimal == "." else r"\."


def _number_pattern(decimal: str) -> str:
    point = re.escape(decimal)
    group = group_mark(decimal)
    sign = f"(?:[-+]|{MINUS})?"
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:{group}|{GROUPING})[0-9]{{3}})+"
    indian = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"{grouped}|{indian}|[0-9]+" if decimal == "." else f"{grouped}|[0-9]+"
    digits = f"(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE]{sign}[0-9]+)?"
    unit = f"{SIGN}{SPACE}?"
    return f"(?:{sign}(?:{unit})?|{unit}{sign}){digits}(?:{SPACE}?{SIGN})?|{sign}(?:(?i:inf|infinity)|∞)"


NUMBER = {decimal: _number_pattern(decimal) for decimal in ".,"}
_MAY_BE_A_NUMBER = "(?is).*([0-9∞]|inf).*"
ANY_NUMBER = re.compile("|".join(NUMBER.values()))


def is_number(text: str) -> bool:
    return len(text) < 400 and ANY_NUMBER.fullmatch(text) is not None


def is_limit(text: str) -> bool:
    return text[:1] in "<>≤≥" and is_number(text.lstrip("<>≤≥= "))


def is_label(text: str) -> bool:
    return text.lower() not in GAPS_AMONG_NUMBERS and not is_number(text)


def _normalize_numbers(texts: pa.Array) -> pa.Array:
    """Rewrite full-width digits, and the negatives of accounts: (1.5) and 1.5-."""
    plain = pc.if_else(matches(texts, "[０-９．，－0-9.,-]+"), pc.utf8_normalize(texts, "NFKC"), texts)
    plain = pc.replace_substring_regex(plain, r"^\((.+)\)$|^(.*[.,][0-9]+)-$", r"-\1\2")
    return pc.if_else(matches(plain, ANY_NUMBER.pattern), plain, texts)


@dataclass(frozen=True)
class Numerals:
    """Cells, with those that are gaps and those that are numbers under each decimal mark."""

    cells: Cells
    gaps: np.ndarray
    readable: dict[str, np.ndarray]

    @classmethod
    def find(cls, cells: Cells) -> "Numerals":
        gaps = flags(pc.is_in(pc.ascii_lower(cells.texts), pa.array(GAPS_AMONG_NUMBERS, TEXT)))
        # Arrow compiles a pattern anew for each column, which words alone can be spared.
        if not cells.stored.any() and not matches(cells.texts.filter(~gaps), _MAY_BE_A_NUMBER).any():
            return cls(cells, gaps, {mark: np.zeros(len(gaps), dtype=bool) for mark in ".,"})
        readable = {mark: (matches(cells.texts, NUMBER[mark]) | cells.stored) & ~gaps for mark in ".,"}
        numbers = readable["."] | readable[","]
        # On their own, "(1)" and "(2)" are labels.
        if numbers.any() and (others := ~numbers & ~gaps).any():
            written = cells.texts.filter(others)
            if not (normalized := _normalize_numbers(written)).equals(written):
                texts = pc.replace_with_mask(cells.texts, pa.array(others), normalized)
                for mark in ".,":
                    readable[mark][others] = matches(normalized, NUMBER[mark])
                cells = Cells(texts, cells.stored)
        return cls(cells, gaps, readable)

    def mostly_numbers(self) -> bool:
        return bool(2 * (self.readable["."] | self.readable[","]).sum() > (~self.gaps).sum())

    def values(self, decimal: str) -> np.ndarray:
        """The numbers, with NaN for every other cell."""
        texts = self.cells.texts
        readable = self.readable[decimal]
        plain = self.cells.stored | matches(texts, PLAIN[decimal])
        values = np.full(len(texts), np.nan)
        digits = texts.filter(readable & plain)
        if decimal == ",":
            digits = pc.replace_substring(digits, ",", ".")
        values[readable & plain] = pc.cast(digits, pa.float64())
        if (formatted := readable & ~plain).any():
            group = group_mark(decimal)
            bare = pc.replace_substring_regex(texts.filter(formatted), rf"{SIGN}|{GROUPING}|{group}|\+", "")
            for written, meant in (("−", "-"), ("–", "-"), (",", "."), ("∞", "inf")):
                bare = pc.replace_substring(bare, written, meant)
            values[formatted] = pc.cast(bare, pa.float64())
        return values


def detect_decimal(columns: Sequence[Numerals], reading: ReadState) -> str:
    """One mark for the whole file: the one under which more of its numbers make sense."""
    if reading.decimal is None:
        columns = [column for column in columns if column.mostly_numbers()]
        lead = sum(int(column.readable["."].sum()) - int(column.readable[","].sum()) for column in columns)
        if lead == 0 and reading.separator and reading.separator == reading.in_first_table("separator"):
            lead = -(reading.in_first_table("decimal") == ",")
        elif lead == 0:
            _refuse_ambiguous_decimal(columns, reading)
        elif lead < 0:
            reading.notes.append("Commas in numbers were read as decimal marks.")
        reading.decimal = "," if lead < 0 else "."
    return reading.decimal


def _refuse_ambiguous_decimal(columns: Sequence[Numerals], reading: ReadState) -> None:
    """Nothing in the file shows its decimal mark, so refuse it if the mark matters."""
    example = None
    for done, column in enumerate(columns):
        report("Finding the decimal mark", done / len(columns))
        texts = column.cells.texts.filter(column.readable["."] & ~column.cells.stored)
        doubtful = texts.filter(matches(texts, AMBIGUOUS_MARK))
        with_comma = doubtful.filter(pc.match_substring(doubtful, ","))
        # Semicolons are the habit of countries that write a thousand as 1.000.
        refused = doubtful if reading.separator == ";" else with_comma
        if len(refused):
            raise InputError(
                f"In {quoted(refused[0].as_py())} the mark could be decimal or separate thousands, "
                "and nothing else in the file tells which. Choose the decimal mark.",
                "decimal",
            )
        if len(doubtful):
            example = doubtful[0].as_py()
    if example and reading.separator != ",":
        reading.notes.append(f"The point in numbers such as {quoted(example)} was read as a decimal mark.")
