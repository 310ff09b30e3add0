"""Compiles every kernel ahead of its first use."""

import os
import subprocess
import sys
from pathlib import Path

import evcore


def use_every_kernel() -> None:
    points = evcore.load_example("butterfly").frame.to_numpy()
    for model in (
        evcore.EKNN(3),
        evcore.ECM(2),
        evcore.EVCLUS(2),
        evcore.EvidentialNetwork(2),
        evcore.EKNNClus(3),
    ):
        model.fit(points, points[:, 0] > 0).predict_mass(points)
    evcore.EKNN(3, 0.9, 1).fit(wide := points.repeat(10, axis=1), points[:, 0] > 0).predict_mass(wide)
    evcore.combine([evcore.Masses.from_dict({name: 1}, ["a", "b"]) for name in "ab"], "pcr6")


def warm_up() -> None:
    """The compiler holds the interpreter lock, so a child fills the disk cache and this process loads it."""
    subprocess.run([sys.executable, "-m", __name__], cwd=Path(__file__).parents[2], capture_output=True)
    use_every_kernel()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(15)
    use_every_kernel()
