import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import InputError, Masses, TooLargeError, TotalConflictError, combine
from evcore.belief.focal import power_set
from tests.support import as_dict, assert_same, columns, reference, slow_combine

FRAME = ["a", "b", "c"]
VACUOUS = Masses.from_dict({tuple(FRAME): 1}, FRAME)
ORDER = [[], [0], [1], [0, 1]]


@st.composite
def mass_functions(draw, doubt=0):
    weights = np.array([0, *draw(st.lists(st.integers(0, 9), min_size=7, max_size=7))], dtype=float)
    weights[-1] += doubt or not weights.any()
    return Masses(weights / weights.sum(), power_set(3), FRAME)


@pytest.mark.parametrize("case", reference("algebra"), ids=lambda case: case["n_classes"])
def test_transforms_and_rules_agree_with_the_reference(case):
    classes = range(case["n_classes"])
    m1, m2 = (Masses([case[name]], power_set(len(classes)), classes) for name in ("m1", "m2"))
    for kind, name in [("belief", "bel1"), ("plausibility", "pl1"), ("commonality", "commonality1")]:
        one_by_one = [getattr(m1, kind)(subset)[0] for subset in case["focal_sets"]]
        np.testing.assert_allclose(one_by_one, case[name], atol=1e-9)
        np.testing.assert_allclose(m1.to_frame(kind).iloc[0], case[name], atol=1e-9)
    np.testing.assert_allclose(m1.pignistic()[0], case["pignistic1"], atol=1e-9)
    for rule in ("conjunctive", "dempster", "yager", "disjunctive", "pcr6", "cautious"):
        np.testing.assert_allclose(
            columns(combine([m1, m2], rule), case["focal_sets"])[0], case[rule], atol=1e-9
        )


@pytest.mark.parametrize("rule", ["dempster", "conjunctive", "disjunctive", "yager", "dubois_prade", "pcr6"])
@given(st.lists(mass_functions(doubt=1), min_size=1, max_size=3))
def test_rules_follow_their_definitions(rule, sources):
    assert_same(combine(sources, rule), slow_combine([as_dict(m) for m in sources], rule, FRAME))


@pytest.mark.parametrize("rule", ["dubois_prade", "pcr6"])
@pytest.mark.parametrize(
    ("n_classes", "counts"),
    [(4, [16]), (4, [16, 12, 16]), (5, [3, 1, 4, 2, 5]), (8, [40, 30]), (9, [40, 30])],
    ids=str,
)
def test_rules_that_take_all_sources_at_once_are_exact_on_each_row(rule, n_classes, counts):
    rng = np.random.default_rng(0)
    frame = range(n_classes)
    sources = []
    for count in counts:
        focal = rng.permutation(power_set(n_classes))[:count]
        weights = rng.random((6, count)) * (rng.random((6, count)) < 0.5)
        weights[np.arange(6), rng.integers(count, size=6)] += 0.1
        sources.append(Masses(weights / weights.sum(axis=1, keepdims=True), focal, frame))
    pooled = combine(sources, rule)
    for row in range(6):
        expected = slow_combine([as_dict(source[row]) for source in sources], rule, frame)
        assert_same(pooled[row], expected, 1e-13)
        assert np.count_nonzero(pooled.values[row]) == np.count_nonzero(list(expected.values()))


@pytest.mark.parametrize("rule", ["dempster", "conjunctive", "disjunctive", "cautious"])
@given(mass_functions(1), mass_functions(1), mass_functions(1))
def test_associative_rules_ignore_order_and_grouping(rule, a, b, c):
    assert_same(combine([combine([a, b], rule), c], rule), combine([combine([c, b], rule), a], rule))


@given(mass_functions(1))
def test_neutral_and_idempotent_laws(m):
    assert_same(combine([m, VACUOUS]), m)
    assert_same(combine([m, m], "cautious"), m)
    assert_same(combine([m, VACUOUS], "average"), m.discount(0.5))
    assert_same(m.discount(0), m)
    assert_same(m.discount(1), VACUOUS)
    assert_same(m.condition(["a", "b"]), combine([m, Masses.from_dict({("a", "b"): 1}, FRAME)]))


@pytest.mark.parametrize("kind", ["belief", "plausibility", "commonality"])
@given(mass_functions(), mass_functions())
def test_mobius_inverses_give_the_masses_back(kind, a, b):
    subnormal = combine([a, b], "conjunctive")
    assert_same(Masses.from_set_function(subnormal.to_frame(kind), FRAME, kind), subnormal)


@given(mass_functions())
def test_belief_pignistic_and_plausibility_are_ordered(m):
    assert (m.singletons() <= m.pignistic() + 1e-12).all()
    assert (m.pignistic() <= m.contour() + 1e-12).all()
    assert m.belief(["a", "b"]) == pytest.approx(1 - m.plausibility("c"))


@given(mass_functions(), st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_contextual_discounting_is_a_disjunctive_combination(m, rates):
    subsets = power_set(3)
    m0 = Masses(np.where(subsets, rates, 1 - np.array(rates)).prod(axis=1), subsets, FRAME)
    assert_same(m.discount_contextually(rates), combine([m, m0], "disjunctive"))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("conjunctive", [0.3, 0.3, 0.2, 0.2]),
        ("dempster", [0, 0.4286, 0.2857, 0.2857]),
        ("yager", [0, 0.3, 0.2, 0.5]),
        ("pcr6", [0, 0.4636, 0.3364, 0.2]),
    ],
)
def test_two_simple_sources(rule, expected):
    first = Masses.from_dict({"a": 0.6, ("a", "b"): 0.4}, ["a", "b"])
    second = Masses.from_dict({"b": 0.5, ("a", "b"): 0.5}, ["b", "a"])
    np.testing.assert_allclose(columns(combine([first, second], rule), ORDER)[0], expected, atol=5e-5)


def test_zadehs_doctors():
    frame = ["flu", "cold", "allergy"]
    doctors = [Masses.from_dict({name: 0.999, "cold": 0.001}, frame) for name in ("flu", "allergy")]
    assert combine(doctors).mass("cold") == 1
    assert combine(doctors, "conjunctive").mass(()) == pytest.approx(0.999999, abs=1e-12)


def test_total_conflict_has_a_name_and_other_rules_answer():
    sources = [Masses.from_dict({name: 1}, ["a", "b"]) for name in "ab"]
    with pytest.raises(TotalConflictError, match="total conflict"):
        combine(sources)
    assert combine(sources, "yager").mass(["a", "b"]) == 1
    assert combine(sources, "pcr6").mass("a") == 0.5
    with pytest.raises(InputError, match="Discount"):
        combine(sources, "cautious")


def test_discounting_undoes_a_veto():
    sources = [Masses.from_dict(m, ["a", "b"]) for m in [{"a": 0.9, "b": 0.1}] * 2 + [{"b": 1}]]
    assert combine(sources).mass("b") == 1
    assert combine(sources, "conjunctive").mass(()) == pytest.approx(0.99)
    discounted = combine([source.discount(0.1) for source in sources])
    np.testing.assert_allclose(columns(discounted, ORDER)[0], [0, 0.6938, 0.2977, 0.0085], atol=5e-5)


def test_a_long_run_of_conflict_does_not_underflow():
    pair = [Masses.from_dict({name: 0.99, ("a", "b"): 0.01}, ["a", "b"]) for name in "ab"]
    assert combine(pair * 200).mass("a") == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("masses", "message"),
    [
        ({"a": 0.8, "b": 0.5}, "add up to 1.3"),
        ({"a": 1.2, "b": -0.2}, "negative"),
        ({"a": float("nan")}, "missing"),
        ({"ab": 1}, "not a class"),
        ({("a", "b"): 0.5, ("b", "a"): 0.5}, "twice"),
    ],
)
def test_bad_masses_are_refused(masses, message):
    with pytest.raises(InputError, match=message):
        Masses.from_dict(masses, ["a", "b"])


def test_masses_are_immutable_indexable_and_never_an_array():
    values = np.array([[0.2, 0.8], [1, 0]])
    m = Masses(values, [[1, 0], [1, 1]], ["flu", "cold"])
    values[0] = 0
    assert (m.shape, len(m[1]), len(m[[True, False]]), m[0].mass("flu")) == ((2,), 1, 1, 0.2)
    assert list(m.to_frame()) == ["{flu}", "{flu, cold}"]
    for copy in (m, pickle.loads(pickle.dumps(m))):
        with pytest.raises(ValueError, match="read-only"):
            copy.values[0, 0] = 1
    with pytest.raises(InputError, match="soft_labels"):
        np.asarray(m)


def test_frames_beyond_64_classes_work_until_all_subsets_are_needed():
    classes = range(100)
    pooled = combine(
        [Masses.from_dict({range(70): 1}, classes), Masses.from_dict({range(69, 100): 1}, classes)]
    )
    assert pooled.mass(69) == 1
    with pytest.raises(TooLargeError, match="every subset"):
        pooled.to_frame("belief")
