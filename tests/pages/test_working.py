import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credal_lab.features.calculator.board import Step, decimal
from credal_lab.features.calculator.working import Source, working
from evcore.belief import focal as sets
from evcore.belief.combination import RULE_NAMES, combine
from evcore.belief.masses import Masses
from evcore.errors import InputError

FRAME = ("a", "b", "c", "d", "e")
WITNESS = Masses.from_dict({"a": 0.6, ("a", "b", "c"): 0.4}, FRAME[:3])
FOOTPRINT = Masses.from_dict({("b", "c"): 0.5, ("a", "b", "c"): 0.5}, FRAME[:3])
SET = r"∅|\{[^}]*\}"
NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e-[0-9]+)?"
ARITHMETIC = re.compile(rf"((?:min)?\(?{NUMBER}(?:\)?(?: [-+−×/]|,) \(?{NUMBER})+\)?) = ({NUMBER})")


def random_sources(n_sources, n_answers, n_sets, seed):
    rng = np.random.default_rng(seed)
    subsets = sets.power_set(n_answers)[1:]
    n_sets = min(n_sets, len(subsets))
    sources = []
    for _ in range(n_sources):
        chosen = [*rng.choice(len(subsets) - 1, n_sets - 1, replace=False), -1]
        sources.append(Masses(rng.dirichlet(np.ones(n_sets)), subsets[chosen], FRAME[:n_answers]))
    return sources


def worked(sources, rule, known):
    return working([Source(source, [0]) for source in sources], rule, known)


def lines_of(items):
    return [item for item in items if isinstance(item, str)]


def certain(answer):
    return Masses.from_dict({answer: 1.0}, FRAME[:3])


@st.composite
def problems(draw):
    """Sources as people type them: a few sets, round masses, and often nothing on the whole frame."""
    frame = FRAME[: draw(st.integers(2, 5))]
    subsets = st.frozensets(st.sampled_from(frame)).map(lambda subset: tuple(sorted(subset)))
    doubt = draw(st.integers(0, 2))
    sources = []
    for _ in range(draw(st.integers(2, 4))):
        weights = draw(st.dictionaries(subsets, st.integers(1, 100), min_size=1, max_size=5))
        weights[frame] = weights.get(frame, 0) + doubt
        total = sum(weights.values())
        sources.append(Masses.from_dict({key: weight / total for key, weight in weights.items()}, frame))
    return sources, draw(st.lists(st.sampled_from(frame), max_size=3, unique=True))


def assert_arrives_at_the_result(sources, rule, known):
    *lines, last = lines_of(worked(sources, rule, known))
    try:
        pooled = combine(sources, rule)
        expected = (pooled.condition(known) if known else pooled).to_frame().iloc[0]
    except InputError:
        assert "undefined" in last
        return

    shown = dict(re.findall(rf"m\(({SET})\) = ({NUMBER})", last))
    assert shown == {name: decimal(expected[name]) for name in shown}
    # The cautious rule's subtractions leave rounding errors on sets that have no mass.
    assert (expected.drop(list(shown)) < 1e-13).all()
    sums = (re.fullmatch(rf"({SET}): (?:.* )?({NUMBER})", line) for line in lines)
    latest = {found[1]: float(found[2]) for found in sums if found}
    assert [latest[name] for name in shown] == pytest.approx(expected[list(shown)].tolist(), rel=1e-5)
    for expression, value in ARITHMETIC.findall("\n".join(lines)):
        computed = eval(expression.replace("×", "*").replace("−", "-"))
        assert computed == pytest.approx(float(value), rel=1e-4, abs=2e-5 if "−" in expression else 0)


@pytest.mark.parametrize("rule", RULE_NAMES)
@given(problem=problems())
def test_the_working_ends_where_combine_does(rule, problem):
    sources, known = problem
    assert_arrives_at_the_result(sources, rule, known)


@pytest.mark.parametrize("rule", RULE_NAMES)
@pytest.mark.parametrize("known", [[], ["b"], ["a", "b"]], ids=str)
@pytest.mark.parametrize(
    "shape", [(2, 2, 3), (2, 3, 1), (2, 5, 4), (3, 3, 3), (3, 4, 9), (4, 3, 7), (4, 5, 6)], ids=str
)
def test_sources_with_many_sets_and_long_decimals(rule, known, shape):
    assert_arrives_at_the_result(random_sources(*shape, seed=len(known)), rule, known)


@pytest.mark.parametrize("rule", RULE_NAMES)
def test_each_cell_is_the_product_of_its_row_and_column(rule):
    for step in worked(random_sources(4, 3, 4, seed=1), rule, ["a", "c"]):
        if isinstance(step, Step):
            products = np.outer([mass for _, mass in step.rows], [mass for _, mass in step.columns])
            np.testing.assert_allclose([[mass for _, mass in row] for row in step.cells], products)
            assert products.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("rule", "operation", "corner"),
    [("dempster", "∩", "∅"), ("disjunctive", "∪", "{a, b, c}"), ("dubois_prade", "∩ or ∪", "∅ → {a, b, c}")],
)
def test_the_table_is_that_of_the_rule(rule, operation, corner):
    (step,) = (item for item in worked([WITNESS, FOOTPRINT], rule, []) if isinstance(item, Step))
    assert (step.operation, step.cells[0][0]) == (operation, (corner, 0.3))


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("dempster", "{a}: 0.3 / 0.7 = 0.428571"),
        ("conjunctive", "∅: 0.3"),
        ("yager", "{a, b, c}: 0.2 + 0.3 = 0.5"),
        ("pcr6", "{a}: 0.3 + 0.163636 = 0.463636"),
        ("cautious", "w({b, c}) = min(1, 0.5) = 0.5"),
        ("average", "{a}: (0.6 + 0) / 2 = 0.3"),
    ],
)
def test_the_witness_by_hand(rule, line):
    assert line in worked([WITNESS, FOOTPRINT], rule, [])


@pytest.mark.parametrize(
    ("rule", "known", "reason"),
    [
        ("dempster", [], "total conflict.*Dempster's rule is undefined"),
        ("dempster", ["a"], "Dempster's rule is undefined"),
        ("cautious", [], "Source 1 has no mass on the whole frame"),
        ("conjunctive", ["a"], "conditioning on {a} is undefined"),
        ("pcr6", ["c"], "conditioning on {c} is undefined"),
    ],
)
def test_the_last_line_says_why_there_is_no_result(rule, known, reason):
    assert re.search(reason, worked([certain("a"), certain("b")], rule, known)[-1])


@pytest.mark.parametrize("rule", RULE_NAMES)
def test_the_largest_problem_stays_short(rule):
    lines = lines_of(worked(random_sources(4, 5, 31, seed=0), rule, ["a", "e"]))
    assert len(lines) < 300
    assert lines[-1].startswith("Result: ")


def test_numbers_are_written_out():
    assert [decimal(number) for number in (1e-6, 1.0, 2 / 3, 2e-70)] == ["0.000001", "1", "0.666667", "2e-70"]
