"""Where a class is rare, EK-NN decided by interval dominance before format 6, and most others before 7."""

from contextlib import suppress
from functools import partial
from typing import Any

from credal_lab.analysis.decisions import DECIDE
from credal_lab.files.migrations.rewriting import rewritten
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.source import Source
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLASSIFY
from credal_lab.workspace import Workspace
from evcore.classify._covering import has_a_rare_class
from evcore.errors import InputError

_SINCE = {"eknn": 6, **dict.fromkeys(("contextual", "network", "logistic", "mixture", "bayes", "fusion"), 7)}


def with_dominance_spelt_out(workspace: Workspace, version: int) -> Workspace:
    changed = [CLASSIFY.methods[key] for key, since in _SINCE.items() if version < since]
    return rewritten(workspace, "classify", partial(_spelt_out, changed))


def _spelt_out(changed: list[Any], given: Given, source: Source) -> Given:
    # "coverage" can only have been left over from another method.
    if DECIDE.key in given and given[DECIDE.key].texts[-1] != "coverage":
        return given
    with suppress(InputError):  # The page says why these columns cannot be used.
        setup = CLASSIFY.set_up(columns_of(source, given))
        if CLASSIFY.method(setup) in changed and has_a_rare_class(setup.data.labels_train):
            return {**given, **as_given({DECIDE.key: "dominance"})}
    return given
