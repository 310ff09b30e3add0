import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import InputError, Masses, TotalConflictError, combine, distance
from evcore.belief.combination import RULES
from evcore.belief.masses import stack
from tests.belief.test_algebra import FRAME, VACUOUS, mass_functions
from tests.support import as_dict, assert_same, random_labels, slow_combine

PARTS = {"a": ["a1", "a2"], "c": ["c1", "c2", "c3"]}
COARSE = {"ab": ["a", "b"]}


def certain(subset):
    return Masses.from_dict({subset: 1}, FRAME)


def slow_distance(a, b):
    gaps = {subset: a.get(subset, 0) - b.get(subset, 0) for subset in a.keys() | b.keys()}
    terms = (gaps[A] * gaps[B] * (len(A & B) / len(A | B) if A | B else 1) for A in gaps for B in gaps)
    return math.sqrt(max(math.fsum(terms), 0) / 2)


def slow_image(masses, image):
    moved = defaultdict(float)
    for subset, mass in as_dict(masses).items():
        moved[frozenset(name for member in subset for name in image.get(member, [member]))] += mass
    return moved


@given(mass_functions(), mass_functions(), mass_functions())
def test_distance_is_a_metric_and_follows_its_definition(a, b, c):
    a = combine([a, c], "conjunctive")
    assert distance(a, b) == pytest.approx(slow_distance(as_dict(a), as_dict(b)), abs=1e-9)
    assert distance(a, a) == 0
    assert distance(a, b) == pytest.approx(distance(b, a))
    assert distance(a, b) <= min(distance(a, c) + distance(c, b), 1) + 1e-9


def test_distances_by_hand_row_by_row():
    others = stack([certain("b"), certain(("a", "b")), VACUOUS, certain(())])
    np.testing.assert_allclose(distance(certain("a"), others) ** 2, [1, 1 / 2, 2 / 3, 1])
    assert distance(certain("a"), Masses.from_dict({"a": 1}, FRAME[::-1])) == 0
    with pytest.raises(InputError, match="frames differ"):
        distance(VACUOUS, VACUOUS.coarsen(COARSE))


@given(st.lists(mass_functions(), min_size=1, max_size=3))
def test_murphys_rule_pools_the_mean_with_itself(sources):
    every = [as_dict(m) for m in sources]
    mean = {subset: np.mean([each[subset] for each in every]) for subset in every[0]}
    assert_same(combine(sources, "murphy"), slow_combine([mean] * len(sources), "dempster", FRAME))
    assert_same(combine(sources[::-1], "murphy"), combine(sources, "murphy"))
    assert_same(combine(sources[:1] * 3, "murphy"), combine(sources[:1] * 3))


def test_murphys_rule_lets_two_outvote_a_veto():
    assert combine([certain("a"), certain("a"), certain("b")], "murphy").mass("a") == pytest.approx(8 / 9)


@given(mass_functions(1), mass_functions())
def test_refining_adds_nothing_and_commutes_with_dempsters_rule(a, b):
    fine = a.refine(PARTS)
    assert fine.classes == ("a1", "a2", "b", "c1", "c2", "c3")
    assert_same(fine, slow_image(a, PARTS))
    assert_same(fine.coarsen(PARTS), a)
    assert (fine.belief("a1"), fine.plausibility("a1")) == (0, pytest.approx(a.plausibility("a")))
    assert_same(combine([fine, b.refine(PARTS)]), combine([a, b]).refine(PARTS))


@given(mass_functions(), mass_functions())
def test_coarsening_keeps_belief_and_plausibility_and_commutes_with_unions(a, b):
    coarse = a.coarsen(COARSE)
    assert_same(coarse, slow_image(a, {"a": ["ab"], "b": ["ab"]}))
    assert coarse.belief("ab") == pytest.approx(a.belief(["a", "b"]))
    assert coarse.plausibility("ab") == pytest.approx(a.plausibility(["a", "b"]))
    assert (coarse.refine(COARSE).contour() >= a.contour() - 1e-12).all()
    either = combine([a, b], "disjunctive")
    assert_same(combine([coarse, b.coarsen(COARSE)], "disjunctive"), either.coarsen(COARSE))


def test_sources_that_know_different_classes_pool_once_refined():
    first = Masses.from_frame(pd.DataFrame({"a": [0.1], "not a": [0.9]}, index=["Ann"]))
    second = Masses.from_dict({"a": 0.2, "b": 0.8}, ["a", "b"])
    never_met_c = second.refine({"a": ["a", "c"], "b": ["b", "c"]})
    assert never_met_c.plausibility("c") == 1
    assert_same(never_met_c.condition(["a", "b"]), second)
    pooled = combine([first.refine({"not a": ["b", "c"]}), never_met_c])
    assert pooled.mass(["b", "c"]) == pytest.approx(0.72 / 0.92)
    assert pooled.index.tolist() == ["Ann"]


@pytest.mark.parametrize("parts", [{"z": ["y"]}, {"a": []}, {}, ["a"]], ids=str)
@pytest.mark.parametrize("change", [Masses.refine, Masses.coarsen], ids=["refine", "coarsen"])
def test_parts_that_name_nothing_are_refused(change, parts):
    with pytest.raises(InputError):
        change(VACUOUS, parts)


def test_total_conflict_can_be_kept_to_its_row():
    agreed = certain("b").discount(0.5)
    sources = [stack([certain(name), agreed]) for name in "abc"]
    with pytest.raises(TotalConflictError, match="row 0"):
        combine(sources)
    pooled = combine(sources, total_conflict="ignorance")
    assert_same(pooled[0], VACUOUS)
    assert_same(pooled[1], combine([agreed] * 3))


@pytest.mark.parametrize("rule", RULES)
def test_a_row_pools_alike_alone_and_among_many(rule):
    sources = [random_labels(300, list("abcd"), seed) for seed in range(3)]
    pooled = combine(sources, rule)
    for row in (0, 150, 299):
        assert_same(pooled[row], combine([source[row] for source in sources], rule), 1e-12)
