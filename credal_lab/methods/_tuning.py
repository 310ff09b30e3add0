"""What the classifiers that tune themselves share."""

from typing import TypeVar

from credal_lab.analysis.design import design_of
from credal_lab.inputs.setup import Setup
from credal_lab.settings.context import Control
from credal_lab.settings.controls import Flag
from evcore._utils.cache import remembered
from evcore._utils.groups import with_copies_together
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.data.prepared import Prepared
from evcore.evaluation.folds import training_labels

T = TypeVar("T")

FADE = Flag(
    "fade",
    "Ignorant away from the data",
    "Tuning keeps to settings whose evidence fades where there are no rows. Off, it only seeks a good fit.",
    default=True,
    place="fold",
)
EXTRAPOLATE = Flag(
    "extrapolate",
    "Sure away from the data",
    "On, it answers far from all rows as the published method does. Off, its evidence fades there.",
    default=False,
    place="fold",
)


def or_auto(setup: Setup, control: Control[T, Setup]) -> T | str:
    return setup[control] if setup.is_fixed(control) else "auto"


def tuning_groups(setup: Setup) -> Array | None:
    """The rows that a fit holds out together."""
    return _with_copies(setup.data, design_of(setup).training_groups)


@remembered
def _with_copies(data: Prepared, groups: Array | None) -> Array | None:
    return with_copies_together(data.X[data.labelled], groups)


def training_rows(data: Prepared) -> tuple[Array, Masses]:
    return data.filled[data.labelled], training_labels(data)[data.labelled]
