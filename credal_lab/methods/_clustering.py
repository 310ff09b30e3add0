"""The controls that several clustering methods share."""

from collections.abc import Callable, Iterable
from typing import Any

from credal_lab.analysis.clusterer_fit import counted_groups
from credal_lab.analysis.method import ClusteringMethod, K
from credal_lab.inputs.column_lists import ColumnSet
from credal_lab.inputs.columns import FEATURES
from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.phrases import first_few
from credal_lab.settings.context import Varying
from credal_lab.settings.controls import Choice, Flag, Number, Whole
from evcore._utils.kmeans import count_distinct
from evcore._utils.limits import fits_in_memory
from evcore.cluster.base import FAMILIES, family_size
from evcore.cluster.screening import Columns
from evcore.cluster.space import Space, space_of
from evcore.data.prepared import Prepared

_MAX_SETS = 2048
_MAX_NAMED = 5
_FAMILY_NAMES = {
    "simple": "Single clusters only",
    "adjacent": "Neighbouring clusters only",
    "neighbors": "Each cluster's closest pairs",
    "pairs": "All pairs",
    "full": "Every set of clusters",
}
METRICS = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "chebyshev": "Chebyshev",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "gower": "Gower (mixed columns)",
}


def _suggested_count(setup: Setup) -> tuple[int, str]:
    """With the reason. An example opens on its known classes; an upload's class column is only a guess."""
    data = setup.data
    n_classes = len(data.classes)
    has_few_classes = 2 <= n_classes <= 8
    if has_few_classes and setup.source.key:
        return n_classes, f"the example has {n_classes} known classes"
    count = counted_groups(data)
    if n_classes in count.nearly_best:
        return (
            n_classes,
            f"the table has {n_classes} known classes, and no other number gives much clearer groups",
        )
    if count.best:
        return count.best, f"no other number up to {count.most} gives much clearer groups"
    none = (
        "no number of clusters stands out from chance" if count.most >= 2 else "the rows are too few to test"
    )
    if has_few_classes:
        return n_classes, f"{none}, and the table has {n_classes} known classes"
    return min(3, count_distinct(data.filled, 3)), f"{none}, so this is only a place to start"


def count_advice(setup: Setup) -> str:
    count, reason = _suggested_count(setup)
    if count != setup[CLUSTERS]:
        return ""  # The example opens at a number of its own.
    return f"c = {count} is suggested: {reason}."


CLUSTERS = Whole(
    "c",
    "Clusters (c)",
    "How many groups to look for. For more than 12, turn on “Type exact values”.",
    reads=Setup,
    default=lambda setup: _suggested_count(setup)[0],
    low=2,
    high=12,
    allowed=(1, 1000),
)
LECTURE = Flag(
    "lecture",
    "As in the lectures",
    "The published method with its usual settings. With many features, its masses blur.",
    default=False,
)
GUARDED = Flag(
    "guarded",
    "Resist strays and noise",
    "A few scattered rows cannot form a cluster. A category that goes with no other feature is ignored, and "
    "so are features of noise that would drown the groups.",
    default=True,
    place="fold",
)
GUARDED_OUTSIDE_LECTURES = GUARDED.only_when(Setup, lambda setup: not setup[LECTURE])
OWN_ASIDE = Flag(
    "own_aside",
    "Choose the features to set aside",
    "Name the features that play no part in the groups, in place of those that are found to be noise.",
    reads=Setup,
    default=False,
    when=lambda setup: not setup.data.is_matrix,
    owner=THE_ROWS,
    place="fold",
)


def _feature_keys(setup: Setup) -> dict[str, str]:
    return dict(zip(setup.source.keys_of(setup.data.feature_columns), setup.data.frame, strict=True))


ASIDE = ColumnSet(
    "aside",
    "Features set aside",
    "They are still described under Profiles.",
    reads=Setup,
    default=[],
    options=_feature_keys,
    columns=lambda setup: setup.source.columns,
    barred=lambda setup: list(setup.source.columns.keys() - _feature_keys(setup).keys()),
    when=lambda setup: setup[OWN_ASIDE] and not setup.data.is_matrix,
    owner=FEATURES.owner,
    place="fold",
)
TESTED = Flag(
    "tested",
    "Test the groups against chance",
    "If they fail, no row is called sure. Turn it off for points that were drawn as an illustration.",
    reads=Setup,
    default=True,
    owner=THE_ROWS,
    place="fold",
)
SEARCHED = Flag(
    "searched",
    "Allow for a search",
    "A stricter test against chance, for a result that was picked as the best of many.",
    reads=Setup,
    default=False,
    when=lambda setup: setup[TESTED],
    place="fold",
)
GROUPING_CONTROLS = (OWN_ASIDE, ASIDE, TESTED, SEARCHED)
BY_SHARE = Flag(
    "by_share",
    "Choose a share of outliers",
    "Choose how many rows should be outliers, and let the distance (δ or d0) follow.",
    default=False,
    place="fold",
)
SHARE = Number(
    "share",
    "Outliers wanted (%)",
    "The distance is adjusted until about this share of the rows are outliers.",
    reads=Setup,
    default=2.0,
    low=0.0,
    high=20.0,
    step=0.5,
    allowed=(0.0, 50.0),
    when=lambda setup: setup[BY_SHARE],
)
METRIC = Choice(
    "metric",
    "Dissimilarity",
    "How the difference between two rows is measured.",
    reads=Setup,
    default="euclidean",
    options=METRICS,
    when=lambda setup: not setup.data.is_matrix,
    place="fold",
)


def metric_of(setup: Setup) -> str:
    return "precomputed" if setup.data.is_matrix else setup[METRIC]


def space_for(data: Prepared, metric: str, robust: bool, ignore: Columns) -> Space:
    return space_of(data.encoder.mixed(data.X) if metric == "gower" else data.X, metric, robust, ignore)


def _features_of_columns(data: Prepared, is_encoded: bool) -> list[str]:
    return [name for name, _ in data.encoder.columns] if is_encoded else list(data.frame)


def ignored_columns(setup: Setup, metric: str = "euclidean") -> list[int] | None:
    """For an estimator's `ignore`."""
    if not ASIDE.applies(setup):
        return None
    titles = _feature_keys(setup)
    names = {titles[key] for key in setup[ASIDE]}
    return [j for j, name in enumerate(_features_of_columns(setup.data, metric != "gower")) if name in names]


def settings_to_ignore(setup: Setup, columns: Iterable[int], is_encoded: bool = True) -> dict[str, object]:
    features = _features_of_columns(setup.data, is_encoded)
    names = {features[j] for j in columns}
    keys = [key for key, name in _feature_keys(setup).items() if name in names]
    return {OWN_ASIDE.key: True, ASIDE.key: ASIDE.as_texts(keys, setup)}


def grouping_keywords(setup: Setup, metric: str = "euclidean") -> dict[str, Any]:
    test = setup[TESTED] and ("searched" if setup[SEARCHED] else True)
    return {"ignore": ignored_columns(setup, metric), "test_groups": test}


def is_guarded(setup: Setup) -> bool:
    """For the methods that have a version as in the lectures."""
    return setup[GUARDED] and not setup[LECTURE]


def distance_or_none(setup: Setup, slider: Number[Setup]) -> float | None:
    """None leaves δ or d0 to the fit, as in Python. The slider then shows that value, rounded."""
    is_given = setup.is_fixed(slider) or slider.key in setup.settings.presets
    return None if setup[BY_SHARE] or (is_guarded(setup) and not is_given) else setup[slider]


def ignored_remarks(model: Any, data: Prepared) -> list[str]:
    if not len(model.ignored_features_):
        return []
    features = _features_of_columns(data, getattr(model, "metric", None) != "gower")
    names = dict.fromkeys(features[j] for j in model.ignored_features_)
    listed = first_few([f"“{name}”" for name in names], _MAX_NAMED)
    why = ", as noise that goes with no other feature" if model.ignore is None else ""
    return [f"Set aside{why}: {listed}."]


def family_choice(default: str | Callable[[Setup], str]) -> Choice[Setup]:
    return Choice(
        "focal",
        "Sets of clusters",
        "Which sets of clusters a row may hesitate between. Outliers are always allowed.",
        reads=Setup,
        default=default,
        options=_FAMILY_NAMES,
        place="fold",
    )


def affordable_family(setup: Setup, choice: Choice[Setup]) -> str:
    """The family chosen, or else the largest that fits in memory."""
    smaller = [name for name in FAMILIES[: FAMILIES.index(setup[choice])] if name != "adjacent"]
    for name in [setup[choice], *reversed(smaller)]:
        size = family_size(name, setup[CLUSTERS])
        if size <= _MAX_SETS and fits_in_memory(6 * size * (len(setup.data.X) + size)):
            return name
    return FAMILIES[0]


def family_remarks(setup: Setup, choice: Choice[Setup]) -> list[str]:
    wanted = _FAMILY_NAMES[setup[choice]]
    used = _FAMILY_NAMES[affordable_family(setup, choice)]
    return (
        []
        if used == wanted
        else [f"“{wanted}” is too large for {setup[CLUSTERS]} clusters, so “{used}” is used."]
    )


def starts_slider(default: Varying[int, Setup]) -> Whole[Setup]:
    help_ = "The best of this many attempts is kept."
    return Whole("starts", "Starts", help_, reads=Setup, default=default, low=1, high=30, place="fold")


def steps_box(default: int) -> Whole:
    help_ = "The fit stops here even if it has not settled."
    return Whole("steps", "Most steps", help_, default=default, low=1, high=100_000, typed=True, place="fold")


class SearchedMethod(ClusteringMethod[K]):
    """`find_groupings` tries its estimator."""

    def adopting(self, model: Any, setup: Setup) -> Setup:
        setup = setup.having(TESTED, True).changed(**{SEARCHED.key: True})
        if CLUSTERS in self.controls:
            setup = setup.changed(**{CLUSTERS.key: model.n_clusters})
        if LECTURE in self.controls:
            setup = setup.having(LECTURE, False)
        return setup if model.ignore is None else setup.changed(**settings_to_ignore(setup, model.ignore))


class RelationalMethod(SearchedMethod[K]):
    """Its estimator needs only dissimilarities, and has a `metric`."""

    takes_matrix = True

    def metric(self, model: Any) -> str:
        return model.metric

    def takes_own_columns(self, model: Any) -> bool:
        return model.metric == "gower"
