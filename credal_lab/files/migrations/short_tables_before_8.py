"""Before format 8, the groups of under 20 rows were not tested against chance."""

from contextlib import suppress

from credal_lab.files.migrations.rewriting import rewritten
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import TESTED
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLUSTER
from credal_lab.workspace import Workspace
from evcore.errors import InputError


def with_short_tables_untested(workspace: Workspace) -> Workspace:
    return rewritten(workspace, "cluster", _untested)


def _untested(given: Given, source: Source) -> Given:
    with suppress(InputError):  # The page says why these columns cannot be used.
        setup = CLUSTER.set_up(columns_of(source, given))
        if len(setup.data.X) < 20 and TESTED in CLUSTER.method(setup).controls:
            return {**given, **as_given({TESTED.key: 0})}
    return given
