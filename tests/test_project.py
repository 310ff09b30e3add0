"""The shape of the project: its imports, its public names and its manual."""

import ast
import inspect
import json
import re
import subprocess
import sys
import tomllib
from operator import attrgetter

import plotly.graph_objects as go
import pytest

import evcore
from credal_lab.tasks import TASKS
from tests import link_keys
from tests.support import ROOT

EVALUATING = (
    "import evcore; data = evcore.prepare(evcore.load_example('iris'), target='species'); "
    "evcore.evaluate(evcore.EKNN(), data).rows"
)
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".") for alias in node.names
            )


def test_shared_code_names_no_estimator_and_reads_no_private_attribute():
    estimators = {method.estimator.__name__ for task in TASKS.values() for method in task.methods.values()}
    lab = ROOT / "credal_lab"
    for path in lab.rglob("*.py"):
        if not {"methods", "features", "server"} & set(path.relative_to(lab).parts):
            assert not estimators & {name[-1] for name in imported(path)}, path
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and re.match("_(?!replace$)[a-z]", node.attr):
                assert ast.unparse(node.value) in ("self", "super()"), (path, node.attr)


def test_requirements_are_the_projects_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (ROOT / "requirements.txt").read_text().splitlines() == project["dependencies"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import evcore; evcore.ECM, evcore.EKNN, evcore.read_table", ["streamlit", "plotly"]),
        (EVALUATING, ["credal_lab", "plotly"]),
        ("import evcore; evcore.Masses", ["sklearn", "pandas", "numba"]),
        ("import app", ["sklearn", "numba", "scipy"]),
        ("import credal_lab.features.home.opening", ["numba", "jinja2"]),
    ],
)
def test_nothing_waits_for_libraries_that_it_does_not_use(code, absent):
    probe = f"{code}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert (
        subprocess.run([sys.executable, "-c", probe], cwd=ROOT, capture_output=True, text=True).stdout.strip()
        == "[]"
    )


def test_released_names_and_arguments_still_exist():
    """The documented names and keywords. To drop one, give its upgrade step in CHANGELOG.md."""
    for name, keywords in json.loads((ROOT / "tests" / "public.json").read_text()).items():
        public = attrgetter(name)(evcore)
        assert set(keywords) <= set(inspect.signature(public).parameters), name


def test_the_manual_names_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in evcore.__all__ if not re.search(rf"`{name}\b", page)] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs" / "api.md"], ids=lambda page: page.name)
def test_the_manuals_examples_run(page, monkeypatch):
    monkeypatch.setattr(go.Figure, "show", lambda figure: None)
    examples, names = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL), {}
    for example in examples:
        exec(example, names)
    assert "model" in names


def test_the_manuals_link_keys_are_the_declared_ones():
    assert link_keys.PAGE.read_text(encoding="utf-8") == link_keys.written(), "Run: python -m tests.link_keys"


def test_the_manuals_links_lead_somewhere():
    for page in MANUAL:
        prose = re.sub(r"(?s)````.*?````", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\(([^)#]+)", prose):
            assert (page.parent / target).exists(), (page.name, target)
