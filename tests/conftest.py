import os

import pytest
from hypothesis import settings

# The problems are small and the tests run side by side: more threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def store():
    """The cache that the app keeps open while a page runs."""
    from evcore._cache import Store, caching

    with caching(kept := Store(200_000_000)):
        yield kept
