"""A long fit reports often, and ends when the callback raises."""

import pickle
import threading
import time
from contextlib import suppress

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

import evcore
from evcore import EvidentialLogistic, progress
from evcore._utils.parallel import run_each
from evcore._utils.progress import keep_alive
from evcore.belief.labels import with_doubt
from tests.support import petals

X, Y = petals()
RNG = np.random.default_rng(0)
CLASSES = RNG.integers(0, 4, 100_000)
ROWS = RNG.normal(size=(100_000, 10)) + RNG.normal(size=(4, 10))[CLASSES]
LONG_FITS = {
    "eknn": evcore.EKNN(),
    "network": evcore.EvidentialNetwork(100),
    "perceptron": EvidentialLogistic(MLPClassifier((64, 32), random_state=0)),
    "mixture": evcore.SoftLabelMixture(),
    "ecm": evcore.ECM(8),
    "evclus": evcore.EVCLUS(4),
    "eknnclus": evcore.EKNNClus(),
}


class Ended(Exception):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", LONG_FITS)
def test_a_fit_of_many_rows_is_never_silent_for_half_a_second(name):
    model = clone(LONG_FITS[name])
    clone(model).fit(X, Y)  # Compiling cannot report.
    # The thread's own time, so that a busy machine does not count.
    times = [time.thread_time()]

    def watch(step, share):
        assert 0 <= share <= 1
        times.append(time.thread_time())
        if times[-1] - times[0] > 0.6:
            raise Ended

    with progress(watch), suppress(Ended):
        model.fit(ROWS, CLASSES)
    assert np.diff([*times, time.thread_time()]).max() < 0.5


@pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "wrapped",
    [
        MLPClassifier((5,), max_iter=20, random_state=0),
        MLPClassifier((5,), solver="lbfgs", max_iter=20, random_state=0),
        LogisticRegression(max_iter=20),
    ],
    ids=["adam", "lbfgs", "regression"],
)
@pytest.mark.parametrize("doubt", [0, 0.3])
def test_a_wrapped_model_reports_each_step_and_keeps_its_numbers(wrapped, doubt):
    labels = with_doubt(np.arange(150) // 50, doubt, range(3))
    steps = []
    with progress(lambda step, _: steps.append(step)), config_context(enable_metadata_routing=True):
        model = EvidentialLogistic(wrapped).fit(X, labels)
    restored = pickle.loads(pickle.dumps(model))
    assert restored.estimator_.get_params() == wrapped.get_params()
    np.testing.assert_array_equal(restored.coef_, EvidentialLogistic(wrapped).fit(X, labels).coef_)
    assert len(steps) >= 20


def test_the_callback_runs_in_the_callers_thread_and_ends_the_work():
    callers = set()
    started = []

    def work(item):
        started.append(item)
        keep_alive()
        time.sleep(0.01)

    def end(_, share):
        callers.add(threading.current_thread())
        if share > 0:
            raise Ended

    with progress(end), pytest.raises(Ended):
        run_each(work, range(1000), 2, "Working")
    assert callers == {threading.current_thread()}
    assert len(started) < 1000
