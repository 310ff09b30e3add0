"""Which controls bear on an analysis."""

from typing import Any

from credal_lab.analysis.analysis import VIEW, Analysis
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.task import Task
from credal_lab.inputs.columns import DATA_CONTROLS
from credal_lab.settings.context import Declared
from credal_lab.settings.findings import UnusedSetting
from credal_lab.settings.review import Review, problems, review


def declared_by(task: Task[Any]) -> list[Declared]:
    """Every control of the page, whether or not it is in force."""
    methods = task.methods.values()
    views = [*task.views.values(), *(view for method in methods for view in method.views.values())]
    controls = [*DATA_CONTROLS, task.method_choice, VIEW, *task.result_controls, SELECTED]
    controls += [control for method in methods for control in method.controls]
    controls += [control for view in views for control in view.controls]
    return list(dict.fromkeys(controls))


def fitting_controls(result: Analysis) -> list[Declared]:
    return [*result.setup.columns.data_controls, *result.task.method_controls(result.setup)]


def picture_controls(result: Analysis) -> list[Declared]:
    return [VIEW, *result.view.controls, *result.task.result_controls]


def controls_of(result: Analysis) -> list[Declared]:
    """All that this picture depends on."""
    return [*fitting_controls(result), *picture_controls(result)]


def review_all(result: Analysis) -> Review:
    other_views = [control for view in result.views.values() for control in view.controls]
    usable = [*picture_controls(result), *fitting_controls(result), *other_views, SELECTED]
    return review(result, usable, dormant=declared_by(result.task))


def unused_settings(result: Analysis) -> list[UnusedSetting]:
    """Why any given setting is not being used."""
    return problems(result, review_all(result), declared_by(result.task))
