"""The lines of a script that read several sources, and pool them as the page did."""

from collections.abc import Callable
from typing import Any

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.pooling import LEARNT, pooling_of
from credal_lab.export.external_script import masses_line, reading_lines
from credal_lab.inputs.source_masses import MatchedSource, matched_sources
from credal_lab.methods.pooled import Pooled, in_five_folds
from evcore.evaluation.folds import Design
from evcore.evaluation.rules import lists_subsets

_PLACING = '''

def placed(masses, rows, parts):
    """On the pooled classes, for each row in use. A row without a result is total ignorance."""
    focal = np.insert(masses.focal, 0, False, axis=1)  # This class has no mass, and brings in all the others.
    numbered = evcore.Masses(masses.values, focal, range(len(parts) + 1))
    places = rows.get_indexer(data.rows)
    return numbered.refine(dict(enumerate([classes, *parts])))[places].discount(places < 0)

'''
_FROM_PLAUSIBILITIES = [
    "contour = rows[[f'plausibility: {name}' for name in classes]].to_numpy()",
    "least = contour.min(axis=1, keepdims=True)",
    "values = np.hstack([contour - least, least])",
    "focal = np.vstack([np.eye(len(classes)), np.ones(len(classes))])",
    "sources.append(evcore.Masses(values / values.sum(axis=1, keepdims=True), focal, classes))",
]


def _from_a_file(source: MatchedSource, result: Analysis) -> list[str]:
    columns = source.results.columns
    parts = repr(source.parts)
    if columns.kind == "labels":
        parts = f"[{source.meanings.parts!r}[name] for name in masses.classes]"
    return [
        *reading_lines(source.results, result),
        masses_line(columns),
        f"sources.append(placed(masses, results.index, {parts}))",
    ]


def _held_out(estimator: Any, design: Design, result: Analysis, code: Callable[[Any], str]) -> list[str]:
    data = "data" if design.data.gaps == result.data.gaps else "data.with_gaps_filled()"
    lines = [
        f"model = {code(estimator)}",
        f"rows = evcore.evaluate(model, {data}, test='folds', seed={design.seed}).rows",
    ]
    if lists_subsets(estimator, len(design.data.classes)):
        return [*lines, "sources.append(evcore.Masses.from_frame(rows, classes))"]
    return [*lines, *_FROM_PLAUSIBILITIES]


def _weighing(result: Analysis) -> list[str]:
    design = in_five_folds(result.setup)
    truth = "[classes[code] if code >= 0 else None for code in data.codes]"
    groups = "data.group_codes" if design.group or design.has_runs else None
    return [
        f"truth = {truth if result.data.soft_labels is None else 'data.soft_labels'}",
        "combiner = evcore.SourceCombiner().fit(sources, truth)",
        "print(dict(zip(names, combiner.weights_)))",
        "# A row of known class is pooled with weights that were learnt without it.",
        f"weights = combiner.held_out_weights(sources, truth, {groups}, {design.seed})",
        "sources = combiner.weigh(sources, weights)",
    ]


def pooling_paragraphs(result: Analysis, code: Callable[[Any], str]) -> list[list[str]]:
    """They end with the pooled `masses`. code: writes an estimator as its constructor's call."""
    pooling = pooling_of(result)
    assert isinstance(result.method, Pooled)
    matched, classes = matched_sources(result.setup)
    discounting = (
        f"sources = [source.discount(rate) for source, rate in zip(sources, {list(pooling.rates)!r})]"
    )
    return [
        [
            f"names = {pooling.panel.names!r}",
            f"classes = {classes!r}",
            "sources = []",
            _PLACING.rstrip("\n") + "\n",
        ],
        *(_from_a_file(source, result) for source in matched),
        *(_held_out(*each, result, code) for each in result.method.classifiers_of(result.setup).values()),
        _weighing(result) if pooling.rule == LEARNT else [],
        [
            *([discounting] if any(pooling.rates) else []),
            f"masses = evcore.combine(sources, {pooling.rule_of_combination!r}, total_conflict='ignorance')",
            "masses = masses.normalize(total_conflict='ignorance')",
            "conflict = evcore.combine(sources, 'conjunctive').mass(())",
            "print(masses.to_frame().set_axis(data.names).assign(conflict=conflict))",
        ],
    ]
