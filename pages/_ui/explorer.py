"""The Classify and Cluster pages: data, method, view, picture."""

from collections.abc import Mapping
from urllib.parse import urlencode

import streamlit as st

from evcore.analysis import tables
from evcore.analysis.analysis import Analysis, analyse
from evcore.analysis.case import settings_for_click
from evcore.analysis.dataset import LABEL_KINDS
from evcore.analysis.explanation import Card
from evcore.analysis.methods import ask_estimator
from evcore.analysis.upload import Upload
from evcore.analysis.views import ask_view, views_for
from evcore.analysis.views.base import Picture, View
from pages._ui import pictures
from pages._ui.chart import chart
from pages._ui.handover import download, download_case, handover
from pages._ui.page import Page, page
from pages._ui.sources import choose_source, uploader
from pages._ui.text import aside, literal, paragraph


def explore(task: str) -> None:
    with page(task) as ui:
        source = choose_source(ui)
        analysis = analyse(
            task,
            source,
            ui.form("columns", hidden=True),
            ui.form(),
            ui.workspace.new_cases.get(ui.workspace.shelf),
        )
        result, views = analysis.result, views_for(analysis.result)
        key = ask_view(analysis.form, result)
        for warning in result.warnings:
            ui.messages.warning(literal(warning), icon=":material/warning:")
        # The picture is sent first, as it is what the user waits for.
        with ui.refusals():
            _picture(ui, analysis, views[key], key)
        if not ui.presenting:
            with ui.header:
                _header(ui, analysis, views, key)
        aside(
            _about(analysis),
            *analysis.data_form.notes,
            *analysis.data.notes,
            *analysis.form.notes,
            source.credit and f"Data: {source.credit}",
        )
        pictures.formulas(ui, result.method)


def _picture(ui: Page, analysis: Analysis, view: View, key: str) -> None:
    picture = view.draw(analysis.form, analysis.result)
    plane = picture.plane

    def select(x: float, y: float, position: int | None) -> None:
        assert plane is not None
        ui.set(**settings_for_click(plane, x, y, position))

    pictures.show(ui, picture, scene=f"{key}/{analysis.data.digest}", on_click=select if plane else None)
    _below(ui, analysis, picture, key)
    hint = "Click anywhere for the masses there." if plane and not analysis.data.is_matrix else ""
    aside(view.guide, hint, *picture.notes)


def _header(ui: Page, analysis: Analysis, views: Mapping[str, View], key: str) -> None:
    group = views[key].group
    firsts = {view.group: name for name, view in reversed(list(views.items()))}
    groups = {firsts[view.group]: view.group for view in views.values()}
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.switch("view", "Kind of view", groups, firsts[group])
        st.space("stretch")
        handover(ui, analysis)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.switch(
            "view",
            "View",
            {name: view.label for name, view in views.items() if view.group == group},
            key,
            st.pills,
        )
        if key == "compare":
            form = analysis.fresh_form()
            ask_estimator(form, analysis.task, analysis.data)
            pin = {"pinned": urlencode(form.values(), doseq=True), "against": "pinned"}
            st.button(
                "Pin this result",
                icon=":material/keep:",
                on_click=ui.set,
                kwargs=pin,
                help="Keeps it on the right while you change the settings.",
            )


def _about(analysis: Analysis) -> str:
    """What the model was given, and what it chose for itself."""
    data, model, labels = analysis.data, analysis.model, analysis.recipe.labels
    if data.is_matrix:
        return ""
    names = list(data.frame)
    text = (
        f"Features{', scaled' * data.encoder.scale}: "
        f"{', '.join(names[:12])}{f' and {len(names) - 12} more' * (len(names) > 12)}."
    )
    if labels and analysis.task == "classify":
        text += f" Labels come from: {LABEL_KINDS[labels['kind']].lower()}."
    settings = model.get_params()
    for name, symbol in (("n_neighbors", "K"), ("gamma", "γ"), ("penalty", "λ"), ("delta", "δ")):
        if name in settings and (settings[name] is None or isinstance(settings[name], str)):
            found = getattr(model, f"{name}_")
            text += (
                f" The fit chose {symbol} = "
                f"{', '.join(f'{value:.3g}' for value in (found[:12] if name == 'gamma' else [found]))}."
            )
    return text


def _below(ui: Page, analysis: Analysis, picture: Picture, key: str) -> None:
    if picture.rows is not None:
        _linked_table(ui, analysis, picture)
    if picture.card:
        _card(ui, analysis, picture.card, whole=key != "explain")
    if picture.rows is None and picture.table is not None:
        pictures.table(picture.table, picture.sentence)
    if key == "rows" and analysis.task == "classify":
        _new_cases(ui, analysis)


def _card(ui: Page, analysis: Analysis, card: Card, whole: bool) -> None:
    values = ", ".join(
        f"{name} {value if isinstance(value, str) else f'{value:.4g}'}"
        for name, value in list(card.case.values.items())[:3]
    )
    paragraph(
        f"{card.case.title}{f' ({values})' * (0 < len(card.case.values) <= 3)}. Masses: {card.masses}. "
        f"{card.sentence * whole}",
        "readout",
    )
    for warning in card.warnings:
        (st if whole else ui.messages).warning(literal(warning), icon=":material/warning:")
    if whole:
        chart(card.figure, card.sentence, "card")
    aside(card.remarks)
    with st.container(horizontal=True):
        download_case(ui, analysis, card.case)
        if whole:
            st.button("Change its values", on_click=ui.set, kwargs={"view": "explain"})
            st.button("Clear the selection", on_click=ui.unset, args=("row",))


def _linked_table(ui: Page, analysis: Analysis, picture: Picture) -> None:
    if picture.table is None or (positions := picture.rows) is None:
        return
    chosen = picture.card.case.position if picture.card else None
    st.session_state["row_table"] = {"selection": {"rows": (positions == chosen).nonzero()[0].tolist()}}

    def select() -> None:
        ui.unset("row")
        for line in st.session_state["row_table"]["selection"]["rows"]:
            ui.set(row=int(analysis.data.rows[positions[line]]) + 1)

    pictures.table(
        picture.table,
        "The rows and their results",
        key="row_table",
        on_select=select,
        selection_mode="single-row",
        height=220,
    )


def _new_cases(ui: Page, analysis: Analysis) -> None:
    def take(uploads: list[Upload]) -> None:
        for upload in uploads:
            source = upload.read({"kind": "table"})
            analysis.data.new_cases(source.table)
            ui.workspace.new_cases[ui.workspace.shelf] = source

    uploader(
        "Predict new cases from a second file",
        "new_cases",
        "Its columns are matched to the features by name, in any order.",
        take,
    )
    if source := analysis.new_cases:
        cases = analysis.data.new_cases(source.table)
        found = tables.full_table(analysis.fresh_form(), analysis.result, cases)
        paragraph(f"Decisions for the {len(found):,} new cases in {source.title}.")
        aside(*source.table.notes, *cases.notes)
        added = list(found)[source.table.frame.shape[1] :]
        pictures.table(found[added].set_axis(found.index + 1).rename_axis("row").head(5000), "The new cases")
        download(
            "New cases as CSV",
            "new_cases.csv",
            lambda: tables.to_csv(found),
            "Your rows, with the result for each.",
        )
