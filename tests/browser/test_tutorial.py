"""The steps of docs/tutorial.md, with the figures that it gives."""

import re

import pytest

from tests.support import DATASETS


def answered_and_wrong(user):
    found = re.search(r"of 462 rows \((\d+)%\), and is wrong for ([\d.]+)%", user.text)
    return [float(percent) / 100 for percent in found.groups()]


def bar(user, name):
    return float(user.page.locator(".credal-case div", has_text=name).locator("b").inner_text())


def test_the_tutorial_goes_from_upload_to_report(visit):
    user = visit("/data").upload(DATASETS / "heart.csv").press("Yes")
    user.page.get_by_label("Edit chd").click()
    user.type("Name of 0 in chd", "well").type("Name of 1 in chd", "ill").go("Classify")
    between = bar(user, "ignorance"), bar(user, "conflict")
    user.click_at(2.5, -2.5)
    assert bar(user, "ignorance") > between[0] and bar(user, "conflict") < between[1]
    at_the_edge = bar(user, "ignorance")
    assert bar(user.slide("Fading with distance (γ)", 0.85), "ignorance") > at_the_edge

    user.press("Back to the suggested settings")
    assert answered_and_wrong(user) == pytest.approx([0.35, 0.19], abs=0.03)
    user.choose("Method", "Combined (for prediction)")
    assert answered_and_wrong(user) == pytest.approx([1 / 3, 1 / 8], abs=0.03)

    user.view("A new case").type("age", "60").type("tobacco", "12").type("ldl", "7")
    assert "points to ill" in user.choose("famhist", "Present").sentence
    assert "would most reduce the doubt" in user.text

    user.unfold("Export").press("Edit report").type("Title", "Who has heart disease?")
    assert b"Individual rows are not included" in user.download("Download report")
    assert user.press("Back to the picture").unfold("Export").download("Save the analysis")
