"""The awkward files in tests/cases, and the example data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from credal_lab.examples import EXAMPLES
from credal_lab.files.reading import looks_like_matrix, read_dissimilarities, read_table
from evcore.data.examples import load_example

CASES = Path(__file__).parents[1] / "cases"
DATASETS = Path(__file__).parents[2] / "datasets"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "semicolon_decimal_comma.csv",
            {"age": [52, 63, 46], "ldl": [5.73, 4.41, 3.48], "chd": ["oui", "oui", "non"]},
        ),
        ("windows_1252.csv", {"espèce": ["Adélie", "Papou"], "µg": [3, 4]}),
        (
            "gaps_ids_and_none.csv",
            {
                "id": ["007", "008", "009", "010"],
                "ldl": [4.1, np.nan, 5.9, 3.2],
                "symptom": ["None", "mild", "None", "severe"],
            },
        ),
        (
            "title_and_blank_rows.csv",
            {"age": [52, 63, 46], "ldl": [5.73, 4.41, 3.48], "group": ["Case", "Case", "Control"]},
        ),
        (
            "r_row_names.txt",
            {"row name": ["1", "2", "3"], "x1": [-2.1, 4.4, 0.2], "x2": [-1.6, 0.3, 3.9], "y": [1, 2, 3]},
        ),
        (
            "no_header.data",
            {
                "column 1": [5.1, 7.0, 6.3],
                "column 2": [3.5, 3.2, 3.3],
                "column 3": ["setosa", "versicolor", "virginica"],
            },
        ),
        ("second_sheet.xlsx", {"plot": ["north", "south"], "2023": [1.5, 2.5], "2024": [1.7, 2.25]}),
        (
            "awkward_names.csv",
            {"<b>size</b>": [1, 2, 3, 4], "$cost$ *net*": [2, 1, 5, 4], "class": ["=1+1", "[a](b)"] * 2},
        ),
    ],
)
def test_case_reads_the_same_with_detected_and_with_given_options(name, expected):
    table = read_table(CASES / name)
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected), check_exact=True)
    assert read_table(CASES / name, **table.options).frame.equals(table.frame)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("gaps_ids_and_none.csv", '1 in "ldl"'),
        ("title_and_blank_rows.csv", '"case" as "Case"'),
        ("title_and_blank_rows.csv", "Clinic export"),
        ("windows_1252.csv", "cp1252"),
        ("second_sheet.xlsx", 'The sheet "Data" was read'),
    ],
)
def test_assumption_is_noted(name, note):
    assert note in " ".join(read_table(CASES / name).notes)


def test_lower_triangle():
    table = read_dissimilarities(CASES / "lower_triangle.csv")
    assert table.is_matrix
    assert table.frame.to_dict("list") == {"a": [0, 2, 5], "b": [2, 0, 4], "c": [5, 4, 0]}


@pytest.mark.parametrize("path", sorted(DATASETS.glob("*.csv")), ids=lambda path: path.name)
def test_example_data_agrees_with_pandas(path):
    table = read_table(path)
    expected = pd.read_csv(path, engine="pyarrow")
    if "Date Egg" in expected:
        expected["Date Egg"] = pd.to_datetime(expected["Date Egg"]).dt.as_unit("us")
    pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
    assert looks_like_matrix(table) == (path.name == "protein.csv")


def test_protein_matrix():
    expected = pd.read_csv(DATASETS / "protein.csv", engine="pyarrow").drop(columns="protein").astype(float)
    assert read_dissimilarities(DATASETS / "protein.csv").frame.equals(expected)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_the_cells_that_the_reader_gives(name):
    example = load_example(name)
    read = read_dissimilarities if example.is_matrix else read_table
    expected = read(DATASETS / f"{name}.csv").frame
    pd.testing.assert_frame_equal(example.frame.reset_index(drop=True), expected, check_exact=True)
