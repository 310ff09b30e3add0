import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evcore import InputError, Masses, combine, read_labels
from evcore.data.roles import suggest_roles
from tests.support import assert_same, random_labels

NAMES = st.sampled_from(["z", "a, b", "x|y", "{q}", "Ω", "m_1", 3, "é", "a"])


@given(st.lists(NAMES, min_size=3, max_size=5, unique=True), st.integers(0, 99))
def test_from_frame_inverts_to_frame(classes, seed):
    masses = random_labels(3, classes, seed)
    through_a_file = pd.read_csv(io.StringIO(masses.to_frame().to_csv(index=False)))
    for back in (Masses.from_frame(masses.to_frame()), Masses.from_frame(through_a_file, classes)):
        assert back.classes == masses.classes and (back.focal == masses.focal).all()
        np.testing.assert_allclose(back.values, masses.values)


@pytest.mark.parametrize(
    "names",
    [
        ["∅", "{b}", "{a}", "{b, a}"],
        ["{}", "b", "a", "a|b"],
        ["m(∅)", "m(b)", "m(a)", "m(Ω)"],
        ["mass: ∅", "mass: {b}", "mass: {a}", "mass: {b,a}"],
        ["empty", "b", "a", "b_a"],
    ],
)
def test_sets_go_by_name_or_by_binary_order(names):
    frame = pd.DataFrame([[0.1, 0.2, 0.3, 0.4]], columns=names)
    assert_same(
        Masses.from_frame(frame), Masses.from_dict({(): 0.1, "b": 0.2, "a": 0.3, ("a", "b"): 0.4}, ["a", "b"])
    )
    assert suggest_roles(frame.assign(x=0.5)[["x", *names]]).mass_columns == names


def test_unnamed_subsets_take_the_names_of_the_class_column():
    frame = pd.DataFrame(
        {"V1": 0, "V2": [0.67, None], "V3": [0, None], "V4": [0.34, None], "kind": ["cat", "dog"]}
    )
    frame.loc[1, "V1"] = None
    masses = read_labels(frame, "masses", target="kind")
    np.testing.assert_allclose(masses.contour(), [[1, 0.34 / 1.01], [1, 1]])
    assert masses.classes == ("cat", "dog")


def test_plain_names_are_single_classes():
    assert Masses.from_frame(pd.DataFrame([{"cat": 0.5, "dog": 0.3, "eel": 0.2}])).mass("eel") == 0.2


def test_shares_of_a_whole_are_still_features():
    soil = pd.DataFrame(
        np.random.default_rng(0).dirichlet(np.ones(4), 9), columns=["sand", "silt", "clay", "peat"]
    )
    assert len(suggest_roles(soil).features) == 4


@pytest.mark.parametrize(
    ("columns", "message"), [({"{a}": 0.5, "{b}": 0.2}, "add"), ({"V1": 0.5, "V2": 0.5}, "do not name sets")]
)
def test_what_is_no_mass_function_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        Masses.from_frame(pd.DataFrame([columns]))


def test_a_notebook_shows_a_short_table_with_names_as_text():
    shown = random_labels(500, ["<b>", "c", "d"])._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown and shown.count("<tr") == 11


def test_rows_keep_the_names_of_their_data_frame():
    frame = random_labels(4, ["a", "b", "c"]).to_frame().set_axis(pd.Index(list("wxyz"), name="patient"))
    masses = Masses.from_frame(frame)
    prior = Masses.from_dict({("a", "b", "c"): 1}, ["a", "b", "c"])
    derived = [
        masses.normalize(),
        masses.discount(0.1),
        masses.discount_contextually([0.1, 0, 0]),
        masses.discount(0.1).condition("a"),
        combine([prior, masses, masses]),
        pickle.loads(pickle.dumps(masses)),
    ]
    for each in derived:
        pd.testing.assert_index_equal(each.to_frame("belief").index, frame.index)
    for rows, names in [(-1, "z"), (slice(1, 3), "xy"), ([2, 0], "yw"), (frame.index == "x", "x")]:
        assert list(masses[rows].to_frame().index) == list(names)
    assert combine([masses, masses[::-1]], "average").index is None


def test_a_repr_is_short_and_keeps_the_heaviest_sets():
    vague = Masses.from_dict({9: 1}, range(12)).discount_contextually([0.1] * 12)
    assert len(repr(vague)) < 150 and f"{{9}}: {0.9**11:.4g}" in repr(vague)
    assert len(repr(Masses(np.eye(500), np.eye(500), range(500)))) < 100
