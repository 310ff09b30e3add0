"""Feed the reader damaged files. It must give a sound table or raise InputError.

Usage: python -m benchmarks.fuzz_reader SECONDS [SEED]
"""

import io
import random
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat
import xlwt

from credal_lab.files.reading import looks_like_matrix, read_dissimilarities, read_table
from credal_lab.files.reading.child import ReaderFailure
from credal_lab.files.reading.source import format_of
from evcore.data.table import Table
from evcore.errors import InputError

CASES = Path(__file__).parents[1] / "tests" / "cases"
TOKENS = [
    token.encode()
    for token in [
        *",;\t |\n\r\"'#.-%€−\0\ufeff\u00a0",
        *["# ", "\n\n", ",,", "NA", "inf", "1e999", "1,234", "007", "9" * 30, "Total", "Mean", "sep=;\n"],
        *[
            "2024-01-31",
            "31/01/0000",
            " 25:61",
            "row name",
            "```\n",
            "0",
            "<",
            "> 5",
            "SD",
            ".a",
            "@data\n",
            "{",
            "Response",
            "Subtotal",
            "7:14",
        ],
    ]
]
SHARED_OPTIONS: dict[str, list[Any]] = {
    "separator": list(",; \t1é"),
    "decimal": list(".,"),
    "encoding": ["utf-8", "utf-16", "cp1252", "utf-7"],
    "sheet": ["Data", ""],
}
TABLE_OPTIONS: dict[str, list[Any]] = {
    "header": [True, False],
    "skip_rows": [0, 1, 3],
    "subheaders": [0, 1, 2, 99],
    "footer_rows": [0, 1, 99],
    "gap_marks": [["-99"], ["1", "ill", "a"]],
    "not_gaps": [["NA"]],
    "limits": ["limit", "gap"],
    "keep_case": [True, False],
}
REPAIRS = ["similarities", "symmetrize", "zero_diagonal", "fill_gaps", "clip_negative"]


def samples() -> list[bytes]:
    frame = pd.DataFrame({"x": [1.5, None], "n": [1, 2], "kind": "a", "day": pd.Timestamp("2024-01-31")})
    ods = io.BytesIO()
    xls = io.BytesIO()
    frame.to_excel(ods, engine="odf")
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for index, value in enumerate(["a", "b", 0, 1.5, 1.5, 0]):
        sheet.write(*divmod(index, 2), value)
    book.save(xls)
    texts = [b"0\n2 0\n5 4 0\n", b"0,2,5\n2,0,4\n5,4,0\n", b"  a b\nb 2\nc 5 4\n", frame.to_csv().encode()]
    cases = [path.read_bytes() for path in sorted(CASES.iterdir()) if path.is_file()]
    paths = [
        path for folder in ("exports", "files", "columns") for path in sorted((CASES / folder).iterdir())
    ]
    cases += [path.read_bytes() for path in paths if path.suffix not in (".sas7bcat", ".png", ".tif")]
    sas = io.BytesIO()
    with zipfile.ZipFile(sas, "w") as archive:
        for path in sorted((CASES / "exports").glob("*.sas7b*")):
            archive.write(path, path.name)
    cases.append(sas.getvalue())
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("sav", "por", "dta", "xport"):
            getattr(pyreadstat, f"write_{kind}")(frame.rename(columns=str.upper), Path(folder) / kind)
            cases.append((Path(folder) / kind).read_bytes())
    return [*cases, *texts, frame.to_parquet(compression=None), ods.getvalue(), xls.getvalue()]


def mutate(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 4, 10])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 3, 20, len(data)])
        replacements = [b"", chance.choice(TOKENS), chance.choice(TOKENS), data[start:end] * 2]
        replacement = chance.choice([*replacements, chance.randbytes(min(end - start, 4))])
        data = data[:start] + replacement + data[end:]
    return data


def mutate_member(data: bytes, chance: random.Random) -> bytes:
    """Damage a workbook's XML, since damage to the archive rarely gets past its checksum."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(file, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            holds_cells = "sheet" in name or name == "content.xml"
            copy.writestr(name, mutate(content, chance) if holds_cells and chance.random() < 0.7 else content)
    return file.getvalue()


def check(table: Table) -> None:
    frame = table.frame
    assert frame.size and isinstance(frame.index, pd.RangeIndex) and frame.columns.is_unique
    assert all(isinstance(name, str) and name for name in frame.columns)
    assert all(str(dtype) in ("int64", "float64", "str") or dtype.kind == "M" for dtype in frame.dtypes)
    assert isinstance(looks_like_matrix(table), bool)
    if table.is_matrix:
        values = frame.to_numpy()
        assert (values == values.T).all() and (values >= 0).all() and not values.diagonal().any()


def main(seconds: float, seed: int) -> int:
    chance = random.Random(seed)
    originals = samples()
    # Files that need a child process take far longer than the rest, so they are drawn less often.
    weights = [1 if format_of(data) in ("text", "parquet") else 0.05 for data in originals]
    outcomes: Counter[str] = Counter()
    places = set()
    warnings.simplefilter("error")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        data = original = chance.choices(originals, weights)[0]
        data = (mutate_member if data.startswith(b"PK") and chance.random() < 0.7 else mutate)(data, chance)
        as_matrix = chance.random() < 0.4
        choices = SHARED_OPTIONS | ({name: [True] for name in REPAIRS} if as_matrix else TABLE_OPTIONS)
        options: dict[str, Any] = {
            name: chance.choice(values)
            for name, values in choices.items()
            if chance.random() < (0.6 if name in REPAIRS else 0.08)
        }
        try:
            if not as_matrix and chance.random() < 0.15:
                options["like"] = read_table(original)
            check(read_dissimilarities(data, **options) if as_matrix else read_table(data, **options))
            outcomes["read"] += 1
        except Exception as error:
            if isinstance(error, InputError) and not isinstance(error, ReaderFailure):
                outcomes["refused"] += 1
                continue
            outcomes["failed"] += 1
            place = tuple(
                (frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)
            )
            if (place, type(error)) not in places:
                places.add((place, type(error)))
                with tempfile.NamedTemporaryFile(prefix="fuzz-", delete=False) as file:
                    file.write(data)
                print(f"{file.name}: {as_matrix=}, {options=}\n{traceback.format_exc()}")
    print(f"{outcomes.total():,} files: {dict(outcomes)}")
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0))
