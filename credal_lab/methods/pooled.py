"""Several sources for the table's rows, from files or from the app's own classifiers, pooled."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from credal_lab.analysis.design import KEEP_TOGETHER, TEST, design_of
from credal_lab.analysis.method import ClassifyingMethod, Method
from credal_lab.analysis.pooling import LEARNT, POOLING_RULES, Pooling, Testimony, panel_of
from credal_lab.analysis.view import View
from credal_lab.inputs.external import describe_columns, describe_rows
from credal_lab.inputs.offered_sources import SOURCES, chosen_sources, holds_sources, offered_sources
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source_masses import (
    SOURCE_CLASSES,
    SOURCE_ROWS,
    MatchedSource,
    matched_sources,
    placed,
)
from credal_lab.methods.given import ExternalPredictionsFit
from credal_lab.phrases import first_few, sentences
from credal_lab.settings.common import SEED
from credal_lab.settings.context import Control, Declared, Family
from credal_lab.settings.controls import Choice, Choices, Number
from credal_lab.settings.owners import Owner
from credal_lab.views import curves, rows, scores, sources
from credal_lab.wording.pooling import HELD_OUT_WEIGHTS, truth_in_words
from evcore._utils.cache import digest, remembered
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.distance import distance
from evcore.belief.focal import singletons_and_frame
from evcore.belief.masses import Masses, on_classes
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.cross_fit import CrossFit, fit_keywords, fit_on_all
from evcore.evaluation.folds import Design, training_labels


class PooledFit(ExternalPredictionsFit):
    def fitted(self, estimator: Any) -> Any:
        estimator.pooled()  # So that a rule which refuses does so before any view is drawn.
        return estimator

    @property
    def warnings(self) -> Sequence[object]:
        """A feature that gives the class away matters only if a classifier learns from it."""
        has_a_classifier = len(self.model.panel.sources) > len(chosen_sources(self.setup))
        return super().warnings if has_a_classifier else []

    @property
    def usual_titles(self) -> dict[str, str]:
        return {name: name for name in self.model.panel.classes}

    def of_rows(self, positions: Array | slice = slice(None)) -> Prediction:
        return self.model.pooled()[positions]


# Two sources this close on every row differ only in rounding.
_SAME = 0.01


def in_five_folds(setup: Setup) -> Design:
    return design_of(setup.changed(**{TEST.key: "folds"}))


@remembered
def _from_a_file(source: MatchedSource, frame: list[str], data: Prepared) -> Testimony:
    return Testimony(source.name, *placed(source, frame, data), digest(source, frame, data))


@remembered
def _held_out(name: str, estimator: Any, design: Design) -> Testimony:
    data = design.data
    model = fit_on_all(estimator, data, fit_keywords(estimator, design))
    prediction = CrossFit(model, design).of_rows(np.arange(len(data.X)))
    masses = prediction.masses or _with_that_contour(prediction.interval.plausibility, data.classes)
    has_result = np.ones(len(masses), dtype=bool)
    return Testimony(name, on_classes(masses, data.classes), has_result, digest(name, estimator, design))


def _with_that_contour(plausibility: Array, classes: Sequence[str]) -> Masses:
    """For a model with too many classes to list its masses: the same ratios, on single classes and Ω."""
    least = plausibility.min(axis=1, keepdims=True)
    values = np.hstack([plausibility - least, least])
    return Masses(values / values.sum(axis=1, keepdims=True), singletons_and_frame(len(classes)), classes)


def _usual_rule(setup: Setup) -> str:
    if setup.data.classes:
        return LEARNT
    # Any two labels that differ are in total conflict, so Dempster's rule would answer only the unanimous.
    has_labels = any(each.columns.kind == "labels" for each in chosen_sources(setup).values())
    return "average" if has_labels or _has_a_copy(setup) else "dempster"


def _has_a_copy(setup: Setup) -> bool:
    """Dempster's rule would count its evidence twice."""
    with suppress(InputError):  # The page says why the sources cannot be used.
        matched, frame = matched_sources(setup)
        sources = [_from_a_file(source, frame, setup.data).masses for source in matched]
        return any(distance(*pair).max() < _SAME for pair in combinations(sources, 2))
    return False


RULE = Choice(
    "pooling_rule",
    "Pool them by",
    "Learnt weights ignore a broken source, and count a copied one once. They need known classes.",
    reads=Setup,
    default=_usual_rule,
    options=lambda setup: {
        rule: name for rule, name in POOLING_RULES.items() if rule != LEARNT or setup.data.classes
    },
)


def _discount(number: int, name: str) -> Number[Setup]:
    return Number(
        f"source_discount{number}",
        f"Discount {name}",
        "The chance that the source is unreliable. A rate of 0.1 keeps 90% of its evidence.",
        default=0.0,
        low=0.0,
        high=1.0,
        step=0.01,
        owner=Owner("another source", Setup, lambda _: [name]),
    )


def _needing_classes(view: View[Any]) -> View[Any]:
    return replace(view, suits=lambda result: bool(result.data.classes) and view.suits(result))


def _remark(source: MatchedSource, setup: Setup) -> str:
    results = source.results
    is_the_table = results.source.digest == setup.source.digest
    matched = "" if is_the_table else f" of {results.source.title}, matched by {describe_rows(results.key)}"
    n_without = int((~np.isin(setup.data.rows, results.rows_with_results)).sum())
    parts = source.meanings.parts.items()
    pairs = [
        f"“{name}” for {' or '.join(part)}"
        for name, part in parts
        if not name.endswith(tuple(part[:1])) or part[1:]
    ]
    return sentences(
        f"“{source.name}” is the {describe_columns(results.columns)}{matched}.",
        f"It takes {first_few(pairs, 12)}." if pairs else "",
        "That is a guess, as the names do not tell." if source.meanings.is_guessed else "",
        f"It has no column for {first_few(source.unmet, 6)}, and so never rules that out."
        if source.unmet
        else "",
        f"Rows of which it says nothing: {n_without:,}." if n_without else "",
    )


class Pooled(ClassifyingMethod[Any]):
    label = "Several sources, pooled"
    summary = (
        "Models, sensors or raters speak of the same rows, and a rule of combination pools what they say."
    )
    source = "Discounting and combination as in Denœux's lectures of 2009 and 2019."
    estimator = Pooling
    fit_type = PooledFit
    needs_a_fit = False
    stands_alone = True
    keeps_gaps = True
    formulas = (
        (
            "With learnt weights, a source's plausibilities count to the power τ, which is 0 for noise:",
            r"pl(\omega) \propto \prod_s \big(pl_s(\omega) + 0.001\big)^{\tau_s}",
        ),
    )

    def __init__(self, classifiers: Mapping[str, Method[Any]]) -> None:
        self._classifiers = {key: method for key, method in classifiers.items() if method.needs_a_fit}
        self._joined = Choices(
            "joined",
            "Classifiers that join them",
            "Each learns from the table's features, and judges a row only with a model fitted without it.",
            reads=Setup,
            default=[],
            options={key: method.label for key, method in self._classifiers.items()},
            when=lambda setup: bool(setup.data.classes and setup.data.feature_columns),
        )
        self._discounts = Family(
            key="source_discount<n>",
            pattern=r"source_discount\d+",
            label="Discount of a source",
            reads=Setup,
            make=self._discount_controls,
        )
        self.controls = (SOURCES, SOURCE_CLASSES, self._joined, RULE, self._discounts, SOURCE_ROWS)
        self.views = {
            "sources": sources.SOURCES_AND_RULES,
            "dissent": sources.DISSENT,
            "conflicts": sources.CONFLICTS,
            "outcomes": sources.OUTCOMES,
            "confusion": _needing_classes(scores.CONFUSION),
            "reliability": _needing_classes(curves.RELIABILITY),
            "roc": _needing_classes(curves.ROC),
            "rejection": _needing_classes(scores.REJECTION),
            "coverage": _needing_classes(scores.COVERAGE),
            "rows": replace(rows.CLASSIFIED_ROWS, suits=lambda result: bool(result.data.feature_columns)),
        }
        self.only_views = tuple(self.views)

    def suits(self, setup: Setup) -> bool:
        return holds_sources(setup)

    def _joining(self, setup: Setup) -> list[Method[Any]]:
        keys = setup[self._joined] if setup.in_force([self._joined]) else []
        return [method for key, method in self._classifiers.items() if key in keys]

    def classifiers_of(self, setup: Setup) -> dict[str, tuple[Any, Design]]:
        """By their names as sources: the estimators that join, each with the rows as it takes them."""
        setups = {
            each: setup if each.keeps_gaps else setup.with_gaps_filled() for each in self._joining(setup)
        }
        return {each.label: (each.build(own), in_five_folds(own)) for each, own in setups.items()}

    def _discount_controls(self, setup: Setup) -> list[Number[Setup]]:
        """A source keeps its rate while it is left out."""
        names = [each.name for each in offered_sources(setup).values()]
        names += [method.label for method in self._classifiers.values()]
        keys = [*offered_sources(setup), *self._classifiers.values()]
        pooled = [*chosen_sources(setup), *self._joining(setup)]
        return [
            replace(_discount(number, name), when=key in pooled)
            for number, (key, name) in enumerate(zip(keys, names, strict=True), 1)
        ]

    def controls_for(self, setup: Setup) -> Sequence[Declared]:
        theirs = [control for method in self._joining(setup) for control in method.controls_for(setup)]
        theirs += [KEEP_TOGETHER, SEED] if setup.data.classes else []
        folded = [replace(each, place="fold") if isinstance(each, Control) else each for each in theirs]
        return [*self.controls, *folded]

    def build(self, setup: Setup) -> Pooling:
        data = setup.data
        matched, frame = matched_sources(setup)
        panel = [_from_a_file(source, frame, data) for source in matched]
        joined = self.classifiers_of(setup)
        for number, (name, (estimator, design)) in enumerate(joined.items()):
            with part_of("Judging each row by classifiers fitted without it", number, len(joined)):
                panel.append(_held_out(name, estimator, design))
        if not panel:
            raise InputError(f"No source is chosen. Choose some under “{SOURCES.label}”.", SOURCES.key)
        if len(frame) < 2:
            raise InputError(
                "The sources name only one class, so there is nothing to tell apart. Add others."
            )
        labels = training_labels(data) if data.classes else None
        groups = in_five_folds(setup).groups(np.arange(len(data.rows))) if data.classes else None
        rates = [setup[control] for control in setup.in_force([self._discounts])]
        return Pooling(panel_of(panel, labels, groups, setup[SEED]), rates, setup[RULE])

    def remarks(self, model: Pooling, setup: Setup) -> list[str]:
        remarks = [_remark(source, setup) for source in matched_sources(setup)[0]]
        remarks += filter(None, [truth_in_words(setup)])
        remarks += [
            f"“{each.label}” judges each row with a model fitted without it." for each in self._joining(setup)
        ]
        return [*remarks, HELD_OUT_WEIGHTS] if model.rule == LEARNT else remarks
