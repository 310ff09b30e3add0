"""Before format 7, no code for a gap was guessed, and a table's split was the test even if it leaked.

Format 7 guessed fewer codes than today's, and wrote those down.
"""

from contextlib import suppress
from functools import partial

from credal_lab.analysis.design import TEST
from credal_lab.files.migrations.rewriting import rewritten, with_columns_rewritten
from credal_lab.inputs.columns import GAP_CODES, columns_of
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import Source
from credal_lab.settings.values import Given, as_given
from credal_lab.workspace import Workspace
from evcore.data.findings import LeakySplit
from evcore.data.gap_codes import guessed_gap_codes
from evcore.errors import InputError


def without_guessed_codes(workspace: Workspace) -> Workspace:
    return with_columns_rewritten(workspace, lambda source: partial(_without_codes, source))


def _without_codes(source: Source, given: Given) -> Given:
    if not (guessed := source.keys_of(guessed_gap_codes(source.table))):
        return given
    # Of two texts for one column, the later counts.
    said = given[GAP_CODES.key].texts if GAP_CODES.key in given else ()
    declined = [f"{key}:" for key in guessed]
    return columns_of(source, given).changed(**{GAP_CODES.key: (*declined, *said)}).given


def with_the_split_spelt_out(workspace: Workspace, version: int) -> Workspace:
    # Since format 5, other files come before the split.
    return (
        workspace if version >= 5 and workspace.new_cases else rewritten(workspace, "classify", _with_split)
    )


def _with_split(given: Given, source: Source) -> Given:
    with suppress(InputError):  # The page says why these columns cannot be used.
        if set_up(columns_of(source, given)).data.finding(LeakySplit):
            return {**as_given({TEST.key: "split"}), **given}
    return given
