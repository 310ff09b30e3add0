"""Which of the table's classes the results from elsewhere speak of, and the controls that say so."""

from dataclasses import dataclass, replace

from credal_lab.inputs.external import (
    PREDICTION_COLUMNS,
    chosen_columns,
    masses_in,
    results_owner,
    results_source,
    source_of_masses,
)
from credal_lab.inputs.matching.classes import guess_pairs, paired_by_name
from credal_lab.inputs.matching.columns import ResultColumns
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.phrases import first_few
from credal_lab.settings.context import Family
from credal_lab.settings.controls import Choice
from evcore._utils.cache import remembered
from evcore.data.prepared import Prepared
from evcore.data.table import Declaration
from evcore.errors import InputError
from evcore.evaluation.scores import usual_positive

_UNPAIRED = "none"
_MOST_IN_THE_SIDEBAR = 12


@dataclass(frozen=True)
class Pairing:
    """classes: for each class of the results, the table's, or "". is_guessed: not all their names told."""

    classes: dict[str, str]
    is_guessed: bool


def usual_pairing(names: list[str], data: Prepared) -> Pairing:
    return Pairing(*guess_pairs(names, data.classes, class_codes(data)))


def class_codes(data: Prepared) -> dict[str, str]:
    """Other programs know a class by its code or its cell, whatever it is called here."""
    if data.target is None:
        return {}
    names = {cell: name for cell, name in data.target.names.items() if name in data.classes}
    labels = data.table.declared.get(data.target.column, Declaration()).value_labels
    by_code = {str(code).removesuffix(".0"): names[label] for code, label in labels.items() if label in names}
    return by_code or names


@remembered
def _usual_pairing(source: Source, data: Prepared, columns: ResultColumns) -> Pairing:
    names = list(columns.names)
    if columns.kind == "risk":
        by_name = paired_by_name(names, data.classes, class_codes(data))
        return Pairing(by_name or {names[0]: data.classes[usual_positive(data)]}, is_guessed=not by_name)
    if columns.kind != "probabilities":
        names = [str(name) for name in masses_in(source, columns).classes]
    return usual_pairing(names, data)


def _pairing_controls(setup: Setup) -> list[Choice[Setup]]:
    columns = chosen_columns(setup, PREDICTION_COLUMNS) if source_of_masses(setup) else None
    try:
        usual = _usual_pairing(results_source(setup), setup.data, columns).classes if columns else {}
    except InputError:  # The fit says what is wrong with them.
        return []
    keys = {name: str(number) for number, name in enumerate(setup.data.classes, 1)}
    options = {key: name for name, key in keys.items()}
    controls = [
        Choice[Setup](
            f"result_class{number}",
            f"“{name}” is the risk of" if columns and columns.kind == "risk" else f"“{name}” stands for",
            "The table's class that this column or label of the results speaks of.",
            default=keys.get(guess, _UNPAIRED),
            options=options if guess else {_UNPAIRED: "Choose a class", **options},
            owner=results_owner(name),
            place="side" if len(usual) <= _MOST_IN_THE_SIDEBAR else "fold",
        )
        for number, (name, guess) in enumerate(usual.items(), 1)
    ]
    return _making_way(controls, setup, list(options))


def _making_way(controls: list[Choice[Setup]], setup: Setup, classes: list[str]) -> list[Choice[Setup]]:
    """One whose class was given to another takes the class left over, so that one choice swaps two."""
    chosen = {setup[control] for control in controls if setup.is_set(control)}
    displaced = [
        control
        for control in controls
        if not setup.is_set(control) and setup[control] in {*chosen, _UNPAIRED}
    ]
    taken = {setup[control] for control in controls if control not in displaced}
    left_over = [key for key in classes if key not in taken]
    if len(displaced) != 1 or len(left_over) != 1 or not chosen:
        return controls
    return [replace(each, default=left_over[0]) if each is displaced[0] else each for each in controls]


RESULT_CLASSES = Family(
    key="result_class<n>",
    pattern=r"result_class\d+",
    label="The results' classes",
    reads=Setup,
    make=_pairing_controls,
)


def pairing_of(setup: Setup, columns: ResultColumns) -> Pairing:
    usual = _usual_pairing(results_source(setup), setup.data, columns)
    keys = [setup[control] for control in RESULT_CLASSES.members(setup)]
    classes = ["" if key == _UNPAIRED else setup.data.classes[int(key) - 1] for key in keys]
    chosen = dict(zip(usual.classes, classes, strict=True))
    return usual if chosen == usual.classes else Pairing(chosen, is_guessed=False)


def paired_classes(pairing: Pairing, n_classes: int, data: Prepared) -> list[str]:
    """The table's name for each of the results' `n_classes`. The last is implied if they are risks."""
    names = list(pairing.classes.values())
    if unpaired := [f"“{name}”" for name, paired in pairing.classes.items() if not paired]:
        raise InputError(
            f"These results speak of {first_few(unpaired, 4)}, and the table's classes are "
            f"{first_few(data.classes, 8)}. Say which class each stands for; or, if they are clusters, "
            "look at them on the Cluster page."
        )
    if twice := next((name for name in names if names.count(name) > 1), None):
        both = [f"“{name}”" for name, paired in pairing.classes.items() if paired == twice]
        raise InputError(f"{' and '.join(both[:2])} both stand for {twice}. Give one of them another class.")
    return [*names, *(name for name in data.classes if name not in names)][:n_classes]
