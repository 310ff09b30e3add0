"""Before format 5, only bell curves were taken for noise. Where that differs, it is written down."""

from contextlib import suppress
from urllib.parse import parse_qs, urlencode

import numpy as np
from scipy.stats import normaltest

from credal_lab.files.migrations.rewriting import rewritten
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import METRIC, OWN_ASIDE, settings_to_ignore, space_for
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLUSTER
from credal_lab.workspace import Workspace
from evcore._utils.types import Array
from evcore.cluster.screening import could_drown, kruskal_wallis, rank_scores, screen_of, screened_sample
from evcore.errors import InputError

_LEVEL = 0.01


def with_noise_spelt_out(workspace: Workspace) -> Workspace:
    return rewritten(workspace, "cluster", _spelt_out)


def _spelt_out(given: Given, source: Source) -> Given:
    with suppress(InputError):  # The page says why these columns cannot be used.
        setup = CLUSTER.set_up(columns_of(source, given))
        added = _old_noise(setup)
        if query := "pinned" in given and given["pinned"].texts[-1]:
            pinned = _old_noise(setup.at_defaults().with_given(as_given(parse_qs(query))))
            added |= {"pinned": f"{query}&{urlencode(pinned, doseq=True)}"} if pinned else {}
        return {**given, **as_given(added)}
    return given


def _old_noise(setup: Setup) -> dict[str, object]:
    method = CLUSTER.method(setup)
    if OWN_ASIDE not in setup.in_force(method.controls) or setup.data.X.shape[1] < 10:
        return {}
    is_gower = METRIC in method.controls and setup[METRIC] == "gower"
    space = space_for(setup.data, "gower", False, None) if is_gower else None
    X = space.rows if space else setup.data.X
    sample, graded = screened_sample(X)
    if len(graded) < 10 or not could_drown(sample[:, graded]) or not method.build(setup).robust:
        return {}
    today = screen_of(X).ignored
    old = np.union1d(np.setdiff1d(today, graded), graded[_are_bells(sample[:, graded])]).astype(int)
    if np.array_equal(old, today):
        return {}
    return settings_to_ignore(setup, space.features_of(old) if space else old, is_encoded=not is_gower)


def _are_bells(numbers: Array) -> Array:
    """If most are, but not all; less those that vary with one that is not."""
    n_features = numbers.shape[1]
    with np.errstate(all="ignore"):
        is_bell = normaltest(numbers, nan_policy="omit").pvalue * n_features > _LEVEL
    if not n_features / 2 < is_bell.sum() < n_features:
        return np.zeros(n_features, dtype=bool)
    scores = rank_scores(numbers)
    least = np.ones(n_features)
    for ranks in scores[0].T[~is_bell]:
        thirds = np.digitize(ranks, np.quantile(ranks, [1 / 3, 2 / 3]))
        least = np.minimum(least, kruskal_wallis(np.eye(3, dtype=bool)[thirds], scores))
    return is_bell & (least * n_features * (~is_bell).sum() > _LEVEL)
