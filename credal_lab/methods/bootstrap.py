"""Gaussian clusters, refitted on resamples."""

from dataclasses import replace
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.method import Prototypes
from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.view import Picture
from credal_lab.charts import maps
from credal_lab.inputs.setup import Setup
from credal_lab.methods._clustering import (
    CLUSTERS,
    GROUPING_CONTROLS,
    GUARDED,
    SearchedMethod,
    grouping_keywords,
    ignored_remarks,
    starts_slider,
)
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice, Whole
from credal_lab.views.drawing import MAX_POINTS, clickable, data_dots
from credal_lab.views.pairs import convergence_view
from credal_lab.views.partition import MARKERS, PARTITION
from credal_lab.wording.clusters import status_line
from evcore.cluster.mixture import MAX_AXES, MAX_FITTED_ROWS, BootstrapMixture

_SHAPES = {
    "spherical": "Round, each of its own size",
    "diag": "Stretched along the axes",
    "tied": "One shape for all",
    "full": "Each of its own shape",
}
COVARIANCE = Choice(
    "covariance",
    "Shape of the clusters",
    "A freer shape fits better, but needs more rows. The choice weighs the two by the criterion BIC.",
    default="auto",
    options={"auto": "Chosen from the data", **_SHAPES},
)
RESAMPLES = Whole(
    "resamples",
    "Resamples",
    "How many times the mixture is refitted on rows drawn at random. With 0, only overlap causes doubt.",
    default=50,
    low=0,
    high=200,
    step=10,
    allowed=(0, 2000),
    place="fold",
)
STARTS = starts_slider(6)


def _with_ellipses(result: Clustering[BootstrapMixture]) -> Picture:
    plane = plane_of(result)
    panels = plane.panels([""])
    centres = plane.project(result.model.means_)
    for k, covariance in enumerate(result.model.covariances_along(plane.directions)):
        panels.add(maps.ellipse(centres[k], covariance, 0.95, k, filled=False))
        panels.add(maps.ellipse(centres[k], covariance, 0.5, k, filled=True))
    dots, thinned = data_dots(plane, result, MAX_POINTS)
    return clickable(
        result,
        plane,
        panels.add(dots),
        status_line(result, result.statuses),
        result.task.rule_note(result),
        thinned,
    )


class ResampledMixture(SearchedMethod[BootstrapMixture]):
    label = "Gaussian clouds (mixture)"
    summary = (
        "Each cluster is a bell-shaped cloud of its own size and shape. A row is in doubt where clouds "
        "overlap, or where other rows would have moved them."
    )
    source = "After Denœux 2020."
    estimator = BootstrapMixture
    formulas = (
        (
            "A row's probabilities are averaged over the mixtures fitted on B resamples:",
            r"p_k = \frac{1}{B} \sum_b \frac{\pi_{bk}\, f_{bk}(x)}{\sum_l \pi_{bl}\, f_{bl}(x)}",
        ),
        (
            "A cluster's density is Gaussian in the numbers z, times its own probability of each category c:",
            r"f_k(x) = \mathcal{N}(z; \mu_k, \Sigma_k) \prod_j p_{kj}(c_j)",
        ),
        (
            "Ranked from the largest, the probabilities give the j likeliest clusters together the mass",
            r"m(A_j) = j \left(p_{(j)} - p_{(j+1)}\right) \left(1 - m(\emptyset)\right)",
        ),
    )
    fits_shapes = True
    controls = (CLUSTERS, COVARIANCE, GUARDED, *GROUPING_CONTROLS, RESAMPLES, STARTS, SEED)
    views = {
        "partition": replace(
            PARTITION,
            draw=_with_ellipses,
            guide=f"{MARKERS} A solid ellipse holds half of a cloud, and a dashed one 95%.",
        ),
        "convergence": convergence_view("mean log-likelihood", "step"),
    }

    def build(self, setup: Setup) -> BootstrapMixture:
        return BootstrapMixture(
            setup[CLUSTERS],
            setup[COVARIANCE],
            setup[RESAMPLES],
            setup[STARTS],
            random_state=setup[SEED],
            gaps=setup.dataset.gap_rule,
            robust=setup[GUARDED],
            **grouping_keywords(setup),
        )

    def for_a_part(self, model: BootstrapMixture, share: float) -> dict[str, Any]:
        return {"covariance": model.covariance_, "n_resamples": 0}

    def prototypes(self, model: BootstrapMixture) -> Prototypes:
        return Prototypes(model.means_, np.arange(model.n_clusters))

    def remarks(self, model: BootstrapMixture, setup: Setup) -> list[str]:
        remarks = [f"The fit chose the shape “{_SHAPES[model.covariance_]}”."] if len(model.bic_) > 1 else []
        if model.n_numbers_ > MAX_AXES:
            remarks.append("The clouds are fitted along a few directions; the others count towards outliers.")
        if len(model.labels_) > MAX_FITTED_ROWS:
            remarks.append(f"They are fitted on a sample of {MAX_FITTED_ROWS:,} rows.")
        return [*remarks, *ignored_remarks(model, setup.data)]
