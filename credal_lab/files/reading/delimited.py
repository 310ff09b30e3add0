"""Split text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from credal_lab.files.reading.grid import Grid, build_grid
from credal_lab.files.reading.numerals import GAPS, is_number
from credal_lab.files.reading.source import SPARE_ROWS, require_shape
from credal_lab.files.reading.table import ReadState, listed
from credal_lab.limits import limit
from evcore._utils.progress import report
from evcore.errors import InputError

# In order of preference: the earlier a sign, the rarer it is inside a cell.
SEPARATORS = "\t;|, "
SAMPLE_LINES = 100
SAMPLE_CHARACTERS = 200_000
LINE = re.compile(r"(?=[\s\S])[^\n\r]*+(?:\r?\r\n|[\r\n])?")
EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
CODE_FENCE = re.compile(r"```\w*\s*")
_TABULAR = re.compile(r'[\t|]|[,;][^\s0-9]|[^0-9][,;][0-9]|" "')
_QUOTED_NAMES = re.compile(r'("[^"]*")+( ("[^"]*")+)+')


def read_delimited(text: str, reading: ReadState) -> Grid:
    report("Reading the rows", 0)
    n_lines = text.count("\n") or text.count("\r")
    if '"' not in text:
        require_shape(n_lines, 1, spare=True)
    skipped = reading.skip_rows or 0
    if hint := EXCEL_HINT.match(text):
        reading.separator = reading.separator or hint[1]
        skipped = max(skipped, 1)
    if not reading.separator:
        sample = _sample(text, skipped)
        if _is_prose(sample):
            raise InputError(
                "The file holds sentences, not rows of a table. If it is a table, choose its separator.",
                "separator",
            )
        reading.separator = _detect_separator(sample)
    return build_grid(_records(text, skipped, reading.separator, reading), reading, n_lines)


def _lines(text: str, skipped: int) -> Iterator[str]:
    lines = islice(map(re.Match.group, LINE.finditer(text)), min(skipped, len(text)), None)
    if text.startswith("```"):
        return ("\n" if CODE_FENCE.fullmatch(line) else line for line in lines)
    return lines


def _quote_of(sample: list[str], separator: str) -> str:
    """Weka and MATLAB write single quotation marks. An apostrophe does not enclose a cell in most lines."""
    edge = re.escape(separator)
    enclosed = re.compile(f"(?:^|{edge}) *'[^']*' *(?:{edge}|$)")
    n_enclosing = sum(bool(enclosed.search(line.strip())) for line in sample)
    return "'" if 2 * n_enclosing >= max(len(sample), 1) and not any('"' in line for line in sample) else '"'


def _split(lines: Iterator[str], separator: str, quote: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _records(text: str, skipped: int, separator: str, reading: ReadState) -> Iterator[tuple[int, list[str]]]:
    last_line = limit("MAX_ROWS") + SPARE_ROWS
    # Separators may also be padding or lie between quotes, so the exact count of cells comes later.
    most_separators = 40 * limit("MAX_COLUMNS") + csv.field_size_limit()
    first = skipped
    line_number = skipped
    separators = 0
    spanning = []

    def checked_lines() -> Iterator[str]:
        nonlocal line_number, separators
        for line in _lines(text, skipped):
            line_number += 1
            separators += line.count(separator) + (line.count("\t") if separator == " " else 0)
            if separators > most_separators:
                require_shape(1, separators)
            yield line
        if line_number > first:
            raise csv.Error

    try:
        for n_records, row in enumerate(
            _split(checked_lines(), separator, _quote_of(_sample(text, skipped), separator))
        ):
            if n_records > last_line:
                require_shape(n_records, 1)
            if line_number > first + 1:
                spanning.append(str(first + 1))
            yield first + 1, row
            first = line_number
            separators = 0
    except csv.Error as error:
        raise InputError(
            f"A cell in line {first + 1} opens a quotation mark that is never closed, or is longer than "
            f"{csv.field_size_limit():,} characters. Correct that line, or choose another separator.",
            "separator",
        ) from error
    if spanning:
        reading.notes.append(f"A quoted cell runs over several lines from line {listed(spanning)}.")


def _sample(text: str, skipped: int) -> list[str]:
    lines: list[str] = []
    room = SAMPLE_CHARACTERS
    for line in islice(_lines(text, skipped), SPARE_ROWS):
        if line.strip() and not line.startswith("# "):
            lines.append(line[: SAMPLE_CHARACTERS // 4])
            room -= len(line)
            if len(lines) == SAMPLE_LINES or (room < 0 and len(lines) > 3):
                break
    return lines


def _is_prose(lines: list[str]) -> bool:
    """Clauses of several words, with a space after each comma, and a full stop now and then."""
    lines = [line.strip() for line in lines]
    if any(_TABULAR.search(line) for line in lines):
        return False
    clauses = [clause.strip() for line in lines for clause in line.split(",") if clause.strip()]
    n_long = sum(len(clause.split()) >= 3 for clause in clauses)
    n_sentences = sum(line.endswith((".", "?", "!")) for line in lines[1:])
    words = " ".join(lines).split()
    is_wordy = 5 * sum(is_number(word.rstrip(",")) or word in GAPS for word in words) < len(words)
    is_varied = 10 * len(set(clauses)) > 9 * len(clauses)
    return is_wordy and is_varied and 2 * n_long >= len(clauses) and 4 * n_sentences >= len(lines)


def _detect_separator(lines: list[str]) -> str:
    commas = ["," in line for line in lines]
    # A name above values such as 1,5 is a single column.
    is_column = any(commas) and not commas[0] and all(is_number(line.strip()) for line in lines[1:])
    if is_column and (len(lines) > 2 or not is_number(lines[0].strip())):
        return "\t"
    scores = {separator: score for separator in SEPARATORS if (score := _score(lines, separator))}
    return max(scores, key=scores.__getitem__, default="\t" if any(commas) else ",")


def _score(lines: list[str], separator: str) -> tuple[bool, float] | None:
    """A good separator gives rows of one length and leaves numbers whole."""
    try:
        rows = list(_split(iter(lines), separator, _quote_of(lines, separator)))
    except csv.Error:
        return None
    widths = [len(row) for row in rows if len(row) > 1]
    lower_half = rows[len(rows) // 2 :]
    mostly_split = 2 * len(widths) >= len(rows) or all(len(row) > 1 for row in lower_half)
    if not widths or not mostly_split:
        return None
    regularity = Counter(widths).most_common(1)[0][1] / len(rows)
    numbers = [cell for row in rows for cell in row if is_number(cell.strip())]
    in_numbers = sum(map(len, numbers)) / sum(map(len, lines))
    leaves_quote_open = "".join(rows[-1]).endswith(("\n", "\r"))
    is_regular = regularity == 1 and not leaves_quote_open
    if separator != " ":
        return is_regular, regularity + in_numbers
    only_numbers = len(numbers) == sum(map(len, rows))
    # Words are separated by spaces too, so it takes more to believe in columns.
    has_names = any(len(row) > 1 and not any(map(is_number, row)) for row in rows[:2])
    is_phrases = len(rows[0]) == 1 and not has_names and 2 * len(numbers) <= sum(map(len, rows))
    if is_phrases or not (numbers or '" "' in lines[-1]):
        return None
    is_quoted = all('" "' in line for line in lines) or bool(_QUOTED_NAMES.fullmatch(lines[0].strip()))
    return is_regular and (only_numbers or is_quoted), regularity + in_numbers
