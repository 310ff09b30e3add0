"""Estimators that the host names to the `evcore` command. Nothing else ever loads code."""

from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path
from typing import Any

from credal_lab.methods.own import OwnClassifier, own_method
from credal_lab.tasks import CLASSIFIERS, CLUSTERERS
from evcore.errors import InputError
from evcore.evaluation.adapter import Foreign


def _loaded(place: str, name: str) -> tuple[Any, str]:
    """The estimator, and the expression that makes it in a script. That names a file without its folder."""
    if place.endswith(".py"):
        names = run_path(place)
        if name not in names:
            raise InputError(f"“{place}” defines no “{name}”. Check its spelling.")
        found, code = names[name], f"run_path({Path(place).name!r})[{name!r}]"
    else:
        found, code = resolve_name(f"{place}:{name}"), f"resolve_name('{place}:{name}')"
    is_a_maker = callable(found) and not Foreign(found).gives_masses
    return (found(), f"{code}()") if is_a_maker else (found, code)


def add_model(spec: str) -> str:
    """spec: "file.py:Name" or "package.module:Name". Returns a sentence on where it is to be found."""
    place, _, name = spec.rpartition(":")
    if not (place and name.isidentifier()):
        raise InputError(f"“{spec}” names no estimator. Write file.py:Name, or package.module:Name.")
    try:
        estimator, code = _loaded(place, name)
    except InputError:
        raise
    except Exception as error:  # The host's own code, which may fail in any way.
        raise InputError(f"“{spec}” could not be loaded. {type(error).__name__}: {error}") from error
    foreign = Foreign(estimator, code=code, digest=spec)
    method = own_method(foreign, f"{name} (your own)")
    foreign.copy()  # It must be possible to fit it.
    page, methods = (
        ("Classify", CLASSIFIERS) if isinstance(method, OwnClassifier) else ("Cluster", CLUSTERERS)
    )
    key = f"own-{name.lower()}"
    if key in methods:
        raise InputError(f"Two estimators are called “{name}”. Rename one.")
    methods[key] = method
    return f"“{name}” is under Method on {page}, at /{page.lower()}?method={key}"
