import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import InputError, Masses, combine, decide, loss_matrix
from evcore.belief import labels
from evcore.belief.weights import pooled_interval, pooled_masses
from tests.support import assert_same

FRAME = ["a", "b", "c"]
SPLIT = Masses.from_dict({"a": 0.4, ("b", "c"): 0.6}, FRAME)
VACUOUS = Masses.from_dict({tuple(FRAME): 1}, FRAME)


@pytest.mark.parametrize(
    ("rule", "chosen"),
    [
        ("plausibility", [0, 1, 1]),
        ("lower", [0, 1, 1]),
        ("upper", [1, 0, 0]),
        ("pignistic", [1, 0, 0]),
        ("hurwicz", [1, 0, 0]),
        ("dominance", [1, 1, 1]),
    ],
)
def test_rules_differ_as_their_expected_losses_do(rule, chosen):
    assert decide(SPLIT, rule)[0].tolist() == chosen
    assert decide(VACUOUS, rule).all()


def test_hurwicz_runs_from_lower_to_upper():
    assert (decide(SPLIT, "hurwicz", pessimism=0) == decide(SPLIT, "lower")).all()
    assert (decide(SPLIT, "hurwicz", pessimism=1) == decide(SPLIT, "upper")).all()


def test_rejection_and_the_unknown_class():
    assert decide(SPLIT, "pignistic", loss_matrix(3, reject=0.5))[0].tolist() == [0, 0, 0, 1]
    assert decide(SPLIT, "pignistic", loss_matrix(3, reject=0.7))[0].tolist() == [1, 0, 0, 0]
    loss = loss_matrix(3, unknown=0.8)
    assert decide(VACUOUS, "pignistic", loss)[0].tolist() == [0, 0, 0, 1]
    assert decide(Masses.from_dict({(): 0.9, "a": 0.1}, FRAME), "upper", loss)[0].tolist() == [0, 0, 0, 1]
    assert decide(SPLIT, "pignistic", loss)[0].tolist() == [1, 0, 0, 0]


def test_a_loss_is_never_ignored_or_misread():
    with pytest.raises(InputError, match="uses no loss"):
        decide(SPLIT, "plausibility", loss_matrix(3))
    with pytest.raises(InputError, match="row of 3 numbers"):
        decide(SPLIT, "upper", [[0, 1]])


@given(st.lists(st.integers(0, 5), min_size=3, max_size=3).filter(any))
def test_a_possibilistic_label_gives_the_votes_back(votes):
    shares = np.array(votes) / sum(votes)
    label = labels.from_votes(np.array([votes]), FRAME)
    np.testing.assert_allclose(label.pignistic()[0], shares, atol=1e-12)
    np.testing.assert_allclose(label.contour()[0], np.minimum.outer(shares, shares).sum(axis=1), atol=1e-12)


def test_the_doubtful_expert_errs_as_often_as_they_doubt():
    said, doubt = labels.doubtful_expert(np.zeros(20_000, dtype=int), 3, 0.4, np.random.default_rng(0))
    assert (doubt.mean(), doubt.std(), (said != 0).mean()) == pytest.approx((0.4, 0.2, 0.4), abs=0.01)


@given(st.lists(st.floats(0, 5), min_size=6, max_size=6))
def test_closed_forms_equal_pooling_the_simple_mass_functions(weights):
    support, against = np.reshape(weights, (2, 1, 3))
    subsets = [*FRAME, *(tuple(name for name in FRAME if name != other) for other in FRAME)]
    simple = [
        Masses.from_dict({s: 1}, FRAME).discount(np.exp(-w)) for s, w in zip(subsets, weights, strict=True)
    ]
    pooled = combine(simple)
    interval = pooled_interval(support, against)
    assert_same(pooled_masses(support, against, FRAME), pooled)
    np.testing.assert_allclose(interval.belief, pooled.singletons(), atol=1e-9)
    np.testing.assert_allclose(interval.plausibility, pooled.contour(), atol=1e-9)
    np.testing.assert_allclose(interval.ignorance, pooled.mass(FRAME), atol=1e-9)
    np.testing.assert_allclose(interval.conflict, combine(simple, "conjunctive").mass(()), atol=1e-9)
