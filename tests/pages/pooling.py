"""Ways to hand sources to the app, for the tests of reading and of pooling them."""

import pandas as pd

import evcore
from credal_lab.analysis.analysis import analyse
from credal_lab.features.calculator.files import with_sources
from credal_lab.files.options import read_results
from credal_lab.tasks import CLASSIFY
from credal_lab.workspace import OWN, File, Workspace
from tests.pages.sources import (
    FRAMES,
    TABLE,
    TRUTH,
    in_python,
)
from tests.support import uploaded

SOURCES = in_python()


def on_a_table(given, table=TABLE, **settings):
    external = tuple(read_results(File(*each), len(table)) for each in given)
    workspace = Workspace(OWN, uploaded(table)).with_external(external)
    return workspace.changed("classify", method="pooled", **settings)


def alone(given, **settings):
    return with_sources(Workspace(), [File(*each) for each in given]).changed("classify", **settings)


def pooled(workspace):
    return analyse(CLASSIFY, CLASSIFY.set_up(workspace.columns("classify")))


def assert_close(actual, expected):
    assert evcore.distance(actual, expected).max() < 1e-9


def learnt(sources=SOURCES, truth=TRUTH):
    combiner = evcore.SourceCombiner().fit(sources, truth)
    return combiner.combine(sources, combiner.held_out_weights(sources, truth))


def wide(name_of, **frames):
    named = [
        frame.rename(columns=lambda column, name=name: name_of(name, column))
        for name, frame in frames.items()
    ]
    return pd.concat(named, axis=1)


WIDE = wide("{}_{}".format, **FRAMES)
