"""Against the Python packages evclust and evtools-dst, installed in an environment of their own."""

import subprocess
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.base import clone

from benchmarks.timing import PUBLISHED_ECM, Row, duration, four, seconds
from credal_lab.inputs.generators import FOUR_CENTRES
from evcore import ECM, EKNN

PEERS = ("evclust==0.2.1", "evtools-dst==0.27.1", "scikit-learn")
_THEIR_SIDE = """
import time, numpy as np
from evclust.ecm import ecm
from evtools.classifiers import EkNN
given = np.load("given.npz")
start = time.perf_counter()
fit = ecm(given["points"], 4, g0=given["centres"], delta=5, disp=False)
clustering = time.perf_counter() - start
model = EkNN(9, optimize=False).fit(given["X"], given["y"])
start = time.perf_counter()
model.predict_bba(given["queries"])
np.savez("found.npz", clustering=clustering, masses=time.perf_counter() - start, centres=fit["g"])
"""


def measure() -> Iterator[Row]:
    points, (X, y), queries = four(2000)[0], four(5000), four(50_000, 1)[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "peers", with_pip=True)
        python = folder / "peers" / "bin" / "python"
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS], check=True, capture_output=True)
        np.savez(folder / "given.npz", points=points, centres=FOUR_CENTRES, X=X, y=y, queries=queries)
        subprocess.run([python, "-c", _THEIR_SIDE], cwd=folder, check=True, capture_output=True)
        theirs = dict(np.load(folder / "found.npz"))

    model = ECM(4, delta=5, init=FOUR_CENTRES, **PUBLISHED_ECM)
    ours = seconds(lambda: model.fit(points))
    # evclust reports another objective, so its prototypes are scored by ours.
    their_objective = clone(model).set_params(init=theirs["centres"], tol=1).fit(points).history_[0]
    measured = (
        f"{duration(ours)} against {duration(theirs['clustering'])}: "
        f"{theirs['clustering'] / ours:,.0f}× faster"
    )
    yield (
        "ECM, 2,000 points, against evclust",
        f"{measured}; objective {model.objective_:.2f} against {their_objective:.2f}",
        "1,000×",
    )
    classifier = EKNN(9, 0.95, "heuristic").fit(X, y)
    ours = seconds(lambda: classifier.predict_mass(queries))
    yield (
        "EK-NN masses for 50,000 points, against evtools-dst",
        f"{duration(ours)} against {duration(theirs['masses'])}: {theirs['masses'] / ours:,.0f}× faster",
        "ahead",
    )
