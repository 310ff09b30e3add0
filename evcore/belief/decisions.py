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
    """The 0–1 loss, with a row for each act and a column for each true class.

    `unknown` adds a class that was never seen, as a column and as an act; that act costs `unknown` when
    the class is in fact known. `reject` adds a last act, "do not decide", at that fixed cost.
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
    """(n, acts) booleans: the best acts for each row.

    "plausibility" and "dominance" choose among the classes. "lower", "upper", "pignistic" and "hurwicz"
    (`pessimism` × upper + the rest × lower) minimise an expected `loss`, shaped as by `loss_matrix`.
    A loss with c + 1 columns adds an unknown class: it joins Ω, and takes any mass on ∅.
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
