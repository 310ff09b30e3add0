"""From format 1 to 2."""

from credal_lab.files.migrations.description import Description, Json
from credal_lab.workspace import OWN


def one_to_two(about: Description, notes: list[str]) -> Description:
    """Format 1 held one page's settings, with no owners, and one file of new cases."""
    choice = about["table"]["example"] or OWN
    scopes: dict[str, Json] = {}
    for key, texts in about["settings"].items():
        page = "columns" if key in _COLUMN_KEYS else about["task"]
        if texts:
            scopes.setdefault(f"{choice}/{page}", {})[key] = {"value": texts, "set_for": None}
    new_cases = {choice: about["new_cases"] | {"member": "new_cases.parquet"}} if "new_cases" in about else {}
    nothing_else: Json = {"own": None, "images": [], "mask": None, "images_in_use": True}
    return about | nothing_else | {"choice": choice, "settings": scopes, "new_cases": new_cases}


_COLUMN_KEYS = {"target", "features", "row_names", "gaps", "scale"}
_COLUMN_KEYS |= {"labels", "doubt", "label_seed", "label_columns", "ratings", "full_scale"}
_COLUMN_KEYS |= {"shape", "points", "noise", "strays", "data_seed", "dots"}
