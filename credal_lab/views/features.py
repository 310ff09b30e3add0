"""Which features a classifier relies on: what it loses on held-out rows when one is shuffled."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import TEST_CONTROLS
from credal_lab.analysis.features import most_telling
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import colour
from credal_lab.phrases import cut_note, joined
from evcore._utils.cache import remembered
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.data.prepared import Prepared
from evcore.evaluation.fold_model import FoldModel, fit_fold
from evcore.evaluation.folds import Design, scoring_folds
from evcore.evaluation.held_out import probabilities_of
from evcore.evaluation.intervals import signed_mean

_MAX_ROWS = 1000
_MAX_TRIED = 64
_MAX_DRAWN = 12
_MAX_NAMED = 3


def _drops(fold_model: FoldModel, data: Prepared, rows: Array, names: list[str], seed: int) -> Array:
    """(rows, names): how much less the true class gets, once the value is that of a row learnt from."""
    X = fold_model.encoder.encode(data.frame.iloc[rows])
    strangers = np.random.default_rng(seed).choice(fold_model.rows, len(rows))
    swapped = fold_model.encoder.encode(data.frame.iloc[strangers])
    owners = np.array([name for name, _ in fold_model.encoder.columns])

    def support(cases: Array) -> Array:
        found = probabilities_of(fold_model.of_encoded(cases, with_masses=False).interval)
        return found[np.arange(len(rows)), data.codes[rows]]

    intact = support(X)
    return np.column_stack([intact - support(np.where(owners == name, swapped, X)) for name in names])


@remembered
def _reliance(result: Classification, design: Design) -> pd.DataFrame:
    data = result.data
    names = most_telling(data, data.codes, _MAX_TRIED, list(data.frame))
    folds = scoring_folds(design, False)
    tested, drops = [], []
    for number, fold in enumerate(folds):
        report("Shuffling each feature", number / len(folds))
        known = fold.test[data.codes[fold.test] >= 0]
        tested.append(np.random.default_rng(design.seed).permutation(known)[: _MAX_ROWS // len(folds)])
        fold_model = fit_fold(result.model, data, fold, False)
        drops.append(_drops(fold_model, data, tested[-1], names, design.seed))
    groups = design.units(np.concatenate(tested))
    found = [signed_mean(column, groups) for column in np.vstack(drops).T]
    table = pd.DataFrame(found, pd.Index(names, name="feature"), ["value", "low", "high"])
    return table.sort_values("value", ascending=False, kind="stable")


def _features(result: Classification) -> Picture:
    reliance = 100 * _reliance(result, result.fit.design)
    shown = reliance.head(_MAX_DRAWN)
    whiskers = charts.error_bars(shown.value, shown.low, shown.high)
    points = charts.curve(
        shown.value, np.arange(len(shown)), tint=colour(0), mode="markers", error_x=whiskers
    )
    panels = Panels(height=min(420, 130 + 40 * len(shown))).add(points | {"hovertemplate": "%{x:.1f}"})
    panels.categories("y", list(shown.index)).axis("y", showgrid=True).rule("x", 0)
    panels.axis("x", "points of confidence lost, out of 100")
    clear = reliance.index[reliance.low > 0][:_MAX_NAMED]
    sentence = "No single feature clearly matters to the model: either none helps, or others stand in for it."
    if len(clear):
        sentence = (
            f"The model clearly relies on {joined(list(clear))}. With {clear[0]} shuffled, its confidence in "
            f"the true class falls by {reliance.value[clear[0]]:.1f} points out of 100, on average."
        )
    n_features = result.data.frame.shape[1]
    notes = [cut_note(len(shown), n_features, "features")]
    if len(reliance) < n_features:
        notes.append(f"The {len(reliance)} that go most with some class were tried.")
    return Picture(panels.spec(), sentence, notes)


FEATURES = View(
    group="Explain",
    label="Which features?",
    guide="Each feature in turn was shuffled among rows that the model had not learnt from; whiskers are 95% "
    "intervals. Features that tell the same story cover for each other, so each scores low. "
    "That the model relies on a feature does not make it a cause.",
    draw=_features,
    reveals_rows=never,
    controls=TEST_CONTROLS,
)
