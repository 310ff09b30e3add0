"""What is gained by keeping the doubt in labels: one method, trained both ways."""

from dataclasses import replace

import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import FOLDED_TEST_CONTROLS
from credal_lab.analysis.decisions import DECIDE
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture
from credal_lab.inputs.columns import DATA_CONTROLS, LABELS, Columns
from credal_lab.phrases import sentences
from credal_lab.tasks import CLASSIFY
from credal_lab.views.drawing import data_dots
from credal_lab.views.maps import add_decisions
from credal_lab.wording.trust import how_it_was_tested
from evcore._utils.cache import digest
from evcore.data.prepared import Prepared
from evcore.data.soft_labels import hardened
from evcore.errors import InputError
from evcore.evaluation.folds import training_labels
from evcore.evaluation.held_out import hold_out

MAX_LISTED = 200
PICTURE_CONTROLS = (
    *PLANE_CONTROLS,
    *FOLDED_TEST_CONTROLS,
    CLASSIFY.names_control,
)
CONTROLS = (
    *DATA_CONTROLS,
    CLASSIFY.method_choice,
    *(control for method in CLASSIFY.methods.values() for control in method.controls),
    *PICTURE_CONTROLS,
)


def with_a_simulated_expert(columns: Columns) -> Columns:
    """Certain labels leave the Labels page nothing to compare, so there it is the default."""
    usual = "masses" if columns.source.suggestion.mass_columns else "simulated"
    return replace(columns, external=None).with_presets({"labels": usual, **columns.settings.presets})


def by_plausibility(result: Classification) -> Classification:
    return result.changed(**{DECIDE.key: "plausibility"})


def errors_both_ways(result: Classification) -> tuple[float, float]:
    """With the doubt thrown away, and with it kept."""
    hard, soft = (hold_out(result.model, result.fit.design, is_hard).error for is_hard in (True, False))
    return hard, soft


def _on(result: Classification, data: Prepared) -> Classification:
    return replace(result, dataset=replace(result.dataset, data=data))


def hard_and_soft(result: Classification) -> Picture:
    soft = by_plausibility(result)
    data = soft.data
    if data.soft_labels is None:
        raise InputError("These labels hold no doubt. Choose another kind under “Labels come from”.")
    said = hardened(data.soft_labels)
    if (said < 0).all():
        raise InputError(
            "No label favours one class, so there are no hard labels to compare with. "
            "Classify can still use them."
        )
    forced = replace(data, soft_labels=training_labels(data, hard=True), digest=digest(data, "hard"))
    hard = _on(soft, forced).refitted()
    hard_error, soft_error = errors_both_ways(soft)

    plane = plane_of(soft)
    panels = plane.panels(
        [f"Doubt thrown away: {hard_error:.1%} errors", f"Doubt kept: {soft_error:.1%} errors"]
    )
    dots, thinned = data_dots(plane, _on(soft, replace(data, codes=said)))
    for panel, each in enumerate((hard, soft)):
        add_decisions(panels, panel, each, plane)
        panels.add(dots, panel)
    sentence = sentences(
        "A simulated expert blurs the recorded classes." if soft[LABELS] == "simulated" else "",
        f"Trusting every label fully gives {hard_error:.1%} errors; "
        f"keeping the doubt gives {soft_error:.1%}.",
    )
    notes = ("Markers show each label's likeliest class.", how_it_was_tested(soft), plane.statement, thinned)
    return Picture(panels.spec(), sentence, notes)


def label_table(result: Classification) -> pd.DataFrame:
    labels = training_labels(result.data, hard=False)[:MAX_LISTED]
    return labels.to_frame().set_axis(pd.Index(result.data.names[:MAX_LISTED], name="row"))
