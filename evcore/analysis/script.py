"""The Python behind an analysis, using public names only."""

import inspect
from collections import defaultdict
from typing import Any

from sklearn.pipeline import Pipeline

from evcore.analysis.analysis import Analysis
from evcore.analysis.dataset import prepare_keywords
from evcore.analysis.result import ask_titles
from evcore.analysis.saving import SUFFIX
from evcore.analysis.views import ask_view, views_for
from evcore.data.examples import EXAMPLES

_WIDTH = 88


def _call(function: str, arguments: list[str], lead: int = 8) -> str:
    line = f"{function}({', '.join(arguments)})"
    if lead + len(line) <= _WIDTH and "\n" not in line:
        return line
    return (
        f"{function}(\n"
        + "".join("    " + argument.replace("\n", "\n    ") + ",\n" for argument in arguments)
        + ")"
    )


def _keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items() if value is not None]


def _code(value: Any, imports: dict[str, set[str]]) -> str:
    if isinstance(value, Pipeline):
        imports["sklearn.pipeline"].add("make_pipeline")
        return _call("make_pipeline", [_code(step, imports) for _, step in value.steps])
    if isinstance(value, list) and any(hasattr(item, "get_params") for item in value):
        return "[\n" + "".join(f"    {_code(item, imports)},\n" for item in value) + "]"
    if not hasattr(value, "get_params"):
        return repr(value)
    kind, ours = type(value), type(value).__module__.startswith("evcore")
    if not ours:
        imports[kind.__module__.split("._")[0]].add(kind.__name__)
    # evcore's settings are all spelt out, so that the script outlives a change of default.
    defaults = {
        name: None if ours else each.default for name, each in inspect.signature(kind).parameters.items()
    }
    changed = [
        f"{name}={_code(getattr(value, name), imports)}"
        for name, usual in defaults.items()
        if getattr(value, name) != usual
    ]
    return _call(f"{'evcore.' * ours}{kind.__name__}", changed)


def _reading(analysis: Analysis) -> str:
    source, table = analysis.source, analysis.source.table
    if source.key in EXAMPLES:
        return f"table = evcore.load_example({source.key!r})"
    if not source.is_file:
        reopening = f"table = evcore.open_analysis('analysis{SUFFIX}').data.table"
        return f"# First save the analysis under this name: the file holds the table.\n{reopening}"
    options = {
        name: value
        for name, value in table.options.items()
        if not table.is_matrix or (value and name not in ("header", "skip_rows"))
    }
    reader = "read_dissimilarities" if table.is_matrix else "read_table"
    return "table = " + _call(f"evcore.{reader}", [repr(source.title), *_keywords(options)])


def script(analysis: Analysis) -> str:
    imports: dict[str, set[str]] = defaultdict(set)
    lines, preparing = [_reading(analysis)], _keywords(prepare_keywords(analysis.recipe, analysis.task))
    if analysis.recipe.labels:
        lines.append("labels = " + _call("evcore.read_labels", ["table", *_keywords(analysis.recipe.labels)]))
        preparing.append("soft_labels=labels")
    lines += [
        "data = " + _call("evcore.prepare", ["table", *preparing]),
        "",
        f"model = {_code(analysis.model, imports)}",
    ]
    if analysis.task == "cluster":
        rows = "data.encoder.decode(data.X)" if getattr(analysis.model, "metric", "") == "gower" else "data.X"
        lines += [f"model.fit({rows})", "masses = model.masses_"]
    else:
        lines.append("model.fit(data.X_train, data.y_train)")
        lines.append(
            "masses = model.predict_mass(data.X)"
            if analysis.result.lists_subsets
            else "print(model.predict_interval(data.X))"
        )
    if analysis.result.lists_subsets:
        lines.append("print(masses.to_frame().set_index(data.names))")

    form = analysis.fresh_form()
    result = ask_titles(form, analysis.model, analysis.data)
    views_for(result)[ask_view(form, result)].draw(form, result)
    shown = {
        key: value
        for key, (control, value) in form.asked.items()
        if key in ("view", "row") or value != control.default
    }
    lines += ["", "figure = " + _call("evcore.plot", ["model", "data", *_keywords(shown)]), "figure.show()"]
    heading = [
        "import evcore",
        *(f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(imports.items())),
    ]
    return "\n".join([*heading, "", *lines, ""])
