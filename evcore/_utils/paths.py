from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the example data inside the package; a clone keeps it beside the package.
DATASETS = _PACKAGE / "datasets" if (_PACKAGE / "datasets").is_dir() else _PACKAGE.parent / "datasets"
