import io
from urllib.parse import parse_qs, urlsplit

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from tests.support import dataset


def link(user):
    return parse_qs(urlsplit(user.page.url).query)


def test_answers_steer_the_penguins_to_their_species(visit):
    species = dataset("penguins")["species"]

    def agreement():
        table = pd.read_csv(io.BytesIO(user.unfold("Export").download("Table as CSV"))).dropna(
            subset="conflict"
        )
        user.page.keyboard.press("Escape")
        return adjusted_rand_score(table["species"], table.filter(like="plausibility").idxmax(axis=1))

    # Unscaled, the body mass in grams drowns the other features.
    user = visit("/cluster?data=penguins&scale=0&view=steer&ask=1")
    assert agreement() < 0.4
    for _ in range(8):
        first, second = (
            int(name[3:]) - 1
            for name in user.page.locator("[role=columnheader]", has_text=": ").all_text_contents()
        )
        user.press("Same" if species[first] == species[second] else "Different")
    assert agreement() > 0.9


def test_rows_are_chosen_by_click_lasso_and_keyboard(visit):
    user = visit("/cluster?data=iris&view=steer").click_at(1.9, 0.4).click_at(6.9, 2.3).press("Apart")
    assert link(user)["pairs"] == ["apart_45_119"]
    with user.running():
        user.page.mouse.move(*user.pixel(2.7, 0.9))
        user.page.mouse.down()
        for corner in ((3.4, 0.9), (3.4, 1.2), (2.7, 1.2), (2.7, 0.95)):
            user.page.mouse.move(*user.pixel(*corner), steps=3)
        user.page.mouse.up()
    assert sorted(link(user)["picked"]) == ["58", "94", "99"]

    user.press("Clear").page.get_by_role("button", name="Ask me").first.focus()
    while user.page.evaluate("!document.activeElement.closest('canvas')"):
        user.page.keyboard.press("Tab")
    user.page.wait_for_selector("[role=gridcell][aria-selected=true]", state="attached")
    for _ in range(2):
        user.page.keyboard.press("ArrowDown")
        with user.running():
            user.page.keyboard.press("Space")
    assert len(link(user)["picked"]) == 2
    user.page.wait_for_selector("body:not([data-pressed])", state="attached")
    with user.running():
        user.page.get_by_role("button", name="Together").first.press("Enter")
    assert link(user)["pairs"][1].startswith("same_")
