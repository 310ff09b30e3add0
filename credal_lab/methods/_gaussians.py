"""What the classifiers that fit a Gaussian to each class share."""

from credal_lab.analysis.method import Sweep, around
from credal_lab.settings.controls import Number

SMOOTHING = Number(
    "smoothing",
    "Smoothing",
    "Widens every class a little, as a share of each feature's variance. It steadies small classes.",
    default=0.001,
    low=1e-6,
    high=1.0,
    log=True,
)
SMOOTHING_SWEEPS = {
    "smoothing": Sweep("Smoothing", "reg_covar", lambda setup, model: around(0.01, 100, 100), log=True)
}
