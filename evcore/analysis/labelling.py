"""What is gained by keeping the doubt in labels: one method, trained both ways."""

from dataclasses import replace

import pandas as pd

from evcore._cache import digest
from evcore.analysis.analysis import Analysis
from evcore.analysis.evaluation import ask_trial, training_labels
from evcore.analysis.result import Result, fit
from evcore.analysis.verdicts import Decision
from evcore.analysis.views.base import Picture, plane_of
from evcore.analysis.views.maps import add_decisions, data_dots
from evcore.data.soft_labels import hardened
from evcore.errors import InputError

_LISTED = 200


def hard_and_soft(analysis: Analysis) -> Picture:
    form, soft, data = analysis.form, analysis.result, analysis.data
    if data.soft_labels is None:
        raise InputError("These labels hold no doubt. Choose another kind under “Labels come from”.")
    said = hardened(data.soft_labels)
    if (said < 0).all():
        raise InputError(
            "No label favours one class, so there are no hard labels to compare with. "
            "Classify can still use them."
        )
    forced = replace(data, soft_labels=training_labels(data, hard=True), digest=digest(data, "hard"))
    hard = replace(soft, model=fit(soft.model, forced), data=forced)
    plane, trial = plane_of(form, soft), ask_trial(form, data, folded=True)
    errors = [trial.run(soft.model, hard=is_hard).error for is_hard in (True, False)]
    panels = plane.panels(
        [f"Doubt thrown away: {errors[0]:.1%} errors", f"Doubt kept: {errors[1]:.1%} errors"]
    )
    dots, note = data_dots(plane, replace(soft, data=replace(data, codes=said)))
    for panel, result in enumerate((hard, soft)):
        add_decisions(panels, panel, result, plane, Decision("plausibility"))
        panels.add(dots, panel)
    simulated = (analysis.recipe.labels or {}).get("kind") == "simulated"
    against = "the true classes" if simulated else "the recorded or majority class, which may itself be wrong"
    sentence = (
        f"Trusting every label fully gives {errors[0]:.1%} errors; keeping the doubt gives {errors[1]:.1%}."
    )
    notes = (
        f"Markers show each label's likeliest class. Errors are counted against {against}.",
        trial.statement,
        plane.statement,
        note,
    )
    return Picture(panels.spec(), sentence, notes)


def label_table(result: Result) -> pd.DataFrame:
    labels = training_labels(result.data, hard=False)[:_LISTED]
    return labels.to_frame().set_axis(pd.Index(result.data.names[:_LISTED], name="row"))
