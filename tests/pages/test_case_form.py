"""The form for a new case, and the way to the page for new cases."""

import numpy as np
import pandas as pd

from credal_lab.ui.page import Refused
from tests.patients import patients


def with_patients(visit, page):
    return visit("/data").upload(("ward.csv", patients().to_csv(index=False).encode())).go(page)


def test_the_form_starts_blank_and_survives_back_reload_and_saving(visit):
    user = with_patients(visit, "/classify").view("new")
    blank = user.sentence
    assert (user["marker"], user["pain"]) == ("", "unknown")
    answer = user.set("marker", "81.25").choose("pain", "sharp").text
    assert user.sentence != blank and "81.25" not in user.url
    assert user.set("marker", "").back().reload().text == answer
    other = visit("/data").upload(("ward.credal", user.download("Save the analysis")))
    assert (other["marker"], other.sentence) == ("81.25", user.sentence)
    assert b"81.25" in user.download("Download this case")
    assert user.press("Clear the form").sentence == blank and "row" not in user.query


def test_a_decimal_comma_is_read_and_what_is_no_plain_number_is_refused(visit):
    user = visit("/classify?data=iris&view=new").set("petal_length", " 2,5")
    assert user.query["v0_1"] == ["2.5"]
    for text, remedy in [
        ("1,200", "Write 1200 or 1.200"),
        *((each, "Type a number") for each in ("5%", "4/8", "5 cm")),
    ]:
        (refusal,) = user.set("petal_length", text).told(Refused)
        assert remedy in refusal.reason and user["petal_length"] == "2.5"


def test_a_click_and_a_row_both_lead_to_the_form(visit):
    user = visit("/cluster?data=iris").click_at(5.0, 1.7).press("Change its values")
    assert (user["petal_length"], user["petal_width"]) == ("5", "1.7")
    assert visit(user.url).text == user.text
    user.view("explain").edit(row=1).press("Start a new case from it")
    assert (user["petal_length"], user["petal_width"]) == ("1.4", "0.2") and not user.messages
    assert user.set("petal_width", "").reload()["petal_width"] == ""


def test_the_form_opens_blank_after_a_click_and_keeps_what_was_typed(visit):
    user = visit("/classify?data=iris").click_at(5.0, 1.7).set("Explain", "new")
    assert (user["petal_length"], user["petal_width"]) == ("", "")
    assert user.set("petal_width", "2").view("mass").set("Explain", "new")["petal_width"] == "2"


def test_presenting_leaves_the_form_and_the_answer(visit):
    user = visit("/classify?data=iris&view=new&v0_1=5&present=1")
    assert [button.label for button in user.app.main.button] == ["Clear the form", "Stop presenting"]
    assert (
        len(user.app.main.text_input) == 2 and not user.app.main.button_group and not user.app.file_uploader
    )
    assert "View" in user.press("Stop presenting").widgets


def test_a_wide_form_keeps_a_further_field_once_it_is_filled(visit):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 50))).add_prefix("gene")
    user = visit("/data").upload(("wide.csv", table.to_csv(index=False).encode())).go("/cluster").view("new")
    further = user.widgets["Another of the 50 features"].options[-1]
    assert further not in user.widgets
    assert user.set("Another of the 50 features", further).set(further, "0.5").reload()[further] == "0.5"


def test_export_leads_to_the_page_with_the_features_that_are_kept(visit):
    user = with_patients(visit, "/classify").press("Make a page for new cases").set("Features to keep", 2)
    page = user.reload().download("Download the page")
    assert b'"marker"' in page and b'"noise"' not in page
