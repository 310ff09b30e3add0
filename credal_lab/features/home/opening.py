"""What the map on the home page is made of. It imports no numerical library, so that it paints at once."""

import csv
from functools import cache
from typing import Any

from evcore._utils.paths import DATASETS


@cache
def opening_map() -> dict[str, Any]:
    with (DATASETS / "iris.csv").open(encoding="utf-8") as file:
        flowers = list(csv.DictReader(file))
    classes = sorted({flower["species"] for flower in flowers})
    return {
        "rows": [
            [float(each["petal_length"]), float(each["petal_width"]), classes.index(each["species"])]
            for each in flowers
        ],
        "classes": classes,
        "tints": ["#0072B2", "#E69F00", "#009E73", "#7D8590"],
        "extent": [7.5, 3.0],
        "start": [5.07, 1.37],
        "k": 7,
        "alpha": 0.9,
        "gamma": 4.0,
    }
