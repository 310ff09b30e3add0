"""Scoring any classifier on held-out rows, or on other data."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier

from evcore._utils.cache import remembering
from evcore._utils.checks import check_choice, check_count, check_number
from evcore._utils.numerals import typed_number
from evcore._utils.types import Array
from evcore.belief.decisions import LOSS_RULES
from evcore.belief.masses import Masses
from evcore.classify.base import EvidentialClassifier
from evcore.data.findings import Leak
from evcore.data.prepared import Prepared
from evcore.errors import FitWarning, InputError
from evcore.evaluation.adapter import Adapter, Foreign, learns_classes
from evcore.evaluation.cross_fit import CrossFit, fit_keywords, fit_on_all
from evcore.evaluation.findings import findings_of, kept_together, parted_subjects
from evcore.evaluation.folds import Design, require_classes, schemes_for
from evcore.evaluation.held_out import HeldOut, hold_out, of_masses, try_on
from evcore.evaluation.other_data import OtherData, Tables, by_name, other_data
from evcore.evaluation.outside import outside_test
from evcore.evaluation.outside_findings import compared, flaws
from evcore.evaluation.results import Evaluation, RowResults
from evcore.evaluation.rules import (
    USUAL_REJECT_COST,
    USUAL_UNKNOWN_COST,
    DecisionRule,
    Rule,
    lists_subsets,
    rules_for,
    usual_coverage,
    usual_rule,
)
from evcore.evaluation.scores import Scores, usual_positive


@remembering()
def evaluate(
    estimator: Any,
    data: Prepared,
    *,
    on: Tables | None = None,
    by: str | None = None,
    decide: Rule | None = None,
    coverage: float | None = None,
    by_class: bool | None = None,
    loss: ArrayLike | None = None,
    pessimism: float | None = None,
    reject: bool = False,
    reject_cost: float | None = None,
    unknown: bool = False,
    unknown_cost: float | None = None,
    test: Literal["folds", "holdout", "split", "sites"] | None = None,
    group: str | None = None,
    seed: int = 0,
    positive: str | int | None = None,
    names: Mapping[Any, str] | None = None,
) -> Evaluation:
    """Test a classifier, by cross-validation or on other data, under a rule of decision that may abstain.

    Filling, scaling and tuning are learnt again in each fold. Shares have Wilson's 95% interval, and the area
    under the ROC curve DeLong's; both are widened for rows that come in groups. An argument that the rule
    would ignore is refused, and whatever the app warns of gives a `FitWarning`.

    Parameters
    ----------
    estimator : classifier or Masses
        One of ours or of scikit-learn's, a pipeline, or any object with `fit(X, y)` and `predict_mass(X)`.
        Copies of it are fitted. Masses for the data's rows are scored as they are.
    data : Prepared
        From `prepare`, with classes.
    on : Table, DataFrame, or a mapping of names to them, optional
        Other data to test on, with the same features and class. The model then learns from all of `data`.
    by : str, optional
        A column of sites, which each get a line in `by_group`. Without `on`, each is held out in turn.
    decide : str, optional
        "dominance" keeps the classes that are not ruled out, "coverage" gives conformal sets, and
        "plausibility" the most plausible class. "pignistic", "lower", "upper" and "hurwicz" take the least
        expected loss. `CalibratedFusion` has "coverage", and so have our other classifiers if a class is
        rare. It is then the default, as in `predict_set`, and otherwise "dominance" is.
    coverage : float, optional
        How often a set should hold the true class: 0.95 for `CalibratedFusion`, and 0.9 for the others.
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
    test : {"folds", "holdout", "split", "sites"}, optional
        Without `on`: five folds; a third of the rows; the table's own split, which is the default if there is
        one; or each site in turn, which is the default with `by`.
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

        On other data, a split or sites, those are the outside figures, and three more are not None.
        `internal` is `figures` under five folds of the training rows. `by_group` has a line for each site or
        table: its `rows`, and each figure with its interval, as in "coverage" and "coverage low". `shift` has
        a line for each feature that differs: the `site` where it does most, a `measure` with its values
        `here` and `there`, and any likely `cause`.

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
    >>> penguins = evcore.prepare(evcore.load_example("penguins"), ["bill_length_mm"], "species")
    >>> evcore.evaluate(evcore.EKNN(), penguins, by="year").by_group["rows"].to_dict()
    {'2007': 110, '2008': 114, '2009': 120}
    """
    estimator = _checked_estimator(estimator)
    if not isinstance(data, Prepared):
        raise InputError(
            "Pass the data as evcore.prepare returns it, so that each fold can be prepared anew."
        )
    require_classes(data)
    n_classes = len(data.classes)
    name = check_choice("decide", decide or usual_rule(estimator, data), rules_for(estimator, data))
    is_fitted_here = not isinstance(estimator, Masses)
    _refuse_idle(is_fitted_here, "a model to fit, in place of masses", on=on, test=test)
    _refuse_idle(on is None, "on=None, as other data is itself the test", test=test)
    schemes = ["sites", *schemes_for(data)] if by is not None else schemes_for(data)
    scheme = check_choice("test", test or schemes[0], schemes) if on is None and is_fitted_here else "folds"
    loss_rule = 'a rule that uses losses, such as decide="pignistic"'
    coverage_rule = 'decide="coverage", which CalibratedFusion has, and the others if a class is rare'
    _refuse_idle(name == "coverage", coverage_rule, coverage=coverage, by_class=by_class)
    _refuse_idle(name in LOSS_RULES, loss_rule, loss=loss, reject=reject or None, unknown=unknown or None)
    _refuse_idle(name == "hurwicz", 'decide="hurwicz"', pessimism=pessimism)
    _refuse_idle(reject, f"reject=True, under {loss_rule}", reject_cost=reject_cost)
    _refuse_idle(unknown, f"unknown=True, under {loss_rule}", unknown_cost=unknown_cost)
    _refuse_idle(scheme != "split", 'test="folds" or test="holdout"', group=group)
    rule = DecisionRule(
        name,
        loss=None if loss is None else _checked_loss(loss, n_classes),
        coverage=_number("coverage", coverage, usual_coverage(estimator, data) or DecisionRule.coverage, 1),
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
    site = None if by is None or on is not None else check_choice("by", by, list(data.table.frame))
    design = Design(data, scheme, check_count("seed", seed, 0), group, site)
    other = None if on is None else other_data(data, by_name(on), by)
    evaluation = _tested(estimator, design, other, rule, titles, found)
    is_refitted = other is None and not isinstance(estimator, Masses)
    leaks = data.finding(Leak), is_refitted and parted_subjects(design)
    for finding in (*leaks, *(each for each in evaluation.findings if each.is_warning)):
        if finding:
            warnings.warn(str(finding), FitWarning, stacklevel=3)
    return evaluation


def _checked_estimator(estimator: Any) -> Any:
    if isinstance(estimator, Masses | EvidentialClassifier):
        return estimator
    foreign = Foreign(estimator)
    if foreign.gives_masses and learns_classes(estimator):
        return Adapter(foreign)
    if isinstance(estimator, BaseEstimator) and is_classifier(estimator):
        return estimator
    raise InputError(f"{type(estimator).__name__} is not a classifier. Pass one, such as evcore.EKNN().")


def _tested(
    estimator: Any, design: Design, other: OtherData | None, rule: DecisionRule, titles: list[str], k: int
) -> Evaluation:
    """k: the positive class."""
    data = design.data
    positive = k, data.classes[k]

    def scores_under(design: Design) -> Scores:
        return Scores(hold_out(estimator, design, False, rule.uses_a_loss), rule, titles)

    if isinstance(estimator, Masses):
        scores = Scores(of_masses(estimator, design), rule, titles)
        rows = partial(_tested_rows, _index(data)[scores.held.rows], scores.held)
        return Evaluation(scores, positive, findings_of(scores), rows)
    if other:
        with_masses = lists_subsets(estimator, len(titles))
        scores = Scores(try_on(estimator, design, other, False, with_masses), rule, titles)
        rows = partial(_tested_rows, other.index, scores.held)
    else:
        scores = scores_under(design)
        rows = partial(_own_rows, estimator, design)
    together = None if other else kept_together(design)
    findings = [*filter(None, [together]), *findings_of(scores)]
    test = outside_test(design, other)
    if test is None:
        return Evaluation(scores, positive, findings, rows)
    internal = None
    with suppress(InputError):  # Too few training rows to hold any out.
        internal = scores_under(test.internal)
        findings += compared(scores, internal, scores.by_site)
    return Evaluation(scores, positive, [*findings, *flaws(test)], rows, internal, test.shifts())


def _index(data: Prepared) -> pd.Index:
    return pd.Index(data.names, name="row") if data.index.equals(pd.Index(data.rows)) else data.index


def _tested_rows(index: pd.Index, held: HeldOut) -> RowResults:
    return RowResults(index, held.prediction, held.truth, None, None)


def _own_rows(estimator: Any, design: Design) -> RowResults:
    data = design.data
    fits = CrossFit(fit_on_all(estimator, data, fit_keywords(estimator, design)), design)
    prediction = fits.of_rows(np.arange(len(data.X)))
    return RowResults(_index(data), prediction, data.codes, fits.fold_of_row >= 0, data.labelled)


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
