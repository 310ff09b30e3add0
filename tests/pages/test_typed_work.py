"""Typed work is never reverted, replaced or left behind in silence, whatever the tab or the table."""

import pandas as pd
import pytest

from credal_lab.analysis.answers import ANSWERS
from credal_lab.analysis.page_controls import declared_by
from credal_lab.drafts import Draft
from credal_lab.files.saved import read_saved
from credal_lab.sessions import typed_work
from credal_lab.settings.context import Control
from credal_lab.settings.findings import Reset
from credal_lab.tasks import TASKS
from tests.support import CASES, DATASETS, FAULTS, dataset

pytestmark = [
    pytest.mark.usefixtures("store", "shared_fits"),
    pytest.mark.filterwarnings("ignore::evcore.FitWarning"),
]
IRIS = dataset("iris")


def as_file(table, name):
    return name, table.to_csv(index=False).encode()


def on_own_iris(visit, page="/cluster"):
    return visit("/data").upload(as_file(IRIS, "first.csv")).go(page)


def conclude(user, text):
    return user.press("Edit report").set("Your conclusion", text)


def answers(user):
    given = user.tab.workspace.given("cluster")
    return list(given["pairs"].texts) if "pairs" in given else []


def together(user, *positions):
    user.screen.charts[0]["lasso"](positions)
    return user.run().press("Together")


def is_unsaved(user):
    return bool(typed_work.unsaved(user.tab.workspace, typed_work.items(user.tab.workspace)))


def test_every_setting_made_of_the_users_words_counts_as_typed_work():
    controls = [each for task in TASKS.values() for each in declared_by(task) if isinstance(each, Control)]
    typed = {each.key for each in controls if each.private and (each is ANSWERS or not each.about_a_row)}
    assert {"pairs", "names"} <= typed <= typed_work.TYPED_KEYS.keys()


def test_back_leaves_the_report_as_it_is_and_says_when_it_undoes_a_name(visit):
    user = visit("/cluster?data=iris").set("Cluster 1", "Small")
    conclude(user, "First thought").set("Your conclusion", "Second thought").back()
    assert "Your conclusion" not in user.widgets and not user.screen.notes
    assert user.back()["Cluster 1"] == "Cluster 1" and len(user.screen.notes) == 1
    assert user.press("Edit report")["Your conclusion"] == "Second thought"


def test_each_sheet_keeps_its_own_report_and_choices(visit):
    user = visit("/data").upload(FAULTS / "two_sheets.xlsx").go("/cluster").set("Clusters (c)", 5)
    first = user.tab.workspace.own.table.options["sheet"]
    (second,) = set(user.tab.workspace.own.table.sheets) - {first}
    conclude(user, "Of the first").go("/data").choose("Sheet", second).go("/cluster")
    assert user.tab.workspace.draft("cluster") == Draft()
    assert read_saved(user.download("Save the analysis")).workspace.drafts == {} and is_unsaved(user)
    user.go("/data").choose("Sheet", first).go("/cluster")
    assert user["Clusters (c)"] == 5 and user.press("Edit report")["Your conclusion"] == "Of the first"


def test_a_second_cohort_is_asked_about_and_starts_with_no_report(visit):
    user = conclude(on_own_iris(visit).set("Clusters (c)", 4), "Of the first")
    second = as_file(IRIS[::2], "second.csv")
    assert user.go("/data").upload(second).press("Keep my work").tab.workspace.own.title == "first.csv"
    user.upload(second).press("Use the new table").go("/cluster")
    assert user["Clusters (c)"] == 4 and user.press("Edit report")["Your conclusion"] == ""
    assert not is_unsaved(user)
    assert user.press("Start from your report on the earlier data")["Your conclusion"] == "Of the first"
    user.set("Your conclusion", "Of the second").press("Back to the picture").download("Save the analysis")
    user.go("/data").upload(as_file(IRIS, "first.csv")).go("/cluster")
    assert user.press("Edit report")["Your conclusion"] == "Of the first"


def test_other_images_start_with_no_report_and_no_rows(visit):
    user = visit("/images").upload(FAULTS / "cells.png").set("Individual rows in the report", True)
    conclude(user, "Cells").press("Back to the picture").upload(DATASETS / "brain_t1.png")
    assert user.tab.workspace.draft("images") == Draft() and not user["Individual rows in the report"]
    assert user.back().tab.workspace.draft("images").conclusion == "Cells"


def test_a_file_a_reset_and_forgetting_each_ask_only_while_work_is_unsaved(visit):
    user = conclude(on_own_iris(visit).set("Cluster 1", "Small"), "Early").press("Back to the picture")
    saved = ("early.credal", user.download("Save the analysis"))
    assert not is_unsaved(user)
    conclude(user.set("Cluster 1", "Tiny"), "Late").go("/data")
    before = typed_work.items(user.tab.workspace)
    for act in ("Reset this table's settings", "Forget my data", saved):
        (user.upload if act is saved else user.press)(act).press("Keep my work")
        assert typed_work.items(user.tab.workspace) == before
    user.upload(saved).press("Open the file")
    assert (user["Cluster 1"], user.tab.workspace.draft("cluster").conclusion) == ("Small", "Early")
    assert not user.go("/data").press("Forget my data").tab.browser.holds_files


def test_a_link_asks_before_it_drops_answers_but_its_own_are_not_unsaved_work(visit):
    user = visit("/cluster?data=iris&view=steer&pairs=same_1_2")
    assert not is_unsaved(user)
    together(user, 50, 100).open("/cluster?data=iris&c=4")
    assert answers(user) == ["same_1_2", "same_51_101"] and user["Clusters (c)"] == 4
    assert answers(user.press("Follow the link")) == []


def test_a_file_saved_from_one_tab_holds_the_work_of_both(visit):
    first = on_own_iris(visit, "/classify").set("Neighbours (K)", 3)
    second = first.new_tab("/cluster")
    conclude(first, "Classified").press("Back to the picture")
    conclude(second.set("Clusters (c)", 4), "Clustered")
    first.run().back().back().back()
    saved = read_saved(first.download("Save the analysis")).workspace
    assert [saved.draft(page).conclusion for page in ("classify", "cluster")] == ["Classified", "Clustered"]
    assert saved.given("cluster")["c"].texts == ("4",)
    assert second.run()["Your conclusion"] == "Clustered" and not is_unsaved(second)


def test_two_tabs_on_one_page_keep_their_controls_and_lose_no_answer_or_word(visit):
    first = on_own_iris(visit).view("steer")
    second = first.new_tab(first.url).set("Clusters (c)", 4)
    first.screen.charts[0]["lasso"]([50, 100])
    first.run()
    together(second, 0, 1)
    assert answers(first.press("Together")) == ["same_1_2", "same_51_101"] == answers(second.reload())
    assert (first["Clusters (c)"], second["Clusters (c)"]) == (3, 4)
    first.press("Edit report")
    conclude(second, "Theirs.")
    assert first.set("Your conclusion", "Ours.")["Your conclusion"] == "Theirs. Ours."


def test_a_tab_keeps_its_table_when_another_opens_a_second(visit):
    first = on_own_iris(visit).view("steer")
    second = first.new_tab("/data").upload(DATASETS / "wine.csv").go("/cluster")
    assert answers(together(first, 0, 1)) == ["same_1_2"]
    assert (second.run().tab.workspace.own.title, answers(second)) == ("wine.csv", [])


def test_a_button_that_takes_anothers_place_has_another_identity(visit):
    user = visit("/cluster?data=iris&view=steer&ask=1")
    seen = []
    for _ in range(3):
        seen.append(user.buttons["Same"].id)
        user.press("Same")
    assert len(set(seen)) == len(answers(user)) == 3
    label = next(label for label in user.buttons if ": together" in label)
    pressed = user.buttons[label].key
    assert pressed not in [each.key for each in user.press(label).app.button] and len(answers(user)) == 2

    for view, caption in [("steer", "One"), ("steer", ""), ("mass", "Two")]:
        user.view(view).widgets["Caption"].set_value(caption)
        user.press("Add this picture")
    pressed = user.press("Edit report").buttons["Remove picture 1"].id
    assert user.press("Remove picture 1").buttons["Remove picture 1"].id != pressed
    assert [each.caption for each in user.tab.workspace.draft("cluster").pictures] == ["Two"]


def test_names_go_with_a_note_when_steering_cuts_across_their_clusters(visit):
    wood = CASES / "results" / "wood.csv"
    user = visit("/data").upload(wood).go("/cluster").view("steer").set("Clusters (c)", 2)
    user.set("Cluster 1", "Left").set("Cluster 2", "Right")
    is_oak = pd.read_csv(wood)["item"].str.startswith("oak")
    notes = [together(user, *is_oak.index[rows][:30]).told(Reset) for rows in (is_oak, ~is_oak)]
    assert [each.label for found in notes for each in found] == ["Names to show"]
    assert (user["Cluster 1"], user["Cluster 2"]) == ("Cluster 1", "Cluster 2")
