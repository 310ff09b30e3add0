import json

import pytest
from sklearn.datasets import load_digits

from credal_lab.server import frames
from credal_lab.sessions import render_queue, sessions


@pytest.fixture
def ask(visit, monkeypatch):
    monkeypatch.setattr(frames, "BROWSERS", sessions.BROWSERS)

    def frame(user, cookie=None, **asked):
        body = json.dumps({"step": user.query["step"][0], **asked}).encode()
        return json.loads(frames.frame(cookie or user.cookie, body))

    return frame


def test_a_frame_says_what_the_page_would_and_changes_nothing(visit, ask):
    user = visit("/cluster?data=penguins")
    address = user.url
    said = ask(user, key="delta", value=1.5)["sentence"]
    assert user.reload().url == address
    assert said == visit("/cluster?data=penguins&delta=1.5&lecture=0").sentence


def test_only_its_own_browser_gets_a_frame(visit, ask):
    user, other = visit("/classify?data=iris"), visit("/classify?data=iris")
    assert ask(user, key="k", value=3)["figure"]
    assert ask(user, other.cookie, key="k", value=3) == ask(user, "nobody", x=1, y=1) == {}


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"key": "data", "value": 1},
        {"key": "alpha", "value": 7},
        {"key": "k", "value": "many"},
        {"x": "nan", "y": 1},
    ],
)
def test_a_request_that_makes_no_sense_gets_no_picture(visit, ask, asked):
    assert ask(visit("/classify?data=iris"), **asked) == {}


def test_a_frame_gives_way_to_a_page(visit, ask, monkeypatch):
    user = visit("/classify?data=iris")
    monkeypatch.setattr(render_queue, "PAGES", render_queue.RenderQueue(seconds=600))
    with render_queue.PAGES.taking():
        assert ask(user, key="k", value=3) == {"busy": True}
    assert ask(user, key="k", value=3)["figure"]


def test_a_slow_fit_waits_for_the_release(visit, ask, monkeypatch):
    user = visit("/cluster?data=penguins")
    monkeypatch.setattr(frames, "_SECONDS", -1)
    assert ask(user, key="delta", value=1.7) == {}


def test_digits_open_on_the_rows_own_results_and_no_class_is_left_out(visit):
    digits = load_digits(as_frame=True).frame.head(600)
    digits["target"] = "digit " + digits["target"].astype(str)
    user = visit("/data").upload(("digits.csv", digits.to_csv(index=False).encode())).go("/classify")
    traces = user.screen.charts[0]["figure"]["data"]
    assert "would mislead" in user.text
    assert "heatmap" not in {trace["type"] for trace in traces}
    assert {trace["name"] for trace in traces if trace["showlegend"]} == {*digits["target"], "chosen case"}
    assert "of the 10 answers have a map here" in user.view("overview").text


def test_a_frame_gives_way_to_work_that_waits_for_a_worker(visit, ask, monkeypatch):
    user = visit("/classify?data=iris")
    monkeypatch.setattr(type(frames.WORKERS), "is_behind", True)
    assert ask(user, key="k", value=3) == {"busy": True}


@pytest.mark.parametrize(
    ("page", "slider"), [("classify", "Greatest trust (α)"), ("cluster", "Clusters (c)")]
)
def test_a_crowded_server_leaves_out_only_what_is_folded_away(visit, monkeypatch, page, slider):
    link = f"/{page}?data=penguins"
    value = 0.5 if page == "classify" else 2
    calm = visit(link).set(slider, value)
    monkeypatch.setattr(render_queue.RenderQueue, "is_crowded", True)
    hurried = visit(link).set(slider, value)
    assert set(calm.widgets) - set(hurried.widgets) >= {"Type exact values", "Explain"}
    assert set(hurried.paragraphs) < set(calm.paragraphs) and hurried.sentence == calm.sentence
    assert hurried.query | {"step": ""} == calm.query | {"step": ""}
    assert hurried.set("Data", "iris").widgets.keys() >= {"Type exact values", "Explain"}
