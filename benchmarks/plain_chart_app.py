"""The app with `st.plotly_chart` in place of its own chart, as a yardstick."""

from typing import Any

import streamlit as st

import app as navigation
from credal_lab.server import hosting
from credal_lab.ui import pictures


def plain_chart(figure: dict[str, Any], *_: Any, **__: Any) -> None:
    st.plotly_chart(figure, key="chart", theme=None, on_select="rerun")


pictures.chart = plain_chart
app = st.App(navigation.main, lifespan=hosting.lifespan)
