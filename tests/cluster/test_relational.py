import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from evcore import (
    ECM,
    EVCLUS,
    BootstrapMixture,
    EKNNClus,
    InputError,
    combine_partitions,
    progress,
    summarize,
)
from evcore.cluster.comparison import conflict_matrix
from evcore.cluster.space import Space, classical_scaling
from tests.support import CASES, columns, dataset, published_ecm, published_evclus, reference, three_groups

REFERENCE = reference("evclus")
FOUR = dataset("fourclass")
POINTS = FOUR[["x1", "x2"]].to_numpy()
BLOBS, BLOB = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)


def disjoint(focal):
    return np.array([[not (a & b).any() for b in focal] for a in focal])


def slow_stress(model, distances):
    values = model.masses_.values
    conflict = (values @ disjoint(model.masses_.focal) @ values.T)[np.triu_indices(len(values), 1)]
    target = 1 - 0.05 ** ((distances / model.d0_) ** 2)
    return ((conflict - target) ** 2).sum() / (target**2).sum()


def test_butterfly_agrees_with_the_reference():
    case = REFERENCE["butterfly"]
    model = published_evclus(2, d0=11).fit(dataset("butterfly"))
    assert model.stress_ <= 1.01 * case["stress"]
    # The reference numbers the right wing first.
    np.testing.assert_allclose(columns(model.masses_, [[], [1], [0], [0, 1]]), case["masses"], atol=0.02)


def test_protein_families_come_out_of_the_matrix():
    case = REFERENCE["protein"]
    table = dataset("protein").set_index("protein")
    model = published_evclus(4, d0=case["d0"], metric="precomputed").fit(table.to_numpy())
    assert model.stress_ <= 1.01 * case["stress"]
    # One protein lies within 0.002 of a tie, which only a fit run to its end decides.
    model.set_params(tol=1e-7).fit(table.to_numpy())
    families = [name.split("-")[0] for name in table.index]
    assert adjusted_rand_score(families, model.labels_) == pytest.approx(case["adjusted_rand"], abs=0.01)


def test_fourclass_agrees_with_the_reference():
    case = REFERENCE["fourclass"]
    model = published_evclus(4, np.quantile(pdist(POINTS), 0.9)).fit(POINTS)
    assert model.d0_ == pytest.approx(case["d0"])
    assert model.stress_ <= 1.01 * case["stress"]


@pytest.mark.parametrize("focal", ["simple", "neighbors", "pairs", "full"])
def test_the_stress_is_the_formulas_and_never_rises(focal):
    model = EVCLUS(4, focal=focal, n_init=1).fit(POINTS[::4])
    assert model.stress_ == pytest.approx(slow_stress(model, pdist(POINTS[::4])), rel=1e-8)
    assert (np.diff(model.history_) <= 1e-12).all()
    assert model.masses_.values.min() >= 0


def test_a_new_row_gets_the_best_masses_on_the_simplex():
    model = published_evclus(4).fit(POINTS)
    case = np.array([[2.0, 0.5]])
    clash = model.masses_.values @ disjoint(model.masses_.focal)
    target = 1 - np.exp(-model.gamma_ * cdist(case, POINTS)[0] ** 2)
    best = minimize(
        lambda m: ((clash @ m - target) ** 2).sum(),
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda m: m.sum() - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(model.predict_mass(case).values[0], best.x, atol=1e-4)


def test_sampled_partners_come_close_to_all_pairs():
    model = published_evclus(4, REFERENCE["fourclass"]["d0"], n_partners=100).fit(POINTS)
    assert slow_stress(model, pdist(POINTS)) < 1.1 * REFERENCE["fourclass"]["stress"]


def test_many_clusters_within_a_small_memory_budget(monkeypatch):
    monkeypatch.setenv("EVCORE_MEMORY_MB", "40")  # The 3,200 × 3,200 matrix alone would take 82.
    centres = 12.0 * np.indices((8, 8)).reshape(2, -1).T
    rows, truth = make_blobs(3200, centers=centres, random_state=0)
    assert adjusted_rand_score(truth, EVCLUS(64, n_init=1).fit(rows).labels_) >= 0.9


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "correlation"])
def test_metrics_agree_with_scipy(metric):
    rows = np.random.default_rng(0).normal(size=(30, 4))
    space = Space(EVCLUS(metric=metric), rows)
    expected = pdist(rows, metric.replace("manhattan", "cityblock"))
    np.testing.assert_allclose(space.between(*np.triu_indices(30, 1)), expected)
    found = space.neighborhoods(np.arange(30), np.ones(30, dtype=int), 3)
    np.testing.assert_allclose(found.squared.reshape(30, 3), np.sort(squareform(expected))[:, 1:4] ** 2)


def test_gower_averages_scaled_gaps_and_mismatches():
    table = pd.DataFrame({"size": [0.0, 5, 10], "colour": ["red", "red", "blue"]})
    space = Space(EVCLUS(metric="gower"), table)
    np.testing.assert_allclose(space.between(*np.triu_indices(3, 1)), [0.25, 1, 0.75])
    assert EVCLUS(2, metric="gower").fit(table).labels_.tolist() == [0, 0, 1]


def test_scaling_recovers_planar_distances():
    np.testing.assert_allclose(
        pdist(classical_scaling(squareform(pdist(POINTS)), 2)), pdist(POINTS), atol=1e-8
    )


@pytest.mark.parametrize(
    ("matrix", "message"),
    [([[0, 1], [2, 0]], "symmetric"), ([[1, 2], [2, 1]], "diagonal"), ([[0, 1, 2]], "square")],
)
def test_bad_matrices_are_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        EVCLUS(2, metric="precomputed").fit(matrix)


def test_eknnclus_finds_the_number_of_clusters():
    assert adjusted_rand_score(BLOB, EKNNClus(20).fit(BLOBS).labels_) == 1
    model = EKNNClus(50).fit(BLOBS)
    assert adjusted_rand_score(BLOB, model.labels_) == 1
    from_matrix = EKNNClus(50, metric="precomputed").fit(squareform(pdist(BLOBS)))
    np.testing.assert_allclose(from_matrix.masses_.values, model.masses_.values, atol=1e-9)
    assert EKNNClus(20, join=False).fit(BLOBS).n_clusters_ > 3
    assert model.predict_mass([[99, 99]]).mass([0, 1, 2]) == 1


@pytest.mark.parametrize(
    ("rows", "groups", "k"),
    [
        (*make_moons(600, noise=0.06, random_state=0), None),
        (*three_groups(3000, 2, gap=4.5), 80),
        (np.random.default_rng(0).random((600, 2)), np.zeros(600), None),
    ],
    ids=["moons", "far more rows than K", "one square"],
)
def test_eknnclus_leaves_large_groups_whole(rows, groups, k):
    model = EKNNClus(k, test_groups=False).fit(rows)
    assert model.n_clusters_ == len(set(groups))
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    assert EKNNClus(model.n_neighbors_, test_groups=False, join=False).fit(rows).n_clusters_ > len(
        set(groups)
    )


@pytest.mark.parametrize("k", [89, 5, 20, 40])
def test_eknnclus_counts_only_real_clusters(k):
    rows = scale(pd.read_csv(CASES / "faults" / "customers.csv", index_col=0))
    model = EKNNClus(k).fit(rows)
    summary = summarize(model.masses_, sure_from=0)
    assert summary.lower.sum(axis=0).min() > 0
    assert model.n_clusters_ == len(model.masses_.classes) == model.history_[-1]
    assert model.warnings_ == ()
    if k == 89:
        assert summary.lower.sum(axis=0).tolist() == [123] * 4
        far = ~summary.lower.any(axis=1)
        assert model.masses_.mass(range(4))[far].min() > 0.999


def test_eknnclus_has_no_evidence_about_the_butterflys_far_point():
    model = EKNNClus().fit(dataset("butterfly"))
    ignorance = model.masses_.mass([0, 1])
    assert model.n_clusters_ == 2
    assert ignorance[-1] > 0.999
    assert ignorance[:-1].max() < 0.1


def test_one_cluster_is_a_valid_answer():
    model = EKNNClus(5).fit(np.zeros((20, 2)))
    assert model.n_clusters_ == 1
    assert (model.masses_.mass(0) == 1).all()


@pytest.fixture(
    params=[ECM(), published_ecm(), EVCLUS(), BootstrapMixture(n_resamples=5), EKNNClus()],
    ids=lambda model: type(model).__name__,
)
def model(request):
    return clone(request.param)


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_do_not_matter(model, unit):
    expected = clone(model).fit(BLOBS)
    model.fit(BLOBS * unit)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    if isinstance(model, EVCLUS):
        # With pairs among its sets, several partitions give nearly the same conflicts: rounding picks one.
        np.testing.assert_allclose(
            conflict_matrix(model.masses_), conflict_matrix(expected.masses_), atol=0.01
        )
        expected = clone(model.set_params(focal="simple")).fit(BLOBS)
        model.fit(BLOBS * unit)
    np.testing.assert_allclose(model.masses_.values, expected.masses_.values, atol=1e-3)


def test_masses_keep_a_data_frames_index(model):
    frame = pd.DataFrame(BLOBS, index=[f"row {k}" for k in range(len(BLOBS))])
    assert model.fit(frame).masses_.to_frame().index.equals(frame.index)
    assert model.predict_mass(frame[5:8]).index.equals(frame.index[5:8])
    assert combine_partitions([model.masses_, BLOB]).index.equals(frame.index)


def test_one_row_gets_a_plain_message(model):
    with pytest.raises(InputError, match="only one row"):
        model.fit([[1.0, 2.0]])


def test_a_progress_callback_can_end_a_fit(model):
    def interrupt(step, share):
        raise KeyboardInterrupt(step)

    with progress(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(POINTS)
