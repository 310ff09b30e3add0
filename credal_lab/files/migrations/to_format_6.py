"""From format 5 to 6: EK-NN decided by interval dominance, also where a class is rare."""

from contextlib import suppress

from credal_lab.analysis.decisions import DECIDE
from credal_lab.files.migrations.rewriting import rewritten
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.source import Source
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLASSIFY
from credal_lab.workspace import Workspace
from evcore.classify._covering import has_a_rare_class
from evcore.errors import InputError


def with_dominance_spelt_out(workspace: Workspace) -> Workspace:
    return rewritten(workspace, "classify", _spelt_out)


def _spelt_out(given: Given, source: Source) -> Given:
    # "coverage" can only have been left over from the combined method.
    if DECIDE.key in given and given[DECIDE.key].texts[-1] != "coverage":
        return given
    with suppress(InputError):  # The page says why these columns cannot be used.
        setup = CLASSIFY.set_up(columns_of(source, given))
        if CLASSIFY.method(setup) is CLASSIFY.methods["eknn"] and has_a_rare_class(setup.data.labels_train):
            return {**given, **as_given({DECIDE.key: "dominance"})}
    return given
