"""Scoring any classifier on held-out rows."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier

from evcore._utils.cache import cached_property, remembering
from evcore._utils.checks import check_choice, check_count, check_number
from evcore._utils.numerals import typed_number
from evcore._utils.types import Array
from evcore.belief.decisions import LOSS_RULES
from evcore.data.findings import Leak
from evcore.data.prepared import Prepared
from evcore.errors import FitWarning, InputError
from evcore.evaluation import rows
from evcore.evaluation.cross_fit import CrossFit, fit_keywords, fit_on_all
from evcore.evaluation.findings import answered, findings_of, kept_together
from evcore.evaluation.folds import Design, require_classes, schemes_for
from evcore.evaluation.held_out import hold_out
from evcore.evaluation.rules import (
    USUAL_REJECT_COST,
    USUAL_UNKNOWN_COST,
    DecisionRule,
    rules_for,
    usual_rule,
)
from evcore.evaluation.scores import Scores, as_table, usual_positive

Rule = Literal["dominance", "coverage", "plausibility", "pignistic", "lower", "upper", "hurwicz"]


class Evaluation:
    """How a classifier did on held-out rows. `evaluate` describes the attributes."""

    def __init__(self, estimator: Any, design: Design, scores: Scores, positive: int) -> None:
        self._estimator = estimator
        self._design = design
        self._scores = scores
        self._positive = positive
        self.positive = design.data.classes[positive]
        self.headline = answered(scores)
        self.findings = [each for each in (kept_together(design), *findings_of(scores)) if each]
        self.figures = as_table(scores.figures | scores.for_class(positive))
        self.by_class = scores.by_class
        self.confusion = scores.confusion
        self.reliability = scores.reliability

    @property
    def roc(self) -> pd.DataFrame:
        return self._scores.roc(self._positive)

    @cached_property
    def rows(self) -> pd.DataFrame:
        design = self._design
        data = design.data
        titles = self._scores.titles
        with remembering():
            model = fit_on_all(self._estimator, data, fit_keywords(self._estimator, design))
            fits = CrossFit(model, design)
            prediction = fits.of_rows(np.arange(len(data.X)))
        acts = self._scores.rule.acts(prediction)
        columns = {
            "decision": rows.decision_names(acts, titles),
            **rows.record_columns(acts, prediction, data.codes, titles, fits.fold_of_row >= 0),
            **rows.evidence_columns(prediction, titles),
            **rows.training_column(data.labelled),
        }
        is_numbered = data.index.equals(pd.Index(data.rows))
        return pd.DataFrame(columns, pd.Index(data.names, name="row") if is_numbered else data.index)

    def __repr__(self) -> str:
        table = self.figures.round(3)
        return f"{self.headline}\nOn held-out rows, with “{self.positive}” as the positive class:\n{table}"


@remembering()
def evaluate(
    estimator: BaseEstimator,
    data: Prepared,
    *,
    decide: Rule | None = None,
    coverage: float | None = None,
    by_class: bool | None = None,
    loss: ArrayLike | None = None,
    pessimism: float | None = None,
    reject: bool = False,
    reject_cost: float | None = None,
    unknown: bool = False,
    unknown_cost: float | None = None,
    test: Literal["folds", "holdout", "split"] | None = None,
    group: str | None = None,
    seed: int = 0,
    positive: str | int | None = None,
    names: Mapping[Any, str] | None = None,
) -> Evaluation:
    """Cross-validate a classifier under a rule of decision that may abstain.

    Filling, scaling and tuning are learnt again in each fold. Shares have Wilson's 95% interval, and the area
    under the ROC curve DeLong's; both are widened for rows that come in groups. An argument that the rule
    would ignore is refused, and whatever the app warns of gives a `FitWarning`.

    Parameters
    ----------
    estimator : classifier
        One of ours, or any of scikit-learn's. Copies of it are fitted.
    data : Prepared
        From `prepare`, with classes.
    decide : str, optional
        "dominance" keeps the classes that are not ruled out, "coverage" gives conformal sets, and
        "plausibility" the most plausible class. "pignistic", "lower", "upper" and "hurwicz" take the least
        expected loss. The default is "coverage" for `CalibratedFusion`, and otherwise "dominance".
    coverage : float, default 0.95
        How often a set should hold the true class.
    by_class : bool, optional
        Whether that holds within each class, as it does by default.
    loss : array of shape (c, c), optional
        The cost of deciding a row's class when a column's is true. By default an error costs 1.
    pessimism : float, default 0.5
        Hurwicz's weight on the worst case.
    reject : bool
        Whether a case may be passed to a person.
    reject_cost : float, default 0.2
        The loss for that.
    unknown : bool
        Whether a case may be put in a class that the data never showed.
    unknown_cost : float, default 0.5
        The loss for doing so wrongly.
    test : {"folds", "holdout", "split"}, optional
        Five folds, a third of the rows, or the table's own split, which is the default if there is one.
    group : str, optional
        A column whose rows are held out together, such as a patient's number. By default, `data.groups`.
    seed : int
        Deals the rows into folds.
    positive : str, optional
        The class to be found. By default a rare one, or the one that is not named as healthy.
    names : mapping, optional
        Names to show in place of the classes' own.

    Returns
    -------
    Evaluation
        `headline` says how many rows get one class and how often wrongly, and `findings` all the rest.
        `figures` has the `value`, `low` and `high` of each figure, and `by_class` the counts for each class.
        `confusion`, `reliability` and `roc` are the tables behind those views. `rows` has each row's result
        from a model fitted without it, as the app exports it; reading it fits the models again.

    References
    ----------
    Denœux 1997, Pattern Recognition 30(7), on the rules. Wilson 1927; DeLong et al. 1988, on the intervals.

    Examples
    --------
    >>> import evcore
    >>> data = evcore.prepare(evcore.load_example("iris"), target="species")
    >>> found = evcore.evaluate(evcore.EKNN(9, 0.95, 1.0), data, decide="pignistic", reject=True)
    >>> found.by_class.loc["setosa", "rows"].item()
    50
    >>> bool(found.figures.loc["error when answered", "value"] < 0.1)
    True
    """
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(f"{type(estimator).__name__} is not a classifier. Pass one, such as evcore.EKNN().")
    if not isinstance(data, Prepared):
        raise InputError(
            "Pass the data as evcore.prepare returns it, so that each fold can be prepared anew."
        )
    require_classes(data)
    n_classes = len(data.classes)
    name = check_choice("decide", decide or usual_rule(estimator), rules_for(estimator, n_classes))
    scheme = check_choice("test", test or schemes_for(data)[0], schemes_for(data))
    loss_rule = 'a rule that uses losses, such as decide="pignistic"'
    coverage_rule = 'decide="coverage", which CalibratedFusion has'
    _refuse_idle(name == "coverage", coverage_rule, coverage=coverage, by_class=by_class)
    _refuse_idle(name in LOSS_RULES, loss_rule, loss=loss, reject=reject or None, unknown=unknown or None)
    _refuse_idle(name == "hurwicz", 'decide="hurwicz"', pessimism=pessimism)
    _refuse_idle(reject, f"reject=True, under {loss_rule}", reject_cost=reject_cost)
    _refuse_idle(unknown, f"unknown=True, under {loss_rule}", unknown_cost=unknown_cost)
    _refuse_idle(scheme != "split", 'test="folds" or test="holdout"', group=group)
    rule = DecisionRule(
        name,
        loss=None if loss is None else _checked_loss(loss, n_classes),
        coverage=_number("coverage", coverage, DecisionRule.coverage, 1),
        by_class=DecisionRule.by_class if by_class is None else by_class,
        pessimism=_number("pessimism", pessimism, DecisionRule.pessimism, 1),
        reject_cost=_number("reject_cost", reject_cost, USUAL_REJECT_COST) if reject else None,
        unknown_cost=_number("unknown_cost", unknown_cost, USUAL_UNKNOWN_COST) if unknown else None,
        conflict_is_novelty=getattr(estimator, "conflict_is_novelty", False),
    )
    if group is not None:
        check_choice("group", group, list(data.table.frame))
    elif scheme != "split":
        group = data.groups
    found = usual_positive(data)
    if positive is not None:
        found = data.classes.index(check_choice("positive", str(positive), data.classes))
    titles = _titles(data, names or {})
    design = Design(data, scheme, check_count("seed", seed, 0), group)
    scores = Scores(hold_out(estimator, design, False, rule.uses_a_loss), rule, titles)
    evaluation = Evaluation(estimator, design, scores, found)
    for finding in (data.finding(Leak), *(each for each in evaluation.findings if each.is_warning)):
        if finding:
            warnings.warn(str(finding), FitWarning, stacklevel=3)
    return evaluation


def _refuse_idle(has_an_effect: bool, needs: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and not has_an_effect:
            raise InputError(f"“{name}” would have no effect. It needs {needs}.", name)


def _number(name: str, value: float | None, usual: float, most: float = np.inf) -> float:
    return usual if value is None else check_number(name, value, 0, most)


def _checked_loss(loss: ArrayLike, n_classes: int) -> Array:
    """A cell may be text, such as "1/3", as it was typed on the page."""
    cells = np.array([typed_number(str(cell)) for cell in np.ravel(np.asarray(loss, dtype=object))])
    if len(cells) != n_classes**2 or not (np.isfinite(cells) & (cells >= 0)).all():
        raise InputError(f"loss must be a table of {n_classes} × {n_classes} numbers of 0 or more.", "loss")
    return cells.reshape(n_classes, n_classes)


def _titles(data: Prepared, names: Mapping[Any, str]) -> list[str]:
    given = {check_choice("names", str(name), data.classes): title for name, title in names.items()}
    titles = [given.get(name) or name for name in data.classes]
    if len(set(titles)) < len(titles):
        raise InputError("Two classes would have the same name. Give each its own.", "names")
    return titles
