"""Settings together with the data that they prepare: all that a method is built from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from credal_lab.inputs.columns import Columns, columns_of
from credal_lab.inputs.recipe import Recipe, label_keywords, recipe_of, role_keywords
from credal_lab.inputs.source import Source
from credal_lab.settings.context import Context
from credal_lab.settings.owners import LOST, Carried, Owner
from credal_lab.settings.values import Settings, Texts
from evcore._utils.cache import cached_property, remembered
from evcore.data.preparation import prepare
from evcore.data.prepared import Prepared
from evcore.data.soft_labels import read_labels
from evcore.errors import InputError

# A distance still suits data whose spread has changed by less than this factor.
_SAME_SPREAD = 1.25


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its prepared rows, and how they were prepared. The rest is as in `Columns`."""

    source: Source
    data: Prepared
    recipe: Recipe = field(default_factory=Recipe)
    external: tuple[Source, ...] = ()
    others: tuple[Source, ...] = ()

    @property
    def target(self) -> str | None:
        return self.recipe.roles.get("target")

    @property
    def n_labelled(self) -> int:
        return int(self.data.labelled.sum())

    @property
    def unused_columns(self) -> list[str]:
        """Those with no role, under the names to show."""
        data = self.data
        labels = (self.recipe.labels or {}).get("columns", ())
        used = {
            *data.feature_columns,
            data.name_column,
            data.groups,
            data.split,
            data.counts,
            self.target,
            *labels,
        }
        return [] if data.is_matrix else [data.title(name) for name in data.table.frame if name not in used]

    @property
    def gap_rule(self) -> str:
        """For an estimator's `gaps`."""
        return "unknown" if self.data.gaps == "unknown" else "refuse"


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup(Context):
    dataset: Dataset

    @property
    def data(self) -> Prepared:
        return self.dataset.data

    @property
    def source(self) -> Source:
        return self.dataset.source

    @cached_property
    def columns(self) -> Columns:
        dataset = self.dataset
        return Columns(
            settings=self.settings, source=self.source, external=dataset.external, others=dataset.others
        )

    @property
    def narrower(self) -> Context:
        return self.columns

    def with_gaps_filled(self) -> "Setup":
        """The setting stays as it is, for the next method that can keep to it."""
        if not self.data.gaps_are_unknown:
            return self
        recipe = replace(self.dataset.recipe, roles=self.dataset.recipe.roles | {"gaps": "fill"})
        data = replace(_filled(self.data), table=self.data.table)
        return Setup(settings=self.settings, dataset=replace(self.dataset, data=data, recipe=recipe))

    def at_defaults(self) -> "Setup":
        """The same data, for running another method with its usual settings."""
        return Setup(settings=Settings(), dataset=self.dataset)


def set_up(
    columns: Columns,
    task: str = "",
    supervised: bool = True,
    needs_labels: bool = False,
    needs_features: bool = True,
) -> Setup:
    """Prepare the data, and add the example's presets for the task with that key."""
    recipe = recipe_of(columns, label_keywords(columns), supervised)
    try:
        data = _prepared(columns.source, recipe.roles, recipe.labels)
    except InputError:
        if needs_labels or recipe.labels is None:
            raise
        # Whatever only shows the classes need not wait for the Labels page to be finished.
        recipe = recipe_of(columns, None, supervised)
        data = _prepared(columns.source, recipe.roles, None)
    if needs_features:
        require_features(data)

    source = columns.source
    presets = {**columns.settings.presets, **source.presets.tasks.get(task, {})}
    if source.presets.distances and _geometry(columns) == _geometry(columns_of(source, {})):
        presets |= source.presets.distances
    # The same cells may have come from another file: keep this one's own notes.
    data = replace(data, table=source.table)
    dataset = Dataset(source, data, recipe, columns.external, columns.others)
    return Setup(settings=Settings(columns.given, presets), dataset=dataset)


def require_features(data: Prepared) -> None:
    if not (data.is_matrix or data.variables):
        raise InputError("No feature is chosen. Choose one or more columns as features.", "features")


def _geometry(columns: Columns) -> dict[str, Any]:
    """All that the distances between an example's rows depend on."""
    keywords = role_keywords(columns)
    return {key: keywords.get(key) for key in ("features", "scale", "kinds", "gap_codes")}


@remembered
def _prepared(source: Source, roles: dict[str, Any], labels: dict[str, Any] | None) -> Prepared:
    soft_labels = read_labels(source.table, **labels) if labels else None
    return prepare(source.table, **roles, soft_labels=soft_labels)


@remembered
def _filled(data: Prepared) -> Prepared:
    return data.with_gaps_filled()


@remembered
def _spread(data: Prepared) -> float:
    return float(data.filled.mean() if data.is_matrix else np.sqrt(data.filled.var(axis=0).sum()))


def _units(setup: Setup) -> list[str]:
    features = [] if setup.data.is_matrix else sorted(setup.data.feature_columns)
    return [f"{_spread(setup.data):.3g}", *features]


def _while_units_last(texts: Texts, before: Texts, now: Texts) -> Carried:
    small, large = sorted([float(before[0]), float(now[0])])
    if before[1:] == now[1:] and large <= _SAME_SPREAD * small:
        return Carried(texts, whole=True)
    return LOST


def class_names(setup: Setup) -> list[str]:
    """The class column, then its classes."""
    return [setup.dataset.target or "", *setup.data.classes]


THE_UNITS = Owner("other features or units", Setup, _units, _while_units_last)
THE_CLASSES = Owner("other classes", Setup, class_names)
THE_ROWS = Owner("the rows of another table", Setup, lambda setup: [setup.source.digest])
