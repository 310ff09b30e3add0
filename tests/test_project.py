"""The shape of the project: its imports, its public names and its manual."""

import ast
import inspect
import json
import re
import subprocess
import sys
import tomllib

import plotly.graph_objects as go
import pytest

import evcore
from evcore.lab.tasks import TASKS
from tests import link_keys
from tests.support import ROOT

# A folder may import its own modules and those of a lower number.
LAYERS = {"belief": 1, "classify": 2, "cluster": 2, "data": 2, "lab": 3}
LAB_LAYERS = {"settings": 1, "charts": 1, "inputs": 2, "results": 3, "views": 4, "methods": 5}
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".") for alias in node.names
            )


def test_imports_run_one_way():
    for path in (ROOT / "evcore").rglob("*.py"):
        home = path.relative_to(ROOT / "evcore").parts[0]
        for package, *rest in imported(path):
            assert package not in ("pages", "streamlit") or path.name == "_launcher.py", path
            if package == "evcore" and rest and rest[0] in LAYERS and rest[0] != home:
                assert LAYERS[rest[0]] < LAYERS.get(home, 0), (path, rest)


def test_imports_run_one_way_within_the_lab():
    for path in (ROOT / "evcore" / "lab").glob("*/*.py"):
        for name in imported(path):
            if name[:2] == ["evcore", "lab"] and name[2] != path.parent.name:
                assert LAB_LAYERS[name[2]] < LAB_LAYERS[path.parent.name], (path, name)


def test_shared_code_names_no_estimator_and_reads_no_private_attribute():
    estimators = {method.estimator.__name__ for task in TASKS.values() for method in task.methods.values()}
    lab = list((ROOT / "evcore" / "lab").rglob("*.py"))
    for path in [*lab, *(ROOT / "pages").glob("_[ue]*/*.py")]:
        if path.parent.name != "methods":
            assert not estimators & {name[-1] for name in imported(path)}, path
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr):
                assert ast.unparse(node.value) in ("self", "super()"), (path, node.attr)


def test_requirements_are_the_projects_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (ROOT / "requirements.txt").read_text().splitlines() == project["dependencies"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import evcore; evcore.ECM, evcore.EKNN, evcore.read_table", ["streamlit", "plotly"]),
        ("import evcore; evcore.Masses", ["sklearn", "pandas", "numba"]),
        ("import app", ["sklearn", "numba", "scipy"]),
        ("import pages._teaching.opening", ["numba", "jinja2"]),
    ],
)
def test_nothing_waits_for_libraries_that_it_does_not_use(code, absent):
    probe = f"{code}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert (
        subprocess.run([sys.executable, "-c", probe], cwd=ROOT, capture_output=True, text=True).stdout.strip()
        == "[]"
    )


def test_released_names_and_arguments_still_exist():
    """tests/public.json only ever grows: a program written against a release must keep working."""
    for name, arguments in json.loads((ROOT / "tests" / "public.json").read_text()).items():
        owner = evcore
        for part in name.split("."):
            owner = getattr(owner, part)
        assert list(inspect.signature(owner).parameters)[: len(arguments)] == arguments, name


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
