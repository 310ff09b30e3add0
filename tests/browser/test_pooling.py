import io

import numpy as np
import pandas as pd

import evcore
from tests.pages.sources import CLASSES, FRAMES, TRUTH, files, in_python


def test_three_sources_and_a_shuffled_fourth_pool_as_in_python(visit):
    sources = in_python()
    combiner = evcore.SourceCombiner().fit(sources, TRUTH)
    counted = combiner.weigh(sources, combiner.held_out_weights(sources, TRUTH))
    assert combiner.weights_[3] < 0.1 < combiner.weights_[:3].min()

    user = visit("/combine").upload(*files(truth=TRUTH))
    user.page.wait_for_url("**/classify?**")
    user.settle()
    for name, weight in zip(FRAMES, combiner.weights_, strict=True):
        assert f"“{name}” {weight:.2f}" in user.text
    assert user.press("Dissent").sentence.startswith("“broken”")

    exported = pd.read_csv(io.BytesIO(user.unfold("Export").download("Table as CSV")))
    assert evcore.distance(evcore.Masses.from_frame(exported, CLASSES), evcore.combine(counted)).max() < 1e-9

    user.page.keyboard.press("Escape")
    table = user.press("Conflicts").page.get_by_test_id("stDataFrame").first
    table.scroll_into_view_if_needed()
    box = table.bounding_box()
    second_line = box["x"] + 30, box["y"] + 80
    user.page.mouse.move(*second_line, steps=3)
    with user.running():
        user.page.mouse.click(*second_line, delay=100)
    user.page.wait_for_url("**/combine?**")
    conflict = evcore.combine(sources, "conjunctive").mass(())
    second = np.argsort(-conflict)[1]
    assert f"case={second + 1}&" in user.settle().page.url
    assert f"{conflict[second]:.6g}" in user.text
    with user.running():
        user.page.get_by_text("Apply the learnt weights", exact=True).click()
    assert f"m({{flu}}) = {evcore.combine(counted).mass('flu')[second]:.6g}" in user.readouts[-1]
