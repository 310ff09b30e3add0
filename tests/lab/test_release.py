"""Files that release 9af44aa saved keep their numbers."""

import json

import numpy as np
import pytest

from credal_lab.analysis.page_controls import unused_settings
from evcore import open_analysis
from tests.pages.checks import of_the_full_model, reopened
from tests.support import ROOT

FOLDER = ROOT / "tests" / "release"
METHODS = json.loads((FOLDER / "methods.json").read_text(encoding="utf-8"))
# Where a gradient descent stops depends on the processor's rounding: the release itself is up to 2.5e-4 from
# these numbers on another processor.
BY_DESCENT = ("network", "evclus", "evclus-gower")
pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("error::evcore.FitWarning")]


@pytest.mark.parametrize("name", METHODS)
def test_a_saved_file_gives_the_released_numbers(name):
    pinned = METHODS[name]
    saved = reopened((FOLDER / f"{name}.credal").read_bytes())
    assert unused_settings(saved) == []
    assert type(open_analysis(FOLDER / f"{name}.credal").model) is type(saved.model)
    prediction = of_the_full_model(saved)
    tolerance = 1e-3 if name in BY_DESCENT else 1e-6
    np.testing.assert_allclose(prediction.masses.values[::6], pinned["masses"], atol=tolerance)
    columns = saved.task.outcome_columns(saved, prediction)
    assert list(columns["decision" if "decision" in columns else "cluster"]) == pinned["outcomes"]
