"""The ways to group an upload, on the Cluster page."""

import pandas as pd

from tests.support import three_groups


def test_a_way_is_adopted_by_one_click_and_by_nothing_else(visit):
    table = pd.DataFrame(three_groups(45, 3, gap=12)[0]).add_prefix("x")
    user = visit("/data").upload(("rows.csv", table.to_csv(index=False).encode()))
    before = user.go("/cluster").set("Clusters (c)", 4).picture
    assert "Use way 1" not in user.buttons  # The first picture does not wait for the search.
    user.view("count").view("partition")
    assert "Use way 1" in user.buttons and user.picture == before

    adopted = user.press("Use way 1").picture
    assert adopted != before and "Way 1 is in use" in user.buttons
    assert (user.query["searched"], user.query["aside"]) == (["1"], ["c3"])
    assert user.reload().picture == adopted
    assert user.back().picture == before
