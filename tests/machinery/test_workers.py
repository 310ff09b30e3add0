"""Long work in real worker processes: its results, its turn, its end, and a worker's death."""

import math
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from credal_lab.sessions.workers import Workers
from evcore._utils.cache import Store, caching, remembered
from evcore._utils.parallel import long_work, running_with
from evcore._utils.progress import progress, report
from evcore.errors import InputError, TooLargeError

STORE = Store(10_000_000)


@pytest.fixture(scope="module")
def workers():
    started = Workers(STORE, long_seconds=-1)
    started.start(2, os.getpid)
    return started


@contextmanager
def as_user(workers, user="", places=None, is_asked_for=True):
    runner = workers.runner(user, ([] if places is None else places).append, is_asked_for)
    with caching(STORE, user), running_with(runner):
        yield


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def about(rows):
    report("Looking", 0)
    return os.getpid(), type(rows)


@remembered
def first_caller(key):
    return os.getpid()


def ask_for(key):
    report("Asking", 0)
    return first_caller(key)


def refuse():
    report("Refusing", 0)
    raise InputError("Too few rows.", "k")


def hold(folder, name):
    """Notes its start and its end, and works until it is let go."""
    report("Holding", 0)
    with open(folder / "log", "a") as log:
        print("+" + name, file=log, flush=True)
        try:
            while not (folder / name).exists():
                report("Holding", 0.5)
                time.sleep(0.02)
        finally:
            print("-" + name, file=log)
    return name


def die(marker):
    report("Dying", 0)
    if marker is None or not marker.exists():
        marker and marker.touch()
        os._exit(1)
    return "survived"


def logged(folder):
    return (folder / "log").read_text().split() if (folder / "log").exists() else []


def test_long_work_leaves_the_process_and_no_array_goes_through_a_file(workers):
    with as_user(workers):
        process, kind = long_work(about, np.zeros(1_000_000))
    assert process != os.getpid() and kind is np.ndarray


def test_short_work_stays(workers, monkeypatch):
    monkeypatch.setattr(workers, "_long_seconds", 60)
    with as_user(workers, "hasty"):
        assert long_work(about, [])[0] == os.getpid()


def test_a_worker_shares_the_results_of_its_user_alone(workers):
    with as_user(workers, "ann"):
        assert first_caller("here") == long_work(ask_for, "here") == os.getpid()
        assert long_work(ask_for, "there") == first_caller("there") != os.getpid()
    with as_user(workers, "bob"):
        assert long_work(ask_for, "here") != os.getpid()


def test_a_refusal_comes_back_whole(workers):
    with as_user(workers), pytest.raises(InputError, match="Too few") as refusal:
        long_work(refuse)
    assert refusal.value.option == "k"


def test_work_that_cannot_be_pickled_stays(workers):
    with as_user(workers):
        assert long_work(about, threading.Lock())[0] == os.getpid()


def test_work_reports_its_progress_and_ends_when_its_user_moves_on(workers, tmp_path):
    def move_on(step, share_done):
        if (step, share_done) == ("Holding", 0.5):
            raise KeyboardInterrupt

    with as_user(workers), progress(move_on), pytest.raises(KeyboardInterrupt):
        long_work(hold, tmp_path, "a")
    until(lambda: logged(tmp_path) == ["+a", "-a"])


def test_users_take_turns_and_work_that_nobody_asked_for_yields(workers, tmp_path):
    places = {name: [] for name in "uabc"}

    def work(name):
        with as_user(workers, name, places[name], is_asked_for=name != "u"):
            return long_work(hold, tmp_path, name)

    with ThreadPoolExecutor(4) as threads:
        try:
            results = []
            for name in "uab":
                results.append(threads.submit(work, name))
                until(lambda name=name: "+" + name in logged(tmp_path))
            assert logged(tmp_path) == ["+u", "+a", "-u", "+b"]
            results.append(threads.submit(work, "c"))
            until(lambda: places["c"][-1:] == [0] and places["u"][-1:] == [1])
            (tmp_path / "a").touch()
            until(lambda: "+c" in logged(tmp_path))
            assert logged(tmp_path)[4:] == ["-a", "+c"]
        finally:
            for name in places:
                (tmp_path / name).touch()
        assert [result.result() for result in results] == list(places)


def test_only_work_that_nobody_asked_for_waits_for_a_drag_to_end(workers, monkeypatch):
    monkeypatch.setattr(workers, "_dragged_until", math.inf)
    with as_user(workers):
        assert long_work(about, [])[1] is list
    heard = []

    def end_the_drag_later(step, share_done):
        heard.append(step)
        if len(heard) == 3:
            workers._dragged_until = 0

    with as_user(workers, is_asked_for=False), progress(end_the_drag_later):
        assert long_work(about, [])[1] is list
    assert workers._dragged_until == 0


def test_a_worker_that_dies_loses_nobodys_work(workers, tmp_path):
    def bystander():
        with as_user(workers, "ann"):
            results.append(long_work(hold, tmp_path, "a"))

    results = []
    thread = threading.Thread(target=bystander, daemon=True)
    thread.start()
    until(lambda: logged(tmp_path))
    with as_user(workers, "bob"):
        assert long_work(die, tmp_path / "died") == "survived"
        (tmp_path / "a").touch()
        thread.join(120)
        assert results == ["a"]
        with pytest.raises(TooLargeError, match="settings are kept"):
            long_work(die, None)
