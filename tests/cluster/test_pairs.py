from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.questions import next_question
from evcore import ECM, EVCLUS, FitWarning, InputError, load_example, prepare
from evcore.cluster.constraints import Pairs
from evcore.cluster.findings import ContradictoryPairs
from tests.support import published_ecm, three_groups

ROWS, GROUPS = three_groups(90, 2, gap=9)
every_model = pytest.mark.parametrize(
    "model", [published_ecm(3), ECM(3), EVCLUS(3)], ids=["published", "ecm", "evclus"]
)


@given(st.integers(0, 999), st.integers(2, 3))
def test_messages_find_the_best_assignment_when_pairs_form_no_loop(seed, n_clusters):
    rng = np.random.default_rng(seed)
    pairs = Pairs(np.array([(row, rng.integers(row)) for row in range(1, 5)]), rng.random(4) < 0.5, 0.9)
    costs = 5 * rng.random((5, n_clusters))
    own = Pairs(pairs.rows[:0], pairs.together[:0]).settled_costs(costs)
    least = np.full(own.shape, np.inf)
    for labels in map(np.array, product(range(n_clusters), repeat=5)):
        total = own[range(5), labels].sum() + np.log(10) * pairs.broken_by(labels).sum()
        least[range(5), labels] = np.minimum(least[range(5), labels], total)
    np.testing.assert_allclose(pairs.settled_costs(costs), least - least.min(), atol=1e-4)


@every_model
def test_no_pairs_or_no_strength_change_no_digit(model):
    expected = clone(model).fit(ROWS).masses_.values
    assert (
        clone(model).fit(ROWS, must_link=[], cannot_link=np.empty((0, 2))).masses_.values == expected
    ).all()
    weightless = clone(model).set_params(pair_strength=0).fit(ROWS, must_link=[(0, 1)])
    assert (weightless.masses_.values == expected).all()


@every_model
def test_one_odd_pair_moves_one_row_and_a_weak_one_gives_way(model):
    before = clone(model).fit(ROWS).labels_
    strong = clone(model).fit(ROWS, must_link=[(0, 1)])
    assert (strong.labels_ != before).sum() == 1 and not len(strong.broken_pairs_)
    np.testing.assert_allclose(strong.masses_.values.sum(axis=1), 1)
    weak = clone(model).set_params(pair_strength=0.3).fit(ROWS, must_link=[(0, 1)])
    assert (weak.labels_ == before).all() and weak.broken_pairs_.tolist() == [[0, 1]]


@pytest.mark.parametrize("subspace", [False, True])
def test_a_few_pairs_teach_which_feature_matters(subspace):
    rng = np.random.default_rng(0)
    wanted, loud = rng.integers(2, size=(2, 300))
    rows = rng.normal(size=(300, 4)) + np.outer(wanted, [6, 0, 0, 0]) + np.outer(loud, [0, 20, 0, 0])
    pairs = np.arange(24).reshape(-1, 2)
    same = wanted[pairs[:, 0]] == wanted[pairs[:, 1]]
    model = ECM(2, subspace=subspace)
    assert adjusted_rand_score(loud, model.fit(rows).labels_) == 1
    model.fit(rows, must_link=pairs[same], cannot_link=pairs[~same])
    assert adjusted_rand_score(wanted, model.labels_) > 0.95
    assert model.metric_[0, 0] > 10 * model.metric_[1, 1] and model.feature_shares().argmax() == 0
    np.testing.assert_allclose(model.predict_mass(rows[24:]).values, model.masses_.values[24:], atol=1e-9)
    np.testing.assert_allclose(np.sort(model.cluster_centers_[:, 0]), [0, 6], atol=0.5)


@every_model
def test_contradictions_are_named_and_the_fit_goes_on(model):
    with pytest.warns(FitWarning):
        fitted = clone(model).fit(ROWS, must_link=[(0, 3), (3, 6)], cannot_link=[(0, 6), (1, 2)])
    assert fitted.findings_ == (ContradictoryPairs(((0, 6),)),)
    assert adjusted_rand_score(GROUPS, fitted.labels_) > 0.95 and len(fitted.broken_pairs_) == 1


@every_model
@pytest.mark.parametrize(
    "pairs", [[(0, 90)], [(-1, 2)], [0, 1], [(0.5, 1)], [("a", "b")], [(0, 1), (2,)], [(0, np.nan)]]
)
def test_what_is_no_pair_of_positions_is_refused(model, pairs):
    with pytest.raises(InputError, match=r"cannot_link.*position"):
        clone(model).fit(ROWS, cannot_link=pairs)


@pytest.mark.parametrize("with_rows", [False, True])
def test_no_question_comes_twice(with_rows):
    masses = ECM(2).fit(ROWS[:4]).masses_
    asked = np.empty((0, 2), dtype=int)
    none = Pairs(asked, np.empty(0, dtype=bool))
    while question := next_question(masses, none, asked, ROWS[:4] if with_rows else None):
        asked = np.vstack([asked, question])
    assert len(asked) == len(np.unique(asked, axis=0)) == 6


@pytest.mark.parametrize("example", ["iris", "wine"])
def test_rounding_does_not_choose_the_question(example):
    rows = prepare(load_example(example)).X
    masses = ECM(3).fit(rows).masses_
    none = Pairs(np.empty((0, 2), dtype=int), np.empty(0, dtype=bool))
    errors = 1e-15 * np.random.default_rng(0).normal(size=(4, *np.shape(rows)))
    assert len({next_question(masses, none, none.rows, rows + error) for error in errors}) == 1
