"""Reports for readers who have never met the theory: one HTML file that opens offline."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

import evcore
from credal_lab.analysis.analysis import Analysis, is_classification
from credal_lab.analysis.case import case_of
from credal_lab.charts.figure import portable
from credal_lab.drafts import Added, Draft
from credal_lab.export.reporters.base import Part, Reporter
from credal_lab.export.tables import settings_in_words
from credal_lab.paths import ASSETS
from credal_lab.phrases import cell, joined
from credal_lab.views import rows
from credal_lab.views.card import explain
from credal_lab.wording.trust import trust_line
from evcore._utils.progress import part_of
from evcore.errors import InputError
from evcore.evaluation.rows import SMALL_SET

_PHONE_LAYOUT = ASSETS / "phone.js"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "plotly")
_TERMS = {
    "Mass": "a share of the evidence. It can go to one answer, or to several together when the evidence "
    "cannot tell them apart.",
    "Belief": "the least support that the evidence gives an answer, from 0 to 1.",
    "Plausibility": "the most support that it could give. A wide gap from belief means that little is known; "
    "it is no confidence interval.",
    "Ignorance": "the share of the evidence that favours no answer.",
    "Conflict": "how much the pieces of evidence contradict each other.",
    "Loss": "the cost that was set for a wrong decision, or for passing a case on. Unless the settings say "
    "otherwise, an error costs 1.",
    "Pignistic": "evidence that cannot tell answers apart is shared equally among them.",
    "Outlier": "a row that resembles none of the groups. It may be an error in the data, or something new.",
}


def _in_a_table(value: Any) -> str:
    if isinstance(value, Integral):
        return f"{value:,}"
    return cell(round(value, 3)) if isinstance(value, float) else str(value)


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
TEMPLATES.filters["cell"] = _in_a_table


def reporter_of(result: Analysis, with_rows: bool = True) -> Reporter:
    return result.task.reporter(result, with_rows)


def _terms_in(text: str) -> dict[str, str]:
    return {
        term: meaning
        for term, meaning in _TERMS.items()
        if re.search(rf"(?<!log )\b{term}", text, re.IGNORECASE)
    }


def _added(reporter: Reporter, picture: Added) -> Sequence[Part]:
    try:
        first, *rest = reporter.redrawn(picture.given)
    except InputError as error:
        return [Part(f"A picture that was added can no longer be drawn. {error}")]
    # The caption of a picture that is withheld would tell what it showed.
    return [replace(first, caption=picture.caption if first.figure else ""), *rest]


def _sections(reporter: Reporter, draft: Draft) -> list[tuple[str, Sequence[Part]]]:
    chosen = {key: each for key, each in reporter.sections().items() if key not in draft.omitted}
    sections = []
    for number, section in enumerate(chosen.values()):
        with part_of("Writing the report", number, len(chosen)):
            sections.append((section.title, section.parts()))
    if added := [part for picture in draft.pictures for part in _added(reporter, picture)]:
        sections.insert(len(sections) - ("method" in chosen), ("Pictures chosen by the author", added))
    return sections


def _render(template: str, plotly_address: str = "", **content: Any) -> bytes:
    versions = [f"evcore {evcore.__version__}", *(f"{name} {version(name)}" for name in _LIBRARIES)]
    page = TEMPLATES.get_template(template).render(
        date=datetime.date.today().isoformat(),
        versions=", ".join(versions),
        plotly="" if plotly_address else get_plotlyjs(),
        plotly_address=plotly_address,
        phone=_PHONE_LAYOUT.read_text(encoding="utf-8"),
        **content,
    )
    return page.encode()


def write(reporter: Reporter, draft: Draft, plotly_address: str = "") -> bytes:
    """With `plotly_address`, a preview, which leaves out the 5 MB of plotly.js."""
    sections = _sections(reporter, draft)
    said = " ".join(part.words for _, parts in sections for part in parts)
    title = draft.title or reporter.title
    content = {"title": title, "draft": draft, "sections": sections, "terms": _terms_in(said)}
    return _render("report.html", plotly_address, reporter=reporter, **content)


def case_report(result: Analysis) -> bytes:
    card = explain(result, case_of(result.setup))
    kept = np.flatnonzero(result.verdicts(result.fit.of_case(card.case)).members[0])
    return _render(
        "case.html",
        result=result,
        trust=trust_line(result) if is_classification(result) else "",
        terms=_terms_in(f"mass belief plausibility ignorance {result.task.conflict_name}"),
        settings=settings_in_words(result, with_rows=False),
        card=card,
        kept=joined([result.titles[k] for k in kept]) if len(kept) > SMALL_SET else "",
        values=[(name, cell(value, 6)) for name, value in card.case.values.items()],
        guide=rows.ONE_CASE.guide,
        figure=portable(card.figure),
    )
