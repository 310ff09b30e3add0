"""Soft labels from the columns in which people record doubt and opinions."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evcore._utils.checks import check_choice, check_count, check_number
from evcore._utils.types import Array
from evcore.belief import labels
from evcore.belief.decisions import most_plausible
from evcore.belief.masses import ROUNDED_TOTAL, Masses
from evcore.data.cells import as_text, is_numeric, with_gaps
from evcore.data.mass_columns import mass_columns
from evcore.data.prepared import as_table
from evcore.data.table import Table
from evcore.data.variables import Categories, class_variable
from evcore.errors import InputError

KINDS = ("doubt", "confidence", "sets", "probabilities", "plausibilities", "raters", "simulated", "masses")
MAX_CLASSES = 500


def class_codes(column: pd.Series, order: Sequence[str] = ()) -> tuple[tuple[str, ...], Array]:
    """The class names, in that order or sorted, and each row's position among them, or −1 for a blank."""
    texts = as_text(column)
    present = set(texts.dropna().unique())
    classes = [name for name in order if name in present] or sorted(present)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"“{column.name}” has {len(classes):,} different values, too many for classes. "
            "Choose another column, or cut its numbers into classes.",
            "target",
        )
    return tuple(classes), pd.Index(classes, dtype="str").get_indexer(texts)


def hardened(soft: Masses) -> Array:
    """Each label's most plausible class, or −1 where classes tie."""
    best = most_plausible(soft.contour())
    return np.where(best.sum(axis=1) == 1, best.argmax(axis=1), -1)


def read_labels(
    table: Table | pd.DataFrame,
    kind: str,
    target: str | None = None,
    columns: Sequence[str] = (),
    full_scale: float = 1.0,
    ratings: Mapping[Any, str | None] | None = None,
    doubt: float = 0.3,
    random_state: int | None = 0,
    cuts: Sequence[float] = (),
    *,
    categories: Mapping[str, Categories] | None = None,
    gap_codes: Mapping[str, Collection[Any]] | None = None,
) -> Masses:
    """One mass function for each row of a table. A blank label says nothing, nor does total doubt.

    Parameters
    ----------
    table : Table or DataFrame
        The rows to label.
    kind : str
        How the table records the labels.

        - "doubt", "confidence": the class is in `target`, and a number in the one of `columns`.
        - "sets": `target` holds one class or several, as in a|b.
        - "probabilities", "plausibilities": `columns` holds one column a class.
        - "raters": `columns` holds one column a rater. The votes become a possibilistic label, discounted
          by the share of raters who don't know.
        - "simulated": an expert relabels `target`, and errs as often as they doubt.
        - "masses": `columns` holds one column a set of classes, as for `Masses.from_frame`; none takes
          those that look so. If they go by binary order, `target` may supply the class names.
    target : str, optional
        The class column.
    columns : sequence of str, optional
        The other columns that `kind` needs.
    full_scale : float, default 1
        The number in `columns` that means "completely", such as 100 for percentages.
    ratings : mapping, optional
        The class that each rating stands for, or None for "don't know". By default, a rating is a class.
    doubt : float, default 0.3
        The simulated expert's mean doubt.
    random_state : int or None, default 0
        The simulated expert's seed.
    cuts : sequence of float, optional
        Thresholds that turn a numeric `target` into classes, as in `prepare`.
    categories, gap_codes : mapping, optional
        The names of the target's values, and the codes for gaps in any of these columns, as in `prepare`.

    Returns
    -------
    Masses
        For `prepare(soft_labels=...)`, or for a classifier's `fit`.

    Examples
    --------
    >>> import pandas as pd
    >>> from evcore import read_labels
    >>> table = pd.DataFrame({"said": ["flu", "cold"], "doubt": [0.25, 0.5]})
    >>> read_labels(table, "doubt", "said", ["doubt"]).mass("flu").tolist()
    [0.75, 0.0]
    """
    given = as_table(table)
    frame = with_gaps(given.frame, gap_codes or {})
    check_choice("kind", kind, KINDS)
    for name in (target, *columns):
        if name is not None and name not in frame:
            raise InputError(f"There is no column “{name}”. Check its spelling.")
    if target is not None and target not in columns:
        outcome = class_variable(given, target, (categories or {}).get(target, ()), cuts=cuts)
        frame = frame.copy(deep=False)
        frame[target] = outcome.read(frame[target])
    if kind == "masses":
        return _from_masses(frame, list(columns) or mass_columns(frame), target, full_scale)
    if kind in ("raters", "probabilities", "plausibilities"):
        if len(columns) < 2:
            each = "rater" if kind == "raters" else "class"
            raise InputError(f"Choose two or more columns, one for each {each}.", "columns")
        chosen = frame[list(columns)]
        return _from_raters(chosen, ratings) if kind == "raters" else _from_scores(chosen, kind, full_scale)
    if target is None or frame[target].isna().all():
        raise InputError("These labels start from a class column. Choose one that is not empty.", "target")
    if kind == "sets":
        return _from_sets(frame[target])
    classes, codes = class_codes(frame[target])
    if kind == "simulated":
        seed = None if random_state is None else check_count("random_state", random_state, 0)
        rng = np.random.default_rng(seed)
        said = labels.doubtful_expert(codes, len(classes), check_number("doubt", doubt, 0, 1), rng)
        return labels.with_doubt(*said, classes)
    if len(columns) != 1:
        raise InputError(f"Choose the one column that holds the {kind}.", "columns")
    share = _shares(frame[list(columns)], full_scale)[:, 0]
    return labels.with_doubt(codes, np.nan_to_num(share if kind == "doubt" else 1 - share), classes)


def rating_values(frame: pd.DataFrame) -> list[str]:
    values = sorted({value for name in frame for value in as_text(frame[name]).dropna().unique()})
    if len(values) > 30:
        raise InputError(
            f"These columns hold {len(values):,} different values. Choose the raters' columns only."
        )
    return values


def _shares(frame: pd.DataFrame, full_scale: float) -> Array:
    top = check_number("full_scale", full_scale, 0, above=True)
    for name, column in frame.items():
        if not is_numeric(column):
            raise InputError(
                f"“{name}” must hold numbers, and it holds text. Choose another column.", "columns"
            )
        if (outside := (column < 0) | (column > top)).any():
            row = int(outside.to_numpy().argmax())
            raise InputError(
                f"Row {row + 1} of “{name}” is {column.iloc[row]:g}, outside 0 to {top:g}. "
                "Mend it, or set the full scale.",
                "full_scale",
            )
    return frame.to_numpy(float) / top


def _set_members(cell: str, alone: set[str]) -> list[str]:
    """A bar or semicolon always parts two classes. A comma or "or" may belong to a name, so it does only
    within braces, or between names that also occur alone."""
    braced = cell.startswith("{") and cell.endswith("}")
    loose = [part.strip() for part in re.split(r"[|;,]| or ", cell.strip("{}"))]
    strict = [part.strip() for part in re.split("[|;]", cell)]
    return [part for part in (loose if braced or alone >= {p.casefold() for p in loose} else strict) if part]


def _from_sets(column: pd.Series) -> Masses:
    codes, cells = pd.factorize(as_text(column))
    spelling: dict[str, str] = {}
    alone = {cell.casefold() for cell in cells}
    parts = [_set_members(cell, alone) for cell in cells]
    named = [{spelling.setdefault(part.casefold(), part) for part in cell} for cell in parts]
    classes = class_codes(pd.Series(list(spelling.values()), name=column.name))[0]
    members = np.array([[name in cell or not cell for name in classes] for cell in [*named, set()]])
    return labels.from_weighted_sets(members[codes][:, None], np.ones((len(codes), 1)), classes)


def _from_scores(frame: pd.DataFrame, kind: str, full_scale: float) -> Masses:
    scores = _shares(frame, full_scale)
    blank = np.isnan(scores).all(axis=1)
    scores = np.nan_to_num(scores, nan=1.0 if kind == "plausibilities" else 0.0)
    totals = scores.sum(axis=1)
    wrong = ~blank & (np.abs(totals - 1) > ROUNDED_TOTAL if kind == "probabilities" else totals == 0)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"The {kind} of row {row + 1} add up to {totals[row] * full_scale:g}. "
            "Probabilities must add up to "
            f"{full_scale:g}, and plausibilities cannot all be 0. Mend the row, or choose the other kind."
        )
    # Columns named p_flu and p_cold, or P(flu) and P(cold), stand for the classes flu and cold.
    starts = (found[0] for found in re.finditer(r"^[^\W_]*[\W_]+", frame.columns[0]))
    prefix = next((start for start in starts if frame.columns.str.startswith(start).all()), "")
    suffix = ")" if "(" in prefix else ""
    classes = [name.removeprefix(prefix).removesuffix(suffix) or name for name in frame]
    scores[blank] = 1
    if kind == "plausibilities":
        return labels.consonant(scores, classes)
    return labels.bayesian(scores / scores.sum(axis=1, keepdims=True), classes).discount(blank.astype(float))


def _from_masses(frame: pd.DataFrame, columns: list[str], target: str | None, full_scale: float) -> Masses:
    if len(columns) < 2:
        raise InputError("Choose two or more columns, one for each set of classes.", "columns")
    shares = pd.DataFrame(_shares(frame[columns], full_scale), columns=columns)
    blank = shares.isna().all(axis=1).to_numpy()
    shares = shares.fillna(0)
    shares.iloc[blank, -1] = 1
    if (wrong := (shares.sum(axis=1) - 1).abs() > ROUNDED_TOTAL).any():
        raise InputError(
            f"The masses of row {wrong.argmax() + 1} add up to "
            f"{shares.iloc[wrong.argmax()].sum() * full_scale:g}, "
            f"not {full_scale:g}. Mend the row, or choose the columns of all its sets.",
            "columns",
        )
    masses = Masses.from_frame(shares)
    if masses.classes == tuple(range(len(masses.classes))):
        known = class_codes(frame[target])[0] if target else ()
        names = (
            known
            if len(known) == len(masses.classes)
            else [f"class {k + 1}" for k in range(len(masses.classes))]
        )
        masses = Masses(masses.values, masses.focal, names)
    return masses.discount(blank.astype(float)) if blank.any() else masses


def _from_raters(frame: pd.DataFrame, ratings: Mapping[Any, str | None] | None) -> Masses:
    values = rating_values(frame)
    if ratings is None:
        ratings = dict(zip(values, values, strict=True))
    meaning = {str(rating): name for rating, name in ratings.items()}
    if unmapped := [value for value in values if value not in meaning]:
        raise InputError(
            f"The rating “{unmapped[0]}” has no meaning. Map it to a class, or to None.", "ratings"
        )
    spelling: dict[str, str] = {}
    named = {rating: str(name) for rating, name in meaning.items() if name is not None}
    meaning = {rating: spelling.setdefault(name.casefold(), name) for rating, name in named.items()}
    classes = sorted(spelling.values())
    if len(classes) < 2:
        raise InputError("The ratings name fewer than two classes. Map them to two or more.", "ratings")
    said = pd.DataFrame({name: as_text(frame[name]).map(meaning) for name in frame})
    votes = np.column_stack([said.eq(name).sum(axis=1) for name in classes]).astype(float)
    undecided = 1 - votes.sum(axis=1) / np.maximum(frame.notna().sum(axis=1).to_numpy(), 1)
    votes[undecided == 1] = 1
    return labels.from_votes(votes, classes).discount(undecided)
