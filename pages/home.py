import streamlit as st

from credal_lab.features.home.opening import opening_map
from credal_lab.server import hosting
from credal_lab.ui.components import component
from credal_lab.ui.text import aside, paragraph

WAYS_IN = [
    (
        "lessons",
        "Take the course",
        "Lessons with live pictures to move, and questions to answer.",
    ),
    (
        "data",
        "Bring your own table",
        "Upload a spreadsheet, or draw points. It stays on the machine that runs this app.",
    ),
    (
        "classify",
        "Classify",
        "See where the evidence favours a class, where it is silent and where it disagrees.",
    ),
    ("cluster", "Cluster", "Find groups, the rows between them, and the rows that fit nowhere."),
    ("combine", "Combine evidence", "Type mass functions and see the working, rule by rule."),
    ("figures", "See the classic figures", "The examples of Thierry Denœux's lectures, computed live."),
]

st.title("Credal Lab")
paragraph(
    "Classify and cluster with belief functions, which can say “one of these two” and “I don't know” "
    "where a probability has to pick a number."
)
component("home")(key="opening", data=opening_map())
upload = st.container()
with st.grid(3):
    for name, title, text in WAYS_IN:
        with st.container(border=True, height="stretch"):
            st.page_link(f"pages/{name}.py", label=f"**{title}**", icon=":material/arrow_forward:")
            aside(text)

# The map is on screen by now; only the upload needs the numerical libraries.
hosting.wait_for_libraries()
from credal_lab.ui import uploads  # noqa: E402
from credal_lab.ui.page import page  # noqa: E402

with page("home") as ui, upload:
    uploads.uploader(
        ui,
        "Try your own table: CSV, Excel, SPSS and more",
        "It stays on the machine that runs this app.",
        uploads.take_and_show,
    )
