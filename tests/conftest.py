import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# The problems are small and the tests run side by side: more threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis also draws from the constants of whichever modules are loaded, so its examples would depend on
# the tests that ran before.
providers._get_local_constants = providers.Constants

TESTS = Path(__file__).parent
QUICK = {"belief", "classify", "cluster", "data", "reading", "test_docstrings.py"}
# These fit every estimator many times over.
NOT_QUICK = {"test_every_classifier.py", "test_groups.py", "test_not_fooled.py", "test_relational.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parts = item.path.relative_to(TESTS).parts
        if parts[0] in QUICK and parts[-1] not in NOT_QUICK:
            item.add_marker(pytest.mark.quick)
        # A file's tests share fits, so one worker takes them all. The browser's share one server too.
        group = "browser" if "browser" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def store():
    """The app's own cache, so that tests of the library and of the pages share their fits."""
    from credal_lab.sessions.sessions import BROWSERS
    from evcore._utils.cache import caching

    with caching(BROWSERS.store):
        yield
