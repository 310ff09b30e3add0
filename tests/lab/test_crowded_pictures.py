"""What the figures of crowded tables hold."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.case import settings_for_click
from credal_lab.analysis.plane_choice import plane_of, rows_within
from credal_lab.charts import maps
from credal_lab.charts.figure import Panels
from credal_lab.charts.labels import LETTER, LINE
from credal_lab.charts.style import IGNORANCE, PALETTE, PAPER, colour, marker, rgb
from credal_lab.tasks import from_link
from credal_lab.views.comparison import settings_to_pin
from credal_lab.wording.clusters import traits
from tests.support import rows_in, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]


def classified(xy, classes):
    table = pd.DataFrame({"a": xy[:, 0], "b": xy[:, 1], "class": classes})
    return from_link("classify", {"k": 5, "alpha": 0.9, "gamma": 1, "view": "all"}, uploaded(table))


def dots_of(figure, axis="x"):
    return [trace for trace in figure["data"] if "customdata" in trace and trace["xaxis"] == axis]


@pytest.fixture(scope="module")
def crowd():
    """2,000 rows, of which the first 20 are rare and the last two far."""
    xy = np.random.default_rng(0).normal(size=(2000, 2))
    xy[-2:] = [[9, 0], [0, -9]]
    return xy, classified(xy, np.where(np.arange(2000) < 20, "rare", "usual"))


def test_coinciding_rows_show_their_number_by_class():
    xy = np.repeat([[0.5, 0.5], [0.5, 0.5], [0.5, 1.5], [1.5, 0.5]], [1200, 30, 7, 1], axis=0)
    figure = classified(xy, np.repeat(["well", "ill", "ill", "well"], [1200, 30, 7, 1])).picture().figure
    under, over = dots_of(figure)
    assert [(each["name"], rows_in(each)) for each in (under, over)] == [("well", 1201), ("ill", 37)]
    (largest, alone), (within, seven) = under["marker"]["size"], over["marker"]["size"]
    assert largest > seven > alone and largest > 1.5 * within
    (numbers,) = (trace for trace in figure["data"] if trace.get("mode") == "markers+text")
    assert [re.sub("<.*?>", "", text) for text in numbers["text"]] == ["●30 ●1,200", "7"]
    assert numbers["meta"] == maps.ROWS


def test_an_axis_of_one_category_reads_no_and_yes():
    layout = (
        classified(np.tile([["f", "x"], ["m", "y"], ["m", "x"]], (9, 1)), list("ppq") * 9)
        .picture()
        .figure["layout"]
    )
    assert layout["xaxis"]["tickvals"] == [0, 1] and layout["yaxis"]["ticktext"] == ["no", "yes"]


def test_a_rare_class_is_whole_and_on_top(crowd):
    drawn = dots_of(crowd[1].picture().figure)
    assert (drawn[-1]["name"], rows_in(drawn[-1])) == ("rare", 20)
    assert sum(map(rows_in, drawn)) == 1000


def test_a_thinned_crowd_keeps_the_shares_of_its_classes():
    xy = np.random.default_rng(0).normal(size=(4000, 2))
    drawn = dots_of(classified(xy, np.where(np.arange(4000) < 560, "ill", "well")).picture().figure)
    assert sum(rows_in(each) for each in drawn if each["name"] == "ill") == pytest.approx(140, abs=1)


@pytest.mark.parametrize("task", ["classify", "cluster"])
def test_a_feature_of_few_values_is_drawn_in_bands_that_keep_its_values(task):
    stage, age, ward, ill = np.random.default_rng(0).integers(0, [4, 90, 3, 2], (200, 4)).T
    table = pd.DataFrame({"stage": stage + 0.5, "age": age + 0.5, "ward": np.array(list("abc"))[ward]})
    result = from_link(task, {}, uploaded(table.assign(outcome=np.where(ill, "ill", "well"))))
    picture = result.picture(view="all")
    plane = picture.plane
    assert plane.titles == ("stage", "age") and plane.piles.max() == 199 and not plane.is_far.any()
    assert picture.figure["layout"]["xaxis"]["tickvals"] == [0.5, 1.5, 2.5, 3.5]
    for trace in dots_of(picture.figure):
        assert trace["hovertext"] == [f"({stage[row]}.5, {age[row]}.5)" for row in trace["customdata"]]
    assert settings_for_click(plane, 1.8, 40, None)["v0_1"] == 1.5
    second_band = np.array([[1, -9], [2, -9], [2, 99], [1, 99]])
    assert rows_within(result, second_band).tolist() == np.flatnonzero(stage == 1).tolist()


def test_far_rows_are_counted_and_drawn_at_the_edge(crowd):
    figure = crowd[1].picture().figure
    assert all(np.abs(figure["layout"][axis]["range"]).max() < 5 for axis in ("xaxis", "yaxis"))
    assert any(note["text"].startswith("2 rows") for note in figure["layout"]["annotations"])
    (far,) = (trace for trace in dots_of(figure) if 1999 in trace["customdata"])
    assert far["customdata"].tolist() == [1998, 1999] and far["x"][0] < figure["layout"]["xaxis"]["range"][1]


def test_a_small_class_far_from_the_rest_keeps_its_place():
    xy = np.random.default_rng(0).normal(size=(800, 2))
    xy[:6] += 9
    assert not plane_of(classified(xy, np.where(np.arange(800) < 6, "rare", "usual"))).is_far.any()


def test_a_lasso_takes_the_rows_that_are_not_drawn(crowd):
    xy, result = crowd
    diamond = np.array([[2, 0], [0, 2], [-2, 0], [0, -2]])
    inside = np.flatnonzero(np.abs(xy).sum(axis=1) < 2)
    assert len(inside) > 1000 and rows_within(result, diamond).tolist() == inside.tolist()


@pytest.mark.parametrize("task", ["classify", "cluster"])
def test_petals_fill_axes_that_have_no_negative_lengths(task):
    picture = from_link(task, {"data": "iris"}).picture()
    for axis, values in zip(("xaxis", "yaxis"), picture.plane.xy.T, strict=True):
        low, high = picture.figure["layout"][axis]["range"]
        assert low >= 0 and np.ptp(values) > 0.85 * (high - low)
        assert "scaleanchor" not in picture.figure["layout"][axis]


@pytest.mark.parametrize("link", [{"data": "iris"}, {"data": "penguins_raw", "plane": "principal"}])
def test_a_click_is_not_warned_of_its_own_values(link):
    result = from_link("classify", link)
    plane = plane_of(result)
    clicked = result.changed(**settings_for_click(plane, *plane.extent[:, 1], None))
    assert clicked.picture(view="explain").card.warning == ""
    number = 1 + list(result.data.frame).index(result.data.frame.select_dtypes("number").columns[0])
    assert clicked.picture(view="explain", **{f"v0_{number}": 9000}).card.warning


def test_a_columns_minimum_is_not_middling():
    table = pd.DataFrame({"a": [*[0.5] * 8, 1.5, 1.5, *[0.5] * 30, *[1.5] * 67, *[9.5] * 3], "b": 1.5})
    kinds = from_link("cluster", {"c": 2}, uploaded(table)).data.encoder.kinds
    assert "middling" not in traits(kinds, table[["a"]], np.arange(110) < 10)


def test_ten_classes_differ_for_colour_blind_readers_too():
    # Machado, Oliveira and Fernandes (2009): protanopia and deuteranopia, in linear RGB.
    eyes = [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ]
    to_cones = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
    to_oklab = np.array([[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])
    linear = ((np.array([rgb(tint) for tint in PALETTE]).T / 255 + 0.055) / 1.055) ** 2.4
    for eye in eyes:
        seen = to_oklab @ np.cbrt(to_cones @ np.clip(eye @ linear, 0, 1))
        assert min(np.linalg.norm(a - b) for a, b in combinations(seen.T, 2)) > 0.07
    assert len({marker(k) for k in range(10)}) == 10
    assert len({(colour(k), marker(k)) for k in range(100)}) == 100


def test_names_of_regions_do_not_overprint():
    side = np.linspace(0, 1, 100)
    panels = Panels()
    maps.name_regions(panels, side, side, np.tile(np.arange(100) // 13, 100), ["a long name"] * 8)
    notes = panels.layout["annotations"]
    assert len(notes) == 8
    for a, b in combinations(notes, 2):
        assert abs(a["x"] - b["x"]) > 11 * LETTER or abs(a["y"] - b["y"]) > LINE


def test_each_rows_own_dots_do_not_add_up_and_keep_their_markers():
    result = from_link("classify", {"data": "iris"})
    figure = result.picture(view="own").figure
    (ignorance,) = (trace["marker"] for trace in dots_of(figure, "x2"))
    assert ignorance["opacity"] == 1 and ignorance["colorscale"] == [[0, PAPER], [1, IGNORANCE]]
    assert ignorance["color"] == pytest.approx(np.sort(result.fit.of_rows().interval.ignorance))
    looks = {(trace["marker"]["colorscale"][1][1], trace["marker"]["symbol"]) for trace in dots_of(figure)}
    assert looks == {(colour(k), marker(k)) for k in range(3)}


@pytest.mark.parametrize("against", ["classes", "kmeans", "pinned"])
def test_compare_gives_matching_groups_one_colour(against):
    centres = np.repeat([[0, 0], [2, 9], [6, 9], [12, 0]], 30, axis=0)
    table = pd.DataFrame(centres + np.random.default_rng(0).normal(0, 0.3, (120, 2)), columns=["a", "b"])
    source = uploaded(table.assign(species=np.repeat(list("zxyw"), 30)))
    pin = settings_to_pin(from_link("cluster", {"c": 3}, source))
    figure = from_link("cluster", {"c": 4, **pin, "against": against}, source).picture(view="compare").figure
    ours, theirs = (
        {row: trace["marker"]["color"] for trace in dots_of(figure, axis) for row in trace["customdata"]}
        for axis in ("x", "x2")
    )
    assert sum(ours[row] == theirs[row] for row in range(120)) == (90 if against == "pinned" else 120)


def test_compare_draws_each_sides_prototypes_in_its_clusters_colours_and_the_answered_pairs():
    link = {"data": "iris", "c": 3}
    pin = settings_to_pin(from_link("cluster", link))
    figure = from_link("cluster", link | pin | {"c": 4, "pairs": ["same_1_2"]}).picture(view="compare").figure
    for axis, count in (("x", 4), ("x2", 3)):
        (stars,) = (
            each for each in figure["data"] if (each.get("name"), each["xaxis"]) == ("prototypes", axis)
        )
        tints = {each["marker"]["color"] for each in dots_of(figure, axis)}
        assert len(set(stars["marker"]["color"]) & tints) == count
    assert [each["xaxis"] for each in figure["data"] if each["mode"] == "lines"] == ["x"]


def test_compare_names_the_setting_that_differs():
    pin = settings_to_pin(from_link("cluster", {"data": "iris", "delta": 7}))
    picture = from_link("cluster", {"data": "iris", "delta": 3, **pin}).picture(view="compare")
    assert re.findall(r"\(δ\) = (\d)", picture.sentence) == ["3", "7"]


def test_a_consensus_counts_a_pinned_copy_once():
    result = from_link("cluster", {"data": "iris", "view": "consensus"})
    alone, with_copy = (
        result.picture(**settings_to_pin(result), members=members)
        for members in (["kmeans"], ["kmeans", "pinned"])
    )
    assert with_copy.table.equals(alone.table) and with_copy.sentence == alone.sentence


@pytest.mark.parametrize(("k", "has_conflict"), [(1, False), (15, True)])
def test_the_sentence_mentions_crosses_only_where_some_are_drawn(k, has_conflict):
    picture = from_link("classify", {"data": "iris", "k": k, "alpha": 0.3 if k == 1 else 0.95}).picture(
        view="all"
    )
    crosses = sum(len(each["x"]) for each in picture.figure["data"] if each.get("name") == "strong conflict")
    assert (crosses > 0) == has_conflict
    assert ("crosses" in picture.sentence) == has_conflict
