"""One named outcome a row: a decision for a classifier, a status for a clustering."""

from dataclasses import dataclass

import numpy as np

from evcore._types import Array
from evcore.analysis.result import Prediction, Result
from evcore.analysis.settings import Choice, Flag, Form, Grid, Number, encode
from evcore.belief import focal as sets
from evcore.belief.decisions import LOSS_RULES, decide, loss_matrix, most_plausible, undominated
from evcore.belief.masses import Masses
from evcore.classify.bayes import GeneralizedBayes
from evcore.cluster.summary import summarize
from evcore.viz.style import CONFLICT, IGNORANCE, INK, set_colour

# From this much ignorance on, what is left is too faint to name a class by.
NO_EVIDENCE = 0.999
_MAX_EDITED_CLASSES = 12
DECISION_RULES = {
    "dominance": "Keep every class not ruled out",
    "plausibility": "Most plausible class",
    "pignistic": "Least average loss (pignistic)",
    "lower": "Least loss at best (optimistic)",
    "upper": "Least loss at worst (pessimistic)",
    "hurwicz": "Between best and worst (Hurwicz)",
}
STATUS_RULES = {"mass": "Its set of greatest mass", "dominance": "Its clusters not ruled out"}


@dataclass(frozen=True)
class Verdicts:
    """Row i has the outcome `codes[i]`, which keeps the classes `members[codes[i]]`."""

    codes: Array
    members: Array
    names: list[str]
    tints: list[str]

    @property
    def sizes(self) -> Array:
        """How many classes each row keeps."""
        return self.members.sum(axis=1)[self.codes]

    @property
    def row_names(self) -> Array:
        return np.array(self.names, dtype=object)[self.codes]


@dataclass(frozen=True)
class Decision:
    rule: str = "dominance"
    loss: Array | None = None
    pessimism: float = 0.5
    extra_acts: tuple[str, ...] = ()

    def apply(self, result: Result, prediction: Prediction) -> Verdicts:
        interval, masses, n_classes = prediction.interval, prediction.masses, len(result.titles)
        if self.rule not in LOSS_RULES or masses is None:
            plausible = self.rule == "plausibility"
            acts = (
                most_plausible(interval.plausibility)
                if plausible
                else undominated(interval.belief, interval.plausibility)
            )
        else:
            if "unknown class" in self.extra_acts and isinstance(result.model, GeneralizedBayes):
                masses = _with_conflict(masses, interval.conflict)
            acts = decide(masses, self.rule, self.loss, self.pessimism)
        acts[(interval.ignorance >= NO_EVIDENCE) & ~acts[:, n_classes:].any(axis=1)] = False
        outcomes, codes = _ordered(acts)
        names, tints = zip(
            *(self._look(result, row[:n_classes], row[n_classes:]) for row in outcomes), strict=True
        )
        return Verdicts(codes, outcomes[:, :n_classes], list(names), list(tints))

    def _look(self, result: Result, classes: Array, extras: Array) -> tuple[str, str]:
        others = [act for act, chosen in zip(self.extra_acts, extras, strict=True) if chosen]
        if classes.any():
            return " or ".join([result.set_title(classes), *others]), set_colour(classes)
        return (
            (" or ".join(others), CONFLICT if others[0] == "unknown class" else IGNORANCE)
            if others
            else ("no evidence", INK)
        )


def _with_conflict(masses: Masses, conflict: Array) -> Masses:
    values = np.column_stack([conflict, masses.values * (1 - conflict[:, None])])
    return Masses._of(values, np.vstack([np.zeros_like(masses.focal[0]), masses.focal]), masses.classes)


def _ordered(chosen: Array) -> tuple[Array, Array]:
    """The distinct rows, single choices first and the empty one last, and each row's position among them."""
    outcomes, codes = sets.distinct(chosen)
    order = np.argsort(np.where(outcomes.any(axis=1), outcomes.sum(axis=1), np.inf), kind="stable")
    return outcomes[order], np.argsort(order)[codes]


def ask_decision(form: Form, result: Result) -> Decision:
    rules = {
        key: text for key, text in DECISION_RULES.items() if result.lists_subsets or key not in LOSS_RULES
    }
    help_ = (
        "How masses become a decision. The rules that use a loss can also reject a case or call it unknown."
    )
    rule = form.ask(Choice("decide", "Decision rule", help_, "dominance", rules))
    if rule not in LOSS_RULES:
        return Decision(rule)
    pessimism, costs = 0.5, dict[str, float]()
    if rule == "hurwicz":
        pessimism = form.ask(
            Number(
                "pessimism",
                "Pessimism",
                "The weight of the worst case against the best.",
                0.5,
                0.0,
                1.0,
                0.05,
            )
        )
    if form.ask(
        Flag(
            "unknown",
            "Allow an unknown class",
            "A case may belong to a class that the data never showed.",
            False,
        )
    ):
        help_ = "The loss for calling a case unknown when its class is a known one. An error costs 1."
        costs["unknown class"] = form.ask(
            Number("unknown_cost", "Cost of a false “unknown”", help_, 0.5, 0.0, 1.0, 0.01)
        )
    if form.ask(
        Flag(
            "reject",
            "Allow rejection",
            "The model may decline to decide, and pass the case to a person.",
            False,
        )
    ):
        costs["rejected"] = form.ask(
            Number("reject_cost", "Cost of rejecting", "An error costs 1.", 0.2, 0.0, 1.0, 0.01)
        )
    count = len(result.titles)
    loss = loss_matrix(count, costs.get("rejected"), costs.get("unknown class"))
    if count <= _MAX_EDITED_CLASSES:
        help_ = "What it costs to decide the row's class when the column's class is true."
        rows = [f"decide {title}" for title in result.titles]
        grid = Grid("loss", "Losses", help_, [encode(row) for row in loss_matrix(count)], rows, result.titles)
        loss[:count, :count] = grid.numbers(form.ask(grid))
    return Decision(rule, loss, pessimism, tuple(costs))


def ask_status_rule(form: Form) -> str:
    help_ = (
        "Which clusters a row may belong to. "
        "Interval dominance, the second rule, usually leaves more rows undecided."
    )
    return form.ask(Choice("rule", "A row is assigned to", help_, "mass", STATUS_RULES, folded=True))


def statuses(result: Result, rule: str = "mass", masses: Masses | None = None) -> Verdicts:
    """Under either rule, a row whose greatest mass is on ∅ is an outlier."""
    summary = summarize(result.model.masses_ if masses is None else masses, rule)
    outcomes, codes = _ordered(summary.upper & ~summary.outliers[:, None])
    return Verdicts(
        codes, outcomes, [result.set_title(row) for row in outcomes], [set_colour(row) for row in outcomes]
    )


def ask_verdicts(form: Form, result: Result, prediction: Prediction) -> Verdicts:
    if result.is_clustering:
        return statuses(result, ask_status_rule(form), prediction.masses)
    return ask_decision(form, result).apply(result, prediction)


def status_sentence(verdicts: Verdicts, things: str = "rows") -> str:
    def counted(chosen: Array, one: str, several: str) -> str:
        return f"{chosen.sum():,} {one if chosen.sum() == 1 else several}"

    sizes = verdicts.sizes
    return (
        f"Of {len(sizes):,} {things}, {counted(sizes == 1, 'best fits', 'best fit')} one cluster, "
        f"{counted(sizes > 1, 'lies', 'lie')} between clusters, and "
        f"{counted(sizes == 0, 'is an outlier', 'are outliers')}."
    )
