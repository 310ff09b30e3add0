"""Each public name explains itself, and editors see its real type."""

import ast
import doctest
import inspect
import re

import pytest

import evcore
from tests.support import ROOT


def section(docstring, title):
    """The text of a numpydoc section, or "" if there is none."""
    parts = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", docstring)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def entries(text):
    """The names that a section lists, where one line may hold several: `tol, max_iter : ...`."""
    heads = re.findall(r"(?m)^([\w*][\w*, ]*?)(?: :.*)?$", text)
    return {name.strip(" *") for head in heads for name in head.split(",")}


@pytest.mark.parametrize("name", evcore.__all__)
def test_each_parameter_has_an_entry(name):
    public = getattr(evcore, name)
    is_plain_error = (
        isinstance(public, type) and issubclass(public, Exception) and "__init__" not in vars(public)
    )
    parameters = set() if is_plain_error else set(inspect.signature(public).parameters)
    assert parameters - entries(section(inspect.getdoc(public), "Parameters")) == set()


@pytest.mark.parametrize("name", evcore.__all__)
def test_each_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(evcore, name)
    assert ">>>" in section(inspect.cleandoc(public.__doc__), "Examples")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    # No globals: an example must run as a reader would paste it.
    for example in doctest.DocTestFinder().find(public, name, globs={}):
        assert runner.run(example).failed == 0


def test_the_stub_names_what_the_lazy_table_loads():
    stub = ast.parse((ROOT / "evcore" / "__init__.pyi").read_text(encoding="utf-8"))
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert {alias.asname: node.module for node in imports for alias in node.names} == evcore._HOMES
