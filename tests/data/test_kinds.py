"""Each kind's encoding, against laws and plain formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credal_lab.charts.ticks import ticks_of
from credal_lab.wording.description import describe_groups
from evcore import InputError, prepare
from evcore.data.findings import Logarithms, UnseenCategory, WildValue, WildValues
from evcore.data.kinds import KINDS, Scaling, is_wild

SCALED = Scaling(scale=True, robust=True, fills=False)
RNG = np.random.default_rng(0)
HEIGHTS = RNG.normal(1.7, 0.1, 100).round(2)
SPEND = RNG.lognormal(3, 1.2, 200)


def standard(values):
    return (values - np.mean(values)) / np.std(values)


def one_feature(values, **keywords):
    return prepare(pd.DataFrame({"x": values}), ["x"], **keywords)


@pytest.mark.parametrize("name", ["number", "log"])
@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=40), st.lists(st.integers(0, 10**7), min_size=1))
def test_numbers_keep_their_order_and_come_back(name, training, others):
    kind = KINDS[name](pd.Series(training) / 100, (), SCALED)
    values = np.unique(training + others) / 100
    encoded = kind.encode(pd.Series(values))
    assert (np.diff(encoded[:, 0]) > 0).all()
    np.testing.assert_allclose(kind.decode(encoded), values, rtol=1e-8, atol=1e-7)


@pytest.mark.parametrize("name", ["category", "ordered"])
@given(st.lists(st.sampled_from(["b", "a", "c", None]), min_size=1).filter(any))
def test_categories_and_their_gaps_come_back(name, cells):
    column = pd.Series(cells, dtype="str")
    kind = KINDS[name](column, list(column.dropna().unique()), SCALED)
    assert kind.decode(kind.encode(column)).tolist() == cells


def test_a_skewed_measurement_is_standardised_in_logarithms_but_only_when_scaling():
    data = one_feature(SPEND)
    assert data.findings == (Logarithms(("x",)),)
    np.testing.assert_allclose(data.X[:, 0], standard(np.log(SPEND)))
    np.testing.assert_array_equal(one_feature(SPEND, scale=False).X[:, 0], SPEND)
    np.testing.assert_allclose(
        one_feature(SPEND, kinds={"x": "number"}, robust=False).X[:, 0], standard(SPEND)
    )


def test_zeros_have_a_place_on_a_logarithmic_scale_that_one_tiny_value_does_not_move():
    usual, tiny = (one_feature([0, 0, small, *SPEND], kinds={"x": "log"}) for small in (1, 1e-30))
    np.testing.assert_allclose(usual.X[0], tiny.X[0], rtol=0.01)
    assert usual.encoder.decode(usual.X).x[0] == 0
    assert np.isfinite(usual.new_cases(pd.DataFrame({"x": [-5.0]})).X).all()
    with pytest.raises(InputError, match="no logarithm"):
        one_feature([-1, *SPEND], kinds={"x": "log"})


@pytest.mark.parametrize(("slip", "factor"), [(170, 100), (0.017, 0.01), (-700, None)])
def test_a_wild_value_does_not_set_the_scale(slip, factor):
    data = one_feature([*HEIGHTS, slip])
    np.testing.assert_allclose(data.X[:-1, 0], standard(HEIGHTS))
    assert 5 < abs(data.X[-1, 0]) < 20
    assert data.findings == (WildValues((WildValue("x", 101, slip, factor, 0),), True),)
    assert data.encoder.decode(data.X).x[100] == pytest.approx(slip)


def test_a_few_strays_do_not_make_a_measurement_skewed():
    assert one_feature([*RNG.normal(50, 5, 500), *np.linspace(70, 110, 10)]).kinds == {"x": "number"}


@pytest.mark.parametrize("law", ["normal", "uniform", "logistic"])
def test_ordinary_samples_have_no_wild_value(law):
    samples = getattr(np.random.default_rng(1), law)(size=(300, 60))
    assert np.mean([is_wild(sample).any() for sample in samples]) <= 0.01


def test_large_whole_numbers_are_not_taken_for_rounding_errors():
    assert one_feature(1e14 + np.arange(5), kinds={"x": "number"}).X.std() == pytest.approx(1)


def test_categories_are_named_ordered_and_merged():
    names = {3: "none", 1: "typical", 2.0: "typical"}
    data = one_feature([1.0, 2, 3, 4], kinds={"x": "ordered"}, categories={"x": names}, scale=False)
    assert data.encoder.categories == {"x": ["none", "typical", "4"]}
    assert data.X[:, 0].tolist() == [1, 1, 0, 2]
    for cells in ([3, 4, 7], ["none", "4", "7"]):
        cases = data.new_cases(pd.DataFrame({"x": cells}))
        assert cases.X[:, 0].tolist() == [0, 2, 1]
        assert cases.finding(UnseenCategory) == UnseenCategory("x", ("7",), 1)


def test_an_unused_step_of_a_scale_keeps_its_place():
    grades = pd.Categorical(["c", "a", "d"], ["d", "c", "b", "a"], ordered=True)
    data = one_feature(grades, scale=False)
    assert (data.kinds, data.X[:, 0].tolist()) == ({"x": "ordered"}, [1, 3, 0])


def test_each_kind_describes_its_values_in_its_own_terms():
    table = pd.DataFrame({"n": [1.0, 2, 3, 6], "l": [1.0, 10, 100, 1000], "c": [2, 10, 10, 10]})
    data = prepare(table, list(table), kinds={"n": "number", "l": "log", "c": "category"})
    described = describe_groups(data, {"all": np.ones(4, dtype=bool)})["all"]
    assert list(described.items()) == [
        ("n, mean ± s.d.", "3 ± 2.16"),
        ("l, median (quartiles)", "55 (7.75 to 325)"),
        ("c: 2", "1 (25%)"),
        ("c: 10", "3 (75%)"),
    ]


def test_ticks_stand_where_their_values_are_drawn():
    kind = one_feature(SPEND).encoder.kinds["x"]
    ticks = ticks_of(kind, *kind.to_axis([1, 1000]))
    assert len(ticks) >= 5
    np.testing.assert_allclose(
        list(ticks), np.log([float(label.replace(",", "")) for label in ticks.values()])
    )
    assert ticks_of(one_feature(HEIGHTS).encoder.kinds["x"], 1, 2) is None


def test_a_fold_learns_the_scale_again_and_keeps_the_columns():
    table = pd.DataFrame({"x": SPEND[:6], "c": list("aabbcc"), "rare": [None] * 4 + [1.5, 2.5]})
    data = prepare(table, list(table), kinds={"x": "log"})
    X = data.encoder.refit(data.frame, np.arange(4)).encode(data.frame)
    assert X.shape == data.X.shape and np.isfinite(X).all()
    np.testing.assert_allclose(X[:4, 0], standard(np.log(SPEND[:4])))
