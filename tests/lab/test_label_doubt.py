"""The Labels page draws the doubt that the labels hold."""

import numpy as np
import pytest

from credal_lab.features.labels.doubt import averaged, doubts, histogram
from credal_lab.features.labels.labelling import hard_and_soft
from credal_lab.tasks import from_link
from evcore import Masses


@pytest.mark.parametrize(
    ("label", "doubt"),
    [({"a": 1}, 0), ({"a": 0.7, ("a", "b", "c"): 0.3}, 0.3), ({("a", "b"): 1}, 1), ({"a": 0.5, "c": 0.5}, 1)],
)
def test_doubt_runs_from_a_sure_label_to_a_torn_one(label, doubt):
    assert doubts(Masses.from_dict(label, ("a", "b", "c")))[0] == pytest.approx(doubt)


def test_a_labels_colour_shrinks_with_its_doubt_and_every_label_is_counted():
    link = {"data": "generated", "points": 60, "labels": "simulated", "method": "mixture", "smoothing": 0.01}
    result = from_link("classify", link)
    labels = result.data.soft_labels
    traces = hard_and_soft(result).figure["data"]
    markers = [trace for trace in traces if "customdata" in trace]
    rims, cores = markers[: len(markers) // 2], markers[len(markers) // 2 :]
    assert sum(len(core["x"]) for core in cores) == 60
    for rim, core in zip(rims, cores, strict=True):
        trust = 1 - labels.mass(labels.classes)[core["customdata"]]
        assert core["marker"]["size"] / rim["marker"]["size"] == pytest.approx(trust)
    assert sum(trace["y"].sum() for trace in traces if trace["xaxis"] == "x2") == 60


def test_a_marker_for_several_rows_shows_their_mean_doubt():
    found = averaged(np.array([0.2, 0.4, 0.9, 1]), piles=np.array([0, 0, 0, 1]), said=np.array([0, 0, 1, 0]))
    assert found == pytest.approx([0.3, 0.3, 0.9, 1])


def test_without_rows_the_histogram_counts_no_few():
    (bars,) = histogram(np.array([0.1] * 6 + [0.9]), np.arange(7) == 0, hides_few=True)
    assert bars["y"].tolist() == [5, 0, 0, 0, 0]
