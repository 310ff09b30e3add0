"""Links, saved files and scripts that release 9af44aa wrote keep their numbers."""

import json
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from credal_lab.features.controls import CONTROLS
from credal_lab.files.options import READING_CONTROLS
from credal_lab.settings.controls import Listing
from credal_lab.settings.settings import unknown_keys
from credal_lab.tasks import TASKS, from_link
from evcore import open_analysis
from tests.pages.checks import of_the_full_model, reopened, run_script
from tests.support import ROOT, uploaded

FOLDER = ROOT / "tests" / "release"
METHODS = json.loads((FOLDER / "methods.json").read_text(encoding="utf-8"))
LINK_KEYS = json.loads((FOLDER / "link_keys.json").read_text(encoding="utf-8"))
# Where a gradient descent stops depends on the processor's rounding: the release itself is up to 2.5e-4 from
# these numbers on another processor.
BY_DESCENT = ("network", "evclus", "evclus-gower")
pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("error::evcore.FitWarning")]


@pytest.mark.parametrize("name", METHODS)
def test_a_link_a_saved_file_and_a_script_give_the_released_numbers(name):
    pinned = METHODS[name]
    address = urlsplit(pinned["link"])
    link = parse_qs(address.query, keep_blank_values=True)
    source = uploaded(FOLDER / link.pop("file")[0])
    assert link.pop("digest") == [source.fingerprint]
    link.pop("withheld", None)
    linked = from_link(address.path.strip("/"), link, source)
    saved = reopened((FOLDER / f"{name}.credal").read_bytes())
    assert linked.problems() == saved.problems() == []
    assert type(open_analysis(FOLDER / f"{name}.credal").model) is type(linked.model)
    scripted = run_script(pinned["script"], FOLDER)["masses"]
    for masses in (of_the_full_model(linked).masses, of_the_full_model(saved).masses, scripted):
        np.testing.assert_allclose(
            masses.values[::6], pinned["masses"], atol=1e-3 if name in BY_DESCENT else 1e-6
        )
    columns = saved.outcome_columns(saved.verdicts(of_the_full_model(saved)))
    assert list(columns["decision" if "decision" in columns else "cluster"]) == pinned["outcomes"]


def fixed_options(page, key):
    """Every option that the page can offer under this key."""
    task = TASKS.get(page)
    methods = list(task.methods.values()) if task else []
    if task and key in ("method", "members"):
        return set(task.methods)
    if task and key == "view":
        return set(task.views).union(*(method.views for method in methods))
    if key == "sweep":
        return set().union(*(method.sweeps for method in methods))
    listings = [each for each in (*CONTROLS[page], *READING_CONTROLS) if each.claims(key)]
    assert all(isinstance(each, Listing) for each in listings)
    if not task:
        return set().union(*(each.offered(None) for each in listings))
    links = [{"data": "vehicles"}, {"data": "iris", "pinned": "c=2"}, {"data": "generated", "strays": 5}]
    return set().union(*(each.offered(from_link(page, link)) for each in listings for link in links))


@pytest.mark.parametrize("page", LINK_KEYS)
def test_released_link_keys_and_their_options_are_still_known(page):
    assert unknown_keys(LINK_KEYS[page], [*CONTROLS[page], *READING_CONTROLS]) == []
    for key, options in LINK_KEYS[page].items():
        assert not options or set(options) <= fixed_options(page, key), key
