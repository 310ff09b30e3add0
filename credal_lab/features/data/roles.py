"""Each column's one role, as the list shows it, and the settings that give it another."""

from collections.abc import Sequence

from credal_lab.inputs.columns import COUNTS, FEATURES, GROUP, NO_COLUMN, ROW_NAMES, SPLIT, TARGET, Columns
from credal_lab.inputs.labels import LABEL_COLUMNS

ROLES = {
    "feature": "Feature",
    "unused": "Not used",
    "class": "Class",
    "names": "Row names",
    "groups": "Subject or site",
    "split": "Train/test split",
    "counts": "Count of rows",
}
# A table has at most one column in each of these.
_SINGLE = {"class": TARGET, "names": ROW_NAMES, "groups": GROUP, "split": SPLIT, "counts": COUNTS}


def roles_of(columns: Columns) -> dict[str, str]:
    """By key. A link can give a column two roles: the one that matters more is shown."""
    roles = dict.fromkeys(columns.source.columns, "unused")
    roles |= {columns[control]: role for role, control in _SINGLE.items()}
    roles |= dict.fromkeys(columns[FEATURES], "feature")
    if columns.in_force([LABEL_COLUMNS]):
        roles |= dict.fromkeys(columns[LABEL_COLUMNS], "labels")
    return {key: roles[key] for key in columns.source.columns}


def with_role(columns: Columns, keys: Sequence[str], role: str) -> Columns:
    """A column that loses its role to one of these goes back to being a feature, if it looks like one."""
    features = set(columns[FEATURES])
    usual = set(columns.usual(FEATURES))
    displaced = columns[_SINGLE[role]] if role in _SINGLE else NO_COLUMN
    changed = columns
    for other, control in _SINGLE.items():
        if other == role:
            changed = changed.having(control, keys[0] if keys else NO_COLUMN)
        elif changed[control] in keys or columns[control] in keys:
            changed = changed.having(control, NO_COLUMN)
    # Another class brings other guesses. What the user has added or removed stays so.
    now_usual = set(changed.usual(FEATURES))
    wanted = (now_usual - (usual - features - {displaced})) | (features - usual)
    wanted = wanted | set(keys) if role == "feature" else wanted - set(keys)
    wanted -= {changed[control] for control in _SINGLE.values()} - features
    return changed.having(FEATURES, [key for key in FEATURES.offered(changed) if key in wanted])
