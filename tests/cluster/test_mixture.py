import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from evcore import BootstrapMixture, InputError, summarize
from evcore.belief._consonant import consonant, least_committed_contour
from tests.support import dataset, three_groups


@pytest.mark.parametrize("shape", ["spherical", "diag", "tied", "full"])
def test_without_resamples_it_agrees_with_scikit_learn(shape):
    rows = three_groups(3000, 2, gap=4)[0] @ [[1, 0.3], [0, 0.8]]
    ours = BootstrapMixture(3, shape, n_resamples=0).fit(rows)
    theirs = GaussianMixture(3, covariance_type=shape, tol=1e-7, means_init=ours.means_).fit(rows)
    np.testing.assert_allclose(ours.means_, theirs.means_, atol=0.02)
    np.testing.assert_allclose(ours.masses_.pignistic(), theirs.predict_proba(rows), atol=0.02)
    assert ours.bic_[shape] == pytest.approx(theirs.bic(rows), rel=1e-3)
    if shape == "full":
        np.testing.assert_allclose(ours.covariances_, theirs.covariances_, atol=0.03)


def test_it_finds_long_clusters_and_the_species_of_iris():
    groups = np.arange(300) % 2
    rows = np.random.default_rng(0).normal(size=(300, 2)) * [6, 0.5] + np.outer(groups, [0, 4])
    model = BootstrapMixture(2).fit(rows @ [[0.8, 0.6], [-0.6, 0.8]])
    assert (model.covariance_, model.warnings_) == ("tied", ())
    assert adjusted_rand_score(groups, model.labels_) > 0.98
    iris = dataset("iris")
    labels = BootstrapMixture(3).fit(scale(iris.select_dtypes("number"))).labels_
    assert adjusted_rand_score(iris["species"], labels) >= 0.9


@pytest.mark.parametrize("n_numbers", [0, 2])
def test_categories_have_a_multinomial_law_in_each_cluster(n_numbers):
    numbers, groups = three_groups(3000, 2, gap=2)
    rng = np.random.default_rng(1)
    law = np.full((3, 3), 0.1) + 0.7 * np.eye(3)
    answers = [rng.multinomial(1, law[groups]) for _ in range(3)]
    flag = rng.random(3000) < np.array([0.1, 0.5, 0.9])[groups]
    X = np.column_stack([numbers[:, :n_numbers], *answers, flag])
    model = BootstrapMixture(3, "full", n_resamples=0, test_groups=False).fit(X)
    means, chances = np.split(model.means_, [n_numbers], axis=1)
    order = chances[:, :3].argmax(axis=0)
    np.testing.assert_allclose(chances[order], np.column_stack([law, law, law, [0.1, 0.5, 0.9]]), atol=0.05)

    joint = model.weights_ * (chances[:, :-1] ** X[:, None, n_numbers:-1]).prod(axis=2)
    joint *= np.where(flag[:, None], chances[:, -1], 1 - chances[:, -1])
    for k, covariance in enumerate(model.covariances_):
        answer = chances[k, :3]
        block = covariance[n_numbers : n_numbers + 3, n_numbers : n_numbers + 3]
        np.testing.assert_allclose(block, np.diag(answer) - np.outer(answer, answer), atol=1e-12)
        if n_numbers:
            joint[:, k] *= multivariate_normal(means[k], covariance[:2, :2]).pdf(numbers)
    np.testing.assert_allclose(model.masses_.pignistic(), joint / joint.sum(axis=1)[:, None], atol=1e-6)


def test_resampling_adds_doubt_that_fades_as_rows_are_added():
    def added(n_rows):
        rows, _ = three_groups(n_rows, 2)
        with_, without = (BootstrapMixture(3, "full", count).fit(rows).masses_ for count in (50, 0))
        return with_.nonspecificity().mean() - without.nonspecificity().mean()

    assert added(45) > 3 * abs(added(1500))


def test_a_far_case_is_an_outlier_and_bad_settings_are_named():
    model = BootstrapMixture(3).fit(three_groups(90, 2)[0])
    assert summarize(model.predict_mass([[1e100, 0], [0, 40]])).outliers.all()
    with pytest.raises(InputError, match="covariance"):
        model.set_params(covariance="oval").fit(three_groups(90, 2)[0])


@given(st.integers(1, 8), st.integers(0, 999))
def test_nested_masses_give_back_their_probabilities(n_answers, seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(n_answers), 5)
    contour = least_committed_contour(probabilities)
    masses = consonant(contour, np.full(5, 0.25))
    np.testing.assert_allclose(masses.values.sum(axis=1), 1)
    assert (masses.contour() >= 0.75 * contour - 1e-12).all()
    assert (masses.contour().argmax(axis=1) == probabilities.argmax(axis=1)).all()
    if n_answers <= 5:
        np.testing.assert_allclose(masses.pignistic(), probabilities, atol=1e-12)
