"""A program that prints the workbook or statistical file on its standard input, as lines of JSON.

Calamine lays out a sheet as a full rectangle and aborts when that cannot be allocated, so one far-away
cell would end the whole server. Here it ends only this process, under a cap on memory. The program
imports nothing from evcore, so that it starts quickly.
"""

import contextlib
import datetime
import io
import json
import re
import sys
import unicodedata
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

# The exit status when a library finds fault with the file. Any other failure is this program's own.
BAD_FILE = 65
_CALAMINE_FINDINGS = {"CalamineError", "PasswordError", "WorksheetNotFound", "XmlError", "ZipError"}
_READSTAT_FINDINGS = {"ReadstatError", "PyreadstatError", "UnicodeDecodeError", "OverflowError"}
_ARCHIVE_FINDINGS = {"BadZipFile"}
# By name, as a panic has no class to import, and calamine's complaints about a call subclass its findings.
_FINDINGS = {"PanicException", *_CALAMINE_FINDINGS, *_READSTAT_FINDINGS, *_ARCHIVE_FINDINGS}
_UNSEEN_IN_XLSX = {
    "hidden": rb'<(?:row|col) [^<>]*?hidden="(?:1|true)"',
    "uncomputed": rb'<c (?![^<>]*t="str")[^<>]*+><f(?:[^<>]*/>|[^<]*+</f>)(?:<v ?/>|<v></v>)?</c>',
}
_UNSEEN_IN_ODS = {
    "hidden": rb'table:visibility="(?:collapse|filter)"',
    "unfilled": rb'table:number-rows-spanned="(?!1")',
}


def _cap_memory(n_bytes: int) -> None:
    # Windows has no such cap, and a host may have set a lower one.
    with contextlib.suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (n_bytes, n_bytes))


def _plain(cell: Any) -> str | float:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return int(cell) if abs(cell) < 1e15 and cell == int(cell) else float(cell)
    if isinstance(cell, datetime.timedelta):
        hours, rest = divmod(abs(cell), datetime.timedelta(hours=1))
        return f"{'-' if cell.days < 0 else ''}{hours}:{str(rest).removeprefix('0:')}"
    return unicodedata.normalize("NFC", str(cell))


def print_sheet(memory: int, wanted: str | None, loads_merged: bool) -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _cap_memory(memory)
    file = io.BytesIO(sys.stdin.buffer.read())
    workbook = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    print(json.dumps(names), flush=True)
    if wanted is not None and wanted not in names:
        return
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = (visible or names) if wanted is None else [wanted]
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=loads_merged) for name in candidates)
    sheet = max(loaded, key=lambda sheet: sheet.height * sheet.width)
    ranges = sheet.merged_cell_ranges if loads_merged else []
    tall = [(top, bottom, left) for (top, left), (bottom, right) in ranges if top < bottom and left == right]
    counts = {"merged": len(tall)}
    # A workbook that is not laid out as usual may still be read, only without these remarks.
    with contextlib.suppress(zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError):
        counts |= _count_unseen(zipfile.ZipFile(file), workbook.sheet_names.index(sheet.name))
    print(json.dumps([sheet.name, counts]))
    if sheet.start is not None:
        _print_rows(sheet, {(top, left - sheet.start[1]): bottom for top, bottom, left in tall})


def _count_unseen(archive: zipfile.ZipFile, position: int) -> dict[str, int]:
    """Where the cells that calamine gives differ from what a spreadsheet would show."""
    if "content.xml" in archive.namelist():
        xml = archive.read("content.xml").split(b"<table:table ")[position + 1]
        return {name: len(re.findall(pattern, xml)) for name, pattern in _UNSEEN_IN_ODS.items()}
    book = archive.read("xl/workbook.xml")
    entry = ElementTree.fromstring(book).findall("{*}sheets/{*}sheet")[position]
    link = [value for key, value in entry.items() if key.endswith("}id")][-1]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    counts = {name: len(re.findall(pattern, xml)) for name, pattern in _UNSEEN_IN_XLSX.items()}
    # Some programs store 0 for every formula, and ask the spreadsheet to work them out on opening.
    if b'fullCalcOnLoad="1"' in book and not re.search(rb"</f><v>(?!0?</v>)", xml):
        counts["zeroed"] = xml.count(b"</f><v>0</v>")
    return counts


def _print_rows(sheet: Any, bottoms: dict[tuple[int, int], int]) -> None:
    """bottoms: by the row and column of a merged cell, the last row that it spans."""
    columns = sorted({column for _, column in bottoms if 0 <= column < sheet.width})
    spanning: dict[int, tuple[int, Any]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        if row.count("") < len(row):
            for column in columns:
                if (index, column) in bottoms:
                    spanning[column] = bottoms[index, column], row[column]
                elif column in spanning and index <= spanning[column][0]:
                    row[column] = spanning[column][1]
            print(json.dumps([index + 1, [_plain(cell) for cell in row]]))


def _labels_from_catalogue(formats: dict[str, str], catalogue: Any) -> dict[str, dict[Any, str]]:
    """Each SAS column's value labels. A column may add a width to its format's name, as in SEXF8."""
    labels = {name.upper().rstrip(".0123456789"): each for name, each in catalogue.value_labels.items()}
    return {column: labels.get(name.upper().rstrip(".0123456789"), {}) for column, name in formats.items()}


def _unzipped(data: bytes, members: list[str]) -> list[bytes]:
    try:
        return list(map(zipfile.ZipFile(io.BytesIO(data)).read, members))
    except (zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise zipfile.BadZipFile from error


def print_columns(
    memory: int, kind: str, members: list[str], keeps_bytes: bool, most_rows: int, most_columns: int
) -> None:
    """The shape and the bytes of a row, and then a line for each column unless there are too many.

    members: in a zipped SAS file, the name of the table and then of its catalogue, if any.
    keeps_bytes: give each byte of text as one character, for the caller to decode.
    """
    import pyreadstat

    _cap_memory(memory)
    data = sys.stdin.buffer.read()
    catalogues: list[bytes] = []
    if members:
        kind = "sas7bdat"
        data, *catalogues = _unzipped(data, members)
    read = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {"output_format": "dict"} | ({"encoding": "ISO-8859-1"} if keeps_bytes else {})
    declared = {"user_missing": True} if kind == "sav" else {}
    about = read(io.BytesIO(data), metadataonly=True, **options, **declared)[1]
    if (about.number_rows or 0) > most_rows or about.number_columns > most_columns:
        print(json.dumps([about.number_rows or 0, about.number_columns, 0]))
        return
    value_labels = about.variable_value_labels
    if catalogues:
        catalogue = pyreadstat.read_sas7bcat(io.BytesIO(catalogues[0]), **options)[1]
        value_labels = _labels_from_catalogue(about.variable_to_label, catalogue)
    columns = read(io.BytesIO(data), row_limit=most_rows + 1, disable_datetime_conversion=True, **options)[0]
    n_rows = max(map(len, columns.values()), default=0)
    print(json.dumps([n_rows, len(columns), sum(about.variable_storage_width.values())]))
    for name, values in columns.items():
        cells = [None if value != value or value == "" else value for value in values]
        described = {
            "name": name,
            "label": about.column_names_to_labels.get(name),
            "level": about.variable_measure.get(name),
            "format": about.original_variable_types.get(name),
            "value_labels": list(value_labels.get(name, {}).items()),
            "missing": [[each["lo"], each["hi"]] for each in about.missing_ranges.get(name, [])],
            "is_text": any(isinstance(cell, str) for cell in cells),
            "values": cells,
        }
        print(json.dumps(described))


if __name__ == "__main__":
    kind, options, memory = json.loads(sys.argv[1])
    try:
        (print_sheet if kind == "workbook" else print_columns)(memory, *options)
    except BaseException as error:
        if type(error).__name__ not in _FINDINGS:
            raise
        print(error, file=sys.stderr)
        sys.exit(BAD_FILE)
