"""What the declarations of several methods and pages share."""

from credal_lab.settings.controls import Whole

SEED = Whole(
    "seed",
    "Random seed",
    "Fixes the random draws, so that the same settings always give the same result.",
    default=0,
    low=0,
    high=2**31 - 1,
    typed=True,
    place="fold",
)


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")
