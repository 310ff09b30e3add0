"""The ways to group a table, beneath the picture. Nothing changes until one is adopted."""

from functools import partial

import numpy as np
import streamlit as st

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.groupings import groupings_of, splits_among
from credal_lab.analysis.stability import own_stability
from credal_lab.features.explorer.unasked import once_the_user_pauses
from credal_lab.phrases import sentences
from credal_lab.ui.chart import chart
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.views.groupings import WAYS_TO_GROUP, small_picture, split_picture
from credal_lab.views.partition import PARTITION
from credal_lab.wording.groupings import grouping_facts, grouping_title, groupings_sentence, split_sentence
from evcore.errors import InputError

# A larger table is searched only when the user asks.
_MAX_CELLS = 2_000_000
_MAX_COLUMNS = 1000


def offer_groupings(ui: Page, result: Clustering) -> None:
    """For the user's own table, on the view that it opens on."""
    is_opening_view = result.view.label == PARTITION.label
    if result.source.key or not is_opening_view or result.fit.is_steered or not WAYS_TO_GROUP.suits(result):
        return
    X = result.data.X
    if X.size <= _MAX_CELLS and X.shape[1] <= _MAX_COLUMNS:
        with st.container(key="groupings"):
            _offer(ui, result)
    else:
        st.button("Look for other ways to group", on_click=ui.set, kwargs={"view": "count"})


def _found(result: Clustering) -> list[Clustering]:
    try:
        groupings = groupings_of(result)
        for grouping in groupings:
            own_stability(grouping)
    except InputError:  # Nobody asked, so nobody is refused. The view says why.
        return []
    return groupings


@st.fragment
def _offer(ui: Page, result: Clustering) -> None:
    def show(groupings: list[Clustering]) -> None:
        is_better = result.fit.is_chance and not groupings[0].fit.is_chance
        despite = "The one above does not." if is_better else ""
        paragraph(sentences(groupings_sentence(groupings), despite), "readout")
        show_cards(ui, result, groupings, with_pictures=True)
        for split in splits_among(groupings):
            aside(split_sentence(split))
            chart(split_picture(split, groupings), split_sentence(split), f"split{split.fine}")

    once_the_user_pauses(ui, "Looking for other ways to group these rows…", partial(_found, result), show)


def _are_alike(first: Clustering, second: Clustering) -> bool:
    is_same_partition = np.array_equal(first.model.masses_.values, second.model.masses_.values)
    return is_same_partition and first.fit.is_chance == second.fit.is_chance


def show_cards(
    ui: Page, result: Clustering, groupings: list[Clustering], with_pictures: bool = False
) -> None:
    places = st.columns(3 if with_pictures else len(groupings))
    for number, (grouping, place) in enumerate(zip(groupings, places, strict=False), 1):
        title = f"{number}. {grouping_title(grouping)}"
        with place, st.container(border=True, height="stretch", gap="xsmall"):
            if with_pictures:
                chart(small_picture(grouping), title, f"grouping{number}", result.data.digest)
            st.markdown(f"**{literal(title)}**")
            aside(grouping_facts(grouping))
            is_in_use = _are_alike(grouping, result)
            label = f"Way {number} is in use" if is_in_use else f"Use way {number}"
            if st.button(label, disabled=is_in_use, width="stretch"):
                ui.change(ui.workspace.with_given(ui.name, grouping.given))
                ui.unset("view")
                st.rerun()
