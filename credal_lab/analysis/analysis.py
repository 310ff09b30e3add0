"""An analysis: settings, data and a model, side by side. Views, reports and scripts all start from one."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeAlias, TypeGuard

from sklearn.base import clone
from typing_extensions import TypeVar

from credal_lab.analysis.classifier_fit import ClassifierFit
from credal_lab.analysis.clusterer_fit import ClustererFit
from credal_lab.analysis.fit import Fit
from credal_lab.analysis.method import ClassifyingMethod, ClusteringMethod, Method
from credal_lab.analysis.task import Task
from credal_lab.analysis.titles import distinct_titles, set_label
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import Picture, View
from credal_lab.inputs.setup import Dataset, Setup
from credal_lab.inputs.source import Source
from credal_lab.settings.context import Context
from credal_lab.settings.controls import Choice
from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared

Model = TypeVar("Model", covariant=True, default=Any)
M = TypeVar("M", bound=Method[Any], covariant=True, default=Method[Any])
F = TypeVar("F", bound=Fit, covariant=True, default=Fit)

A = TypeVar("A", bound="Analysis[Any, Any, Any]")


@dataclass(frozen=True, eq=False, kw_only=True)
class Analysis(Context, Generic[Model, M, F]):
    """is_draft: its maps may be coarse, as a slider is still moving.

    shows_rows: if not, its pictures have counts in place of points.
    has_a_ring: while no case is chosen, its map shows one that is made up.
    """

    dataset: Dataset
    task: Task[Any]
    method: M
    model: Model
    is_draft: bool = False
    shows_rows: bool = True
    has_a_ring: bool = False

    @property
    def data(self) -> Prepared:
        return self.dataset.data

    @property
    def source(self) -> Source:
        return self.dataset.source

    @cached_property
    def setup(self) -> Setup:
        return Setup(settings=self.settings, dataset=self.dataset)

    @property
    def narrower(self) -> Context:
        return self.setup

    @cached_property
    def fit(self) -> F:
        kind: Any = self.task.fit_type if self.method.needs_a_fit else self.task.external_fit_type
        return (self.method.fit_type or kind)(self.setup, self.method, self.model)

    @property
    def digest(self) -> str:
        return self.fit.digest

    def refitted(self, **parameters: Any) -> Self:
        return replace(self, model=self.fit.fitted(clone(self.model).set_params(**parameters)))

    @cached_property
    def typed_titles(self) -> tuple[str, ...]:
        typed = self[self.task.names_control]
        return tuple(typed[key] or usual for key, usual in self.fit.usual_titles.items())

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """The names shown for the classes or clusters. A typed one that another has is passed over."""
        return distinct_titles(self.typed_titles, tuple(self.fit.usual_titles.values()))

    def set_title(self, members: Array, plausibility: Array | None = None) -> str:
        return set_label(members, self.titles, self.task.noun, plausibility) or self.task.conflict_name

    def verdicts(self, prediction: Prediction) -> Verdicts:
        """The outcome of each row, under the rule that the user has chosen."""
        return self.task.verdicts(self, prediction)

    @cached_property
    def statuses(self) -> Verdicts:
        """The verdicts on all of the data's own rows."""
        return self.verdicts(self.fit.of_rows())

    @cached_property
    def views(self) -> dict[str, View[Any]]:
        """Those that suit this result, the method's own among them, group by group."""
        every = {**self.task.views, **self.method.views}
        every = {key: every[key] for key in self.method.only_views or every}
        groups = list(dict.fromkeys(view.group for view in every.values()))
        suited = [key for key, view in every.items() if view.suits(self)]
        return {key: every[key] for key in sorted(suited, key=lambda key: groups.index(every[key].group))}

    @cached_property
    def view(self) -> View[Any]:
        return self.views[self[VIEW]]

    def picture(self, **changes: Any) -> Picture:
        result = self.changed(**changes) if changes else self
        return result.view.draw(result)


Classification: TypeAlias = Analysis[Model, ClassifyingMethod[Any], ClassifierFit]
Clustering: TypeAlias = Analysis[Model, ClusteringMethod[Any], ClustererFit]

VIEW: Choice[Analysis] = Choice(
    "view",
    "View",
    "What the picture shows.",
    reads=Analysis,
    default=lambda result: (
        next(iter(result.views)) if result.method.only_views else result.task.opening_view(result)
    ),
    options=lambda result: {key: f"{view.group}: {view.label}" for key, view in result.views.items()},
    place="nowhere",
)


def is_classification(result: Analysis) -> TypeGuard[Classification]:
    return isinstance(result.fit, ClassifierFit)


def is_clustering(result: Analysis) -> TypeGuard[Clustering]:
    return isinstance(result.fit, ClustererFit)


def with_model(task: Task[A], setup: Setup, model: Any, method: Method[Any]) -> A:
    made: Any = Analysis(
        settings=setup.settings, dataset=setup.dataset, task=task, method=method, model=model
    )
    return made


def analyse(task: Task[A], setup: Setup) -> A:
    """Build the chosen method's estimator, and fit it."""
    setup = task.for_its_method(setup)
    method = task.method(setup)
    method.require_usable(setup.data)
    return with_model(task, setup, method.build(setup), method).refitted()
