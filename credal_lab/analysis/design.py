"""The controls that say how rows are held out."""

from credal_lab.inputs.columns import GROUP
from credal_lab.inputs.setup import Setup
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Choice
from evcore.evaluation.folds import Design, schemes_for

SCHEME_NAMES = {
    "folds": "Five-fold cross-validation",
    "holdout": "A third held out",
    "split": "The table's own split",
}
TEST = Choice(
    "test",
    "Tested by",
    "Errors are always measured on rows that the model did not learn from.",
    reads=Setup,
    default=lambda setup: schemes_for(setup.data)[0],
    options=lambda setup: {key: name for key, name in SCHEME_NAMES.items() if key in schemes_for(setup.data)},
)
KEEP_TOGETHER = GROUP.only_when(Setup, lambda setup: setup[TEST] != "split")


def design_of(setup: Setup) -> Design:
    group = setup.source.columns.get(setup[GROUP]) if setup.in_force([KEEP_TOGETHER]) else None
    return Design(setup.data, setup[TEST], setup[SEED], group)
