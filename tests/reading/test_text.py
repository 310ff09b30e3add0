import gzip
import io

import numpy as np
import pandas as pd
import pytest

from credal_lab.files.reading import read_table
from evcore.errors import InputError

CLEAN = {"x": [1.5, 2.5, 4.0], "n": [3, 8, 5], "kind": ["a", "b", "a"]}
ROWS = "1.5,3,a\n2.5,8,b\n4.0,5,a\n"
CSV = "x,n,kind\n" + ROWS


def read(text, **options):
    return read_table(text.encode(), **options)


def assert_reads(text, expected, **options):
    table = read(text, **options)
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected), check_exact=True)
    return " ".join(table.notes)


def column_of(values):
    return "value\tn\n" + "".join(f"{value}\t1\n" for value in values)


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace("\n", "\r"),
        CSV.replace("\n", "\r\r\n"),
        CSV.replace("\n", ",\n"),
        CSV.replace(",", " , "),
        CSV.replace(",", "|"),
        CSV.replace(",", " \t  "),
        CSV.replace(",", " ").replace(".", ","),
        CSV.replace(",", ";").replace(".", ","),
        CSV.strip(),
        CSV + "\x1a",
        CSV + ",,\n  \n",
        CSV + "Total,16,\n",
        CSV + "Mean,5.33,\n",
        CSV + "\nSource: the clinic\n",
        CSV + "# the end\n",
        "sep=:\n" + CSV.replace(",", ":"),
        f"```csv\n{CSV}```\n",
        "Results of the trial\n" + CSV,
        "Exported,2024-01-31\nRows,3\n\n" + CSV,
        "Exported,2024-01-31,\nRows,3,\n" + CSV,
        "# one, two, three\n" * 200 + CSV,
        "# made by hand\n# " + CSV.replace(",", " "),
        "size,,label\n" + CSV,
        "size,size,label\n" + CSV,
        "x,n,kind\ncm,count,\n" + ROWS,
        "x,n,kind\n-,-,\n" + ROWS,
        "x,n,kind\n" + ROWS.replace("\n", ",\n"),
        CSV.replace("2.5", "x,n,kind\n2.5"),
        "|x|n|kind|\n|---|---|---|\n|1.5|3|a|\n|2.5|8|b|\n|4.0|5|a|\n",
    ],
    ids=lambda text: repr(text[:30]),
)
def test_dialects_give_the_clean_table(text):
    assert_reads(text, CLEAN)
    assert_reads(text, CLEAN, **read(text).options)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000.0]),
        (["1.234,5", "2.000"], [1234.5, 2000.0]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1\u202f234,5", "1 000"], [1234.5, 1000.0]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567.0]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["12%", "7.5 %"], [12.0, 7.5]),
        (["-$3.50", "$-2", "4 €"], [-3.5, -2.0, 4.0]),
        (["−2.5", "+1e−3", ".5", "5."], [-2.5, 0.001, 0.5, 5.0]),
        (["(1,234.5)", "0.25-", "３９．１", "2"], [-1234.5, -0.25, 39.1, 2.0]),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["Inf", "-infinity", "1"], [np.inf, -np.inf, 1.0]),
        (["1", "NA", "-", ".", "#DIV/0!", "", "NULL"], [1.0] + [np.nan] * 6),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["+", "-", "Na", "None", "NA"], ["+", "-", "Na", "None", np.nan]),
        (["ab", "AB", "cd", "ef", "gh"], ["ab", "AB", "cd", "ef", "gh"]),
        (["big  cat", "Big Cat", "Big Cat", "dog"], ["Big Cat", "Big Cat", "Big Cat", "dog"]),
        (["2024-01-31", "", "2024-02-01 8:30"], pd.to_datetime(["2024-01-31 0:00", None, "2024-02-01 8:30"])),
        (["31/01/2024", "1/2/2024"], pd.to_datetime(["2024-01-31", "2024-02-01"])),
        (["1/31/2024", "1/2/2024"], pd.to_datetime(["2024-01-31", "2024-01-02"])),
        (["31 Jan 2024"], pd.to_datetime(["2024-01-31"])),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"]),
        (["2024-13-45"], ["2024-13-45"]),
    ],
    ids=str,
)
def test_values(written, meant):
    assert_reads(column_of(written), {"value": meant, "n": 1})


@pytest.mark.parametrize("text", ["x\ty\n1,234\t2\n", 'x,y\n"1,234",2\n', "x;y\n1.234;2\n"])
def test_ambiguous_decimal_mark_is_asked_for(text):
    with pytest.raises(InputError, match=r"1.234") as refusal:
        read(text)
    assert refusal.value.option == "decimal"
    assert {read(text, decimal=mark).frame["x"][0] for mark in ".,"} == {1.234, 1234}


def test_decimal_mark_is_settled_by_another_column_or_by_convention():
    assert_reads("x;y\n1.234;2,5\n", {"x": [1234], "y": [2.5]})
    assert assert_reads("x,y\n1.234,2\n", {"x": [1.234], "y": [2]}) == ""
    assert "1.234" in assert_reads("x\ty\n1.234\t2\n", {"x": [1.234], "y": [2]})


@pytest.mark.parametrize(
    ("written", "meant", "note"),
    [
        (["1", "2", "low", "4"], [1, 2, np.nan, 4], '"low" in row 3 (line 4)'),
        (["low", "1", "2", "4"], [np.nan, 1, 2, 4], '"low" in row 1 (line 2)'),
        (
            ["1", "2", "3a", "3b", "4"],
            ["1", "2", "3a", "3b", "4"],
            '"3a" in row 3 (line 4), "3b" in row 4 (line 5)',
        ),
        (["1", "(2)", "3"], [1, -2, 3], '"(2)" in row 2 (line 3), which was read as -2'),
        (["5 mg", "10 mg"], ["5 mg", "10 mg"], "move their unit"),
        (["1.5", "2.5", "3,5", "4.5"], ["1.5", "2.5", "3,5", "4.5"], '"3,5" in row 3'),
    ],
)
def test_stray_text_is_reported(written, meant, note):
    assert note in assert_reads(column_of(written), {"value": meant, "n": 1})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,a (2),,A\n1,2,3,4,5\n", {"a": [1], "a (3)": [2], "a (2)": [3], "column 4": [4], "A": [5]}),
        ('"","x"\n"1",5\n"2",6\n', {"row name": ["1", "2"], "x": [5, 6]}),
        ("0,1\n1.5,2.5\n", {"0": [1.5], "1": [2.5]}),
        ("1,2\n3,4\n", {"column 1": [1, 3], "column 2": [2, 4]}),
        (
            "1.5,,\n3.5,4,a\n4.5,5,a\n",
            {"column 1": [1.5, 3.5, 4.5], "column 2": [None, 4, 5], "column 3": [None, "a", "a"]},
        ),
        ("red,big\nred,small\n", {"column 1": ["red", "red"], "column 2": ["big", "small"]}),
        ("colour,size\nred,small\n", {"colour": ["red"], "size": ["small"]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("name\nAnn Lee\nBo Li\n", {"name": ["Ann Lee", "Bo Li"]}),
        ("full name\nAnn Lee\n", {"full name": ["Ann Lee"]}),
        ("group\nclass 1\nclass 2\n", {"group": ["class 1", "class 2"]}),
        ("body mass\n1.5\n2.5\n", {"body mass": [1.5, 2.5]}),
        ('a,b\n"x\ny",1\n"say ""hi""",2\n', {"a": ["x\ny", 'say "hi"'], "b": [1, 2]}),
        ("a,b\n#f00,1\n#0f0,2\n", {"a": ["#f00", "#0f0"], "b": [1, 2]}),
        ("a,b\naverage,1\ngood,2\naverage,3\n", {"a": ["average", "good", "average"], "b": [1, 2, 3]}),
        ("a,b\ngood,1\npoor,2\naverage,7\n", {"a": ["good", "poor", "average"], "b": [1, 2, 7]}),
        ("a,b\n# 1,1\n# 2,2\n", {"a": ["# 1", "# 2"], "b": [1, 2]}),
        ("#,b\n1,1\n2,2\n", {"#": [1, 2], "b": [1, 2]}),
        ("g,a,b\nu,x,x\nv,1,2\nw,3,4\n", {"g": ["u", "v", "w"], "a": ["x", "1", "3"], "b": ["x", "2", "4"]}),
        ('"a|b" "c"\n"1" "d|e"\n', {"a|b": [1], "c": ["d|e"]}),
        ('"a b","c;"\n0,0\n', {"a b": [0], "c;": [0]}),
        ("a,b\n1,2\n3\n5,6\n", {"a": [1, 3, 5], "b": [2, None, 6]}),
    ],
    ids=lambda value: repr(value) if isinstance(value, str) else "",
)
def test_layouts(text, expected):
    assert_reads(text, expected)


def test_keywords_overrule_detection():
    assert_reads("x\nu\t5\nv\t6\n", {"row name": ["u", "v"], "x": [5, 6]}, skip_rows=0, header=True)
    assert_reads("a,b\n1,2\n3,4\n5,6\n", {"3": [5], "4": [6]}, skip_rows=2, header=True)
    assert_reads("a,b\nc,d\n", {"column 1": ["a,b", "c,d"]}, separator=";", header=False)
    assert read_table("città,n\n1,2\n".encode("cp850"), encoding="cp850").frame.columns[0] == "città"


@pytest.mark.parametrize(
    ("source", "options", "message", "option"),
    [
        (b" \n,,\n", {}, "empty", None),
        (b"a,b\n", {}, "no rows", "header"),
        (b'a,b\n1,"x\n2,y\n', {}, "line 2 opens a quotation mark", "separator"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", {}, "Line 3 has 3 cells", "separator"),
        (b"a b c\n1 2 3\n4 5\n6 7 8\n", {}, "Line 3 has 2 cells", "separator"),
        (b'[{"a": 1}]', {}, "JSON", None),
        (bytes(range(256)), {}, "not a table", "encoding"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), {}, "compressed", None),
        (b"a\n\xe9\n", {"encoding": "utf-8"}, "encoding", "encoding"),
        (b"a\n1\n", {"encoding": "nonsense"}, "encoding", "encoding"),
        (b"a\n1\n", {"separator": ";;"}, "one character", "separator"),
        (b"a\n1\n", {"decimal": ";"}, "point or a comma", "decimal"),
        (b"a\n1\n", {"header": 0}, "True or False", "header"),
        (b"a\n1\n", {"skip_rows": -1}, "whole number", "skip_rows"),
        (b"a\n1\n", {"skip_rows": 9}, "skip fewer", "skip_rows"),
        ("no such file.csv", {}, "cannot be opened", None),
        (io.StringIO("a\n1\n"), {}, "binary mode", None),
    ],
)
def test_refusals(source, options, message, option):
    with pytest.raises(InputError, match=message) as refusal:
        read_table(source, **options)
    assert refusal.value.option == option


def test_a_file_object_can_be_read_twice():
    upload = io.BytesIO(CSV.encode())
    assert [read_table(upload).frame.to_dict("list") for _ in range(2)] == [CLEAN, CLEAN]


def held_out_notes_are_bounded():
    table = read(",".join(f"id{n}" for n in range(100)) + "\n" + ",".join(["007"] * 100))
    assert len(table.notes) == 30
    assert table.notes[-1] == "71 more notes are not shown."
