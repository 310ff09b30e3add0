import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evcore import ECM, InputError, combine_partitions, summarize
from tests.support import three_groups

THREE = np.repeat([0, 1, 2], 20)


def sets_of(*partitions, **settings):
    upper = summarize(combine_partitions(partitions, **settings)).upper
    return [tuple(np.flatnonzero(row)) for row in upper]


def moved(row, cluster):
    labels = THREE.copy()
    labels[row] = cluster
    return labels


@settings(max_examples=20)
@given(st.lists(st.integers(0, 6), min_size=2, max_size=30), st.permutations("abcdefg"))
def test_one_partition_under_any_names_is_its_own_consensus(labels, names):
    consensus = combine_partitions([labels, np.array(names)[labels]])
    together = consensus.singletons() @ consensus.singletons().T
    np.testing.assert_allclose(together, np.equal.outer(labels, labels), atol=1e-9)


def test_only_the_disputed_rows_lie_between_their_clusters():
    expected = [(k,) for k in THREE]
    expected[5], expected[45] = (0, 1), (1, 2)
    partitions = [THREE, 2 - moved(5, 1), moved(45, 1)]
    assert sets_of(*partitions) == sets_of(*partitions[::-1]) == expected
    assert sets_of(*[THREE] * 9, moved(5, 1))[5] == (0,)


def test_merging_or_splitting_a_group_is_no_dispute():
    split = np.where(np.arange(60) < 10, 3, THREE)
    assert sets_of(THREE, np.minimum(THREE, 1), split) == [(k,) for k in THREE]
    assert len(set(sets_of(THREE, split, n_clusters=4))) == 4


def test_a_credal_partition_keeps_its_doubts_and_outliers():
    rows, _ = three_groups(150, 2)
    rows[0] = 30
    masses = ECM(3).fit(rows).masses_
    own, agreed = summarize(masses), summarize(combine_partitions([masses, masses]))
    assert agreed.outliers[0]
    assert (agreed.upper.sum(axis=1) > 1)[own.upper.sum(axis=1) > 1].mean() > 0.9
    assert agreed.lower.sum() > 0.8 * own.lower.sum()


def test_many_rows_need_no_matrix_of_pairs(monkeypatch):
    monkeypatch.setenv("EVCORE_MEMORY_MB", "50")
    labels = np.tile(THREE, 1000)
    assert (summarize(combine_partitions([labels, 2 - labels])).hard == labels).all()


@pytest.mark.parametrize("partitions", [[], [THREE, THREE[1:]], THREE, [[], []]])
def test_partitions_of_other_rows_are_refused(partitions):
    with pytest.raises(InputError, match="same rows"):
        combine_partitions(partitions)
