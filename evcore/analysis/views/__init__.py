"""Every view, by task and link key. The first is the default."""

from evcore.analysis.result import Result
from evcore.analysis.settings import Choice, Form
from evcore.analysis.views import guidance, maps, motion, pairs, partition, scores, weights
from evcore.analysis.views.base import View, has_features, is_a
from evcore.classify.contextual import ContextualEKNN
from evcore.classify.eknn import EKNN
from evcore.classify.logistic import EvidentialLogistic
from evcore.cluster.ecm import ECM
from evcore.cluster.evclus import EVCLUS

_SHADING = "The stronger the colour, the nearer the value is to 1. Markers are the rows of the data."
_MASS = maps.subset_maps(
    "mass", "Mass is the share of the evidence that points to exactly this set, and to nothing more precise."
)
_PLAUSIBILITY = maps.subset_maps(
    "plausibility",
    "Plausibility is the share of the evidence that does not speak against it: "
    "the most that it could deserve.",
)
_BELIEF = maps.subset_maps(
    "belief", "Belief is the share of the evidence that speaks for it: the least that it deserves."
)
_SWEEP = View(
    "Play",
    "Sweep a setting",
    "The dotted line marks the value shown on the left.",
    motion.sweep,
    lambda result: bool(result.method.sweeps),
)
_CASE = View(
    "Explain",
    "One case",
    "On the left, a solid bar is what the evidence supports, and its pale end is what it still allows. "
    "On the right is where that comes from; grey means “cannot tell”.",
    maps.case_card,
)
_ROWS = View("Explain", "Table of rows", "Each line gives one row's result.", partition.row_table)
_WITH_NEIGHBORS = is_a(EKNN, ContextualEKNN)

CLASSIFY_VIEWS = {
    "overview": View(
        "Maps",
        "Overview",
        "Each map shows how much of the evidence would point to one class, or to none in particular, for a "
        f"case at that spot. {_SHADING}",
        maps.overview,
    ),
    "mass": View("Maps", "Mass", _SHADING, _MASS),
    "belief": View("Maps", "Belief", _SHADING, _BELIEF),
    "plausibility": View("Maps", "Plausibility", _SHADING, _PLAUSIBILITY),
    "doubt": View("Maps", "Ignorance and conflict", _SHADING, maps.doubt),
    "decision": View(
        "Decide",
        "Decision regions",
        "Where several classes are named, the evidence cannot choose between them. “Any class” means that "
        "the evidence is too weak to rule one out; “no evidence”, that there is none.",
        maps.decisions,
    ),
    "explain": _CASE,
    "rows": _ROWS,
    "weights": View(
        "Explain",
        "Weights of evidence",
        "A weight of 0 says nothing; the further from 0, the stronger the evidence.",
        weights.weights,
        is_a(EvidentialLogistic),
    ),
    "confusion": View(
        "Evaluate",
        "Confusion matrix",
        "Each cell counts rows. Those on the diagonal were classified correctly.",
        scores.confusion,
    ),
    "error_k": View("Evaluate", "Error against K", "Lower is better.", scores.error_by_k, _WITH_NEIGHBORS),
    "rejection": View(
        "Evaluate",
        "Rejection",
        "A curve that falls fast means that the model knows when it may be wrong.",
        scores.rejection,
    ),
    "coverage": View(
        "Evaluate",
        "Predicted sets",
        "A cautious model keeps several classes when it is unsure, and so misses the true one less often.",
        scores.coverage,
    ),
    "methods": View("Evaluate", "All methods", "Shorter bars are better.", scores.comparison),
    "sweep": _SWEEP,
    "watch": View(
        "Play",
        "Watch it work",
        "Each line joins the case to a neighbour that has been heard.",
        motion.watch_neighbors,
        _WITH_NEIGHBORS,
    ),
}
CLUSTER_VIEWS = {
    "partition": View(
        "Clusters",
        "Partition",
        "Filled markers best fit one cluster, hollow ones lie between clusters, and crosses are "
        "outliers. A solid outline holds a cluster's sure rows, a dashed one all its possible rows.",
        partition.partition,
    ),
    "approximations": View(
        "Clusters",
        "Approximations",
        "Outlines overlap where rows could belong to either cluster.",
        partition.approximations,
    ),
    "sizes": View(
        "Clusters", "Sizes", "Each bar counts the rows with that outcome.", partition.status_counts
    ),
    "profile": View(
        "Clusters",
        "Profiles",
        "A marker far from the dotted line means that the cluster is unusual in that feature.",
        partition.profile,
        has_features,
    ),
    "mass": View("Maps", "Mass", _SHADING, _MASS, has_features),
    "plausibility": View("Maps", "Plausibility", _SHADING, _PLAUSIBILITY, has_features),
    "rows": _ROWS,
    "masses": View(
        "Explain",
        "Masses by row",
        "Plain colours are single clusters, stripes are sets of them, grey is ignorance and red is “fits "
        "no cluster”.",
        partition.masses_by_row,
    ),
    "explain": _CASE,
    "count": View("Evaluate", "How many clusters?", "No single curve gives the answer.", guidance.how_many),
    "shepard": View(
        "Evaluate",
        "Shepard diagram",
        "On the right, the curve turns a dissimilarity into the conflict that two rows should have.",
        pairs.shepard,
    ),
    "conflict": View("Evaluate", "Conflict matrix", "Each cell stands for two rows.", pairs.conflicts),
    "convergence": View(
        "Evaluate", "Convergence", "A flat end means that the fit has settled.", pairs.convergence
    ),
    "compare": View(
        "Compare", "Side by side", "The table counts the rows in each pair of outcomes.", guidance.compare
    ),
    "sweep": _SWEEP,
    "watch": View(
        "Play",
        "Watch it work",
        "The dotted line marks the step shown on the left.",
        lambda form, result: (motion.watch_ecm if isinstance(result.model, ECM) else motion.watch_evclus)(
            form, result
        ),
        is_a(ECM, EVCLUS),
    ),
}


def views_for(result: Result) -> dict[str, View]:
    return {
        key: view
        for key, view in (CLUSTER_VIEWS if result.is_clustering else CLASSIFY_VIEWS).items()
        if view.suits(result)
    }


def ask_view(form: Form, result: Result) -> str:
    labels = {key: f"{view.group}: {view.label}" for key, view in views_for(result).items()}
    with form.quietly():
        return form.ask(Choice("view", "View", "What the picture shows.", next(iter(labels)), labels))
