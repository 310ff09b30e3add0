"""A made-up ward, with every kind of column, gaps, and awkward names."""

import numpy as np
import pandas as pd

from credal_lab.tasks import from_link
from tests.support import uploaded

MARKUP = "</script><img src=x onerror=alert(1)> {{ 7*7 }}"


def patients(n_rows=240, n_classes=2, seed=0):
    """“marker” tells most, then “pain”; “noise” tells nothing."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    pains = np.array(["dull", "sharp", MARKUP])
    table = pd.DataFrame(
        {
            "noise": rng.normal(0, 10, n_rows),
            "marker": rng.normal(50 + 20 * y, 10),
            "crp": rng.lognormal(0.3 * y, 1.2),
            "pain": pains[np.where(rng.random(n_rows) < 0.5, y, rng.integers(3, size=n_rows))],
            "grade": rng.choice(["low", "medium", "high"], n_rows),
            "smoker": rng.choice(["no", "yes"], n_rows),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.05)
    return table.assign(outcome=np.array(["well", "ill", f"worse {MARKUP}"])[y])


def ward(table=None, task="classify", **link):
    table = patients() if table is None else table
    return from_link(task, {"target": "c7", "features": "c1-6", **link}, uploaded(table))
