"""Reports for readers who have never met the theory: one HTML file that opens offline."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

import evcore
from evcore.errors import InputError
from evcore.lab.charts.figure import Spec, portable, without_rows
from evcore.lab.results.card import explain
from evcore.lab.results.case import CASE_CONTROLS, ROW, case_of
from evcore.lab.results.classification import SECOND_LOOK, Classification
from evcore.lab.results.clustering import Clustering
from evcore.lab.results.plane import HOLD
from evcore.lab.results.quality import quality_line
from evcore.lab.results.result import Result
from evcore.lab.results.selection import SELECTED
from evcore.lab.results.trust import trust_line
from evcore.lab.results.view import View
from evcore.lab.results.wording import cell, first_few, sentences
from evcore.lab.settings.controls import current
from evcore.lab.views import rows
from evcore.lab.views.steer import ASKING, PICKED, STEER
from pages._export.tables import settings_in_words

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.filters["first_few"] = first_few
_PHONE_LAYOUT = Path(__file__).parent.parent / "_ui" / "assets" / "phone.js"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "plotly")
_MAX_CASES = 30
_MAX_TABLE_LINES = 60
_MAX_TABLE_COLUMNS = 10


@dataclass(frozen=True)
class _Section:
    title: str
    sentence: str
    guide: str = ""
    figure: Spec | None = None
    table: dict[str, Any] | None = None
    lines: Sequence[str] = ()


def _cells(table: pd.DataFrame | None) -> dict[str, Any] | None:
    if table is None:
        return None
    part = table.iloc[:_MAX_TABLE_LINES, :_MAX_TABLE_COLUMNS]
    lines = [
        [f"{each:.3f}" if isinstance(each, float) else each for each in line] for line in part.itertuples()
    ]
    return {"head": [table.index.name or "", *part.columns], "lines": lines, "cut": part.shape != table.shape}


def _section(result: Result[Any], view: View, with_rows: bool) -> _Section:
    if not with_rows and current(view.reveals_rows, result):
        return _Section(view.label, "Left out: it would reveal individual rows.")
    if ROW not in view.controls:
        result = result.without(*CASE_CONTROLS)
    try:
        picture = view.draw(result.without(ASKING, PICKED, SELECTED))
    except InputError as error:
        return _Section(view.label, f"Not available. {error}")
    whole = {name: picture.figure[name] for name in ("data", "layout")}
    figure = portable(whole if with_rows else without_rows(whole))
    return _Section(
        view.label,
        picture.sentence,
        sentences(view.guide, *picture.notes),
        figure,
        _cells(picture.table),
        picture.lines,
    )


def _sections(result: Result[Any], with_rows: bool) -> list[_Section]:
    """The task's own, and the view on screen, unless that only lists the rows."""
    keys = [
        result.usual(result.task.view_choice) if key == "overview" else key
        for key in result.task.report_views
    ]
    views = [result.views[key] for key in dict.fromkeys(keys) if key in result.views]
    if isinstance(result, Clustering) and result.is_steered:
        views.append(STEER)
    if result.view not in (*views, STEER, rows.CLASSIFIED_ROWS, rows.CLUSTERED_ROWS):
        views.append(result.view)
    return [_section(result, view, with_rows) for view in views]


def _uncertain(result: Result[Any]) -> pd.DataFrame:
    """The rows without a clear outcome, least clear first, each with the reason."""
    prediction = result.of_rows()
    interval = prediction.interval
    verdicts = result.verdicts(prediction)
    reasons = result.doubts(prediction)
    recorded = result.record_columns(np.arange(len(reasons)), prediction).get("recorded class")
    columns = {
        **(
            {"outcome": verdicts.row_names}
            if recorded is None
            else {"predicted": verdicts.row_names, "recorded": recorded}
        ),
        "why it is uncertain": reasons,
        "ignorance": interval.ignorance,
        result.conflict_name: interval.conflict,
    }
    order = np.lexsort((interval.belief.max(axis=1), verdicts.sizes > 0))
    return pd.DataFrame(columns, pd.Index(result.data.names, name="row")).iloc[order[reasons[order] != ""]]


def _render(template: str, result: Result[Any], **content: Any) -> bytes:
    versions = [f"evcore {evcore.__version__}", *(f"{name} {version(name)}" for name in _LIBRARIES)]
    page = _TEMPLATES.get_template(template).render(
        result=result,
        method=result.method,
        clustering=not result.task.supervised,
        trust=trust_line(result) if isinstance(result, Classification) else "",
        quality=quality_line(result) if isinstance(result, Clustering) else "",
        second_look=SECOND_LOOK,
        date=datetime.date.today().isoformat(),
        versions=", ".join(versions),
        plotly=get_plotlyjs(),
        phone=_PHONE_LAYOUT.read_text(encoding="utf-8"),
        **content,
    )
    return page.encode()


def report(result: Result[Any], with_rows: bool = True) -> bytes:
    """Without `with_rows`, no row's name, values or position appears, in the text or in a figure."""
    if not with_rows:
        result = result.without(HOLD, *CASE_CONTROLS)
    uncertain = _uncertain(result)
    return _render(
        "report.html",
        result,
        settings=settings_in_words(result, with_rows),
        sections=_sections(result, with_rows),
        reasons=uncertain["why it is uncertain"].value_counts().to_dict(),
        uncertain=_cells(uncertain.head(_MAX_CASES)) if with_rows and len(uncertain) else None,
        n_uncertain=len(uncertain),
    )


def case_report(result: Result[Any], with_rows: bool = True) -> bytes:
    """Without `with_rows`, the case has no name, values or recorded class, and its neighbours no names."""
    card = explain(result, case_of(result), with_rows)
    return _render(
        "case.html",
        result,
        settings=settings_in_words(result, with_rows=False),
        card=card,
        values=[(name, cell(value, 6)) for name, value in card.case.values.items()],
        guide=rows.ONE_CASE.guide,
        figure=portable(card.figure),
    )
