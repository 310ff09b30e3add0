"""Files as survey tools, laboratories and statistical programs export them."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from credal_lab.export.sheets import as_written
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.recipe import label_keywords
from credal_lab.settings.values import as_given
from evcore import InputError, TooLargeError, read_dissimilarities, read_labels, read_table
from evcore.data.roles import suggest_roles
from tests.support import CASES, uploaded

EXPORTS = CASES / "exports"


def read(name, **keywords):
    table = read_table(EXPORTS / name, **keywords)
    return table.frame, " ".join(table.notes)


@pytest.mark.parametrize(
    ("name", "n_rows", "kinds", "note"),
    [
        ("qualtrics.csv", 12, "MOiiOiiO", "second header: line 2"),
        ("orange.tab", 8, "OOO", "discrete"),
        ("survey_subheader.csv", 8, "iOOO", "Response"),
        ("survey_grid.csv", 8, "iOiiO", "Apple"),
        ("notes_around.xlsx", 8, "OffOO", "to the volunteers"),
        ("title_with_date.xlsx", 40, "OiffO", "above the table"),
        ("footer.xlsx", 40, "OiffO", '"SD '),
        ("merged_class.xlsx", 12, "Off", "3 merged cells"),
        ("detection_limit.csv", 12, "fiO", '"<0.5" in row 2 (line 3). A value below a limit became half'),
        ("stata_missing.csv", 12, "ifOO", '3 in "income"'),
        ("missing_code_99.csv", 12, "fiO", "-99 in 2 rows"),
        ("na_is_a_class.csv", 12, "iiO", '"NA", which was read as a gap'),
        ("weka.arff", 12, "ffO", '1 in "leaf width"'),
        ("single_quotes.csv", 6, "fiO", ""),
        ("stata.dta", 12, "iO", ""),
        ("parts_at_root.xlsx", 4, "ffO", ""),
        ("redcap_repeating.csv", 15, "iOffff", "Each record spans several rows"),
    ],
)
def test_rows_types_and_notes(name, n_rows, kinds, note):
    frame, notes = read(name)
    assert (len(frame), "".join(dtype.kind for dtype in frame.dtypes)) == (n_rows, kinds)
    assert note in notes


def test_names_and_values():
    for name in ("qualtrics.csv", "orange.tab", "survey_subheader.csv"):
        assert read(name)[0].iloc[:, -1].nunique() == 2
    assert read_table(EXPORTS / "qualtrics.csv").labels["Q2"] == "Hours of sleep"
    assert list(read("survey_grid.csv")[0])[2:4] == ["Rate these fruits: Apple", "Rate these fruits: Pear"]
    assert list(read("notes_around.xlsx")[0]) == ["frog", "mass", "length", "adult", "pond"]
    assert read("merged_class.xlsx")[0]["species"].tolist() == ["oak"] * 4 + ["elm"] * 4 + ["ash"] * 4
    assert set(read("weka.arff")[0]["class"]) == {"sun loving", "shade"}
    assert set(read("single_quotes.csv")[0]["class"]) == {"ill", "well"}
    assert read_table(b"name,n\n't Hooft,1\nO'Neil,2\nd'Arc,3\n").frame["name"][0] == "'t Hooft"


def test_a_keyword_overrules_each_guess():
    assert len(read("orange.tab", subheaders=0)[0]) == 10
    assert len(read("footer.xlsx", footer_rows=1)[0]) == 41
    assert read("merged_class.xlsx", fill_merged=False)[0]["species"].count() == 3
    assert read("missing_code_99.csv", gap_marks=[-99.0])[0]["score"].isna().sum() == 2
    assert read("missing_code_99.csv", gap_marks="ill")[0]["group"].nunique() == 1
    assert set(read("na_is_a_class.csv", not_gaps=["NA"])[0]["region"]) == {"EU", "NA", "AS"}
    assert read("mac_roman.csv", encoding="mac_roman")[0]["ville"][:2].tolist() == ["Sète", "Nîmes"]
    assert read("stray_byte.csv", encoding="latin_1")[0]["town"][1] == "Nîmes"
    with pytest.raises(InputError, match="save it again"):
        read("zip_times_differ.xlsx")


@pytest.mark.parametrize(
    ("rule", "values"), [(None, [0.25, 200]), ("limit", [0.5, 200]), ("gap", [np.nan] * 2)]
)
def test_limits_follow_their_rule_and_are_exported_as_written(rule, values):
    table = read_table(b"crp;age\n<0,5;<20\n> 200;20-30\n1,5;>30\n2,5;<20\n", limits=rule)
    np.testing.assert_equal(table.frame["crp"][:2].tolist(), values)
    assert as_written(table).iloc[0].tolist() == ["<0,5", "<20"]


def test_data_that_looks_like_a_summary_or_a_type_is_kept():
    assert len(read_table(b"state,x,y\nOR,1,2\nPA,2,3\nRI,3,5\nSD,4,1\nSE,5,2\n").frame) == 5
    assert len(read_table(b"a,b\nc,d\nd,c\nc,c\nd,d\n").frame) == 4


@pytest.mark.parametrize("name", ["lower", "numeric_names", "square", "wrapped"])
def test_phylip_matrices(name):
    path = EXPORTS / f"phylip_{name}.txt"
    for table in (uploaded(path).table, read_dissimilarities(path)):
        assert table.is_matrix and table.frame.iloc[-1].tolist() == [1.2, 1.1, 0.9, 0.5, 0]


@pytest.mark.parametrize(
    ("name", "target", "features"),
    [
        ("blood_group.csv", "diagnosis", "age,blood group,weight"),
        ("age_group.xlsx", "Diagnosis", "Age group,Glucose,BMI"),
        ("outcome_first.csv", "survived", "age,fare,port"),
        ("blank_class.csv", "result", "sex,age,score"),
        ("redcap.csv", "relapse", "age,crp,symptom___1,symptom___2"),
        ("words.csv", "outcome", "cigarettes_per_year,body_mass_index,pulse"),
        ("unnamed_id.csv", "column 4", "column 2,column 3"),
        ("numeric_id.xlsx", "Diagnosis", "Age,Glucose,BMI"),
    ],
)
def test_roles(name, target, features):
    roles = suggest_roles(read(f"roles_{name}")[0])
    assert (roles.target, ",".join(roles.features)) == (target, features)


def test_labels_as_masses_and_as_percentages():
    source = uploaded(EXPORTS / "mass_labels.csv")
    masses = read_labels(source.table, **label_keywords(columns_of(source, {})))
    assert (masses.mass("a")[0], masses.mass(["a", "b"])[0], source.suggestion.features) == (
        0.7,
        0.3,
        ("x", "z"),
    )
    source = uploaded(EXPORTS / "doubt_in_percent.csv")
    keywords = label_keywords(columns_of(source, as_given({"labels": "doubt", "label_columns": "c4"})))
    assert read_labels(source.table, **keywords).mass(["a", "b"])[3] == pytest.approx(0.1)


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_statistical_files_keep_their_labels_and_gaps(kind, tmp_path, monkeypatch):
    frame = pd.DataFrame(
        {"SEX": [1, 2, 1], "PAIN": [1, 5, 10], "INCOME": [2.5, -9, np.nan], "TOWN": ["a", "b", ""]}
    )
    declared = {"variable_value_labels": {"SEX": {1: "man", 2: "woman"}, "PAIN": {1: "none", 10: "worst"}}}
    options = {"sav": declared | {"missing_ranges": {"INCOME": [-9]}}, "dta": declared}.get(kind, {})
    path = tmp_path / "file"
    getattr(pyreadstat, f"write_{kind}")(frame, path, column_labels={"INCOME": "Monthly income"}, **options)
    table = read_table(path)
    assert table.labels == {"INCOME": "Monthly income"}
    assert table.frame["SEX"].tolist() == (["man", "woman", "man"] if options else [1, 2, 1])
    assert table.frame["PAIN"].tolist() == [1, 5, 10]
    assert table.frame.isna().sum().tolist() == [0, 0, 1 + (kind == "sav"), 1]
    if kind == "sav":
        assert read_table(path, value_labels=False).frame["SEX"].tolist() == [1, 2, 1]
        with pytest.raises(InputError, match="SPSS file is damaged"):
            read_table(path.read_bytes()[:300])
        monkeypatch.setenv("EVCORE_MAX_ROWS", "2")
        with pytest.raises(TooLargeError, match="limit of 2 rows"):
            read_table(path)


def sas_archive(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


# The ReadStat library wrote these two.
SAS_TABLE = (EXPORTS / "trial.sas7bdat").read_bytes()
SAS_CATALOGUE = (EXPORTS / "formats.sas7bcat").read_bytes()


def test_a_sas_table_takes_its_value_labels_from_the_catalogue_zipped_with_it(tmp_path):
    both = sas_archive(
        {"a/T.SAS7BDAT": SAS_TABLE, "a/f.sas7bcat": SAS_CATALOGUE, "__MACOSX/._t.sas7bdat": ""}
    )
    (tmp_path / "trial.zip").write_bytes(both)
    table = uploaded(tmp_path / "trial.zip").table
    assert table.frame["SEX"].tolist() == ["man", "woman", "man"]
    assert table.frame["INCOME"].isna().tolist() == [False, True, False]
    assert table.labels == {"INCOME": "Monthly income"}
    assert "ZIP" not in " ".join(table.notes)
    assert read_table(both, value_labels=False).frame["SEX"].tolist() == [1, 2, 1]
    alone = read_table(SAS_TABLE)
    assert alone.frame["SEX"].tolist() == [1, 2, 1] and "in one ZIP file" in " ".join(alone.notes)


def test_sas_files_that_cannot_be_used(monkeypatch):
    with pytest.raises(InputError, match="labels, but no table"):
        read_table(SAS_CATALOGUE)
    with pytest.raises(InputError, match=r"a\.sas7bdat.*b\.sas7bdat.*Keep one"):
        read_table(sas_archive({"a.sas7bdat": SAS_TABLE, "b.sas7bdat": SAS_TABLE}))
    with pytest.raises(InputError, match="SAS file is damaged"):
        read_table(sas_archive({"a.sas7bdat": SAS_TABLE, "a.sas7bcat": SAS_CATALOGUE[:300]}))
    monkeypatch.setenv("EVCORE_MAX_UNPACKED_MB", "1")
    with pytest.raises(TooLargeError, match="unpacks to"):
        read_table(sas_archive({"a.sas7bdat": bytes(3_000_000)}))


def test_arff_with_text_dates_accents_and_sparse_rows():
    head = "@RELATION r\n@attribute id string\n@attribute\tday date yyyy-MM-dd\n"
    head += "@attribute n real\n@attribute k {1,é}\n@data\n"
    frame = read_table(f"{head}'x y',2024-01-31,1.5,é\n{{0 z,1 2024-02-01}}\n".encode()).frame
    assert frame.iloc[1].tolist() == ["z", pd.Timestamp("2024-02-01"), 0, "1"]
    with pytest.raises(InputError, match="fault in row 2"):
        read_table(f"{head}x,?,1,é\ny,?,2,other\n".encode())
