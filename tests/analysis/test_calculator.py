import pytest

from evcore import InputError, Masses, combine
from evcore.analysis.settings import Form
from evcore.teaching import calculator
from evcore.teaching.calculator import CLASSICS, Calculation

FRAME = ("a", "b", "c")


def sources(example="witness", **settings):
    form, classic = Form.of(settings), CLASSICS[example]
    frame, count = calculator.ask_frame(form, classic), calculator.ask_count(form, classic)
    return calculator.ask_sources(form, frame, calculator.ask_masses(form, classic, frame, count))


@pytest.mark.parametrize(
    ("masses", "kinds"),
    [
        ({FRAME: 1}, ["vacuous", "categorical", "simple", "consonant"]),
        ({"a": 1}, ["categorical", "simple", "Bayesian", "consonant"]),
        ({"a": 0.5, "b": 0.5}, ["Bayesian"]),
        ({"a": 0.5, ("a", "b"): 0.3, FRAME: 0.2}, ["consonant"]),
        ({"a": 0.5, ("b", "c"): 0.5}, ["none of the special kinds"]),
    ],
)
def test_special_kinds(masses, kinds):
    assert calculator.special_kinds(Masses.from_dict(masses, FRAME)) == kinds


def test_the_working_uses_the_users_numbers():
    (step,) = calculator.intersections(sources())
    assert step.cells == [
        [("∅", 0.3), ("{butler}", 0.3)],
        [("{cook, gardener}", 0.2), ("{butler, cook, gardener}", 0.2)],
    ]
    assert "{butler}: 0.3, and 0.3 / 0.7 = 0.4286" in calculator.normalisation(sources())
    assert "0.000999 + 0.998001 + 0.000999 = 0.999999" in calculator.normalisation(sources("doctors"))[0]


def test_the_working_for_three_sources_ends_at_dempsters_rule():
    three = [*sources(), sources(discount1=0.3)[0]]
    assert f"= {combine(three).mass('butler')[0]:.4f}" in next(
        line for line in calculator.normalisation(three) if line.startswith("{butler}")
    )


def test_wrong_sums_and_total_conflict_are_explained():
    with pytest.raises(InputError, match=r"Source 1: The masses add up to 1\.3"):
        sources(m=[0.8, 1, 0, 0, 0.5])
    enemies = Calculation(sources(m=[1, 0, 0, 0, 0, 1]), "dempster", [])
    table, refusals = calculator.all_rules(enemies)
    assert [refusal.split(":")[0] for refusal in refusals] == ["Dempster", "Cautious"]
    assert table["PCR6"].max() == 0.5
    assert "total conflict" in calculator.normalisation(enemies.sources)[-1]


def test_typed_masses_outlive_a_larger_frame_and_more_sources():
    first = sources(frame="a, b, c, d", m=[0.6, 1, 0, 0, 0.4])[0]
    assert (first.mass("a"), first.mass("b")) == (0.6, 0.4)
    assert len(sources(sources=4)) == 4


def test_conditioning_contextual_discounting_and_latex():
    calculation = Calculation(
        sources(frame="R&D, 50%, x_1", contextual=True, discount1_2=0.5), "dempster", ["50%", "x_1"]
    )
    assert calculation.sources[0].mass(["R&D", "50%"]) == pytest.approx(0.3)
    assert calculation.result().plausibility("R&D") == 0
    assert r"\{R\&D, 50\%, x\_1\} & 0.4000 & 0.5000 & 0.0000 \\" in calculator.latex(calculation.everything())
