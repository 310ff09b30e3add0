"""Pointing at rows, and saying whether they go together."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import (
    ANSWERS,
    KINDS,
    MAX_ANSWERS,
    MAX_APART,
    MAX_TOGETHER,
    Answer,
    answers_of,
)
from credal_lab.analysis.plane_choice import rows_within
from credal_lab.phrases import cut_note
from credal_lab.ui import pictures, widgets
from credal_lab.ui.chart import Handling
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.views.steer import ASKING, PICKED, STEER, answer_outcome, question, side_by_side

_MAX_LINES = 5000
_MAX_COLUMNS = 40


class Steering:
    def __init__(self, ui: Page, result: Clustering) -> None:
        self.ui = ui
        self.result = result
        self.numbers = (result.data.rows + 1).tolist()

    def show(self) -> DeltaGenerator:
        """Returns a place between the sentence and the chart."""
        ui, result = self.ui, self.result
        picture = result.picture()
        with (heading := st.container(gap=None)):
            paragraph(picture.sentence)
        left, right = st.columns([2, 1])
        with left:
            handling = Handling(self._clicked, self._enclosed, partial(rows_within, result), lasso_first=True)
            scene = result.data.digest
            pictures.chart(picture.figure, picture.sentence, "steered", scene, handling, ui.presenting)
        with right:
            if result[ASKING]:
                self._ask()
            else:
                self._choose()
            self._list_answers()
        self._table()
        aside(*picture.notes, STEER.guide)
        return heading

    def _pick(self, numbers: Sequence[int]) -> None:
        distinct = list(dict.fromkeys(numbers))
        if len(distinct) > MAX_TOGETHER:
            self.ui.tell(
                f"That is {len(distinct):,} rows. Choose up to {MAX_TOGETHER}; a few are usually enough.",
                True,
            )
        else:
            self.ui.set(picked=distinct, ask=False)

    def _enclosed(self, positions: Sequence[int]) -> None:
        self._pick([*self.result[PICKED], *(self.numbers[position] for position in positions)])

    def _clicked(self, x: float, y: float, position: int | None) -> None:
        if position is not None:
            picked, number = self.result[PICKED], self.numbers[position]
            self._pick([each for each in picked if each != number] if number in picked else [*picked, number])

    def _store(self, answers: Sequence[Answer]) -> None:
        if len(answers) > MAX_ANSWERS:
            self.ui.tell(f"There is room for {MAX_ANSWERS} answers. Remove some first.", True)
            return
        changed = self.ui.workspace.changed(self.ui.name, pairs=[each.text for each in answers])
        self.ui.change(changed.without(self.ui.name, PICKED.key, *([] if answers else [ANSWERS.key])))

    def _button(self, label: str, kind: str, rows: Sequence[int], **looks: Any) -> None:
        answer = Answer(kind, rows)
        answers = [*(each for each in answers_of(self.result.setup) if each.text != answer.text), answer]
        widgets.action(label, f"add {answer.text}", partial(self._store, answers), **looks)

    def _choose(self) -> None:
        picked = self.result[PICKED]
        names = dict(zip(self.numbers[:_MAX_LINES], self.result.data.names, strict=False))
        if len(set(names.values())) < len(names):
            names = {number: f"{name} (row {number})" for number, name in names.items()}
        if len(picked) <= MAX_APART and set(picked) <= set(names):
            label = "Click or lasso rows, or name them"
            widgets.choose(st.multiselect, label, PICKED.key, names, list(picked), self._pick)
        else:
            paragraph(f"{len(picked):,} rows are chosen.", "readout")
        n_clusters = len(self.result.titles)
        too_many = len(picked) > min(n_clusters, MAX_APART)
        why_not = f"{len(picked)} rows cannot all be apart in {n_clusters} clusters." if too_many else None
        with st.container(horizontal=True):
            self._button("Together", "same", picked, type="primary", disabled=len(picked) < 2)
            self._button(
                "Apart", "apart", picked, type="primary", disabled=len(picked) < 2 or too_many, help=why_not
            )
            if picked:
                st.button("Clear", on_click=self.ui.unset, args=[PICKED.key])
            else:
                st.button(ASKING.label, help=ASKING.help, on_click=self.ui.set, kwargs={ASKING.key: True})

    def _ask(self) -> None:
        positions = question(self.result)
        if positions is None:
            paragraph("There is no pair left to ask about.", "readout")
        else:
            paragraph("Are these two of the same kind?", "readout")
            table = side_by_side(self.result, positions)
            pictures.table(table, "The two rows", None, height=38 + 30 * min(len(table), 6))
        with st.container(horizontal=True):
            if positions is not None:
                rows = [self.numbers[position] for position in positions]
                self._button("Same", "same", rows, type="primary")
                self._button("Different", "apart", rows, type="primary")
                self._button("Don't know", "skip", rows)
            st.button("Stop asking", on_click=self.ui.unset, args=[ASKING.key])

    def _list_answers(self) -> None:
        answers = answers_of(self.result.setup)
        if not answers:
            return
        with st.container(height=190 if len(answers) > 4 else "content", border=False):
            for answer in reversed({each.text: each for each in answers}.values()):
                remark = answer_outcome(self.result, answer)
                label = f"{answer.names(self.result.data)}: {KINDS[answer.kind]}"
                widgets.action(
                    literal(label) + (f" :red[**({remark})**]" if remark else ""),
                    f"remove {answer.text}",
                    partial(self._store, [each for each in answers if each.text != answer.text]),
                    help="Remove this answer.",
                    icon=":material/close:",
                    type="tertiary",
                )
        if len(answers) > 1:
            widgets.action("Remove all answers", "all", partial(self._store, []))

    def _table(self) -> None:
        data = self.result.data
        listed = self.numbers[:_MAX_LINES]
        table = pd.DataFrame() if data.is_matrix else data.frame.iloc[:_MAX_LINES, :_MAX_COLUMNS].copy()
        table.insert(0, "its cluster", self.result.statuses.row_names[:_MAX_LINES], allow_duplicates=True)
        table.insert(0, "row", data.names[:_MAX_LINES], allow_duplicates=True)
        picked = self.result[PICKED]

        def store(lines: Sequence[int]) -> None:
            self._pick(
                [number for number in picked if number > listed[-1]] + [listed[line] for line in lines]
            )

        ticked = [line for line, number in enumerate(listed) if number in picked]
        widgets.ticking_table(table, "The rows, to choose from", "steer", self.result.digest, ticked, store)
        aside("In the table, Space ticks a row.", cut_note(len(listed), len(self.numbers), "lines"))
