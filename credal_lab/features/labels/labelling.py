"""What is gained by keeping the doubt in labels: one method, trained both ways."""

from dataclasses import replace

import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import FOLDED_TEST_CONTROLS
from credal_lab.analysis.decisions import DECIDE
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.style import SEVERAL, faded
from credal_lab.features.labels.doubt import averaged, doubts, greyed, histogram
from credal_lab.inputs.columns import DATA_CONTROLS, Columns
from credal_lab.inputs.labels import LABELS
from credal_lab.phrases import sentences
from credal_lab.tasks import CLASSIFY
from credal_lab.views.drawing import data_dots, plane_and_panel
from credal_lab.wording.trust import how_it_was_tested
from evcore.data.soft_labels import hardened
from evcore.errors import InputError
from evcore.evaluation.folds import training_labels
from evcore.evaluation.held_out import hold_out

MAX_LISTED = 200
# Only a method that is trained here can be trained both ways.
TRAINING = replace(CLASSIFY, methods=CLASSIFY.fitted_methods)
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
    return replace(columns, external=()).with_presets({"labels": usual, **columns.settings.presets})


def by_plausibility(result: Classification) -> Classification:
    return result.changed(**{DECIDE.key: "plausibility"})


def errors_both_ways(result: Classification) -> tuple[float, float]:
    """With the doubt thrown away, and with it kept."""
    hard, soft = (hold_out(result.model, result.fit.design, is_hard).error for is_hard in (True, False))
    return hard, soft


def hard_and_soft(result: Classification) -> Picture:
    """The labels with their doubt, beside the errors of learning without it and with it."""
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
    hard_error, soft_error = errors_both_ways(soft)
    doubt = doubts(data.soft_labels)

    plane = plane_of(soft)
    as_said = replace(soft, dataset=replace(soft.dataset, data=replace(data, codes=said)))
    dots, thinned = data_dots(plane, as_said)
    panels = plane_and_panel(plane, ["The labels", "How much doubt", "Errors on held-out rows"])
    panels.add(greyed(dots, averaged(doubt, plane.piles, said)))
    is_wrong = (said >= 0) & (data.codes >= 0) & (said != data.codes)
    panels.add(histogram(doubt, is_wrong, hides_few=not plane.shows_rows), 1)
    panels.axis("x", panel=0, domain=[0, 0.62])
    panels.axis("x", "doubt", 1, range=[0, 1], dtick=0.2, showgrid=False, domain=[0.76, 1])
    panels.axis("y", "labels", 1, domain=[0.56, 1])
    panels.add(charts.bars([hard_error, soft_error], faded(SEVERAL, 0.8), digits=".1%"), 2)
    panels.categories("y", ["doubt ignored", "doubt kept"], 2).axis("y", panel=2, domain=[0, 0.26])
    longest = max(hard_error, soft_error, 0.01)
    panels.axis("x", panel=2, range=[0, 1.4 * longest], visible=False, domain=[0.76, 1])
    sentence = sentences(
        "A simulated expert blurs the recorded classes." if soft[LABELS] == "simulated" else "",
        f"Trusting every label fully gives {hard_error:.1%} errors; "
        f"keeping the doubt gives {soft_error:.1%}.",
    )
    key = "A marker's colour is its label's likeliest class"
    key += ". The more of it is grey, the greater the doubt." if plane.shows_rows else "."
    return Picture(panels.spec(), sentence, (key, how_it_was_tested(soft), plane.statement, thinned))


def label_table(result: Classification) -> pd.DataFrame:
    labels = training_labels(result.data, hard=False)[:MAX_LISTED]
    return labels.to_frame().set_axis(pd.Index(result.data.names[:MAX_LISTED], name="row"))
