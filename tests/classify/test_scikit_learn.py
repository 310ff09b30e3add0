"""Our classifiers inside scikit-learn's tools, and scikit-learn's models inside ours."""

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evcore import EKNN, EvidentialFusion, EvidentialLogistic, InputError, RadialBasis
from evcore.belief.labels import doubtful_expert, with_doubt
from evcore.classify._ridge import penalised_regression
from tests.support import dataset

IRIS = dataset("iris")
FRAME = IRIS.drop(columns="species")
Y = IRIS["species"].to_numpy(str)
CLASSES, CODES = np.unique(Y, return_inverse=True)
SOFT = with_doubt(*doubtful_expert(CODES, 3, 0.2, np.random.default_rng(0)), CLASSES)


def scaled_regression():
    return make_pipeline(StandardScaler(), penalised_regression(1.0))


@pytest.mark.parametrize("wrapped", [penalised_regression(1.0, max_iter=500), scaled_regression()])
def test_a_fitted_model_refuses_columns_in_another_order(wrapped):
    fitted = clone(wrapped).fit(FRAME, Y)
    backwards = FRAME.iloc[:, ::-1]
    with pytest.raises(ValueError, match="same order"):
        EvidentialLogistic.from_fitted(fitted, backwards)
    for training_rows in (FRAME, FRAME.to_numpy()):
        model = EvidentialLogistic.from_fitted(fitted, training_rows)
        np.testing.assert_allclose(model.predict_proba(FRAME), fitted.predict_proba(FRAME), atol=1e-9)
        with pytest.raises(ValueError, match="same order"):
            model.predict(backwards)


@pytest.mark.parametrize(
    "model",
    [EvidentialLogistic(), EvidentialLogistic(scaled_regression()), EvidentialFusion([EKNN(), GaussianNB()])],
    ids=["logistic", "wrapped pipeline", "fusion"],
)
def test_soft_labels_can_be_routed_as_metadata(model):
    expected = cross_val_score(model, FRAME, Y, cv=2, params={"soft_labels": SOFT}, scoring="neg_log_loss")
    with config_context(enable_metadata_routing=True):
        asking = make_pipeline(clone(model).set_fit_request(soft_labels=True))
        routed = cross_val_score(asking, FRAME, Y, cv=2, params={"soft_labels": SOFT}, scoring="neg_log_loss")
    np.testing.assert_allclose(routed, expected)


def test_radial_bases_name_their_features():
    features = RadialBasis(3).set_output(transform="pandas").fit_transform(FRAME)
    assert features.columns.tolist() == ["radialbasis0", "radialbasis1", "radialbasis2"]


@pytest.mark.parametrize("labels", [Y, SOFT], ids=["hard", "soft"])
def test_wrapped_estimators_can_pick_and_encode_columns_by_name(labels):
    frame = FRAME.assign(size=np.where(FRAME["petal_length"] > 4.8, "long", "short"))
    columns = make_column_transformer((StandardScaler(), ["petal_width"]), (OneHotEncoder(), ["size"]))
    regression = make_pipeline(columns, penalised_regression(1.0))
    for model in (
        EvidentialLogistic(regression),
        EvidentialFusion([regression, make_pipeline(columns, EKNN())]),
    ):
        assert model.fit(frame, labels).score(frame, Y) > 0.9
        assert model.predict_mass(frame[:1]).contour().argmax() == 0
        assert len(model.explain(frame[:1]).masses) in (2, 3)


def test_fusions_members_have_nested_parameters():
    model = EvidentialFusion([EKNN(gamma="heuristic"), ("bayes", GaussianNB())])
    assert model.get_params()["bayes__var_smoothing"] == 1e-9
    search = GridSearchCV(model, {"eknn__n_neighbors": [3, 7]}, cv=2).fit(FRAME, Y)
    assert search.best_estimator_.estimators_[0].n_neighbors_ == search.best_params_["eknn__n_neighbors"]
    assert model.estimators[0].n_neighbors == "auto"
    model.set_params(bayes=EKNN(), bayes__alpha=0.5)
    assert model.get_params()["bayes"].alpha == 0.5
    assert {"eknn-1__alpha", "eknn-2__alpha"} <= EvidentialFusion([EKNN(), EKNN()]).get_params().keys()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_joblibs_back_ends_give_the_same_numbers(backend):
    model = EvidentialFusion([EKNN(), GaussianNB()])
    expected = clone(model).fit(FRAME, SOFT).discount_rates_
    with parallel_config(backend):
        rates = model.set_params(n_jobs=2).fit(FRAME, SOFT).discount_rates_
    np.testing.assert_array_equal(rates, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ridge", [0, 0.5, 20])
def test_the_ridge_penalises_the_summed_loss_without_a_warning(ridge):
    rows = FRAME.to_numpy()[50:, :2]
    truth = CODES[50:] - 1
    model = penalised_regression(ridge, tol=1e-10, max_iter=1000).fit(rows, truth)
    slope_of_loss = (model.predict_proba(rows)[:, 1] - truth) @ rows
    np.testing.assert_allclose(slope_of_loss + ridge * model.coef_[0], 0, atol=1e-3)


def test_a_negative_ridge_is_refused():
    with pytest.raises(InputError, match="ridge"):
        penalised_regression(-1)


def test_masses_keep_the_index_of_the_rows():
    table = EKNN().fit(FRAME, Y).predict_mass(FRAME.iloc[[120, 0]]).to_frame()
    assert table.idxmax(axis=1).to_dict() == {120: "{virginica}", 0: "{setosa}"}
