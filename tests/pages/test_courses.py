"""A lecturer's own course: its lessons, its tables, its mistakes, and its export."""

import json
import re
import sys

import pytest
from streamlit import net_util

from credal_lab.charts.figure import portable
from credal_lab.export.script import script
from credal_lab.features.course import commands, folder
from credal_lab.features.course.formulas import mathml
from credal_lab.features.course.questions import read_question
from credal_lab.inputs import source
from credal_lab.server import launcher
from credal_lab.settings.findings import UnknownKey
from credal_lab.tasks import from_link
from credal_lab.ui.qr_code import address_for_others
from evcore import InputError, open_analysis
from tests.pages.checks import run_script
from tests.support import DATASETS, dataset

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
LESSON = """# Shore crabs

Some $x^2$,<!-- hidden --> <script>alert(1)</script> and [the next](week10.md).

![Two groups](/cluster?data=crabs&method=ecm&c=2 "c, alpha")

![Again](http://localhost:8501/cluster?data=crabs&c=4&step=0badf00d "c")

```number
How much?
[x] 1/3 ± 0.01
    Well done.
[ ] 0.5
    Too much.
```
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A folder. The app forgets it, and its tables, after the test."""
    monkeypatch.setattr(folder, "_served", [])
    monkeypatch.setattr(source, "_ADDED", {})
    (path := tmp_path / "course").mkdir()
    # As Notepad and a French Excel save them.
    (path / "week2.md").write_text(LESSON, encoding="utf-8-sig", newline="\r\n")
    (path / "week10.md").write_text("---\nauthor: me\n---\nLater\n=====\n")
    dataset("iris").to_csv(path / "crabs.csv", index=False, sep=";", decimal=",")
    yield path
    source.NAMED_SOURCES.pop("crabs", None)


def test_a_course_is_served_in_place_of_ours(course, visit):
    folder.serve(commands.checked(course))
    user = visit("/lessons")
    assert user.widgets["**The course**"].options == ["Shore crabs", "Later"]
    assert user.picture == portable(from_link("cluster", {"data": "crabs", "c": 2}).picture().figure)
    assert "[the next](lessons?lesson=week10)" in " ".join(each.value for each in user.app.markdown)
    user.app.slider[-1].set_value(3)
    assert (user.run().query["c.2"], "c" in user.query) == (["3"], False)
    for guess, verdict in {
        "33%": "Right.** Well done.",
        "0,5": "Too much.",
        "7": "Not quite.",
        "x": "Type a",
    }.items():
        assert verdict in user.set("Your answer to question 1", guess).messages
    assert "Type a number" in user.reload().messages and "Type a number" not in visit(user.url).messages
    assert "Clear my answers" in user.buttons
    assert (user.press("Clear my answers")["Your answer to question 1"], user.messages) == ("", "")
    assert "back at the lesson's settings" in visit("/lessons?lesson=week2&c=two").messages
    assert visit("/lessons?lesson=week2&detla=2").told(UnknownKey) == [UnknownKey("detla")]


def test_work_on_a_courses_table_opens_without_the_course(course, visit):
    folder.serve(commands.checked(course))
    user = visit("/cluster?data=crabs&features=petal_width&features=sepal_width&c=2")
    saved = user.download("Save the analysis")
    assert (
        run_script(script(from_link("cluster", {"data": "crabs"})), course)["masses"].values.shape[0] == 150
    )
    del source.NAMED_SOURCES["crabs"], source._ADDED["crabs"]
    other = visit("/data").upload(("crabs.credal", saved))
    assert (other.picture, other.messages) == (user.picture, "")
    assert list(open_analysis(saved).data.frame) == ["petal_width", "sepal_width"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("![a](/cluster?data=shrimps)", 3, "no table “shrimps”"),
        ("![a](/cluster?data=crabs&c=two)", 3, "“c” must be"),
        ("![a](/cluster?data=crabs&detla=2)", 3, "no setting “detla”"),
        ("![a](/cluster?data=crabs&view=roc)", 3, "“view” must be"),
        ('![a](/cluster?data=crabs "gamma")', 3, "no control “gamma”. It has:"),
        ("![a](/cluster?file=mine.csv&digest=1)", 3, "link is to an upload"),
        ("![a](/cluster?data=crabs&names=1:a b)", 3, "%20"),
        ("![a](/figures)", 3, "Name a figure"),
        ("![a](https://example.invalid/a.png)", 3, "in the course's folder"),
        ("![a](../outside.png)", 3, "has no file"),
        ("Text\nand ![a](/cluster)", 4, "must stand alone"),
        ("See\n[this](week3.md)", 4, "no lesson"),
        ("$$\n\\frac{1}{2\n$$", 3, "formula"),
        ("```question\nWhy?\n[ ] a\n[ ] b\n```", 3, "no right answer"),
        ("```question\nWhy?\n[x] a\n[ ] a\n```", 6, "twice"),
        ("```question\nWhy?\n[x] a\n  ![b](https://example.invalid/b.png)\n[ ] b\n```", 6, "stand alone"),
        ("```number\nHow many?\n\n[x] ten\n```", 6, "no number"),
        ("```question\nWhy?\n[x] a\n[x] b\n[] c\n```", 3, "only one choice"),
        ("<!-- a\nnote -->\n\n$\\Bel(A)$", 6, "no command"),
        ("So \\(m(A)\\) is", 3, "between $ signs"),
        ("It costs $5 or $20", 3, "dollar signs"),
        ("[a](/cluster?data=crab)", 3, "no table or lesson “crab”"),
        ("Text\n<!-- a note\n\nMore", 4, "never closed"),
        ("<!-- a note\n\nMore <!-- another -->", 3, "never closed"),
        ("```question\nWhy?\n[x] a\n[ ] b\n\nMore", 3, "never closed"),
        ("```question\nWhy?\n[x] a\n[ ] b\n\n```question\nHow?\n[ ] c\n```", 3, "never closed"),
        ("![a](cut.png)", 3, "damaged"),
        ("```number\nHow many?\n[x] 1,225\n```", 5, "1225 or 1.225"),
        ("A claim.[^proof]", 3, "no text"),
        ("```question\nSee [this].\n[x] a\n[ ] b\n```\n\n[this]: week3.md", 4, "no lesson"),
        ("```quiz\nWhy?\n[x] a\n```", 3, "```question"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(course, text, line, words):
    (course / "week2.md").write_text(f"# Title\n\n{text}\n", encoding="utf-8")
    (course.parent / "outside.png").write_bytes((DATASETS / "brain_t1.png").read_bytes())
    (course / "cut.png").write_bytes((DATASETS / "brain_t1.png").read_bytes()[:2000])
    (mistake,) = folder.all_mistakes(folder.read_course(course))
    assert (mistake.file, mistake.line) == ("week2.md", line)
    assert words in mistake.message


def test_the_command_lists_every_mistake_and_does_not_start(course, monkeypatch):
    (course / "latin.md").write_bytes("# A\n\ncafé".encode("latin-1"))
    (course / "untitled.md").write_text("Words.")
    (course / "iris.csv").write_text("a,b\n1,2\n")
    (course / "linked.md").symlink_to(folder.OUR_COURSE / "trust.md")
    monkeypatch.setattr(sys, "argv", ["evcore", "--course", str(course)])
    with pytest.raises(SystemExit) as stop:
        launcher.main()
    found = re.findall(r"(\w+\.\w+:\d): .*(Rename|UTF-8|outside|title)", str(stop.value))
    assert dict(found) == {
        "iris.csv:1": "Rename",
        "latin.md:3": "UTF-8",
        "linked.md:1": "outside",
        "untitled.md:1": "title",
    }


def test_a_copy_is_our_course_and_overwrites_nothing(tmp_path):
    commands.copy(tmp_path / "mine")
    assert list(folder.read_course(tmp_path / "mine").lessons) == list(folder.served().lessons)
    with pytest.raises(InputError, match="not an empty folder"):
        commands.copy(tmp_path / "mine")


def test_every_page_with_a_picture_can_be_shown(course):
    links = [
        "/images?c=3&view=lower",
        "/combine?example=doctors",
        "/data?data=crabs",
        "/figures?figure=coins",
    ]
    (course / "week2.md").write_text("# All\n\n" + "\n\n".join(f"![a]({link})" for link in links))
    commands.export(commands.checked(course), course.parent / "site")
    assert (course.parent / "site" / "lesson-week2.html").read_text(encoding="utf-8").count('"figures"') == 4


def test_an_export_holds_the_apps_pictures_and_runs_no_code_of_the_lessons(course):
    commands.export(commands.checked(course), site := course.parent / "site")
    page = (site / "lesson-week2.html").read_text(encoding="utf-8")
    assert (
        "hidden --" not in page
        and "<script>alert" not in page
        and "<msup>" in page
        and 'href="lesson-week10.html"' in page
    )
    frames = json.loads(re.search('application/json">(.*?)</script>', page)[1])
    for frame in frames[:2]:
        picture = from_link("cluster", {"data": "crabs", "c": frame["label"]}).picture()
        assert frame["figures"] == [json.loads(json.dumps(portable(picture.figure)))]
    formula = mathml(r"\text{<script>} \href{javascript:alert(1)}{x} < y")
    assert "<mtable" in mathml(r"\begin{aligned} a &= 1 \\ b &= 2 \end{aligned}")
    assert "<script" not in formula and "javascript" not in formula


def test_notes_links_and_choices_keep_their_meaning_across_a_picture(course):
    (course / "week2.md").write_text(
        "# Title\n\nA[^b] [link][next], `[next]`, `<!--` and $[next]$.\n\n![a](/combine)\n\n"
        "B[^a][^b] [again](/lessons?lesson=week10)\n\n"
        "```question\nSee [next].\n[x] > 0.5\n[ ] 1. none\n```\n\n"
        "[next]: week10.md\n\n[^a]: Second, with [next].\n[^b]: First\n    of two.\n"
    )
    checked = commands.checked(course)
    before, _, after, question, notes = checked.lessons["week2"].blocks
    assert before == "A¹ [link](week10.md), `[next]`, `<!--` and $[next]$."
    assert after.startswith("B²\u2009¹ ") and question.prompt == "See [next](week10.md)."
    assert notes == "---\n\n1. First\n    of two.\n2. Second, with [next](week10.md)."
    commands.export(checked, site := course.parent / "site")
    page = (site / "lesson-week2.html").read_text(encoding="utf-8")
    assert re.findall(r'value="\d"> (.*)</label>', page) == ["&gt; 0.5", "1. none"]
    assert re.findall(r'"lesson-week10.html">(\w+)</a>', page) == ["link", "again", "next", "next"]


def test_a_number_is_exact_unless_a_margin_is_given():
    question = read_question("number", "How much?\n- [x] 0.3\n- [ ] 0.3 +- 0.1")
    assert [question.answer_to(text).text for text in ("30%", "0.31", "0.5")] == [
        "0.3",
        "0.3 +- 0.1",
        "other",
    ]
    assert question.answer_to("nan") is question.answer_to(" ") is question.answer_to("1,225") is None
    assert question.answer_to("0,300").is_right


@pytest.mark.parametrize(
    ("url", "listening_on", "expected"),
    [
        ("http://localhost:8501/cluster", "127.0.0.1", None),
        ("http://127.0.0.1:8501/cluster", "localhost", None),
        ("http://localhost:8501/cluster", "0.0.0.0", "http://192.0.2.7:8501/cluster?c=3"),
        ("https://me:secret@example.org/lab/cluster", "127.0.0.1", "https://example.org/lab/cluster?c=3"),
    ],
)
def test_the_qr_code_is_for_an_address_that_others_can_reach(url, listening_on, expected, monkeypatch):
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.7")
    assert address_for_others(url, listening_on, {"c": ("3",)}) == expected
