"""Reports for readers who have never met the theory: one HTML file that opens offline."""

import datetime
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

import evcore
from evcore.analysis.analysis import Analysis
from evcore.analysis.case import Case
from evcore.analysis.explanation import explain
from evcore.analysis.tables import full_table, to_xlsx
from evcore.analysis.verdicts import NO_EVIDENCE, ask_verdicts, statuses
from evcore.analysis.views import ask_view, views_for
from evcore.analysis.views.partition import cluster_sizes
from evcore.errors import InputError
from evcore.viz.figure import portable, without_rows

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
_VIEWS = {
    "classify": ["confusion", "coverage", "overview", "decision"],
    "cluster": ["sizes", "partition", "profile"],
}
# These show individual rows by their very nature.
_ROW_VIEWS = (
    "partition",
    "approximations",
    "rows",
    "masses",
    "explain",
    "conflict",
    "compare",
    "watch",
    "sweep",
    "shepard",
    "weights",
)
_FEWEST_ROWS = 5
_MAX_CASES, _MAX_TABLE_LINES, _MAX_TABLE_COLUMNS = 30, 60, 10


def _cells(table: pd.DataFrame | None) -> dict[str, Any] | None:
    if table is None:
        return None
    part = table.iloc[:_MAX_TABLE_LINES, :_MAX_TABLE_COLUMNS]
    lines = [
        [name, *(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in line)]
        for name, *line in part.itertuples()
    ]
    return {"head": [table.index.name or "", *part.columns], "lines": lines, "cut": part.shape != table.shape}


def _sections(analysis: Analysis, with_rows: bool) -> list[dict[str, Any]]:
    views, sections = views_for(analysis.result), list[dict[str, Any]]()
    for key in dict.fromkeys([*_VIEWS[analysis.task], ask_view(analysis.fresh_form(), analysis.result)]):
        if key not in views or key == "rows" or (key in _ROW_VIEWS and not with_rows):
            continue
        if (
            key == "profile"
            and not with_rows
            and cluster_sizes(statuses(analysis.result))[:, 0].min() < _FEWEST_ROWS
        ):
            sentence = f"Left out: the profile of a cluster of under {_FEWEST_ROWS} rows would reveal them."
            sections.append({"title": views[key].label, "sentence": sentence, "figure": None})
            continue
        form = analysis.fresh_form()
        for name in () if key == "explain" else ("row",) if with_rows else ("row", "hold"):
            form.given.pop(name, None)
        try:
            picture = views[key].draw(form, analysis.result)
        except InputError as error:
            sections.append(
                {"title": views[key].label, "sentence": f"Not available. {error}", "figure": None}
            )
            continue
        figure = {name: picture.figure[name] for name in ("data", "layout")}
        sections.append(
            {
                "title": views[key].label,
                "sentence": picture.sentence,
                "guide": " ".join([views[key].guide, *picture.notes]),
                "figure": portable(figure if with_rows else without_rows(figure)),
                "table": _cells(picture.table),
            }
        )
    return sections


def _uncertain(analysis: Analysis) -> pd.DataFrame:
    """The rows without a clear outcome, least clear first, each with the reason."""
    result, prediction = analysis.result, analysis.result.of_rows()
    verdicts, interval = ask_verdicts(analysis.fresh_form(), result, prediction), prediction.interval
    if result.is_clustering:
        unsure = verdicts.sizes != 1
        reasons = np.where(verdicts.sizes == 0, "It is far from every cluster.", "It lies between clusters.")
        order = np.lexsort((interval.belief.max(axis=1), verdicts.sizes > 0))
    else:
        unsure = (verdicts.sizes != 1) | (interval.conflict >= 0.5)
        kinds = [interval.ignorance >= NO_EVIDENCE, interval.conflict > interval.ignorance]
        reasons = np.select(
            kinds, ["There is no evidence.", "The evidence disagrees."], "There is too little evidence."
        )
        order = np.argsort(interval.belief.max(axis=1), kind="stable")
    columns = {"outcome": verdicts.row_names, "why it is uncertain": reasons, "ignorance": interval.ignorance}
    columns["fits no cluster" if result.is_clustering else "conflict"] = interval.conflict
    return pd.DataFrame(columns, pd.Index(analysis.data.names, name="row")).iloc[order[unsure[order]]]


def _settings(analysis: Analysis, with_rows: bool) -> list[tuple[str, str]]:
    asked = (analysis.data_form.asked | analysis.form.asked).values()
    shown = [(c, value) for c, value in asked if with_rows or not re.fullmatch(r"row|hold|v\d+_\d+", c.key)]
    return [(control.label, control.describe(value)) for control, value in shown if control.describe(value)]


def workbook(analysis: Analysis) -> bytes:
    sheets = {"Results": full_table(analysis.fresh_form(), analysis.result)}
    if analysis.new_cases:
        cases = analysis.data.new_cases(analysis.new_cases.table)
        sheets["New cases"] = full_table(analysis.fresh_form(), analysis.result, cases)
    return to_xlsx(
        sheets | {"Settings": pd.DataFrame(_settings(analysis, True), columns=["setting", "value"])}
    )


def _render(template: str, analysis: Analysis, with_rows: bool, **content: Any) -> bytes:
    page = _TEMPLATES.get_template(template).render(
        analysis=analysis,
        method=analysis.result.method,
        date=datetime.date.today().isoformat(),
        settings=_settings(analysis, with_rows),
        versions=f"evcore {evcore.__version__}, "
        + ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "plotly")),
        plotly=get_plotlyjs(),
        **content,
    )
    return page.encode()


def report(analysis: Analysis, with_rows: bool = True) -> bytes:
    """Without `with_rows`, no row's name, values or position appears, in the text or in a figure."""
    uncertain = _uncertain(analysis)
    return _render(
        "report.html",
        analysis,
        with_rows,
        sections=_sections(analysis, with_rows),
        reasons=uncertain["why it is uncertain"].value_counts().to_dict(),
        uncertain=_cells(uncertain.head(_MAX_CASES)) if with_rows and len(uncertain) else None,
        n_uncertain=len(uncertain),
    )


def case_report(analysis: Analysis, case: Case, with_rows: bool = True) -> bytes:
    card = explain(analysis.result, case, with_rows)
    values = [
        (name, value if isinstance(value, str) else f"{value:.6g}")
        for name, value in card.case.values.items()
    ]
    record = ""
    if analysis.task == "classify":
        with suppress(InputError):  # Too few rows to hold any out.
            record = "How good is the model? " + analysis.picture(view="confusion").sentence
    guide = views_for(analysis.result)["explain"].guide
    return _render(
        "case.html",
        analysis,
        False,
        card=card,
        values=values,
        guide=guide,
        record=record,
        figure=portable(card.figure),
    )
