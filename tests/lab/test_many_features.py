import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.separating import made_of, separating_directions
from credal_lab.tasks import from_link
from credal_lab.views.maps import agreement


def test_the_plane_is_that_of_discriminant_analysis():
    X, y = load_wine(return_X_y=True)
    rows = X - X.mean(axis=0)
    ours = rows @ separating_directions(rows, y, in_spreads=True).T
    theirs = LinearDiscriminantAnalysis().fit_transform(X, y)
    assert np.abs(np.diag(np.corrcoef(ours.T, theirs.T)[:2, 2:])).min() > 0.99


def test_an_axis_is_named_after_the_feature_that_separates():
    rng = np.random.default_rng(0)
    groups = np.arange(400) % 2
    X = rng.normal(size=(400, 10)) * [9, *[1] * 9]
    X[:, 7] += 5 * groups
    rows = X - X.mean(axis=0)
    across = rows @ separating_directions(rows, groups, in_spreads=True)[0]
    assert made_of(rows, across, list("abcdefghij")) == ("higher h", "higher h")


def test_agreement_compares_the_map_under_each_row_with_its_own_result():
    result = from_link("classify", {"data": "wine", "plane": "features"})
    plane = plane_of(result)
    under = result.fit.predict(plane.cases(plane.xy)).interval.plausibility.argmax(axis=1)
    own = result.fit.predict(result.data.X).interval.plausibility.argmax(axis=1)
    assert agreement(result) == pytest.approx(np.mean(under == own))
    assert agreement(result) < 0.9 < agreement(result.changed(plane="separating"))
