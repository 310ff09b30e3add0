"""The ways to group an upload, and the table that says what each group is."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.group_columns import MereGroup, Only, Role, mere_groups, set_aside
from credal_lab.analysis.groupings import groupings_of, splits_among, telling_features
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.drafts import Draft
from credal_lab.export import report, tables
from credal_lab.tasks import from_link
from credal_lab.views.groupings import split_picture
from credal_lab.wording.clusters import traits
from credal_lab.wording.description import WITHHELD
from credal_lab.wording.group_table import DOUBTFUL, P_VALUE, ROLE, group_table, mere_group_warnings
from evcore import find_groupings, prepare, summarize
from tests.pages.checks import assert_saved_file_reopens, assert_script_reproduces, reopened
from tests.support import ROOT, three_groups, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]


def beads():
    """Two sizes; the large ones come in two colours, with a few beads in between."""
    rng = np.random.default_rng(0)
    kinds = np.arange(90) % 3
    columns = {
        "size": rng.normal(30 + 14 * (kinds > 0)),
        "colour": rng.normal(20 + 6 * np.array([0, -1, 1])[kinds]),
    }
    columns["colour"][[1, 2]] = 20
    columns["weight"] = columns["size"] + rng.normal(size=90)
    return pd.DataFrame(columns | {"luck": rng.normal(size=90)}), kinds


def test_each_way_is_the_librarys_and_survives_saving_and_a_script(tmp_path):
    table, kinds = beads()
    opened = from_link("cluster", {"c": 7, "alpha": 4, "lecture": 1}, uploaded(table))
    ways = groupings_of(opened)
    for way, model in zip(ways, find_groupings(opened.data.X), strict=True):
        np.testing.assert_array_equal(way.model.masses_.values, model.masses_.values)
        assert way.model.findings_ == model.findings_ and "luck" in set_aside(way)
        assert unused_settings(way) == []
    assert_saved_file_reopens(ways[0])
    table.to_csv(tmp_path / "table.csv", index=False)
    assert_script_reproduces(ways[0], tmp_path)

    by_count = {len(way.titles): way for way in ways}
    assert adjusted_rand_score(kinds, by_count[3].model.labels_) > 0.9
    assert telling_features(by_count[2]) in (["size"], ["weight"])
    assert telling_features(by_count[3])[1:] == ["colour"]
    (split,) = splits_among([by_count[3], by_count[2]])
    assert (split.coarse, split.fine) == (1, 0)
    bars = split_picture(split, [by_count[3], by_count[2]])["layout"]["yaxis"]["ticktext"]
    assert bars == ["Way 2: two groups", "Way 1 splits them"]
    assert sorted(np.bincount(split.parents)) == [1, 2]
    assert split.counts.sum() == 90 and split.counts[:, -1].sum() == (by_count[3].statuses.sizes != 1).sum()


def test_groupings_that_cross_are_no_split():
    rows = three_groups(90, 3, gap=9)[0] + np.outer(np.arange(90) // 45, [0, 0, 9])
    source = uploaded(pd.DataFrame(rows).add_prefix("x"))
    links = ({"c": 3, "aside": "c3"}, {"c": 2, "aside": ["c1", "c2"]})
    assert splits_among([from_link("cluster", link | {"own_aside": 1}, source) for link in links]) == []


def patients():
    rows, groups = three_groups(240, 3, gap=3.5)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rows.round(3), columns=["a", "b", "noise"])
    table["age"] = rng.normal(50 + groups, 9).round(1)
    table["id"] = [f"P{number:03}" for number in range(240)]
    table["outcome"] = np.where(rng.random(240) < 0.3 + 0.1 * groups, "ill", "well")
    table.loc[::10, "age"] = np.nan
    return table


PATIENTS = patients()
LINK = {"c": 3, "features": ["c1", "c2", "c3"], "target": "c6", "own_aside": 1, "aside": "c3"}


def test_the_table_holds_the_figures_of_both_approximations():
    result = from_link("cluster", LINK, uploaded(PATIENTS))
    table = group_table(result)
    summary = summarize(result.model)
    lower, upper = PATIENTS[summary.lower[:, 0]], PATIENTS[summary.upper[:, 0]]
    first = table["Cluster 1"]
    assert first["rows"] == f"{len(lower)} → {len(upper)}"
    figures = (*lower.a.quantile([0.5, 0.25, 0.75]), upper.a.median())
    assert first["a, median (quartiles)"] == "{:.4g} ({:.4g} to {:.4g}) → {:.4g}".format(*figures).replace(
        "-", "−"
    )
    ill = lower.outcome == "ill"
    assert first["outcome: ill"].startswith(f"{ill.sum()} ({ill.mean():.0%})")
    assert first["outcome: ill"].rstrip(")").endswith(f"{(upper.outcome == 'ill').mean():.0%}")
    assert first["age: missing"] == str(lower.age.isna().sum())
    assert table[DOUBTFUL]["rows"] == str(240 - summary.lower.sum())

    roles = {label.split(",")[0].split(":")[0]: Role(role) for label, role in table[ROLE].iloc[1:].items()}
    assert roles == {
        "a": Role.FEATURE,
        "b": Role.FEATURE,
        "noise": Role.SET_ASIDE,
        "outcome": Role.OUTCOME,
        "age": Role.UNUSED,
    }
    sure = PATIENTS.assign(group=summary.hard)[summary.lower.any(axis=1)]
    p_values = {
        "outcome: ill": stats.chi2_contingency(pd.crosstab(sure.group, sure.outcome)).pvalue,
        "age, median (quartiles)": stats.kruskal(
            *(each.age.dropna() for _, each in sure.groupby("group"))
        ).pvalue,
    }
    expected = {label: f"{p:.3f}" if p >= 0.001 else "< 0.001" for label, p in p_values.items()}
    assert table[P_VALUE][table[P_VALUE] != ""].to_dict() == expected


def test_classes_that_steered_the_groups_get_no_p_value():
    source = uploaded(PATIENTS.assign(outcome=PATIENTS.outcome.mask(PATIENTS.index > 20)))
    table = group_table(from_link("cluster", LINK | {"from_classes": 1}, source))
    assert table.loc["outcome: ill", [ROLE, P_VALUE]].tolist() == [Role.FEATURE.value, ""]


def test_the_table_goes_into_the_report_and_the_exports():
    result = from_link("cluster", LINK, uploaded(PATIENTS))
    table = group_table(result)
    pd.testing.assert_frame_equal(
        report.reporter_of(result, True).sections()["groups"].parts()[-1].table, table
    )
    options = {"index_col": 0, "dtype": str, "keep_default_na": False}
    in_a_workbook = pd.read_excel(io.BytesIO(tables.workbook(result)), "Groups", engine="calamine", **options)
    for exported in (pd.read_csv(io.BytesIO(tables.groups_file(result)), **options), in_a_workbook):
        assert exported.iloc[:-1].to_numpy().tolist() == table.to_numpy().tolist()


def test_without_rows_no_figure_tells_of_a_few():
    rows = three_groups(90, 2, gap=12)[0]
    rows[0] = [6, 0]
    table = pd.DataFrame(rows, columns=["a", "b"]).assign(outcome=["ill"] * 3 + ["well"] * 87)
    result = from_link("cluster", {"c": 3}, uploaded(table))
    assert group_table(result).iloc[1:].map(lambda text: "→" in text).any(axis=None)
    private = group_table(result, with_rows=False).iloc[1:]
    assert not private.map(lambda text: "→" in text or "(3%)" in text).any(axis=None)
    assert set(private[DOUBTFUL]) == {WITHHELD}


SECOND = np.arange(120) % 3 == 0
PLAIN = pd.DataFrame(three_groups(120, 2, gap=0)[0].round(2) + 50, columns=["a", "b"])
APART = PLAIN + 9 * SECOND[:, None]


@pytest.mark.parametrize(
    ("table", "n_features", "expected"),
    [
        (APART.assign(sex=np.where(SECOND, "f", "m")), 3, (Only.CATEGORY, "sex", "f")),
        (APART.assign(hospital=np.where(SECOND, "north", "south")), 2, (Only.SITE, "hospital", "north")),
        (PLAIN.assign(b=PLAIN.b.mask(SECOND, 0)), 2, (Only.CODE, "b", 0)),
        (APART.assign(dose=PLAIN.a.mask(SECOND)), 3, (Only.GAP, "dose", pytest.approx(np.nan, nan_ok=True))),
        (APART.assign(outcome=np.where(SECOND, "ill", "well")), 2, None),
        (APART.assign(sex=["f", "m"] * 60), 3, None),
    ],
    ids=["category", "site", "code", "gap", "outcome", "unrelated"],
)
def test_a_group_that_only_repeats_a_column_is_warned_of(table, n_features, expected):
    link = {
        "c": 2,
        "features": [f"c{j + 1}" for j in range(n_features)],
        "target": "c3" if "outcome" in table else "none",
    }
    result = from_link("cluster", link, uploaded(table))
    if expected is None:
        assert mere_groups(result) == []
        return
    assert MereGroup(result.model.labels_[0], *expected) in mere_groups(result)
    assert set(mere_group_warnings(result)) <= set(report.reporter_of(result, True).limits())


@pytest.mark.parametrize("name", ["skewed-noise-ecm", "skewed-noise-gower", "moons-eknnclus"])
def test_a_clustering_saved_in_format_4_keeps_its_masses(name):
    folder = ROOT / "tests" / "saved" / "clusterers4"
    result = reopened((folder / f"{name}.credal").read_bytes())
    assert unused_settings(result) == []
    assert result.model.ignore == [] or not result.model.join
    expected = json.loads((folder / "masses.json").read_text())[name]
    found, expected = result.model.masses_.values[::40], np.array(expected)
    assert (found.argmax(axis=1) == expected.argmax(axis=1)).all()
    if name.endswith("ecm"):  # Its m(∅) came in one jump. The rest of a row's mass is shared as it was.
        rests = (each[expected[:, 0] < 1, 1:] for each in (found, expected))
        found, expected = (rest / rest.sum(axis=1, keepdims=True) for rest in rests)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_report_without_rows_counts_rare_categories_in_its_shares():
    rng = np.random.default_rng(0)
    kind = ["shrew"] * 20 + [f"rare {k}" for k in range(5)] * 4 + ["rat"] * 40
    table = pd.DataFrame(rng.normal(np.repeat([0, 20], 40)[:, None], size=(80, 2)), columns=["u", "v"])
    result = from_link(
        "cluster", {"c": 2}, uploaded(table.assign(kind=kind)[["kind", "u", "v"]].assign(label="x"))
    )
    text = report.write(report.reporter_of(result, with_rows=False), Draft()).decode()
    (share,) = set(re.findall(r"kind = shrew \((\d+)%", text))
    assert int(share) == pytest.approx(50, abs=3) and "rare 1" not in text


def test_traits_without_rows_give_no_figure_of_a_few():
    frame = pd.DataFrame({"site": ["a"] * 21 + ["b"] * 29, "crp": [47.3, *[np.nan] * 19, *range(33, 63)]})
    kinds = prepare(frame, ["site", "crp"], kinds={"crp": "number"}).encoder.kinds
    inside = np.arange(50) < 20
    assert traits(kinds, frame[["site"]], inside) == "more often site = a (100% against 3%)"
    assert traits(kinds, frame[["site"]], inside, fewest=5) == "more often site = a"
    assert "47.3" in traits(kinds, frame[["crp"]], inside)
    assert "47.3" not in traits(kinds, frame[["crp"]], inside, fewest=5)
