"""Only what a change affects is computed again, and no result is stale or depends on the path."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config

from credal_lab.analysis import row_table
from credal_lab.analysis.classification import scores_of
from credal_lab.analysis.page_controls import unused_settings
from credal_lab.charts.figure import portable
from credal_lab.export.report import reporter_of
from credal_lab.export.tables import csv_file
from credal_lab.sessions.workers import Workers
from credal_lab.tasks import from_link
from credal_lab.wording.warnings import remarks_of
from evcore import ECM, EKNN, EVCLUS, EKNNClus, EvidentialFusion
from evcore._utils import neighbors
from evcore._utils.cache import Store, bytes_held, caching, digest, remembered
from evcore._utils.parallel import long_work, running_with
from evcore._utils.progress import progress, report
from evcore.evaluation.fold_model import FoldModel
from evcore.evaluation.held_out import hold_out
from tests.support import dataset, petals, uploaded


@pytest.fixture
def store():
    """An empty one, since these tests count what is computed."""
    with caching(Store(200_000_000)):
        yield


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **kwargs: calls.append(1) or original(*args, **kwargs))
    return calls


@pytest.mark.parametrize("view", ["overview", "confusion"])
def test_moving_gamma_or_alpha_searches_no_neighbours(view, store, monkeypatch):
    searches = counting(monkeypatch, neighbors, "neighborhoods_by")
    from_link("classify", {"data": "iris"}).picture(view=view)
    first = len(searches)
    from_link("classify", {"data": "iris", "gamma": 7, "alpha": 0.5}).picture(view=view)
    assert len(searches) == first > 0


def test_changing_the_view_fits_nothing(store, monkeypatch):
    fits = counting(monkeypatch, ECM, "fit")
    for view, entry in from_link("cluster", {"data": "iris"}).views.items():
        if entry.label not in ("Sweep a setting", "Ways to group"):
            from_link("cluster", {"data": "iris", "view": view}).picture()
    assert len(fits) == 1


@pytest.mark.parametrize(
    ("task", "key", "path"), [("cluster", "delta", [0.5, 9, 1]), ("classify", "k", [3, 20, 7])]
)
def test_results_do_not_depend_on_the_path(task, key, path, store):
    for value in path:
        reached = from_link(task, {"data": "iris", key: value}).picture()
    with caching(Store(1)):
        direct = from_link(task, {"data": "iris", key: path[-1]}).picture()
    assert portable(reached.figure) == portable(direct.figure)


def test_one_changed_cell_is_noticed(store):
    large = np.zeros(3_000_000)
    before = digest(large)
    large[1_234_567] = 1e-300
    assert digest(large) != before
    table, objectives = dataset("iris"), []
    for value in (5.1, 5.2):
        table.iloc[77, 0] = value
        source = uploaded(table)
        objectives.append(from_link("cluster", {"delta": 3}, source).model.objective_)
    assert objectives[0] != objectives[1]


def test_the_store_is_bounded_and_keeps_the_latest():
    made = []
    make = remembered(lambda key: made.append(key) or np.zeros(1000))
    with caching(Store(100_000)):
        for key in [*range(50), 49, 0]:
            make(key)
    assert made == [*range(50), 0]


def test_sizing_a_result_stops_at_libraries():
    holder = type("Holder", (), {})()
    holder.library, holder.function, holder.numbers, holder.itself = np, digest, np.zeros(1000), holder
    assert 8000 <= bytes_held(holder) < 9000


def test_malformed_settings_fall_back_with_a_reason():
    result = from_link(
        "cluster", {"data": "iris", "c": "2.5", "delta": "-1", "beta": "nan", "method": "x", "scale": "maybe"}
    )
    assert {problem.key for problem in unused_settings(result)} == {
        "c",
        "delta",
        "beta",
        "method",
        "scale",
    }
    assert result.digest == from_link("cluster", {"data": "iris"}).digest
    assert from_link("classify", {"data": "iris", "k": "many"}).model.n_neighbors == "auto"


def test_too_many_sets_switch_to_a_cheaper_family_and_say_so():
    result = from_link("cluster", {"data": "fourclass", "c": 14, "focal": "full", "starts": 1})
    assert result.model.focal == "pairs"
    assert "“All pairs” is used" in remarks_of(result)[0]


def test_starts_folds_sweeps_and_long_work_give_equal_results_on_dask():
    from dask.distributed import Client, get_worker

    X, y = petals()
    swept = from_link("classify", {"data": "iris"})

    def work(n_jobs):
        masses = [kind(n_jobs=n_jobs).fit(X).masses_.values for kind in (ECM, EVCLUS, EKNNClus)]
        rates = EvidentialFusion([EKNN("auto", gamma=1.0)], n_jobs=n_jobs).fit(X, y).discount_rates_
        swept.model.n_jobs = n_jobs
        curves = [trace["y"] for trace in swept.picture(view="sweep").figure["data"][-3:]]
        return [*masses, rates, hold_out(swept.model, swept.fit.design).interval.belief, *curves]

    alone = work(None)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        with parallel_config("dask"):
            shared = work(2)
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0
        workers = Workers(Store(10_000_000), long_seconds=-1)
        workers.start(2, os.getpid, on_dask=True)
        with running_with(workers.runner("", print)):
            assert long_work(lambda: report("Asking", 0) or get_worker().name) in (0, 1)
            np.testing.assert_array_equal(long_work(ECM().fit, X).masses_.values, alone[0])
    for expected, found in zip(alone, shared, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_one_users_held_out_test_does_not_hold_up_anothers():
    slow, quick = (from_link("classify", {"data": "iris", "k": k}) for k in (3, 4))
    errors = []

    def serve_another_user_meanwhile(*_):
        if not errors:
            errors.append(pool.submit(lambda: scores_of(quick).error.value).result(timeout=30))

    with ThreadPoolExecutor(1) as pool, progress(serve_another_user_meanwhile):
        assert scores_of(slow).error.value < 0.1
    assert errors[0] < 0.1


def test_a_report_finds_the_rows_that_the_table_of_results_worked_out(store, monkeypatch):
    monkeypatch.setattr(row_table, "_ROWS_A_BLOCK", 60)
    result = from_link("classify", {"data": "iris"})
    csv_file(result)
    monkeypatch.setattr(FoldModel, "of_frame", lambda *_: pytest.fail("The rows were worked out again."))
    assert len(reporter_of(result).sections()["cases"].parts()[0].table)
