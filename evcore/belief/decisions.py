"""From masses to acts. Every rule returns a mask, so that ties are shown and never broken in silence."""

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import check_choice, check_count, check_number
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.errors import InputError

LOSS_RULES = ("pignistic", "lower", "upper", "hurwicz")
RULES = ("plausibility", "dominance", *LOSS_RULES)
_TIE = 1e-12


def most_plausible(plausibility: Array) -> Array:
    return plausibility >= plausibility.max(axis=1, keepdims=True) - _TIE


def undominated(belief: Array, plausibility: Array) -> Array:
    """Interval dominance: keep k when pl_k ≥ max_l bel_l."""
    return plausibility >= belief.max(axis=1, keepdims=True) - _TIE


def loss_matrix(n_classes: int, reject: float | None = None, unknown: float | None = None) -> Array:
    """The 0–1 loss for `decide`, with a row for each act and a column for each true class.

    Parameters
    ----------
    n_classes : int
        The number of known classes.
    reject : float, optional
        Adds a last act, "do not decide", at this fixed cost.
    unknown : float, optional
        Adds a class never seen, as a column and as an act. That act costs this much if the class is known.

    Returns
    -------
    array of shape (acts, true classes)

    Examples
    --------
    >>> from evcore import loss_matrix
    >>> loss_matrix(2, reject=0.3).tolist()
    [[0.0, 1.0], [1.0, 0.0], [0.3, 0.3]]
    """
    n_states = check_count("n_classes", n_classes)
    if unknown is not None:
        n_states += 1
    loss = 1 - np.eye(n_states)
    if unknown is not None:
        loss[-1, :-1] = check_number("unknown", unknown, 0)
    if reject is not None:
        loss = np.vstack([loss, np.full(loss.shape[1], check_number("reject", reject, 0))])
    return loss


def decide(
    masses: Masses, rule: str = "plausibility", loss: ArrayLike | None = None, pessimism: float = 0.5
) -> Array:
    """The best acts for each row of masses. Ties are all kept.

    An act's lower expected loss is Σ_A m(A) min_{k∈A} loss(act, k). The upper takes the maximum over A,
    and the pignistic the mean.

    Parameters
    ----------
    masses : Masses
        The evidence, a row a case.
    rule : str, default "plausibility"
        "plausibility" keeps the most plausible class, and "dominance" each class whose plausibility reaches
        the greatest belief. "lower", "upper", "pignistic" and "hurwicz" minimise an expected loss.
    loss : array of shape (acts, c) or (acts, c + 1), optional
        As from `loss_matrix`; by default 0–1. A further column is an unknown class, which joins Ω and takes
        any mass on ∅.
    pessimism : float, default 0.5
        For "hurwicz": the weight of the upper loss. The lower has the rest.

    Returns
    -------
    boolean array of shape (n, acts)

    References
    ----------
    T. Denœux, "Analysis of evidence-theoretic decision rules for pattern classification", Pattern
    Recognition 30, 1997.

    Examples
    --------
    >>> from evcore import Masses, decide, loss_matrix
    >>> m = Masses.from_dict({"flu": 0.2, ("flu", "cold"): 0.8}, ["flu", "cold"])
    >>> decide(m, "pignistic", loss_matrix(2, reject=0.3))  # Flu, cold or reject.
    array([[False, False,  True]])
    """
    check_choice("rule", rule, RULES)
    if rule not in LOSS_RULES:
        if loss is not None:
            raise InputError(f"The rule {rule!r} uses no loss. Choose one of {', '.join(LOSS_RULES)}.")
        contour = masses.contour()
        if rule == "plausibility":
            return most_plausible(contour)
        return undominated(masses.singletons(), contour)

    n_classes = len(masses.classes)
    losses = loss_matrix(n_classes) if loss is None else np.asarray(loss, dtype=float)
    shaped = losses.ndim == 2 and len(losses) and losses.shape[1] in (n_classes, n_classes + 1)
    if not shaped or not np.isfinite(losses).all():
        raise InputError(f"The loss needs a row of {n_classes} numbers for each act, one a true class.")
    if losses.shape[1] == n_classes:
        masses = masses.normalize()
        states = masses.focal
    else:
        states = np.column_stack([masses.focal, masses.focal.all(axis=1) | ~masses.focal.any(axis=1)])

    if rule == "pignistic":
        by_set = np.array([losses[:, members].mean(axis=1) for members in states])
    else:
        weight = {"lower": 0, "upper": 1, "hurwicz": check_number("pessimism", pessimism, 0, 1)}[rule]
        bounds = [(losses[:, members].min(axis=1), losses[:, members].max(axis=1)) for members in states]
        by_set = np.array([(1 - weight) * best + weight * worst for best, worst in bounds])
    expected = masses.values @ by_set
    return expected <= expected.min(axis=1, keepdims=True) + _TIE * np.abs(losses).max()
