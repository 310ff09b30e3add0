import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# The problems are small and the tests run side by side: more threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The fits of every method to every example outgrow the usual cache, and would be made twice.
os.environ.setdefault("EVCORE_CACHE_MB", "1500")

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis also draws from the constants of whichever modules are loaded, so its examples would depend on
# the tests that ran before.
providers._get_local_constants = providers.Constants

TESTS = Path(__file__).parent
QUICK = {"belief", "classify", "cluster", "data", "reading", "test_docstrings.py"}
# These fit every estimator many times over.
NOT_QUICK = {"test_every_classifier.py", "test_groups.py", "test_not_fooled.py", "test_relational.py"}
# These fit the same methods to the same examples, which takes minutes.
ON_THE_EXAMPLES = {
    "test_evaluation",
    "test_every_page",
    "test_exports",
    "test_figures",
    "test_frames",
    "test_one_rule",
    "test_our_course",
    "test_recipe",
    "test_reports",
    "test_views",
}
LONGEST = ("browser", "examples")


def group_of(item):
    """One worker takes all of a group, so that its tests share their fits, or their server."""
    if "browser" in item.fixturenames:
        return "browser"
    is_of_the_app = item.path.parent.name in ("lab", "pages")
    return "examples" if is_of_the_app and item.path.stem in ON_THE_EXAMPLES else item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parts = item.path.relative_to(TESTS).parts
        if parts[0] in QUICK and parts[-1] not in NOT_QUICK:
            item.add_marker(pytest.mark.quick)
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    # The long groups start first, and the short ones even out the end.
    items.sort(key=lambda item: group_of(item) not in LONGEST)


def pytest_collection_finish():
    # As in the server: the libraries' objects are here to stay, so the collector need not visit them.
    gc.freeze()


@pytest.fixture
def store():
    """The app's own cache, so that tests of the library and of the pages share their fits."""
    from credal_lab.sessions.sessions import BROWSERS
    from evcore._utils.cache import caching

    with caching(BROWSERS.store):
        yield
