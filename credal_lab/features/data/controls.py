"""All that a link to the Data page may hold."""

from credal_lab.features.data.drawing import PEN
from credal_lab.features.data.preview import WAY
from credal_lab.inputs.columns import DATA_CONTROLS

CONTROLS = (*DATA_CONTROLS, WAY, PEN)
