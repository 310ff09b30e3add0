"""The clustering methods on offer, with their settings."""

import math
from typing import Any

from evcore._cache import remembered
from evcore._kmeans import count_distinct
from evcore.analysis.methods.base import Method, Sweep, around, counts_up_to
from evcore.analysis.settings import Choice, Flag, Form, Number, rounded, seed_control
from evcore.cluster.base import FAMILIES, family_size
from evcore.cluster.ecm import ECM, default_delta, default_family
from evcore.cluster.eknnclus import EKNNClus, default_neighbors
from evcore.cluster.evclus import DEFAULT_PARTNERS, EVCLUS, MAX_ROWS_FOR_ALL_PAIRS, default_d0
from evcore.cluster.space import Space
from evcore.data.preparation import Prepared
from evcore.limits import fits_in_memory

_FAMILIES = {
    "simple": "Single clusters only",
    "neighbors": "Also neighbouring pairs",
    "pairs": "Also all pairs",
    "full": "Every set of clusters",
}
_METRICS = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "chebyshev": "Chebyshev",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "gower": "Gower (mixed columns)",
}
_MAX_DRAWN_SETS = 2048


def model_input(model: Any, data: Prepared, X: Any) -> Any:
    """Gower's metric works on the user's own columns; everything else on the encoded ones."""
    return data.encoder.decode(X) if getattr(model, "metric", None) == "gower" else X


def _clusters(form: Form, data: Prepared) -> int:
    usual = len(data.classes) if 2 <= len(data.classes) <= 8 else min(3, count_distinct(data.X, 3))
    help_ = "How many groups to look for. For more than 12, turn on “Type exact values”."
    return form.ask(Number("c", "Clusters (c)", help_, usual, 2, 12, allowed=(1, 1000)))


def _family(form: Form, data: Prepared, n_clusters: int, usual: str) -> str:
    help_ = (
        "Which sets of clusters a row may hesitate between. Outliers and total ignorance are always allowed."
    )
    wanted = form.ask(Choice("focal", "Sets of clusters", help_, usual, _FAMILIES, folded=True))
    for name in reversed(FAMILIES[: FAMILIES.index(wanted) + 1]):
        size = family_size(name, n_clusters)
        if size <= _MAX_DRAWN_SETS and fits_in_memory(6 * size * (len(data.X) + size)):
            break
    if name != wanted:
        form.notes.append(
            f"“{_FAMILIES[wanted]}” is too large for {n_clusters} clusters, so “{_FAMILIES[name]}” is used."
        )
    return name


def _steps(form: Form, usual: int) -> int:
    return form.ask(
        Number(
            "steps",
            "Most steps",
            "The fit stops here even if it has not settled.",
            usual,
            1,
            100_000,
            typed=True,
            folded=True,
        )
    )


def _starts(form: Form, usual: int) -> int:
    return form.ask(
        Number("starts", "Starts", "The best of this many attempts is kept.", usual, 1, 30, folded=True)
    )


@remembered
def _typical_delta(data: Prepared) -> float:
    return default_delta(data.X)


def _ecm(form: Form, data: Prepared) -> ECM:
    n_clusters, outliers = _clusters(form, data), dict[str, Any]()
    help_ = "Choose how many rows should be outliers, and let δ follow."
    if form.ask(Flag("by_share", "Set δ by a share of outliers", help_, False)):
        help_ = "δ is adjusted until about this share of the rows are outliers."
        outliers["outlier_share"] = (
            form.ask(Number("share", "Outliers wanted (%)", help_, 2.0, 0.0, 20.0, 0.5, allowed=(0, 50)))
            / 100
        )
    else:
        typical, unit = (
            _typical_delta(data),
            "standard deviations" if data.encoder.scale else "the features' units",
        )
        help_ = f"A row further than this from every cluster is an outlier. Measured in {unit}."
        slider = Number(
            "delta",
            "Outlier distance (δ)",
            help_,
            rounded(typical, 2),
            typical / 12,
            typical * 4,
            log=True,
            follows_data=True,
        )
        outliers["delta"] = form.ask(slider)
    help_ = "The higher it is, the fewer rows are left between clusters."
    alpha = form.ask(Number("alpha", "Cost of hesitating (α)", help_, 1.0, 0.0, 5.0, 0.1, allowed=(0, 100)))
    help_ = "Near 1, each row commits to one set. Higher values spread its mass."
    beta = form.ask(Number("beta", "Softness (β)", help_, 2.0, 1.1, 4.0, 0.1, allowed=(1.001, 100)))
    focal = _family(form, data, n_clusters, default_family(n_clusters))
    return ECM(
        n_clusters,
        alpha,
        beta,
        focal=focal,
        n_init=_starts(form, 6),
        max_iter=_steps(form, 1000),
        random_state=form.ask(seed_control()),
        **outliers,
    )


def _metric(form: Form, data: Prepared) -> str:
    if data.is_matrix:
        return "precomputed"
    return form.ask(
        Choice(
            "metric",
            "Dissimilarity",
            "How the difference between two rows is measured.",
            "euclidean",
            _METRICS,
            folded=True,
        )
    )


@remembered
def _typical_d0(data: Prepared, metric: str, n_clusters: int) -> float:
    probe = EVCLUS(metric=metric)
    return default_d0(Space(probe, model_input(probe, data, data.X)), n_clusters)


def _evclus(form: Form, data: Prepared) -> EVCLUS:
    n_clusters, metric, n_rows = _clusters(form, data), _metric(form, data), len(data.X)
    typical = _typical_d0(data, metric, n_clusters)
    help_ = (
        "Two rows further apart than this are almost surely in different clusters. "
        "Lower it when clusters are many."
    )
    # Each metric has its own scale, and so its own d0.
    key = "d0" if metric in ("euclidean", "precomputed") else f"d0_{metric}"
    d0 = form.ask(
        Number(
            key,
            "Far apart from (d0)",
            help_,
            rounded(typical),
            typical / 12,
            typical * 4,
            log=True,
            follows_data=True,
        )
    )
    help_ = "How plausible it may still be that two rows at distance d0 share a cluster."
    alpha = form.ask(
        Number(
            "at_d0",
            "Plausibility left at d0 (α)",
            help_,
            0.05,
            0.01,
            0.5,
            0.01,
            allowed=(1e-9, 0.99),
            folded=True,
        )
    )
    form.notes.append(
        f"d0 = {d0:g} gives γ = −ln α / d0² = {-math.log(alpha) / d0**2:.3g}, the rate at which conflict "
        "grows with distance."
    )
    partners: int | str = "auto"
    if n_rows > MAX_ROWS_FOR_ALL_PAIRS:
        help_ = "Each row is compared with about this many others, which keeps time and memory low."
        partners = form.ask(
            Number("partners", "Partners for each row", help_, DEFAULT_PARTNERS, 20, 400, 10, folded=True)
        )
    focal, starts = _family(form, data, n_clusters, "simple"), _starts(form, 3 if n_rows <= 5000 else 1)
    return EVCLUS(
        n_clusters,
        d0,
        focal,
        metric,
        partners,
        starts,
        form.ask(seed_control()),
        alpha,
        max_iter=_steps(form, 500),
    )


def _most_neighbors(data: Prepared) -> int:
    return max(2, min(len(data.X) - 1, 2 * default_neighbors(len(data.X))))


def _eknnclus(form: Form, data: Prepared) -> EKNNClus:
    help_ = (
        "Each row joins the heaviest cluster among this many neighbours. More neighbours give fewer clusters."
    )
    k = form.ask(
        Number(
            "k",
            "Neighbours (K)",
            help_,
            default_neighbors(len(data.X)),
            1,
            _most_neighbors(data),
            allowed=(1, 10_000),
        )
    )
    help_ = "The share of neighbours that count as close. Higher values give far neighbours more say."
    quantile = form.ask(Number("quantile", "Reach (quantile)", help_, 0.9, 0.1, 1.0, 0.05))
    return EKNNClus(k, quantile, _metric(form, data), form.ask(seed_control()), _starts(form, 5))


CLUSTERERS: dict[str, Method] = {
    "ecm": Method(
        "Prototypes (ECM)",
        "Each cluster has a prototype. A row between prototypes belongs to the set of them; "
        "a far one to none.",
        ECM,
        _ecm,
        [
            (
                "With d the distance to the centre of a set A of clusters, ECM minimises",
                r"\sum_{i,A} |A|^\alpha\, m_i(A)^\beta\, d_{iA}^2 + \delta^2 \sum_i m_i(\emptyset)^\beta",
            ),
            (
                "which gives",
                r"m_i(A) \propto \left(|A|^\alpha d_{iA}^2\right)^{-1/(\beta-1)}, \quad m_i(\emptyset) "
                r"\propto \delta^{-2/(\beta-1)}",
            ),
        ],
        "Masson and Denœux 2008.",
        {
            "delta": Sweep(
                "Outlier distance (δ)",
                "delta",
                lambda model, data: around(_typical_delta(data), 6, 1.5),
                log=True,
            ),
            "alpha": Sweep(
                "Cost of hesitating (α)", "alpha", lambda model, data: [step / 4 for step in range(13)]
            ),
            "beta": Sweep("Softness (β)", "beta", lambda model, data: [step / 5 for step in range(6, 16)]),
        },
    ),
    "evclus": Method(
        "Dissimilarities (EVCLUS)",
        "The more two rows differ, the more their masses should conflict. "
        "It needs no features, only dissimilarities.",
        EVCLUS,
        _evclus,
        [
            (
                "Two rows conflict, and should conflict, by",
                r"\kappa_{ij} = \sum_{A \cap B = \emptyset} m_i(A)\, m_j(B), \quad \varphi(d) = 1 - "
                r"e^{-\gamma d^2}",
            ),
            (
                "EVCLUS minimises the stress",
                r"\sum_{i<j} \left(\kappa_{ij} - \varphi(d_{ij})\right)^2 \Big/ \sum_{i<j} \varphi(d_{ij})^2",
            ),
        ],
        "Denœux and Masson 2004; Denœux, Sriboonchitta and Kanjanatarakul 2016.",
        {
            "d0": Sweep(
                "Far apart from (d0)",
                "d0",
                lambda model, data: around(_typical_d0(data, model.metric, model.n_clusters), 4, 2),
                log=True,
            )
        },
    ),
    "eknnclus": Method(
        "Neighbours (EK-NNclus)",
        "Every row starts alone and joins its neighbours' cluster, so the number of clusters finds itself.",
        EKNNClus,
        _eknnclus,
        [
            (
                "A row moves to the cluster whose neighbours weigh most, each weighing",
                r"-\ln\left(1 - e^{-\gamma d^2}\right)",
            )
        ],
        "Denœux, Kanjanatarakul and Sriboonchitta 2015.",
        {
            "k": Sweep(
                "Neighbours (K)",
                "n_neighbors",
                lambda model, data: counts_up_to(
                    min(len(data.X) - 1, _most_neighbors(data)), max(2, _most_neighbors(data) // 12)
                ),
            )
        },
    ),
}
