import re
from itertools import takewhile

import pytest

from credal_lab.features.calculator import calculation, diagrams
from credal_lab.features.calculator.calculator import calculation_of
from credal_lab.features.calculator.working import working
from credal_lab.settings.context import Context
from evcore import InputError, Masses

FRAME = ("a", "b", "c")


def calculated(**settings):
    return calculation_of(Context.of().changed(**settings))


@pytest.mark.parametrize(
    ("masses", "kinds"),
    [
        ({FRAME: 1}, ["vacuous", "categorical", "simple", "consonant"]),
        ({"a": 1}, ["categorical", "simple", "Bayesian", "consonant"]),
        ({"a": 0.5, "b": 0.5}, ["Bayesian"]),
        ({"a": 0.5, ("a", "b"): 0.3, FRAME: 0.2}, ["consonant"]),
        ({"a": 0.5, ("b", "c"): 0.5}, []),
    ],
)
def test_special_kinds(masses, kinds):
    assert calculation.special_kinds(Masses.from_dict(masses, FRAME)) == kinds


def test_wrong_sums_total_conflict_and_ties_are_explained():
    with pytest.raises(InputError, match=r"Source 1: The masses add up to 1\.3"):
        calculated(m=[0.8, 1, 0, 0, 0.5, 0, 0, 0])
    enemies = [1, 0, 0, 0, 0, 1, 0, 0]
    table, refusals = calculation.all_rules(calculated(m=enemies))
    assert [refusal.split(":")[0] for refusal in refusals] == ["Dempster", "Cautious"]
    assert table["PCR6"].max() == 0.5
    assert "a tie between {butler} and {cook}" in calculated(m=enemies, rule="pcr6").sentence


def test_typed_masses_outlive_a_larger_frame_and_more_sources():
    first = calculated(frame="a, b, c, d", m=[0.6, 1, 0, 0, 0.4]).sources[0]
    assert (first.mass("a"), first.mass("b")) == (0.6, 0.4)
    assert len(calculated(sources=4).sources) == 4


def test_a_discount_belongs_to_one_source():
    first, second = calculated(discount1=0.5).sources
    assert (first.mass("butler"), second.mass(["cook", "gardener"])) == (0.3, 0.5)


def test_conditioning_contextual_discounting_and_latex():
    found = calculated(frame="R&D, 50%, x_1", contextual=True, discount1_2=0.5, given=[2, 3])
    assert found.sources[0].mass(["R&D", "50%"]) == pytest.approx(0.3)
    assert found.result().plausibility("R&D") == 0
    assert r"\{R\&D, 50\%, x\_1\} & 0.4000 & 0.5000 & 0.0000 \\" in calculation.latex(found.everything())


def test_a_set_is_drawn_as_one_answer_or_another():
    bars = {bar["name"]: bar["x"] for bar in diagrams.picture(calculated().everything())["data"]}
    assert list(bars) == ["butler", "cook or gardener", "any of them"]
    assert bars["cook or gardener"] == pytest.approx([0, 0.5, 2 / 7])


@pytest.mark.parametrize(
    ("settings", "masses"),
    [
        ({"discount1": 0.1}, [0.54, 0.46]),
        ({"contextual": True, "discount1_2": 0.5, "discount1_3": 0.1}, [0.27, 0.27, 0.03, 0.43]),
    ],
)
def test_the_working_starts_from_the_typed_masses_and_discounts_them(settings, masses):
    found = calculated(**settings)
    lines = list(takewhile(lambda item: isinstance(item, str), working(found.typed, found.rule, [])))
    assert re.findall(r"[\d.]+(?= ×)", lines[1]) == ["0.6"]
    assert [float(each) for each in re.findall(r"= (0\.\d+)", lines[-2])] == masses
    assert sorted(found.sources[0].values[0]) == pytest.approx(sorted(masses))
