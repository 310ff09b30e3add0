"""The Python behind a result, using public names only."""

import inspect
import math
import textwrap
from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

import evcore
from credal_lab.analysis.analysis import Analysis, Classification, Clustering
from credal_lab.analysis.case import CASE_CONTROLS, ROW
from credal_lab.analysis.classification import can_be_tested
from credal_lab.analysis.design import FILES, SITE, SITE_IN_FILES, TEST, files_to_test_on, site_column
from credal_lab.analysis.page_controls import picture_controls
from credal_lab.analysis.pooling import is_pooled
from credal_lab.examples import EXAMPLES
from credal_lab.export.external_script import external_lines
from credal_lab.export.pooling_script import pooling_paragraphs
from credal_lab.inputs.columns import GROUP
from credal_lab.inputs.source import Source
from credal_lab.methods.own import OwnMethod
from credal_lab.settings.context import Declared
from credal_lab.views.comparison import without_pinned_pairs
from credal_lab.views.curves import POSITIVE
from credal_lab.workspace import SUFFIX
from evcore.evaluation.folds import schemes_for

_WIDTH = 80
# Sets have names such as ∅, which a Windows pipe or log file cannot take in its own code page.
_PRINT_ANYTHING = (
    'if hasattr(sys.stdout, "reconfigure"):\n    sys.stdout.reconfigure(errors="backslashreplace")'
)
_WITHOUT_PAIRS = "# The pairs of rows that steered this fit are left out, so its result will differ."


def _call(function: str, arguments: list[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    return f"{function}(\n{_indented(arguments)})"


def _indented(items: list[str]) -> str:
    return textwrap.indent("".join(f"{item},\n" for item in items), "    ")


def _literal(value: Any) -> str:
    if isinstance(value, float) and math.isnan(value):
        return 'float("nan")'
    return repr(value.tolist() if isinstance(value, np.ndarray) else value)


def _keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={_literal(value)}" for name, value in values.items() if value is not None]


def _code(value: Any, imports: dict[str, set[str]]) -> str:
    """An estimator as its constructor's call. What that needs is added to `imports`."""
    if code := getattr(getattr(value, "foreign", None), "code", ""):
        loader = code.partition("(")[0]
        imports["runpy" if loader == "run_path" else "pkgutil"].add(loader)
        return code
    if isinstance(value, Pipeline):
        imports["sklearn.pipeline"].add("make_pipeline")
        return _call("make_pipeline", [_code(step, imports) for _, step in value.steps])
    if isinstance(value, list) and any(hasattr(item, "get_params") for item in value):
        return f"[\n{_indented([_code(item, imports) for item in value])}]"
    if not hasattr(value, "get_params"):
        return _literal(value)

    kind = type(value)
    is_ours = kind.__name__ in evcore.__all__
    if not is_ours:
        imports[kind.__module__.split("._")[0]].add(kind.__name__)
    arguments = []
    for name, parameter in inspect.signature(kind).parameters.items():
        # evcore's settings are all spelt out, so that the script outlives a change of default.
        if getattr(value, name) != parameter.default or (is_ours and parameter.default is not None):
            arguments.append(f"{name}={_code(getattr(value, name), imports)}")
    return _call(f"evcore.{kind.__name__}" if is_ours else kind.__name__, arguments)


def _reading(source: Source) -> str:
    if source.key in EXAMPLES:
        return f"table = evcore.load_example({source.key!r})"
    if not source.is_file:
        reopening = f"table = evcore.open_analysis('analysis{SUFFIX}').data.table"
        return f"# First save the analysis under this name: the file holds the table.\n{reopening}"
    options = dict(source.table.options)
    if not source.table.is_matrix:
        return "table = " + _call("evcore.read_table", [repr(source.title), *_keywords(options)])
    used = {name: value for name, value in options.items() if value and name not in ("header", "skip_rows")}
    return "table = " + _call("evcore.read_dissimilarities", [repr(source.title), *_keywords(used)])


def _reading_others(result: Analysis) -> list[str]:
    if not (result.task.supervised and result[TEST] == FILES):
        return []
    titles = [source.title for source in files_to_test_on(result.setup)]
    files = [f"{title!r}: evcore.read_table({title!r}, like=table)" for title in titles]
    return [f"others = {{\n{_indented(files)}}}"]


def _preparing(result: Analysis) -> list[str]:
    recipe = result.dataset.recipe
    arguments = ["table", *_keywords(recipe.roles)]
    if not recipe.labels:
        return ["data = " + _call("evcore.prepare", arguments)]
    return [
        "labels = " + _call("evcore.read_labels", ["table", *_keywords(recipe.labels)]),
        "data = " + _call("evcore.prepare", [*arguments, "soft_labels=labels"]),
    ]


def _unusual(result: Analysis, controls: list[Declared], with_rows: bool) -> list[str]:
    """The library knows nothing of the example's presets, so a setting is spelt out where it differs."""
    bare = result.with_presets({})
    shown = {}
    for control in result.in_force(controls):
        is_unusual = control.key in ("view", ROW.key) or result[control] != bare.usual(control)
        # The prepared data knows its groups.
        if is_unusual and control.key != GROUP.key and (with_rows or not control.about_a_row):
            shown[control.key] = result[control]
    if POSITIVE.key in shown:
        shown[POSITIVE.key] = result.data.classes[int(result[POSITIVE]) - 1]
    if not (result.task.supervised and result.method.needs_a_fit):
        return _keywords(shown)
    for control in (SITE, SITE_IN_FILES):
        shown.pop(control.key, None)
    if not can_be_tested(result):
        return _keywords({key: value for key, value in shown.items() if key != TEST.key})
    # The library's usual test is that of a table without other files.
    shown[TEST.key] = None if result[TEST] in (FILES, schemes_for(result.data)[0]) else result[TEST]
    return [
        *(["on=others"] if result[TEST] == FILES else []),
        *_keywords({"by": site_column(result.setup)} | shown),
    ]


def _is_wrapped(result: Analysis) -> bool:
    """Whether it is the user's own model, and cannot take this table's gaps by itself."""
    method = result.method
    return isinstance(method, OwnMethod) and result.data.has_gaps and not method.foreign.allows_for_gaps


def _own_masses(result: Analysis) -> str:
    if isinstance(result.model.foreign.estimator, Pipeline) and not _is_wrapped(result):
        return "masses = model[-1].predict_mass(model[:-1].transform(data.X))"
    return "masses = model.predict_mass(data.X)"


def classifier_lines(result: Classification, with_rows: bool) -> list[str]:
    """They fit `model` on `data`, and test it."""
    reading = (
        "masses = model.predict_mass" if result.fit.lists_subsets else "interval = model.predict_interval"
    )
    labels = "y_train" if result.data.has_sorted_classes else "labels_train"
    lines = [
        f"model.fit(data.X_train, data.{labels})",
        f"{reading}(data.X)  # Flattering for the rows that it learnt from.",
    ]
    if isinstance(result.method, OwnMethod):
        lines = ["model.fit(data.X_train, data.y_train)", _own_masses(result)]
    if not can_be_tested(result):
        return lines
    settings = _unusual(result, [*result.task.result_controls, POSITIVE], with_rows=False)
    evaluating = "held_out = " + _call("evcore.evaluate", ["model", "data", *settings])
    return [*lines, "", evaluating, "print(held_out, held_out.rows, sep='\\n')"]


def clusterer_lines(result: Clustering, with_rows: bool) -> list[str]:
    """They fit `model` on `data`, and print the result."""
    if isinstance(result.method, OwnMethod):
        return ["model.fit(data.X)", _own_masses(result), "print(masses.to_frame().set_index(data.names))"]
    rows = "data.encoder.mixed(data.X)" if result.method.takes_own_columns(result.model) else "data.X"
    pairs = _keywords(result.fit.row_data)
    return [
        *([_WITHOUT_PAIRS] if pairs and not with_rows else []),
        f"model.fit({', '.join([rows, *pairs] if with_rows else [rows])})",
        "masses = model.masses_",
        "print(masses.to_frame().set_index(data.names))",
        "print(*model.warnings_)",
    ]


def _plotting(result: Analysis, with_rows: bool) -> list[str]:
    selected = CASE_CONTROLS if result.is_set(ROW) else ()
    settings = _unusual(result, [*picture_controls(result), *selected], with_rows)
    return [
        "figure = "
        + _call("evcore.plot", ["model" if result.method.needs_a_fit else "masses", "data", *settings]),
        "figure.show()",
    ]


def script(result: Analysis, with_rows: bool = True) -> str:
    opening = [[_PRINT_ANYTHING], [_reading(result.source), *_preparing(result)]]
    if is_pooled(result):
        return _pooling_script(result, opening)
    ending = _plotting(result if with_rows else without_pinned_pairs(result), with_rows)
    if not result.method.needs_a_fit:
        return _joined(
            [
                ["import sys", "", "import pandas as pd", "", "import evcore"],
                *opening,
                external_lines(result),
                ending,
            ]
        )
    imports: dict[str, set[str]] = defaultdict(set)
    code = _code(result.model, imports)
    model = f"model = evcore.suggest(data, {code})" if _is_wrapped(result) else f"model = {code}"
    paragraphs = [
        ["import sys", "", "import evcore", *_importing(imports)],
        *opening,
        _reading_others(result),
        [model, *result.task.script_lines(result, with_rows)],
        ending,
    ]
    return _joined(paragraphs)


def _pooling_script(result: Analysis, opening: list[list[str]]) -> str:
    imports: dict[str, set[str]] = defaultdict(set)
    body = pooling_paragraphs(result, lambda estimator: _code(estimator, imports))
    libraries = ["import sys", "", "import numpy as np", "import pandas as pd", "", "import evcore"]
    return _joined([[*libraries, *_importing(imports)], *opening, *body])


def _importing(imports: dict[str, set[str]]) -> list[str]:
    return [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(imports.items())]


def _joined(paragraphs: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"
