"""A file of each format version opens whole; a damaged, newer or oversized one is refused."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.classification import scores_of
from credal_lab.analysis.decisions import DECIDE
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.export import tables
from credal_lab.files.migrations import completed
from credal_lab.files.saved import VERSION, read_saved, save
from credal_lab.inputs.source import example
from credal_lab.methods._neighbors import K
from credal_lab.methods.ecm import DELTA
from credal_lab.settings.values import as_given, encode
from credal_lab.tasks import CLASSIFY, from_link
from credal_lab.workspace import OWN, Workspace
from evcore import FitWarning, InputError, TooLargeError, open_analysis, suggest
from evcore.evaluation.findings import answered
from tests.pages.checks import reopened
from tests.support import ROOT, dataset, uploaded

pytestmark = pytest.mark.usefixtures("store")
SAVED = ROOT / "tests" / "saved"
CONTENT = save("cluster", Workspace(OWN, uploaded(dataset("iris"))))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_version_opens_with_its_numbers(version):
    result = reopened((SAVED / f"version{version}.credal").read_bytes())
    expected = pd.read_csv(SAVED / f"version{version}.csv")
    found = pd.read_csv(io.BytesIO(tables.csv_file(result)))
    pd.testing.assert_frame_equal(found[list(expected)], expected, atol=1e-5, check_dtype=False)
    assert result.titles == ("small", "large", "long-billed")
    assert unused_settings(result) == []


@pytest.mark.filterwarnings("ignore::evcore.FitWarning")
@pytest.mark.parametrize("name", ["strays-ecm", "towns-evclus", "towns-mixture", "towns-eknnclus"])
def test_a_clustering_saved_before_the_guards_keeps_its_masses(name):
    expected = json.loads((SAVED / "unguarded" / "masses.json").read_text())[name]
    result = reopened((SAVED / "unguarded" / f"{name}.credal").read_bytes())
    assert unused_settings(result) == []
    # Where EVCLUS stops depends on the processor's rounding.
    tolerance = 1e-3 if name == "towns-evclus" else 1e-6
    np.testing.assert_allclose(result.model.masses_.values[::40], expected, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("rare5", (("ill", 28, 25, 19), ("well", 172, 162, 7))),
        ("rare6", (("ill", 28, 24, 22), ("well", 172, 165, 2))),
    ],
)
def test_an_older_file_keeps_its_decisions_on_a_rare_class(name, classes):
    result = reopened((SAVED / f"{name}.credal").read_bytes())
    assert answered(scores_of(result)).classes == classes
    assert answered(scores_of(result.without(DECIDE))).classes[0].n_wrong <= 5


@pytest.mark.parametrize(
    "method", ["eknn", "combined", "contextual", "network", "mixture", "bayes", "fusion"]
)
def test_a_version_6_file_gets_dominance_where_its_method_had_it(method):
    workspace = read_saved((SAVED / "rare6.credal").read_bytes()).workspace
    given = completed(workspace.with_given("classify", as_given({"method": method})), 6).given("classify")
    assert (DECIDE.key in given) == (method not in ("eknn", "combined"))


@pytest.mark.parametrize(("name", "n_clusters", "n_sure"), [("rows12_7", 3, 12), ("rows24_7", 2, 24)])
def test_an_older_file_of_a_short_table_keeps_its_clusters(name, n_clusters, n_sure):
    result = reopened((SAVED / f"{name}.credal").read_bytes())
    assert (len(result.titles), result.statuses.is_sure.sum()) == (n_clusters, n_sure)
    assert unused_settings(result) == []


def test_an_older_file_keeps_its_codes_its_split_and_its_sets():
    content = (SAVED / "coded6.credal").read_bytes()
    result = reopened(content)
    assert result.data.frame["dose"].min() == -9 and result.data.frame["beds"].isna().sum() == 2
    assert result.fit.design.scheme == "split"
    assert open_analysis(content).model.coverage_ is None


def test_guessed_codes_are_saved():
    workspace = Workspace(OWN, uploaded(dataset("iris").assign(dose=[-9, -9, *range(148)][::-1])))
    with zipfile.ZipFile(io.BytesIO(save("classify", workspace))) as archive:
        assert '"c6:-9"' in archive.read("analysis.json").decode()


def test_a_version_2_file_holds_the_other_pages_too():
    workspace = read_saved((SAVED / "version2.credal").read_bytes()).workspace
    assert workspace.given("classify")["k"].texts == ("5",)
    assert workspace.given("images")["sure"].texts == ("0",)
    assert workspace.given("combine")["frame"].texts == ("x, y, z",)
    assert workspace.given("display")["with_rows"].texts == ("0",)
    assert [file.name for file in (*workspace.images, workspace.mask)] == [
        "black_on_transparent.png",
        "mask_white_on_transparent.png",
    ]
    assert len(workspace.new_cases[OWN][0].table.frame) == 3


def rewritten(members=None, **changes):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(CONTENT)) as old,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        new.writestr("analysis.json", json.dumps(json.loads(old.read("analysis.json")) | changes))
        for name, content in ({"table.parquet": old.read("table.parquet")} | (members or {})).items():
            new.writestr(name, content)
    return buffer.getvalue()


def test_damaged_and_newer_files_are_refused():
    with pytest.raises(InputError, match="newer Credal Lab"):
        open_analysis(rewritten(version=VERSION + 1))
    flipped = CONTENT[:900] + bytes([CONTENT[900] ^ 1]) + CONTENT[901:]
    for damaged in (
        CONTENT[:-30],
        flipped,
        b"",
        b"a,b\n1,2\n",
        rewritten(settings={"c": 3}),
        rewritten(task="x"),
    ):
        with pytest.raises(InputError, match="damaged"):
            open_analysis(damaged)


@pytest.mark.parametrize(
    ("limit", "members"),
    [
        ("MAX_ROWS", {}),
        ("MAX_COLUMNS", {}),
        ("MAX_UNPACKED_MB", {"padding": bytes(3_000_000)}),
        ("MAX_UNPACKED_MB", {"table.parquet": pd.DataFrame({"x": ["long" * 1000] * 1000}).to_parquet()}),
    ],
    ids=["rows", "columns", "archive", "parquet"],
)
def test_a_saved_file_meets_the_readers_limits(limit, members, monkeypatch):
    monkeypatch.setenv(f"EVCORE_{limit}", "2")
    with pytest.raises(TooLargeError):
        read_saved(rewritten(members))


def test_an_example_that_has_changed_since_opens_as_the_users_own_table():
    old_iris = replace(example("iris"), table=uploaded(dataset("iris")[:100]).table)
    content = rewritten({"table.parquet": old_iris.table.frame.to_parquet()}, choice="iris", settings={})
    assert len(open_analysis(content).data.X) == 100


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"own/clustr": {"c": {"value": ["2"], "set_for": None, "chosen": True}}}, "no page “own/clustr”"),
        ({"own/cluster": {"delta": {"value": ["2"], "set_for": ["x"], "chosen": True}}}, "was reset"),
    ],
)
def test_settings_that_were_edited_past_use_are_reported(settings, told):
    with pytest.warns(FitWarning, match=told):
        open_analysis(rewritten(settings=settings))
    with pytest.raises(InputError, match="damaged"):
        open_analysis(
            rewritten(settings={"own/cluster": {"c": {"value": [], "set_for": None, "chosen": True}}})
        )


def test_a_value_equal_to_the_suggestion_stays_chosen_and_the_others_automatic():
    suggested = from_link("classify", {"data": "iris"})[K]
    model = open_analysis(save("classify", Workspace().changed("classify", k=suggested))).model
    assert (model.n_neighbors, model.alpha, model.gamma) == (suggested, "auto", "auto")
    data = from_link("classify", {"data": "iris"}).data
    assert suggest(data, "eknn", k=suggested).n_neighbors == suggested


def test_a_default_that_has_changed_since_is_kept():
    settings = {"own/cluster": {"beta": {"value": ["2.5"], "set_for": None, "chosen": False}}}
    assert open_analysis(rewritten(settings=settings)).model.beta == 2.5


def of_format_2(**settings):
    listed = {key: {"value": encode(value), "set_for": None} for key, value in settings.items()}
    return rewritten(version=2, task="classify", settings={"own/classify": listed})


def test_the_members_of_an_older_fusion_keep_their_settings():
    content = of_format_2(method="fusion", members=["contextual", "logistic_tuned"], k=3, ridge=7)
    contextual, logistic = open_analysis(content).model.estimators
    assert (contextual.n_neighbors, logistic.ridge) == (9, None)


def test_k_by_cross_validation_becomes_the_suggested_k_with_a_note():
    with pytest.warns(FitWarning, match="suggested K"):
        assert open_analysis(of_format_2(k_cv=True, k=3)).model.n_neighbors == "auto"


def test_a_distance_in_a_link_does_not_switch_the_method():
    usual = from_link("cluster", {"data": "wine"})
    given = from_link("cluster", {"data": "wine", "delta": usual[DELTA]})
    assert given.model.get_params() == usual.model.get_params() | {"delta": usual[DELTA]}
    assert (given.model.labels_ == usual.model.labels_).all()


@pytest.mark.parametrize("method", ["logistic", "mixture", "bayes", "fusion"])
def test_a_classifier_saved_before_it_faded_still_does_not(method):
    settings = {"own/classify": {"method": {"value": [method], "set_for": None, "chosen": True}}}
    older = open_analysis(rewritten(version=4, task="classify", settings=settings)).model
    today = open_analysis(rewritten(task="classify", settings=settings)).model
    if method == "fusion":
        assert older.estimators[0].fade
        older, today = older.estimators[1], today.estimators[1]
    assert (older.fade, today.fade) == (False, True)


def test_values_typed_over_several_rows_are_all_kept():
    workspace = read_saved(of_format_2(row=7, v7_2=9.5, v9_1=8.5, v60_3=0.5, v60_4=0.25)).workspace
    assert workspace.given("classify")["v0_2"].texts == ("9.5",)
    assert not [key for key in workspace.given("classify") if key.startswith(("v9", "v60"))]
    (typed,) = workspace.others
    assert typed.table.frame.to_numpy().tolist() == [[8.5, 2.9, 1.4, 0.2], [5.2, 2.7, 0.5, 0.25]]


def test_a_version_5_file_holds_several_files_of_each_kind():
    workspace = read_saved((SAVED / "version5.credal").read_bytes()).workspace
    assert [each.title for each in workspace.others] == ["new.csv", "elsewhere.csv"]
    assert workspace.given("cluster")["v0_1"].texts == ("41.5",)
    pooled = analyse(CLASSIFY, CLASSIFY.set_up(workspace.columns("classify")))
    found = pooled.fit.of_rows().interval.plausibility[0]
    np.testing.assert_allclose(found, [0.214301, 0.396801, 0.45117], atol=1e-6)
