"""The settings that turn a table into data: the roles of its columns, and where its labels come from."""

from dataclasses import dataclass, replace
from typing import Any

from evcore._cache import remembered
from evcore.analysis.settings import Choice, Choices, Flag, Form, Names, Number, seed_control
from evcore.analysis.source import GENERATOR_KEYS, Source
from evcore.data.preparation import Prepared, prepare
from evcore.data.roles import is_numeric
from evcore.data.soft_labels import rating_values, read_labels
from evcore.errors import InputError

ROLE_KEYS = ("features", "target", "row_names", "scale", "gaps")
LABEL_KEYS = ("labels", "label_columns", "full_scale", "ratings", "doubt", "label_seed")
DATA_KEYS = (*ROLE_KEYS, *LABEL_KEYS, *GENERATOR_KEYS, "dots")
LABEL_KINDS = {
    "certain": "The class column, taken as certain",
    "simulated": "A simulated doubtful expert",
    "doubt": "A class, and a column of doubt",
    "confidence": "A class, and a column of confidence",
    "sets": "Sets of classes, such as a|b",
    "probabilities": "A probability column for each class",
    "plausibilities": "A plausibility column for each class",
    "raters": "A column for each rater",
}
_GAPS = {"drop": "Leave the row out", "fill": "Fill with the median or commonest value"}


@dataclass(frozen=True)
class Recipe:
    """The keywords of `prepare`, and those of `read_labels` when the labels are soft."""

    roles: dict[str, Any]
    labels: dict[str, Any] | None


def ask_recipe(form: Form, source: Source) -> Recipe:
    roles = ask_roles(form, source)
    return Recipe(roles, ask_labels(form, source, roles.get("target")))


def ask_roles(form: Form, source: Source) -> dict[str, Any]:
    if source.table.is_matrix:
        return {}
    suggested, columns = source.suggestion, source.columns

    def column(key: str, label: str, help_: str, default: str | None, blank: str) -> str | None:
        start = source.keys_of([default])[0] if default else "none"
        return columns.get(form.ask(Choice(key, label, help_, start, {"none": blank} | columns)))

    target = column(
        "target",
        "Class",
        "The column to predict. Clustering only compares with it.",
        suggested.target,
        "No class",
    )
    taken = source.keys_of([target]) if target else []
    kinds = source.table.frame.dtypes
    usable = {key: name for key, name in columns.items() if kinds[name].kind != "M" and key not in taken}
    usual = [key for key in source.keys_of(suggested.features) if key in usable]
    help_ = "The columns that describe a row. Text is encoded as categories."
    features = [
        columns[key] for key in form.ask(Choices("features", "Features", help_, usual, usable, barred=taken))
    ]
    return {
        "features": features,
        "target": target,
        "names": column(
            "row_names", "Row names", "What to call each row in results.", suggested.names, "Row numbers"
        ),
        "gaps": form.ask(
            Choice("gaps", "Rows with a gap", "What to do when a feature is missing.", "drop", _GAPS)
        ),
        "scale": form.ask(
            Flag(
                "scale",
                "Scale the features",
                "Gives each feature the same spread, so that large units do not dominate.",
                True,
            )
        ),
    }


def ask_labels(form: Form, source: Source, target: str | None) -> dict[str, Any] | None:
    if source.table.is_matrix:
        return None
    kind = form.ask(
        Choice(
            "labels",
            "Labels come from",
            "How your table records what is known of each row's class.",
            "certain",
            LABEL_KINDS,
        )
    )
    if kind == "certain":
        return None
    keywords: dict[str, Any] = {"kind": kind}
    if kind in ("simulated", "doubt", "confidence", "sets"):
        keywords["target"] = target
    if kind == "simulated":
        help_ = "The expert's average doubt, which is also the share of labels that they get wrong."
        keywords["doubt"] = form.ask(Number("doubt", "Mean doubt", help_, 0.4, 0.0, 0.9, 0.05))
        return keywords | {"random_state": form.ask(seed_control("label_seed"))}
    if kind == "sets":
        return keywords

    frame = source.table.frame
    options = {
        key: name for key, name in source.columns.items() if kind == "raters" or is_numeric(frame[name])
    }
    single = kind in ("doubt", "confidence")
    help_ = (
        f"The column that holds the {kind}; a blank means no doubt."
        if single
        else "One column for each class or rater."
    )
    chosen = form.ask(Choices("label_columns", "Label columns", help_, [], options, 1 if single else None))
    keywords["columns"] = columns = [options[key] for key in chosen]
    if columns and kind == "raters":
        values = rating_values(frame[columns])
        help_ = "Type the class that each rating stands for. Leave it blank for “don't know”."
        items, usual = {value: f"Rating {value}" for value in values}, {value: value for value in values}
        meanings = form.ask(Names("ratings", "What each rating means", help_, usual, items, private=True))
        keywords["ratings"] = {value: meaning or None for value, meaning in meanings.items()}
    elif columns:
        largest = frame[columns].max(axis=None)
        top = next((float(scale) for scale in (1, 5, 10) if largest <= scale), 100.0)
        help_ = (
            "The number that means “completely”: 1 for shares, 100 for percentages, 5 for a five-point scale."
        )
        keywords["full_scale"] = form.ask(
            Number("full_scale", "Full scale", help_, top, 1e-6, 1e6, typed=True)
        )
    return keywords


def prepare_keywords(recipe: Recipe, task: str) -> dict[str, Any]:
    """A column of labels is neither a feature, which would give the answer away, nor the true class."""
    if not recipe.roles:
        return {}
    label_columns = (recipe.labels or {}).get("columns", ())
    features = [name for name in recipe.roles["features"] if name not in label_columns]
    target = None if recipe.roles["target"] in label_columns else recipe.roles["target"]
    return (
        recipe.roles
        | {"features": features, "target": target}
        | ({"supervised": False} if task == "cluster" else {})
    )


def load(source: Source, recipe: Recipe, task: str) -> Prepared:
    # Another user may have sent the same cells: keep this file's own notes.
    return replace(_load(source, prepare_keywords(recipe, task), recipe.labels), table=source.table)


def without_broken_labels(source: Source, recipe: Recipe) -> Recipe:
    """For pages that only show the classes, and should not wait for the Labels page to be finished."""
    try:
        load(source, recipe, "cluster")
    except InputError:
        return replace(recipe, labels=None)
    return recipe


@remembered
def _load(source: Source, keywords: dict[str, Any], labels: dict[str, Any] | None) -> Prepared:
    return prepare(
        source.table, **keywords, soft_labels=read_labels(source.table, **labels) if labels else None
    )


def use_presets(form: Form, source: Source, recipe: Recipe, task: str) -> None:
    """Offer an example's own settings; those tied to its scale only while its columns are as shipped."""
    form.presets = dict(source.presets.get(task, {}))
    form.presets_fit_data = recipe.roles == ask_roles(Form(presets=source.presets), source)
