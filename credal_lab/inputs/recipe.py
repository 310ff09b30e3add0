"""From the settings of the columns to the keywords of `prepare` and `read_labels`."""

from dataclasses import dataclass, field
from typing import Any

from credal_lab.inputs.columns import (
    ANSWERED,
    CATEGORIES,
    COUNTS,
    CUTS,
    FEATURES,
    FILTERS,
    GAPS,
    GROUP,
    KINDS,
    ROBUST,
    ROW_NAMES,
    RUNS,
    SCALE,
    SPLIT,
    TITLES,
    UNITS,
    Columns,
    category_names,
)
from credal_lab.inputs.labels import (
    DOUBT,
    FULL_SCALE,
    KINDS_WITHOUT_A_CLASS,
    LABEL_COLUMNS,
    LABEL_SEED,
    LABELS,
    RATINGS,
    label_columns,
)
from credal_lab.inputs.source import Source
from evcore._utils.cache import remembered
from evcore.data.cells import as_text, is_numeric, without_codes
from evcore.data.kinds import CATEGORICAL
from evcore.data.variables import cut_names
from evcore.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """The keywords of `prepare`, and those of `read_labels` when the labels are soft."""

    roles: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, Any] | None = None


def recipe_of(columns: Columns, labels: dict[str, Any] | None, supervised: bool) -> Recipe:
    roles = role_keywords(columns)
    if not roles:
        return Recipe()
    # A column of labels is neither a feature, which would give the answer away, nor the true class.
    taken = labels.get("columns", ()) if labels else ()
    roles["features"] = [name for name in roles["features"] if name not in taken] or False
    if roles["target"] in taken:
        roles["target"] = None
        roles.pop("cuts", None)
    if not supervised:
        roles["supervised"] = False
    return Recipe(roles, labels)


def role_keywords(columns: Columns) -> dict[str, Any]:
    """For `prepare`. What it would do anyway is left unsaid, so that a script stays short."""
    if columns.source.table.is_matrix:
        return {}
    names = columns.source.columns
    features = [names[key] for key in columns[FEATURES]]
    keywords: dict[str, Any] = {
        "features": features,
        "target": columns.target,
        "names": names.get(columns[ROW_NAMES]),
        "gaps": columns[GAPS],
        "scale": columns[SCALE],
    }
    has_spare_columns = len({*features, columns.target} - {None}) < len(names)
    for role, control in {"groups": GROUP, "split": SPLIT, "counts": COUNTS}.items():
        if (name := names.get(columns[control])) or has_spare_columns:
            keywords[role] = name or False
    if columns[GROUP] == RUNS:
        keywords.pop("groups", None)
    elif columns.has_runs:
        keywords.setdefault("groups", False)
    categories = categories_of(columns)
    optional = {
        "cuts": _required_cuts(columns),
        "kinds": _chosen_kinds(columns, categories),
        "categories": categories,
        "gap_codes": columns.chosen_gap_codes,
        "filters": [(names[key], sign, _typed(columns, key, limit)) for key, sign, limit in columns[FILTERS]],
        "titles": {names[key]: title for key, title in columns[TITLES].items() if title},
        "units": {names[key]: unit for key, unit in columns[UNITS].items() if unit},
    }
    keywords |= {name: value for name, value in optional.items() if value}
    return keywords if columns[ROBUST] else keywords | {"robust": False}


def _typed(columns: Columns, key: str, text: str) -> Any:
    """A number, where the column holds numbers and the text is one."""
    try:
        return float(text) if is_numeric(columns.source.table.frame[columns.source.columns[key]]) else text
    except ValueError:  # `prepare` says why it cannot be compared.
        return text


def _chosen_kinds(columns: Columns, categories: dict[str, dict[str, str]]) -> dict[str, str]:
    """Those of the features that the user has changed, confirmed, or given names for."""
    names = columns.source.columns
    kinds = columns[KINDS]
    guesses = columns.kind_guesses
    answered = columns[ANSWERED]
    return {
        names[key]: kinds[key]
        for key in columns[FEATURES]
        if kinds[key] != guesses[names[key]].kind
        or "kind" in answered.get(key, "")
        or names[key] in categories
    }


def cuts_of(columns: Columns) -> list[float]:
    text = columns[CUTS] if columns.in_force([CUTS]) else ""
    return [] if text == CUTS.WITHHELD else CUTS.numbers(text)


def lacks_the_cuts(columns: Columns) -> bool:
    return bool(columns.in_force([CUTS])) and columns[CUTS] == CUTS.WITHHELD


def _required_cuts(columns: Columns) -> list[float]:
    if lacks_the_cuts(columns):
        raise InputError(
            f"The sender cut “{columns.target}” into classes, and a link to your own data holds none of its "
            f"values. Ask for the thresholds, and type them under “{CUTS.label}”.",
            "cuts",
        )
    return cuts_of(columns)


def categories_of(columns: Columns) -> dict[str, dict[str, str]]:
    """Names that were given to other cuts, or while a feature had another kind, wait unused."""
    kinds = columns[KINDS]
    cut = cut_names(cuts_of(columns))
    found = {}
    for key, text in columns[CATEGORIES].items():
        name = columns.source.columns[key]
        named = category_names(text)
        if name == columns.target and cut:
            is_in_use = set(named) == set(cut)
        else:
            is_categorical = name == columns.target or kinds.get(key, "category") in CATEGORICAL
            is_in_use = is_categorical and _holds_any(
                columns.source, name, list(named), columns.gap_codes.get(name, [])
            )
        if is_in_use:
            found[name] = named
    return found


@remembered
def _holds_any(source: Source, name: str, cells: list[str], gap_codes: list[str]) -> bool:
    return bool(as_text(without_codes(source.table.frame[name], gap_codes)).isin(cells).any())


def shown_titles(columns: Columns) -> dict[str, str]:
    """For the columns that are not shown under their own names."""
    titles, units = columns[TITLES], columns[UNITS]
    return {
        name: (titles[key] or name) + (f" ({units[key]})" if units[key] else "")
        for key, name in columns.source.columns.items()
        if titles[key] or units[key]
    }


def label_keywords(columns: Columns) -> dict[str, Any] | None:
    """For `read_labels`; None when the labels are certain."""
    kind = columns[LABELS]
    if columns.source.table.is_matrix or kind == "certain":
        return None
    keywords: dict[str, Any] = {"kind": kind}
    if kind not in KINDS_WITHOUT_A_CLASS or (kind == "masses" and columns.target):
        keywords["target"] = columns.target
        if cuts := cuts_of(columns):
            keywords["cuts"] = cuts
        if named := categories_of(columns).get(columns.target or ""):
            keywords["categories"] = {columns.target: named}
    if kind == "simulated":
        keywords |= {"doubt": columns[DOUBT], "random_state": columns[LABEL_SEED]}
    if columns.in_force([LABEL_COLUMNS]):
        keywords["columns"] = label_columns(columns)
    if columns.in_force([RATINGS]):
        keywords["ratings"] = {value: meaning or None for value, meaning in columns[RATINGS].items()}
    if columns.in_force([FULL_SCALE]):
        keywords["full_scale"] = columns[FULL_SCALE]
    return keywords | ({"gap_codes": columns.gap_codes} if columns.gap_codes else {})
