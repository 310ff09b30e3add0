"""One description of an analysis, from which its picture, link, saved file, report and script all follow."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from evcore.analysis.dataset import DATA_KEYS, Recipe, ask_recipe, load, use_presets, without_broken_labels
from evcore.analysis.methods import ask_estimator
from evcore.analysis.result import Result, ask_titles, fit
from evcore.analysis.settings import Form, Given, encode
from evcore.analysis.source import Source, named_source
from evcore.analysis.views import ask_view, views_for
from evcore.analysis.views.base import Picture
from evcore.data.preparation import Prepared


@dataclass(frozen=True, eq=False)
class Analysis:
    """A fitted result, with the forms that hold the settings behind it: the data's, and the task's."""

    task: str
    source: Source
    recipe: Recipe
    result: Result
    data_form: Form
    form: Form
    new_cases: Source | None = None

    @property
    def model(self) -> Any:
        return self.result.model

    @property
    def data(self) -> Prepared:
        return self.result.data

    def settings(self) -> Given:
        """Every setting in force, and those of other views that the user has changed."""
        return self.form.given | self.data_form.given | self.data_form.values() | self.form.values()

    def fresh_form(self, **changes: Any) -> Form:
        """The same settings, for drawing other views without touching the page's controls."""
        form = Form(
            deepcopy(self.form.given) | {key: encode(value) for key, value in changes.items()},
            self.form.presets,
        )
        form.presets_fit_data = self.form.presets_fit_data
        return form

    def picture(self, **changes: Any) -> Picture:
        form = self.fresh_form(**changes)
        return views_for(self.result)[ask_view(form, self.result)].draw(form, self.result)


def analyse(
    task: str, source: Source, data_form: Form, form: Form, new_cases: Source | None = None
) -> Analysis:
    data_form.presets = dict(source.presets)
    recipe = ask_recipe(data_form, source)
    if task == "cluster" and recipe.labels:
        recipe = without_broken_labels(source, recipe)
    data = load(source, recipe, task)
    use_presets(form, source, recipe, task)
    result = ask_titles(form, fit(ask_estimator(form, task, data), data), data)
    return Analysis(task, source, recipe, result, data_form, form, new_cases)


def split_settings(given: Given) -> tuple[Given, Given]:
    """The settings of the data, which follow the user to every page, and the rest."""
    return {k: v for k, v in given.items() if k in DATA_KEYS}, {
        k: v for k, v in given.items() if k not in DATA_KEYS
    }


def from_link(task: str, link: Mapping[str, Any], source: Source | None = None) -> Analysis:
    """The analysis that a link's parameters describe."""
    data_form, form = (Form(part) for part in split_settings(Form.of(link).given))
    return analyse(task, source or named_source(link["data"], data_form), data_form, form)
