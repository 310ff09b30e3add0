"""Using the app through Streamlit's AppTest, with a history and an address bar as a browser has them."""

import asyncio
import html
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from streamlit.testing.v1 import AppTest

from credal_lab.charts.figure import portable
from tests.support import ROOT

WIDGETS = (
    "selectbox multiselect slider select_slider number_input toggle text_input text_area checkbox radio "
    "button_group"
)


@dataclass
class Screen:
    """What one run sent to the components."""

    cookie: str
    is_from_history: bool = False
    signals: dict = field(default_factory=dict)
    charts: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    file: bytes | None = None
    columns: dict | None = None
    current = None


def run_loop(work):
    """In a thread, since Playwright's loop may hold this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def plain(label):
    return re.sub(r"\\(.)", r"\1", label).replace("\u2060", "")


class User:
    def __init__(self, cookie):
        self.cookie = cookie
        self.history = []

    def open(self, link):
        """In a new session, as after a reload."""
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=300)
        return self.go(link)

    def go(self, link, is_from_history=False):
        address = urlsplit(link)
        self.app.switch_page(f"pages/{address.path.strip('/') or 'home'}.py")
        self.app.query_params = parse_qs(address.query, keep_blank_values=True)
        return self.run(is_from_history)

    def run(self, is_from_history=False):
        self.screen = Screen.current = Screen(self.cookie, is_from_history)
        self.app.run()
        assert not self.app.exception, "\n".join(
            [self.app.exception[0].message, *self.app.exception[0].stack_trace]
        )
        self.app.switch_page(f"pages/{self.tab.page}.py")
        self.url = f"/{self.tab.page}?{self.screen.signals['query']}"
        self.app.query_params = self.query
        if self.history and self._step(self.history[-1]) == self._step(self.url):
            self.history.pop()
        self.history.append(self.url)
        return self

    @staticmethod
    def _step(url):
        return parse_qs(urlsplit(url).query).get("step")

    def reload(self):
        return self.open(self.url)

    def back(self):
        self.history.pop()
        return self.go(self.history[-1], is_from_history=True)

    def new_tab(self, link):
        return User(self.cookie).open(link)

    @property
    def tab(self):
        return self.app.session_state["tab"]

    @property
    def query(self):
        return parse_qs(urlsplit(self.url).query, keep_blank_values=True)

    @property
    def widgets(self):
        return {plain(each.label): each for kind in WIDGETS.split() for each in getattr(self.app, kind)}

    def __getitem__(self, label):
        return self.widgets[label].value

    def set(self, label, value):
        if label == "Method" and value not in self.widgets[label].format_func.__self__:
            return self.set(label, "more").set("More methods", value)
        self.widgets[label].set_value(value)
        return self.run()

    def choose(self, label, option):
        """An option by the start of its label."""
        widget = self.widgets[label]
        (text,) = [each for each in widget.options if each.startswith(option)][:1]
        labels = widget.format_func.__self__
        return self.set(label, next(key for key in labels if labels[key] == text))

    def view(self, key):
        return self.call(lambda tab: setattr(tab, "workspace", tab.workspace.changed(tab.page, view=key)))

    def edit(self, **settings):
        """For the tables of cells, which AppTest cannot type in."""
        return self.call(lambda tab: setattr(tab, "workspace", tab.workspace.changed(tab.page, **settings)))

    @property
    def roles(self):
        """By name, in the Data page's list of columns."""
        return {line["name"]: line["role"] for line in self.screen.columns["lines"]}

    def call(self, action):
        action(self.tab)
        self.tab.step = ""
        return self.run()

    def click_at(self, x, y, position=None):
        self.screen.charts[0]["click"](x, y, position)
        return self.run()

    @property
    def buttons(self):
        return {plain(button.label): button for button in self.app.button}

    def press(self, label):
        self.buttons[label].click()
        return self.run()

    def follow(self, label):
        *_, link = [each.proto for each in self.app.get("page_link") if each.proto.label == label]
        return self.go(f"/{link.page}?{link.query_string}")

    def upload(self, *files, index=0):
        """Each file is a path, or a name with its bytes."""
        pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        sent = [(name, content, "application/octet-stream") for name, content in pairs]
        uploader = self.app.file_uploader[index]
        uploader.set_value(sent if uploader.accept_multiple_files else sent[0])
        return self.run()

    def download(self, label):
        return self.press(label).screen.file

    def told(self, kind):
        """The typed findings of that kind among this run's notes."""
        return [note.finding for note in dict.fromkeys(self.screen.notes) if isinstance(note.finding, kind)]

    @property
    def messages(self):
        kinds = (self.app.error, self.app.warning, self.app.info, self.app.success)
        return " ".join(plain(each.value) for kind in kinds for each in kind)

    @property
    def paragraphs(self):
        bodies = [each.proto.body for each in self.app.get("html") if "<style" not in each.proto.body]
        return [html.unescape(re.sub("<[^>]+>", " ", body)).strip() for body in bodies]

    @property
    def sentence(self):
        first = next(
            each.proto.body for each in self.app.get("html") if 'class="sentence"' in each.proto.body
        )
        return html.unescape(re.sub("<[^>]+>", "", first))

    @property
    def text(self):
        return " ".join([self.messages, *self.paragraphs])

    @property
    def picture(self):
        return portable(self.screen.charts[0]["figure"])
