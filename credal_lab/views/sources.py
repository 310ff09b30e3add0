"""Views of pooled sources: how each fares, which dissents, and where they conflict."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import scores_of
from credal_lab.analysis.decisions import acts_of
from credal_lab.analysis.pooling import (
    LEARNT,
    POOLING_RULES,
    as_prediction,
    disagreement,
    pooling_of,
)
from credal_lab.analysis.row_table import row_table
from credal_lab.analysis.view import Picture, View, always, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import CONFLICT, IGNORANCE, colour, faded
from credal_lab.phrases import cut_note, sentences
from credal_lab.wording.pooling import HELD_OUT_WEIGHTS, dissent_in_words, rule_in_words, weights_in_words
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.decisions import most_plausible
from evcore.belief.masses import Masses
from evcore.classify.base import Prediction
from evcore.errors import InputError
from evcore.evaluation.folds import MAX_SCORED_ROWS
from evcore.evaluation.intervals import is_above_zero
from evcore.evaluation.rows import decision_names, set_names
from evcore.evaluation.scores import Scores

_MOST_CONFLICTS = 100
_MOST_LINES = 5000
_MOST_COLUMNS = 40
_MOST_OUTCOMES = 15
_LINE_HEIGHT = 24
_CONFLICT_BINS = 20


def _sample(n_rows: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:MAX_SCORED_ROWS])


def _sample_note(n_rows: int) -> str:
    return f"This is a sample of {MAX_SCORED_ROWS:,} of {n_rows:,} rows." if n_rows > MAX_SCORED_ROWS else ""


def side_by_side(result: Classification) -> tuple[dict[str, Scores], dict[str, Scores], list[str]]:
    """The scores of each source by its name and of each rule by its key, and why any rule has none."""
    pooling = pooling_of(result)
    chosen = scores_of(result)
    sample = _sample(len(chosen.held.rows))
    rows = chosen.held.rows[sample]
    groups = None if chosen.held.groups is None else chosen.held.groups[sample]

    def scored(prediction: Prediction) -> Scores:
        held = replace(
            chosen.held, rows=rows, truth=chosen.held.truth[sample], groups=groups, prediction=prediction
        )
        return replace(chosen, held=held)

    sources = {
        source.name: scored(as_prediction(source.masses[rows], np.zeros(len(rows))))
        for source in pooling.panel.sources
    }
    rules = {}
    notes = [_sample_note(len(chosen.held.rows))]
    for number, (rule, name) in enumerate(POOLING_RULES.items()):
        if rule == pooling.rule:
            rules[rule] = scored(chosen.held.prediction[sample])
        elif not pooling.by(rule).is_quick(len(rows)):
            notes.append(f"{name} is left out, as it would be slow here. Choose it as the rule to see it.")
        else:
            try:
                with part_of("Pooling by each rule", number, len(POOLING_RULES)):
                    rules[rule] = scored(pooling.by(rule).pooled(rows))
            except InputError as error:
                notes.append(f"{name} is left out. {error}")
    return sources, rules, notes


def _first_choice_is_right(scores: Scores) -> Array:
    return (scores.held.best_is_right & ~scores.held.blank).astype(float)


def _against_the_best(rule: str, pooled: Scores, sources: dict[str, Scores]) -> str:
    name = min(sources, key=lambda each: sources[each].held.error)
    own, alone = _first_choice_is_right(pooled), _first_choice_is_right(sources[name])
    is_clear = any(is_above_zero(sign * (own - alone), pooled.held.groups) for sign in (1, -1))
    return sentences(
        f"With {rule_in_words(rule)}, the first choice is right for {own.mean():.1%} of {len(own):,} rows. "
        f"The best source alone, “{name}”, is right for {alone.mean():.1%}.",
        "" if is_clear or own.mean() == alone.mean() else "That gap could be chance.",
    )


def _figures(scores: Scores) -> dict[str, float]:
    wrong = scores.error_when_answered
    return {
        "answered": scores.acts.decided.mean(),
        "right when answered": 1 - wrong.value if wrong else np.nan,
        "first choice right": 1 - scores.held.error,
        "log loss": scores.log_loss.value,
    }


def _sources_and_rules(result: Classification) -> Picture:
    pooling = pooling_of(result)
    sources, rules, notes = side_by_side(result)
    every = [*sources.values(), *rules.values()]
    names = [*sources, *(f"Rule: {POOLING_RULES[rule]}{' ✓' * (rule == pooling.rule)}" for rule in rules)]
    table = pd.DataFrame(map(_figures, every), pd.Index(names, name="source or rule"))
    table["learnt weight"] = [*pooling.panel.learnt()[0].weights_, *[np.nan] * len(rules)]
    right = np.array([(each.acts.decided & ~each.wrong).mean() for each in every])
    parts = {
        "answered rightly": (right, colour(2)),
        "answered wrongly": (table["answered"] - right, colour(5)),
        "undecided": (1 - table["answered"], faded(IGNORANCE, 0.45)),
    }
    panels = Panels(height=110 + _LINE_HEIGHT * len(names))
    for name, (shares, tint) in parts.items():
        panels.add(charts.bars(shares, tint, name, ".0%", textposition="inside", textangle=0))
    panels.categories("y", names).axis("x", "share of rows", tickformat=".0%", range=[0, 1])
    panels.rule("y", len(sources) - 0.5)
    panels.layout["legend"] |= {"orientation": "h", "yanchor": "bottom", "traceorder": "normal"}
    discounts = "The rules use your discounts, and each source stands as given." if any(pooling.rates) else ""
    return Picture(
        panels.spec(uniformtext={"mode": "hide", "minsize": 11}),
        _against_the_best(pooling.rule, rules[pooling.rule], sources),
        (HELD_OUT_WEIGHTS, discounts, result.task.rule_note(result), *notes),
        table,
        lines=[weights_in_words(result)] if pooling.rule == LEARNT else [],
    )


def _dissent(result: Classification) -> Picture:
    panel = pooling_of(result).panel
    n_rows = len(result.data.rows)
    found = disagreement(panel, _sample(n_rows))
    between = np.where(np.eye(len(panel.names)), 0, found.between)
    panels = Panels(height=max(340, 140 + _LINE_HEIGHT * len(between)))
    looks = {"texttemplate": "%{z:.2f}", "hovertemplate": "distance %{z:.3f}<extra></extra>"}
    panels.add(charts.written_matrix(between, max(1.3 * np.nanmax(between), 0.1), **looks))
    panels.categories("y", panel.names).categories("x", panel.names)
    columns = {
        "mean distance from the others": found.from_the_others,
        "first choice differs from theirs": found.contradicting,
        "rows with a result": [int(source.has_result.sum()) for source in panel.sources],
    }
    table = pd.DataFrame(columns, pd.Index(panel.names, name="source"))
    notes = ("Sources are compared as given, on the rows that both speak of.", _sample_note(n_rows))
    return Picture(panels.spec(), dissent_in_words(panel.names, found), notes, table)


def _conflict(result: Classification) -> Array:
    return pooling_of(result).unweighted.pooled().interval.conflict


def most_conflicting(result: Classification) -> Array:
    """Positions among the usable rows. Where conflicts tie, as those of labels do, the closest votes lead."""
    conflict = _conflict(result)
    votes = np.sum([masses.contour() for masses in pooling_of(result).panel.masses], axis=0)
    lead = np.diff(np.sort(votes, axis=1)[:, -2:], axis=1).sum(axis=1)
    order = np.lexsort((lead, -conflict.round(12)))
    return order[conflict[order] > 0][:_MOST_CONFLICTS]


def _first_choices(result: Classification, masses: Masses) -> Array:
    contour = masses.contour()
    return set_names(most_plausible(contour), contour, result.titles)


def _conflict_table(result: Classification, listed: Array) -> pd.DataFrame:
    prediction = result.fit.of_rows(listed)
    columns = {"conflict": _conflict(result)[listed]}
    if pooling_of(result).rule == LEARNT:
        columns["after learnt weights"] = prediction.interval.conflict
    columns["pooled decision"] = decision_names(acts_of(result, prediction), result.titles)
    if result.data.classes:
        columns["recorded class"] = np.array([*result.titles, ""], dtype=object)[result.data.codes[listed]]
    for source in pooling_of(result).panel.sources:
        said = _first_choices(result, source.masses[listed])
        columns[f"{source.name} says"] = np.where(source.has_result[listed], said, "")
    return pd.DataFrame(columns, pd.Index(result.data.names[listed], name="case"))


def _conflicts(result: Classification) -> Picture:
    conflict = _conflict(result)
    counts, edges = np.histogram(conflict, _CONFLICT_BINS, (0, 1))
    bars = {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": counts, "marker": {"color": CONFLICT}}
    panels = Panels(height=200).add(bars | {"hovertemplate": "%{y:,d} cases<extra></extra>"})
    panels.axis("x", "conflict between the sources", range=[0, 1]).axis("y", "cases")
    listed = most_conflicting(result)
    if not len(listed):
        return Picture(panels.spec(), "The sources do not conflict on any case.")
    sentence = (
        f"The sources conflict by over 0.5 on {(conflict > 0.5).sum():,} of {len(conflict):,} cases. "
        f"The table lists the {len(listed):,} of highest conflict."
    )
    note = "It is measured after your discounts, and before any learnt weights or the rule deal with it."
    hint = "Click a case to open it in the calculator."
    return Picture(panels.spec(), sentence, (note,), _conflict_table(result, listed), rows=listed, hint=hint)


def outcome_counts(result: Classification) -> pd.Series:
    verdicts = result.statuses
    return pd.Series(np.bincount(verdicts.codes, minlength=len(verdicts.names)), verdicts.names)


def answered_in_words(result: Classification) -> str:
    decided = acts_of(result, result.fit.of_rows()).decided
    return f"The pooled evidence answers {decided.sum():,} of the {len(decided):,} cases with one class."


def _outcomes(result: Classification) -> Picture:
    counts = outcome_counts(result)
    shown = np.sort(np.argsort(-counts.to_numpy(), kind="stable")[:_MOST_OUTCOMES])
    panels = Panels(height=110 + _LINE_HEIGHT * len(shown))
    panels.add(charts.bars(counts.iloc[shown], [result.statuses.tints[k] for k in shown], digits=",d"))
    panels.categories("y", list(counts.index[shown])).axis("x", "cases", range=[0, 1.1 * counts.max()])
    n_rows = len(result.data.rows)
    listed = np.arange(min(n_rows, _MOST_LINES))
    table = row_table(result, listed, with_masses=False).set_axis(
        pd.Index(result.data.names[listed], name="case")
    )
    cuts = sentences(
        cut_note(len(listed), n_rows, "cases"), cut_note(_MOST_COLUMNS, table.shape[1], "columns")
    )
    notes = (
        cut_note(_MOST_OUTCOMES, len(counts), "decisions"),
        cuts and f"{cuts} Export has the whole table.",
    )
    hint = "Click a case to open it in the calculator."
    sentence = answered_in_words(result)
    return Picture(panels.spec(), sentence, notes, table.iloc[:, :_MOST_COLUMNS], rows=listed, hint=hint)


def _has_several(result: Classification) -> bool:
    return len(pooling_of(result).panel.sources) > 1


def _view(
    label: str,
    guide: str,
    draw: Callable[[Classification], Picture],
    reveals_rows: Callable[[Classification], bool],
    suits: Callable[[Classification], bool],
) -> View[Classification]:
    return View(group="Sources", label=label, guide=guide, draw=draw, reveals_rows=reveals_rows, suits=suits)


SOURCES_AND_RULES = _view(
    "Sources and rules",
    "Each source alone is above the dotted line, and each way of pooling them below it. A case is answered "
    "when one class is left. Log loss grows with misplaced confidence.",
    _sources_and_rules,
    never,
    lambda result: bool(result.data.classes),
)
DISSENT = _view(
    "Dissent",
    "Each cell is Jousselme's distance between two sources, averaged over the cases: 0 if they say the same, "
    "and 1 if they are sure of different classes. A source that dissents need not be the one that is wrong.",
    _dissent,
    never,
    _has_several,
)
CONFLICTS = _view(
    "Conflicts",
    "Conflict is the share of the joint evidence that contradicts itself. At 1, no class suits every source.",
    _conflicts,
    always,
    _has_several,
)
OUTCOMES = _view(
    "Pooled result",
    "Each bar counts the cases with one decision, and each line is a case.",
    _outcomes,
    always,
    always,
)
