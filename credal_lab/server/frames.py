"""Pictures for a slider or a case that is still being dragged. They skip the page, and change nothing.

They are a luxury: one is drawn at a time, none while a page or a fit waits, and a slow one is given up.
"""

import json
import math
import threading
import time
from dataclasses import asdict, replace
from typing import Any

from credal_lab.analysis.analysis import Analysis, analyse
from credal_lab.analysis.case import case_of, settings_for_click
from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.task import Task
from credal_lab.analysis.witnesses import witnesses
from credal_lab.charts.figure import portable
from credal_lab.inputs.setup import Setup
from credal_lab.sessions import render_queue
from credal_lab.sessions.sessions import BROWSERS, WORKERS
from credal_lab.settings.controls import Slider
from credal_lab.settings.values import encode
from credal_lab.tasks import TASKS
from credal_lab.views.card import masses_in_words
from credal_lab.views.ring import bars_beside, bars_html, with_its_ring
from evcore._utils.cache import caching
from evcore._utils.progress import progress
from evcore.errors import InputError

_SECONDS = 0.6
_TURN = threading.Lock()
_BUSY = b'{"busy":true}'
_NONE = b"{}"


class _TooSlowError(Exception):
    pass


def frame(cookie: str, body: bytes) -> bytes:
    """body: the "step" on screen, and a slider's "key" and "value", or the "x" and "y" of a case."""
    if render_queue.PAGES.is_taken or WORKERS.is_behind or not _TURN.acquire(blocking=False):
        return _BUSY
    deadline = time.monotonic() + _SECONDS

    def watch(step: str, share: float) -> None:
        if time.monotonic() > deadline:
            raise _TooSlowError

    try:
        asked = json.loads(body)
        step, user = BROWSERS.step(cookie, asked["step"])
        WORKERS.make_way_for_a_drag()
        task = TASKS[step.page]
        with caching(BROWSERS.store, user), progress(watch):
            setup = task.set_up(step.workspace.columns(step.page))
            if "key" not in asked:
                content = _case(analyse(task, setup), float(asked["x"]), float(asked["y"]))
            else:
                content = _picture(analyse(task, _moved(task, setup, asked["key"], asked["value"])), asked)
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()
    # Whatever the request lacks, or the page would refuse, the page itself says once the drag ends.
    except (InputError, _TooSlowError, KeyError, TypeError, ValueError, OverflowError):
        return _NONE
    finally:
        _TURN.release()


def _moved(task: Task, setup: Setup, key: str, value: float) -> Setup:
    in_force = setup.in_force(task.method_controls(setup))
    slider = {each.key: each for each in in_force if isinstance(each, Slider)}[key]
    return setup.changed(**{key: slider.parse(encode(float(value)), setup)})


def _picture(result: Analysis, asked: dict[str, Any]) -> dict[str, Any]:
    if asked.get("figures"):
        return {"figures": result.task.brief_headline(result)}
    result = with_its_ring(replace(result, is_draft=True))
    picture = result.picture()
    return {
        "figure": portable(picture.figure),
        "sentence": picture.sentence,
        "bars": bars_beside(result, picture),
    }


def _case(result: Analysis, x: float, y: float) -> dict[str, Any]:
    if not math.isfinite(x + y):
        return {}
    plane = plane_of(result)
    result = result.changed(**settings_for_click(plane, x, y, None))
    case = case_of(result.setup)
    return {
        "readout": f"{case.title}. Masses: {masses_in_words(result, result.fit.of_case(case).masses)}.",
        "bars": bars_html(result, case) if result.task.supervised else "",
        "witnesses": [asdict(each) for each in witnesses(result, case, plane)],
    }
