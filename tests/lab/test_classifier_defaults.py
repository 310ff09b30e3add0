"""The page opens each classifier as its bare constructor does, and says what the fit chose."""

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.analysis.case import case_of
from credal_lab.analysis.classification import scores_of
from credal_lab.export.script import script
from credal_lab.methods._neighbors import K
from credal_lab.methods.eknn import ALPHA, GAMMA
from credal_lab.tasks import CLASSIFY, from_link
from credal_lab.wording.cases import which_model
from tests.classify.test_defaults import crossed
from tests.pages.checks import reopened
from tests.support import ROOT, dataset, uploaded

pytestmark = pytest.mark.usefixtures("store")


def crossed_table(copies=1, gaps=False):
    X, y = crossed(150, 0)
    X[::4, 1] = np.nan if gaps else X[::4, 1]
    table = pd.DataFrame(X[:, :5]).add_prefix("x").assign(outcome=np.where(y, "same", "opposite"))
    return uploaded(pd.concat([table] * copies, ignore_index=True))


@pytest.mark.parametrize("method", CLASSIFY.fitted_methods)
def test_the_page_opens_with_the_bare_constructor(method):
    model = evcore.suggest(evcore.prepare(dataset("iris"), target="species"), method)
    if method == "fusion":
        assert list(map(repr, model.estimators)) == ["EKNN()", "EvidentialLogistic()"]
        model.set_params(estimators=None)
    assert model.get_params() == type(model)().get_params()


@pytest.mark.parametrize(("copies", "gaps"), [(1, False), (3, False), (1, True)])
def test_the_sliders_show_what_the_fit_chose(copies, gaps):
    result = from_link("classify", {}, crossed_table(copies, gaps))
    model = result.model
    assert (result[K], result[ALPHA], result[GAMMA]) == (model.n_neighbors_, model.alpha_, model.gamma_[0])


def test_the_weights_are_shown_and_only_their_switch_turns_them_off():
    source = crossed_table()
    opened, moved, off = (
        from_link("classify", link, source)
        for link in ({"view": "weights"}, {"gamma": 0.123}, {"feature_weights": 0})
    )
    shares = opened.picture().table["share"]
    assert set(shares.index[:2]) == {"x0", "x1"} and shares.sum() == pytest.approx(1)
    np.testing.assert_array_equal(moved.model.feature_weights_, opened.model.feature_weights_)
    assert (off.model.feature_weights_ == 1).all()
    assert "feature_weights=None" in script(off)


def test_an_explained_row_names_the_settings_of_the_model_that_answered():
    source = crossed_table()
    alphas = set()
    for row in range(1, 5):
        result = from_link("classify", {"view": "explain", "row": row}, source)
        case = case_of(result.setup)
        answering = result.fit.case_context(case).fold.model
        assert f"K = {answering.n_neighbors_}, α = {answering.alpha_:.2f}" in which_model(result, case)
        alphas.add(answering.alpha_)
    assert alphas != {result.model.alpha_}


def test_an_older_file_with_gaps_keeps_its_held_out_numbers():
    saved = ROOT / "tests" / "saved"
    result = reopened((saved / "gaps2.credal").read_bytes())
    expected = pd.read_csv(saved / "gaps2.csv")
    np.testing.assert_allclose(result.fit.of_rows().interval.ignorance[::10], expected.ignorance, atol=1e-9)


def test_a_rare_outcome_of_a_few_categories_is_covered_as_the_page_says():
    rng = np.random.default_rng(0)
    stage, histology = rng.integers(4, size=1200), rng.random(1200) < 0.1
    relapse = rng.random(1200) < 0.05 + 0.04 * stage + 0.35 * histology
    table = pd.DataFrame({"stage": stage, "histology": histology, "relapse": np.where(relapse, "yes", "no")})
    link = {"method": "combined", "features": ["c1", "c2"], "target": "c3"}
    scores = scores_of(from_link("classify", link, uploaded(table)))
    assert pd.Series(scores.covered).groupby(scores.held.truth).mean().min() > 0.92
