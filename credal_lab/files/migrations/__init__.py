"""How each format of saved analysis becomes the next. A step writes down what its files left unsaid.

No step is ever changed: tests/saved and tests/release hold files that go through them all.
"""

from collections.abc import Callable

from credal_lab.files.migrations.description import Description
from credal_lab.files.migrations.dominance_before_7 import with_dominance_spelt_out
from credal_lab.files.migrations.guesses_before_7 import with_the_split_spelt_out, without_guessed_codes
from credal_lab.files.migrations.noise_before_5 import with_noise_spelt_out
from credal_lab.files.migrations.results_before_4 import with_matching_spelt_out
from credal_lab.files.migrations.short_tables_before_8 import with_short_tables_untested
from credal_lab.files.migrations.to_format_2 import one_to_two
from credal_lab.files.migrations.to_format_3 import two_to_three, with_members_spelt_out
from credal_lab.files.migrations.to_format_4 import (
    three_to_four,
    with_columns_spelt_out,
    with_eknn_automatic_on_gaps,
)
from credal_lab.files.migrations.to_format_5 import (
    four_to_five,
    with_the_test_spelt_out,
    with_typed_rows_as_a_file,
)
from credal_lab.workspace import Workspace

_STEPS: list[Callable[[Description, list[str]], Description]] = [
    one_to_two,
    two_to_three,
    three_to_four,
    four_to_five,
]


def upgraded(about: Description) -> tuple[Description, list[str]]:
    """The description in today's format, and notes on what could not be kept as it was."""
    notes: list[str] = []
    for version in range(about["version"], len(_STEPS) + 1):
        about = _STEPS[version - 1](about, notes)
    return about, list(dict.fromkeys(notes))


def completed(workspace: Workspace, version: int) -> Workspace:
    """The part of the steps that needs the rows themselves."""
    # The columns come first, since the members' settings were worked out from them.
    if version < 8:
        workspace = without_guessed_codes(workspace)
    if version < 4:
        workspace = with_matching_spelt_out(with_columns_spelt_out(workspace))
    if version < 7:
        workspace = with_the_split_spelt_out(workspace, version)
    if version < 3:
        workspace = with_members_spelt_out(workspace)
    if version < 4:
        workspace = with_eknn_automatic_on_gaps(workspace)
    if version < 5:
        workspace = with_typed_rows_as_a_file(with_noise_spelt_out(with_the_test_spelt_out(workspace)))
    if version < 7:
        workspace = with_dominance_spelt_out(workspace, version)
    if version < 8:
        workspace = with_short_tables_untested(workspace)
    return workspace
