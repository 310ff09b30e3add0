from typing import Any

from numpy.random import RandomState
from numpy.typing import NDArray

Array = NDArray[Any]
Seed = int | RandomState | None
