"""No setting is lost, left stale, or attached to the wrong thing."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from credal_lab.features.images.segmentation import png
from credal_lab.files.saved import save
from credal_lab.settings.findings import Defaulted, Reset, Stray, UnknownKey
from credal_lab.workspace import Workspace
from evcore import FitWarning, open_analysis
from tests.pages.checks import body
from tests.support import CASES, DATASETS, FAULTS, dataset

pytestmark = pytest.mark.usefixtures("shared_fits")
WORKBOOK = FAULTS / "two_sheets.xlsx"
CUSTOMERS = FAULTS / "customers.csv"
REJECTING = "/classify?data=iris&view=decision&decide=pignistic&reject=1&reject_cost=0.05"


def as_file(table, name="table.csv"):
    return name, table.to_csv(index=False).encode()


def on_heart(visit):
    return visit("/data").upload(WORKBOOK).choose("Sheet", "Heart")


def named_customers(visit):
    user = visit("/data").upload(CUSTOMERS).go("/cluster").set("Clusters (c)", 4)
    return user.set("Cluster 1", "Savers").set("Cluster 4", "Spenders")


def members(user):
    """The sure rows of each cluster that has been given a name."""
    table = pd.read_csv(io.BytesIO(user.download("Table as CSV"))).query("status == 'sure'")
    groups = table.groupby("cluster")["customer_id"]
    return {name: set(rows) for name, rows in groups if not name.startswith("Cluster")}


def test_another_sheet_or_file_of_the_same_shape_brings_its_own_columns(visit):
    user = on_heart(visit).set("Scale the features", False)
    assert "Systolic" in user.roles
    user.upload(as_file(dataset("iris"))).edit(features=["c1", "c2"])
    user.upload(as_file(dataset("iris").add_prefix("new_")))
    assert user.roles["new_sepal_length"] == "feature"
    assert "settings start afresh" in user.messages
    assert "4 features" in user.set("Scale the features", False).sentence


def test_a_chosen_column_is_followed_to_its_new_place(visit):
    iris = dataset("iris")
    user = visit("/data").upload(as_file(iris)).edit(features="c1-3")
    user.upload(as_file(iris[["species", "petal_width", "petal_length", "sepal_length"]]))
    assert user.query["features"] == ["c4", "c3"]
    assert [(each.label, each.is_partial) for each in user.told(Reset)] == [("Features", True)]


def test_the_decision_rule_outlives_other_views_reload_and_back(visit):
    user = visit(REJECTING).view("overview").reload()
    suggested = user["Neighbours (K)"]
    assert user.set("Neighbours (K)", suggested + 2).back()["Neighbours (K)"] == suggested
    for each in (user, visit(user.url)):
        assert (each["Decision rule"], each["Allow rejection"]) == ("pignistic", True)
    assert b",rejected," in user.download("Table as CSV")
    assert "Least average loss" in body(user.download("Download report"))
    settings = openpyxl.load_workbook(io.BytesIO(user.download("Table as Excel workbook")))["Settings"]
    assert ("Cost of rejecting", "0.05") in settings.values


def test_back_moves_only_the_slider_and_keeps_the_names(visit):
    user = named_customers(visit).set("Cost of hesitating (α)", 2.5).back()
    assert (user["Cost of hesitating (α)"], user["Cluster 1"], user["Cluster 4"]) == (
        1.5,
        "Savers",
        "Spenders",
    )
    assert "Savers" not in user.url
    assert user.back()["Cluster 4"] == "Cluster 4"


def test_back_returns_to_the_screen_before_a_change_of_page(visit):
    user = visit("/lessons?lesson=partitions").set("Outlier distance (δ)", 9.0)
    before = user.picture
    assert user.follow("Carry on in the explorer").picture == before
    assert user.go("/classify").go("/").back().back().back().picture == before
    assert user.query["lesson"] == ["partitions"]


def test_an_upload_and_its_work_survive_a_reload_but_reach_no_other_browser(visit):
    user = named_customers(visit)
    before = user.picture
    assert user.reload().picture == before
    assert user.open("/cluster").picture == before
    stranger = visit(user.url)
    assert "This link needs the file “customers.csv”" in stranger.messages
    assert not stranger.screen.charts


def test_a_different_file_is_used_in_place_of_the_awaited_one(visit):
    stranger = visit(named_customers(visit).url).upload(DATASETS / "wine.csv")
    assert "Of 178 rows" in stranger.sentence
    assert "The link was for “customers.csv”" in stranger.messages


def test_the_sheet_outlives_a_refusal_a_saved_file_and_a_reload(visit):
    user = on_heart(visit).upload(("odd.csv", b"a;b\n1.234;2.500\n3.456;1.250\n5.678;4.125\n"))
    assert "“odd.csv” was not read" in user.messages
    assert user.query["read_sheet"] == ["2"]
    assert user.press("Dismiss").messages == ""
    saved = user.go("/classify").download("Save the analysis")
    other = visit("/data").upload(("saved.credal", saved)).reload()
    assert other.query["read_sheet"] == ["2"]
    assert other.picture == user.picture == visit(other.url).upload(WORKBOOK).picture


def test_a_saved_file_holds_the_whole_workspace(visit):
    user = named_customers(visit)
    clusters = user.picture
    user.go("/combine").set("Frame: the possible answers", "x, y, z")
    user.go("/images").upload(FAULTS / "cells.png").set("Clusters (c)", 2)
    saved = user.go("/classify?data=wine&k=4").download("Save the analysis")

    other = visit("/data?way=open").upload(("all.credal", saved))
    assert (other.tab.page, other["Neighbours (K)"]) == ("classify", 4)
    assert other.set("Data", "own").go("/cluster").picture == clusters
    assert other.go("/combine")["Frame: the possible answers"] == "x, y, z"
    assert other.go("/images").picture == user.go("/images").picture


def test_unusable_and_unknown_settings_are_reported(visit):
    user = visit("/cluster?data=nowhere&c=many&detla=3")
    for part in ("no example called “nowhere”", "“c” must be a whole number", "no setting “detla”"):
        assert part in user.messages
    assert "Of 150 rows" in user.sentence
    saved = save("cluster", Workspace().changed("cluster", c="two", detla=3))
    messages = visit("/data").upload(("odd.credal", saved)).messages
    assert "not “two”" in messages and "no setting “detla”" in messages
    with pytest.warns(FitWarning) as caught:
        open_analysis(saved)
    assert ["“two”" in str(caught[0].message), "“detla”" in str(caught[1].message)] == [True, True]


def test_a_loss_goes_with_its_classes(visit):
    user = visit("/classify?data=heart&view=decision&decide=pignistic&loss=0&loss=5&loss=1&loss=0")
    user.go("/data").set("Class", "famhist").go("/classify")
    assert Reset("Losses", "other classes") in user.told(Reset)
    assert user.query["loss"] == ["0", "1", "1", "0"]


def test_a_typed_case_goes_with_its_table_and_a_distance_with_its_units(visit):
    user = (
        visit("/data").upload(as_file(dataset("iris"))).go("/classify").view("new").set("sepal_length", "9")
    )
    user.go("/data").upload(as_file(dataset("iris")[::-1])).go("/classify")
    assert user["sepal_length"] == ""
    assert user.told(Reset)

    matrix = pd.read_csv(DATASETS / "butterfly.csv").to_numpy()
    distances = pd.DataFrame(((matrix[:, None] - matrix) ** 2).sum(axis=2) ** 0.5).add_prefix("p")
    user.go("/data").upload(as_file(distances)).go("/cluster").edit(d0=3)
    user.go("/data").upload(as_file(1000 * distances)).go("/cluster")
    assert "d0" not in user.query
    assert "it was set for other features or units" in user.messages


def test_a_typed_case_outlives_the_table_of_rows_and_can_be_reset(visit):
    user = visit("/classify?data=iris&view=new")
    before = user.sentence
    typed = user.set("petal_length", "5").set("petal_width", "1.7").sentence
    assert user.view("rows").edit(row=7).view("new").sentence == typed != before
    assert user.press("Clear the form").sentence == before


@pytest.mark.parametrize(
    "change",
    [
        lambda user: (
            user.go("/data").upload(FAULTS / "customers_by_age.csv").press("Use the new table").go("/cluster")
        ),
        lambda user: user.set("Method", "evclus"),
        lambda user: user.set("Clusters (c)", 5),
    ],
    ids=["order", "method", "c"],
)
def test_a_name_follows_its_rows_or_goes_with_a_note(change, visit):
    user = named_customers(visit).set("Cluster 2", "Students").set("Cluster 3", "Retired")
    before = members(user)
    messages = change(user).messages
    after = members(user)
    kept = before.keys() & after.keys()
    assert len(before) == 4 and len(kept) >= 2
    for name in kept:
        assert max(before, key=lambda old: len(before[old] & after[name])) == name
    assert ("rows that no longer make up a cluster" in messages) == (len(kept) < 4)


@pytest.mark.parametrize(
    ("frame", "outcome"),
    [
        ("gardener, cook, butler", "0.4286, on {butler}"),
        ("butler, cook, gardener, maid", "0.4286, on {butler}"),
        ("valet, cook, gardener", "0.4286, on {valet}"),
    ],
)
def test_the_calculators_masses_follow_their_sets(frame, outcome, visit):
    user = visit("/combine").set("Frame: the possible answers", frame)
    assert outcome in user.sentence
    assert user.query["m"][-4:] == ["0.4", "0.5", "1", "1"]
    assert user.messages == ""


def test_the_mass_of_an_answer_that_is_removed_becomes_ignorance(visit):
    user = visit("/combine").set("Frame: the possible answers", "cook, maid, gardener, butler")
    user.set("Frame: the possible answers", "cook, maid, gardener")
    assert "0.5000, a tie between {cook, gardener} and {cook, maid, gardener}" in user.sentence
    assert "an answer that has gone" in user.messages


def test_a_replaced_drawing_can_be_recovered(visit):
    user = visit("/data?way=draw").press("Start from a blank canvas").click_at(1, 1).click_at(2, 2)
    assert user.press("Back to generated points").click_at(0, 0).sentence.startswith("151 points")
    assert user.press("Back to your earlier drawing").sentence.startswith("2 points")
    assert user.press("Back to your earlier drawing").sentence.startswith("151 points")


def listed(user):
    return [label.removeprefix("Remove ") for label in user.buttons if label.startswith("Remove ")]


def test_the_images_listed_are_the_images_used(visit):
    t1, pd_ = ((DATASETS / f"brain_{name}.png").read_bytes() for name in ("t1", "pd"))
    user = visit("/images").upload(("scan.png", t1), ("scan.png", pd_))
    assert listed(user) == user.query["files"] == ["scan.png", "scan (2).png"]
    assert listed(user.press("Back to the example").upload(("new.png", t1))) == ["new.png"]
    assert user.edit(delta=0.7).reload()["Outlier distance (δ)"] == 0.7
    assert "not a readable image" in user.upload(("broken.png", b"no")).messages
    assert listed(user) == ["new.png"]


def test_a_mask_may_come_before_its_image(visit):
    user = visit("/images").upload(FAULTS / "mask_white_on_transparent.png", index=1)
    assert "The mask is not used yet" in user.messages
    user.set("Clusters (c)", 2).upload(FAULTS / "black_on_transparent.png")
    assert "Of 16 pixels" in user.edit(c=1).sentence


def test_a_link_to_images_waits_for_them_and_their_mask(visit):
    cells = FAULTS / "cells.png"
    width, height = Image.open(cells).size
    mask = "mask.png", png(np.tile(np.arange(width) < width // 2, (height, 1)))
    sender = visit("/images").upload(cells).upload(mask, index=1).set("Clusters (c)", 2).edit(delta=90)
    receiver = visit(sender.url)
    assert "This link needs cells.png and mask.png" in receiver.messages
    assert "This link needs mask.png" in receiver.upload(cells).messages
    assert receiver.upload(mask, index=1).picture == sender.picture
    assert receiver["Outlier distance (δ)"] == 90


def test_the_brain_figure_opens_on_the_brain_and_keeps_the_users_image(visit):
    user = visit("/images")
    brain = user.picture
    own = user.upload(FAULTS / "cells.png").picture
    assert user.go("/figures?figure=brain").follow("Open in the explorer").picture == brain
    assert user.press("Back to your images").picture == own


def test_a_letter_is_refused_and_the_workbook_stays(visit):
    user = on_heart(visit)
    before = user.sentence
    assert "“letter.txt” was not read" in user.upload(FAULTS / "letter.txt").messages
    assert user.sentence == before


def test_new_cases_have_names_and_warnings_and_go_when_removed(visit):
    cases = b"name,petal_length,petal_width\nnear,1.4,0.2\nfar,50,2\n"
    user = visit("/classify?data=iris&method=logistic&view=new").upload(("new.csv", cases))
    table = user.app.dataframe[-1].value
    assert table["warning"].to_dict() == {"near": "", "far": "petal_length lies outside the data"}
    assert b"near,1.4,0.2,setosa," in user.download("New cases as CSV")
    assert "new cases" not in user.press("Remove new.csv").text


def test_a_control_settles_a_refusal(visit):
    user = visit("/data").upload(DATASETS / "wine.csv")
    user.upload(("odd.csv", b"a;b\n1.234;2.500\n3.456;1.250\n5.678;4.125\n"))
    assert "Decimal mark" in user.messages and "wine.csv: 178 of 178" in user.sentence
    assert "odd.csv: 3 of 3" in user.choose("Decimal mark", "Point").sentence
    user.upload(("m.csv", b",a,b,c\na,0,2,5\nb,3,0,4\nc,5,4,0\n"))
    assert "dissimilarities of 3 objects" in user.set("Average opposite cells", True).sentence
    assert visit("/data").upload(CASES / "awkward_names.csv").messages == ""


def test_reading_the_same_file_another_way_keeps_its_settings(visit):
    user = visit("/data").upload(CUSTOMERS).go("/cluster").set("Clusters (c)", 5).go("/data")
    assert user.set("First row", "data").set("First row", "auto").go("/cluster")["Clusters (c)"] == 5


def test_names_do_not_pass_to_a_table_that_only_shares_a_few_column_names(visit):
    heart = dataset("heart").rename(columns={"chd": "class"})
    user = (
        visit("/data").upload(as_file(heart[["age", "sbp", "ldl", "class"]])).go("/classify").set("1", "ill")
    )
    user.go("/data").upload(as_file(heart[["age", "tobacco", "obesity", "class"]])).press("Use the new table")
    assert "settings start afresh" in user.messages
    assert user.go("/classify")["1"] == "1"


def test_a_link_without_a_table_opens_on_iris_and_spares_the_upload(visit):
    user = named_customers(visit).set("Presenting", True).open("/cluster?method=evclus")
    assert "Of 150 rows" in user.sentence and not user["Presenting"]
    assert user.set("Data", "own")["Cluster 4"] == "Spenders"


def test_a_chosen_map_follows_its_cluster(visit):
    user = named_customers(visit).set("Cluster 3", "Retired").view("mass").set("Maps of", ["3", "none"])
    user.go("/data").upload(FAULTS / "customers_by_age.csv").press("Use the new table").go("/cluster")
    titles = [note["text"] for note in user.picture["layout"]["annotations"] if "<b>" in note["text"]]
    assert titles == ["<b>Mass on Retired</b>", "<b>Outlier: fits no cluster</b>"]


def test_a_faulty_link_is_reported_and_is_no_dead_end(visit):
    assert visit("/cluster?data=iris&method=ecm&d0=zz").told(Defaulted)[0].cause.key == "d0"
    assert visit("/cluster?data=iris&read_sheet=2").told(UnknownKey) == [UnknownKey("read_sheet")]
    assert "“c” must be" in visit("/cluster?data=iris&view=compare&pinned=c%3Dtwo").messages
    assert visit("/images?files=a.png").press("Ignore this link").messages == ""
    user = visit("/cluster?file=customers.csv&read_skip=zz&c=5").upload(CUSTOMERS)
    assert user.told(Defaulted)[0].cause.key == "read_skip" and user["Clusters (c)"] == 5


def test_a_wide_tables_address_stays_short(visit):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 400))).add_prefix("gene")
    user = visit("/data").upload(as_file(table)).go("/cluster").click_at(0.5, 0.5)
    assert "The new case" in user.text and len(user.url) < 4000


def test_settings_that_a_like_table_takes_over_are_announced_and_can_be_cleared(visit):
    user = (
        named_customers(visit).go("/data").upload(FAULTS / "customers_by_age.csv").press("Use the new table")
    )
    assert "takes over those settings" in user.messages
    assert user.press("Reset this table's settings").press("Reset").go("/cluster")["Cluster 1"] == "Cluster 1"


def test_a_name_for_no_cluster_is_reported_once_and_the_others_stand(visit):
    user = visit("/cluster?data=iris&names=9:Lost&names=2:Kept")
    assert [each.text for each in user.told(Stray)] == ["9:Lost"] and "Kept" in str(user.picture)
    assert not user.view("mass").told(Stray)
