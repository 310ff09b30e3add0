"""What must hold of any result's script, saved file and report."""

import ast
from contextlib import chdir

import numpy as np
import pandas as pd
import plotly.graph_objects as go

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.row_table import row_table
from credal_lab.charts.figure import portable, with_slider
from credal_lab.drafts import Added, Draft
from credal_lab.export import report
from credal_lab.export.script import script
from credal_lab.files.saved import read_saved, save
from tests.support import workspace_of


def run_script(code, folder):
    with chdir(folder):
        exec(code.replace("figure.show()", ""), names := {})
    return names


def of_the_full_model(result):
    return result.fit.predict(result.data.X) if result.task.supervised else result.fit.of_rows()


def assert_script_reproduces(result, folder):
    code = script(result)
    names = run_script(code, folder)
    attributes = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Attribute)]
    assert {node.attr for node in attributes if ast.unparse(node.value) == "evcore"} <= set(evcore.__all__)
    np.testing.assert_allclose(names["masses"].values, of_the_full_model(result).masses.values, atol=1e-12)
    if result.task.supervised:
        exported = row_table(result, np.arange(len(result.data.X)))
        pd.testing.assert_frame_equal(names["held_out"].rows, exported.set_axis(names["held_out"].rows.index))
    on_screen = go.Figure(with_slider(result.picture().figure))
    on_screen.update_layout(paper_bgcolor="white", modebar_remove=["sendChartToCloud"])
    assert portable(names["figure"].to_dict()) == portable(on_screen.to_dict())


def reopened(content):
    from credal_lab.tasks import TASKS

    saved = read_saved(content)
    task = TASKS[saved.task]
    return analyse(task, task.set_up(saved.workspace.columns(saved.task)))


def assert_saved_file_reopens(result):
    again = reopened(save(result.task.key, workspace_of(result)))
    pd.testing.assert_frame_equal(again.data.table.frame, result.data.table.frame)
    assert again.digest == result.digest
    assert portable(again.picture().figure) == portable(result.picture().figure)


def body(page):
    """A report without its copy of plotly.js."""
    return page.decode().partition("</head>")[2]


def report_of(result, with_rows=True, **words):
    """With the picture on screen added."""
    draft = Draft(pictures=(Added(result.given, "On screen"),), **words)
    return body(report.write(report.reporter_of(result, with_rows), draft, "plotly.js"))
