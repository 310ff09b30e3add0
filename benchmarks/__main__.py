"""Print every benchmark, or the named ones, as a Markdown table."""

import os
import sys
from importlib import import_module

SECTIONS = (
    "trust",
    "groups",
    "groupings",
    "pooling",
    "steering",
    "fits",
    "peers",
    "scale",
    "tables",
    "reading",
    "paint",
    "dragging",
    "classroom",
    "uploads",
    "replicas",
)

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose among: {', '.join(SECTIONS)}.")
# As in the app. The comparison with k-means sets its own numbers of threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
print("| Work | Measured | Target |\n|---|---|---|")
for section in sys.argv[1:] or SECTIONS:
    for row in import_module(f"benchmarks.{section}").measure():
        print("|", " | ".join(row), "|", flush=True)
