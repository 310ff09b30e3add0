import threading

import pytest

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
