import threading

import pytest

from credal_lab.sessions import render_queue
from credal_lab.sessions.render_queue import RenderQueue


def test_a_page_waits_for_the_one_ahead():
    turns, order = RenderQueue(seconds=600), []

    def second():
        with turns.taking():
            order.append("second")

    with turns.taking():
        waiting = threading.Thread(target=second)
        waiting.start()
        waiting.join(0.1)
        order.append("first")
        assert turns.is_taken
    waiting.join()
    assert order == ["first", "second"]
    assert not turns.is_taken


def test_long_work_loses_its_turn():
    turns = RenderQueue(seconds=0.01)
    with turns.taking():
        with turns.taking():
            pass
        assert not turns.is_taken


def test_a_page_that_fails_gives_its_turn_up():
    turns = RenderQueue(seconds=600)
    with pytest.raises(ZeroDivisionError), turns.taking():
        raise ZeroDivisionError
    assert not turns.is_taken


def queued(turns, work):
    """Returns once it waits."""
    waits = threading.Event()

    def run():
        with turns.taking(waits.set):
            work()

    thread = threading.Thread(target=run)
    thread.start()
    waits.wait()
    return thread


def test_it_is_crowded_only_once_several_pages_wait(monkeypatch):
    monkeypatch.setattr(render_queue, "_CROWDED_SECONDS", 600)
    turns = RenderQueue(seconds=600)
    with turns.taking():
        waiting = [queued(turns, list) for _ in range(2)]
        assert not turns.is_crowded
        waiting.append(queued(turns, list))
        assert turns.is_crowded
    for thread in waiting:
        thread.join()


def test_a_page_that_is_no_longer_wanted_leaves_the_queue():
    turns = RenderQueue(seconds=600)
    with turns.taking(), pytest.raises(ZeroDivisionError), turns.taking(lambda: 1 / 0):
        pass
    assert not turns.is_taken
