"""The app with `st.plotly_chart` in place of its own chart, as a yardstick."""

from typing import Any

import streamlit as st

import app as credal_lab
from pages._ui import pictures, server


def plain_chart(figure: dict[str, Any], *_: Any, **__: Any) -> None:
    st.plotly_chart(figure, key="chart", theme=None, on_select="rerun")


pictures.chart = plain_chart
app = st.App(credal_lab.main, lifespan=server.lifespan)
