"""Why a case gets its answer, by feature. Any model can be asked, since only its answers are used."""

import numpy as np
import pandas as pd
from scipy.special import entr

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.case import Case
from credal_lab.analysis.case_context import Reasons
from credal_lab.analysis.features import most_telling
from credal_lab.analysis.fit import Fit
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.belief.weights import Interval
from evcore.data.encoding import Encoder

_MAX_WEIGHED = 30
_MAX_TRIED = 40
# Rows of each of the two answers, each of which is turned into the case twice.
_N_STARTS = 32
_N_ALIKE = 40
# Odds beyond a hundred to one are all alike: further out, a plausibility that drops to 0 would decide signs.
_LEAST_SHARE = 0.01


def shares_of(interval: Interval) -> Array:
    """The plausibilities, rescaled to add up to 1. An outlier, which has none, is shared equally."""
    plausibility = interval.plausibility + 1e-12
    return plausibility / plausibility.sum(axis=1, keepdims=True)


def log_odds(interval: Interval, best: int, rival: int) -> Array:
    shares = shares_of(interval) + _LEAST_SHARE
    return np.log(shares[:, best] / shares[:, rival])


def _owners(encoder: Encoder) -> Array:
    return np.array([name for name, _ in encoder.columns])


def _finalists(fit: Fit, case: Case, interval: Interval) -> tuple[int, int] | None:
    """The most plausible answer and the next. Among equals, the one whose rows lie nearest."""
    present = np.unique(fit.labels[fit.labels >= 0])
    means = np.array([fit.data.filled[fit.labels == k].mean(axis=0) for k in present])
    if len(present) < 2 or interval.plausibility[0].argmax() not in present:
        return None
    distances = np.nansum((means - case.X) ** 2, axis=1)
    best, rival = present[np.lexsort([distances, -interval.plausibility[0, present].round(9)])[:2]]
    return int(best), int(rival)


def reasons_for(result: Analysis, case: Case, interval: Interval) -> Reasons | None:
    """None where there are no features, no model to ask, or no two answers to weigh."""
    if not result.method.needs_a_fit or len(case.unknown) == len(case.values):
        return None
    finalists = _finalists(result.fit, case, interval)
    return _shapley_values(result.fit, case, *finalists) if finalists else None


@remembered
def _shapley_values(fit: Fit, case: Case, best: int, rival: int) -> Reasons:
    """Rows of both answers take on the case's values one by one, in random orders and their reverses.

    A feature's weight is how far its step moves the log odds of `best` against `rival`, on average.
    """
    data = fit.data
    encoder, predict = fit.answering(case)
    unknown = set(case.unknown)
    known = [name for name in case.values if name not in unknown]
    two_labels = np.where(np.isin(fit.labels, [best, rival]), fit.labels, -1)
    names = most_telling(data, two_labels, _MAX_WEIGHED, known)
    n_steps = len(names) + (len(names) < len(known))
    # The features without a step of their own share the last one.
    step_of_column = pd.Index(names).get_indexer(_owners(encoder))

    rng = np.random.default_rng(0)
    peers = [np.resize(rng.permutation(np.flatnonzero(fit.labels == k)), _N_STARTS) for k in (best, rival)]
    x = encoder.encode(pd.DataFrame([case.values]))
    starts = encoder.filled(encoder.encode(data.frame.iloc[np.concatenate(peers)]))
    starts = np.tile(np.where(np.isin(_owners(encoder), known), starts, x), (2, 1))
    turns = rng.random((2 * _N_STARTS, n_steps)).argsort(axis=1)
    turns = np.vstack([turns, n_steps - 1 - turns])

    is_taken = turns[:, None, step_of_column] < np.arange(n_steps + 1)[:, None]
    steps = np.where(is_taken, x, starts[:, None]).reshape(-1, x.shape[1])
    leads = log_odds(predict(steps), best, rival).reshape(len(turns), -1)
    means = np.take_along_axis(np.diff(leads), turns, axis=1).mean(axis=0)
    weights = pd.Series(means[: len(names)], names).sort_values(key=np.abs, ascending=False, kind="stable")
    return Reasons(best, rival, weights, float(means[len(names) :].sum()))


@remembered
def reliefs_of(fit: Fit, case: Case) -> pd.Series:
    """For each empty field, the expected fall in the answer's entropy, over the values of similar rows."""
    data = fit.data
    names = most_telling(data, fit.labels, _MAX_TRIED, case.unknown)
    if not names:
        return pd.Series(dtype=float)
    encoder, predict = fit.answering(case)
    owners = _owners(encoder)
    is_known = ~np.isin(owners, case.unknown)
    rows = np.random.default_rng(0).permutation(fit.training_rows)
    distances = ((data.filled[np.ix_(rows, is_known)] - case.X[:, is_known]) ** 2).sum(axis=1)
    rows = rows[np.argsort(distances, kind="stable")]

    tried = []
    for name in names:
        alike = rows[np.argsort(data.frame[name].isna().to_numpy()[rows], kind="stable")]
        n_alike = np.clip(data.frame[name].count(), 1, min(_N_ALIKE, len(rows)))
        tried.append(np.where(owners == name, data.X[np.resize(alike[:n_alike], _N_ALIKE)], case.X))
    shares = shares_of(predict(np.vstack([case.X, *tried])))
    later = shares[1:].reshape(len(names), _N_ALIKE, -1)
    # A model that fills a gap states less doubt than the values that it might take would leave.
    doubt = np.maximum(entr(shares[0]).sum(), entr(later.mean(axis=1)).sum(axis=1))
    return pd.Series(doubt - entr(later).sum(axis=2).mean(axis=1), names)
