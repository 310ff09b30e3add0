"""Every page's controls. A link or a saved file may hold these keys, and no others."""

from collections.abc import Sequence

from evcore.lab.inputs.columns import DATA_CONTROLS
from evcore.lab.settings.controls import Declared
from evcore.lab.tasks import CLASSIFY, CLUSTER
from pages._course import controls as course
from pages._teaching import calculator, gallery
from pages._teaching.exercises import topics
from pages._tools import drawing, labelling, preview, segmentation

CONTROLS: dict[str, Sequence[Declared]] = {
    "home": (),
    "data": (*DATA_CONTROLS, preview.WAY, drawing.PEN),
    "classify": CLASSIFY.declared,
    "cluster": CLUSTER.declared,
    "labels": labelling.CONTROLS,
    "images": segmentation.CONTROLS,
    "combine": calculator.CONTROLS,
    "figures": gallery.CONTROLS,
    "lessons": course.CONTROLS,
    "exercises": topics.CONTROLS,
}
