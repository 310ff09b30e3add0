"""Changes of unit or of coding that would explain why a feature differs between two tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from evcore._utils.types import Array
from evcore.data.cells import as_text, is_numeric, is_whole
from evcore.data.gap_codes import USUAL_GAP_CODES

FEWEST_ROWS = 5
_FEW_VALUES = 10
_MAX_NAMED = 3
_MANY_ROWS = 0.2
# In the terms of `distribution_gap`: a conversion must bring samples this far apart, this close.
_APART = 0.5
_ALIKE = 0.3
# Populations do differ by smaller factors than this, so the samples must then hardly overlap.
_RARE_IN_NATURE = np.log(8)
_DISJOINT = 0.8
_CELSIUS = (-40, 60)
# A code for gaps is one table's habit. True zeros are common in both.
_ONE_TABLES = 5
# Two populations differ too, so a ratio of medians may miss its factor by this much.
_NEAR = np.log(1.2)
# Short of a known factor, a smaller ratio than this is taken for a real difference.
_BEYOND_NATURE = np.log(5)
_FACTORS = {
    1.609: "miles and kilometres",
    2.205: "kilograms and pounds",
    2.54: "inches and centimetres",
    3.281: "metres and feet",
    7.5: "kPa and mmHg",
    12: "years and months",
    18.02: "mmol/L and mg/dL of glucose",
    25.4: "inches and millimetres",
    38.67: "mmol/L and mg/dL of cholesterol",
    60: "hours and minutes",
    88.4: "mg/dL and µmol/L of creatinine",
    365.25: "years and days",
} | {10.0**power: "metric units" for power in (1, 2, 3, 6)}


class Cause:
    """Its `str` completes a sentence about one feature at one site."""


@dataclass(frozen=True)
class OtherUnit(Cause):
    """factor: from the first table's values to the second's. units: a pair that has this factor, if any."""

    factor: float
    units: str = ""

    def __str__(self) -> str:
        times = np.format_float_positional(max(self.factor, 1 / self.factor), 3, fractional=False, trim="-")
        ratio = f"about {times} times {'larger' if self.factor > 1 else 'smaller'}"
        return f"is likely in another unit: {ratio}" + (f", as between {self.units}" if self.units else "")


@dataclass(frozen=True)
class OtherDegrees(Cause):
    is_fahrenheit: bool

    def __str__(self) -> str:
        return "is likely in another unit: " + ("°F for °C" if self.is_fahrenheit else "°C for °F")


@dataclass(frozen=True)
class GapCode(Cause):
    """is_here: it is the first table that holds it."""

    code: float
    is_here: bool

    def __str__(self) -> str:
        holds = f"lacks the {self.code:g}s of the first table" if self.is_here else f"holds {self.code:g}s"
        return f"{holds}, far from all other values: likely a code for a gap"


@dataclass(frozen=True)
class Renumbered(Cause):
    step: int

    def __str__(self) -> str:
        return f"is likely coded in another way: its codes are {abs(self.step)} " + (
            "higher" if self.step > 0 else "lower"
        )


@dataclass(frozen=True)
class OtherCodes(Cause):
    values: tuple[str, ...]

    def __str__(self) -> str:
        named = ", ".join(f"“{value}”" for value in self.values[:_MAX_NAMED])
        return f"is likely coded in another way: it holds {named}, which the model has never seen"


@dataclass(frozen=True)
class Swapped(Cause):
    def __str__(self) -> str:
        return "goes with the class the opposite way: its two values, or the classes, are likely swapped"


def distribution_gap(first: Array, second: Array) -> tuple[float, float]:
    """Kolmogorov's distance: the largest gap between the shares at or below a value; and that value."""
    values = np.union1d(first, second)
    ours, theirs = (np.searchsorted(np.sort(each), values, "right") / len(each) for each in (first, second))
    gaps = np.abs(ours - theirs)
    return float(gaps.max()), float(values[gaps.argmax()])


def _gap_code(here: Array, there: Array, level: float) -> GapCode | None:
    both = np.concatenate([here, there])
    for code in sorted({both.min(), both.max()} & {0, -1, *USUAL_GAP_CODES}):
        others = both[both != code]
        if len(np.unique(others)) <= _FEW_VALUES:
            continue
        is_far = np.abs(others - code).min() > np.ptp(np.percentile(others, [25, 75])) / 2
        counts = [[(each == code).sum(), (each != code).sum()] for each in (here, there)]
        shares = [(each == code).mean() for each in (here, there)]
        if is_far and max(shares) > _ONE_TABLES * min(shares) and fisher_exact(counts).pvalue < level:
            return GapCode(float(code), bool(shares[0] > shares[1]))
    return None


def _other_unit(here: Array, there: Array) -> Cause | None:
    # Zero is the same in every unit, and so tells nothing.
    here, there = here[here != 0], there[there != 0]
    if min(len(here), len(there)) < FEWEST_ROWS:
        return None
    ratio = np.median(np.abs(there)) / np.median(np.abs(here))
    if distribution_gap(here, there)[0] < (_APART if abs(np.log(ratio)) > _RARE_IN_NATURE else _DISJOINT):
        return None
    factor = min(_FACTORS, key=lambda each: abs(np.log(each) - abs(np.log(ratio))))
    trials: dict[Cause, Array] = {}
    if _CELSIUS[0] < np.median(here) < _CELSIUS[1]:
        trials[OtherDegrees(True)] = 1.8 * here + 32
    if _CELSIUS[0] < np.median(there) < _CELSIUS[1]:
        trials[OtherDegrees(False)] = (here - 32) / 1.8
    if abs(np.log(factor) - abs(np.log(ratio))) < _NEAR:
        signed = factor if ratio > 1 else 1 / factor
        trials[OtherUnit(signed, _FACTORS[factor])] = signed * here
    elif abs(np.log(ratio)) > _BEYOND_NATURE:
        trials[OtherUnit(float(ratio))] = ratio * here
    left = {cause: distribution_gap(converted, there)[0] for cause, converted in trials.items()}
    return min((cause for cause in left if left[cause] < _ALIKE), key=left.__getitem__, default=None)


def _other_coding(here: pd.Series, there: pd.Series) -> Cause | None:
    counts = as_text(there).value_counts()
    unseen = counts[~counts.index.isin(as_text(here)) & (counts >= FEWEST_ROWS)]
    if unseen.empty:
        return None
    ours, theirs = (np.sort(pd.to_numeric(each.unique(), errors="coerce")) for each in (here, there))
    if len(ours) == len(theirs) > 1 and np.ptp(steps := theirs - ours) == 0 and steps[0] % 1 == 0:
        return Renumbered(int(steps[0]))
    # A new category beside all the old ones is a new kind of case, and no change of coding.
    is_replacement = not as_text(here).isin(counts.index).all()
    is_common = unseen.sum() >= _MANY_ROWS * len(there)
    return OtherCodes(tuple(unseen.index)) if is_replacement and is_common else None


def _is_swapped(here: pd.Series, there: pd.Series, classes: tuple[Array, Array], level: float) -> bool:
    """Whether a value goes with a class in one table and against it in the other, both beyond chance."""
    if here.nunique() != 2 or set(there.unique()) != set(here.unique()):
        return False
    commonest = np.bincount(classes[0]).argmax()
    tables = [
        np.bincount(2 * (column == here.iloc[0]).to_numpy(bool) + (codes == commonest), minlength=4)
        for column, codes in zip((here, there), classes, strict=True)
    ]
    leanings = [np.sign(a * d - b * c) for a, b, c, d in tables]
    if leanings[0] * leanings[1] >= 0:
        return False
    return all(fisher_exact(table.reshape(2, 2)).pvalue < np.sqrt(level) for table in tables)


def likely_cause(
    here: pd.Series, there: pd.Series, classes: tuple[Array, Array], differs: bool, level: float
) -> Cause | None:
    """Of a feature's known values, with their rows' classes. differs: they were found to.

    A code for a gap and a swap can hide in values that are much alike, so they have tests of their own.
    """
    if _is_swapped(here, there, classes, level):
        return Swapped()
    both = pd.concat([here, there])
    if is_numeric(here) and not (is_whole(both) and max(here.nunique(), there.nunique()) <= _FEW_VALUES):
        ours, theirs = here.to_numpy(), there.to_numpy()
        return (_other_unit(ours, theirs) if differs else None) or _gap_code(ours, theirs, level)
    return _other_coding(here, there) if differs else None
