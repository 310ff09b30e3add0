"""What the classifiers that fit a Gaussian to each class share."""

from collections.abc import Callable

from credal_lab.analysis.method import Sweep, around
from credal_lab.inputs.setup import Setup
from credal_lab.methods._tuning import training_rows, tuning_groups
from credal_lab.settings.controls import Number
from evcore._utils.cache import remembered
from evcore._utils.parallel import long_work
from evcore._utils.types import Array
from evcore.classify._gaussians import SMOOTHING_CANDIDATES
from evcore.classify._training import fit_on_labels
from evcore.classify.bayes import GeneralizedBayes
from evcore.classify.mixture import SoftLabelMixture
from evcore.data.prepared import Prepared
from evcore.errors import InputError

Gaussians = GeneralizedBayes | SoftLabelMixture


def smoothing_of(make: Callable[[Setup], Gaussians]) -> Number[Setup]:
    """The slider, which opens at what the model that `make` gives would choose."""
    return Number(
        "smoothing",
        "Smoothing",
        "Widens every class, by a share of each feature's variance. It steadies small classes.",
        reads=Setup,
        default=lambda setup: _chosen(make(setup), setup.data, tuning_groups(setup)),
        low=1e-6,
        high=SMOOTHING_CANDIDATES[-1],
        log=True,
        automatic=True,
    )


@remembered
def _chosen(model: Gaussians, data: Prepared, groups: Array | None) -> float:
    try:
        labels = training_rows(data)[1]
        return long_work(fit_on_labels, model, data.X_train, labels, groups).reg_covar_
    except InputError:  # The picture says why there is no fit.
        return SMOOTHING_CANDIDATES[0]


SMOOTHING_SWEEPS = {
    "smoothing": Sweep("Smoothing", "reg_covar", lambda setup, model: around(0.1, 1000, 1000), log=True)
}
