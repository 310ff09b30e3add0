"""The figures of Thierry Denœux's lectures, computed live."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from credal_lab.analysis.analysis import Analysis
from credal_lab.analysis.view import Picture
from credal_lab.examples import BRAIN_CREDIT, EXAMPLES
from credal_lab.features.gallery import drawings, experiments, witnesses
from credal_lab.features.gallery.patients import patients_picture
from credal_lab.features.images import image_pictures, segmentation
from credal_lab.inputs.presets import AS_IN_THE_LECTURES
from credal_lab.phrases import joined
from credal_lab.settings.context import Context, Declared
from credal_lab.settings.controls import Choice, Number
from credal_lab.tasks import from_link
from credal_lab.views.maps import layer, shaded_maps
from evcore.belief.focal import power_set


def _after(lecture: str, slides: Sequence[str]) -> str:
    titles = joined([f"“{title}”" for title in slides])
    return f"After Denœux, {lecture}, {'slides' if len(slides) > 1 else 'slide'} {titles}."


def _of_2009(*slides: str) -> str:
    title = "Handling imprecise and uncertain class labels in classification and clustering"
    return _after(f"“{title}” (2009)", slides)


def _of_2019(*slides: str) -> str:
    return _after("“Classification and clustering” (2019)", slides)


@dataclass(frozen=True)
class Exhibit:
    """`link` opens the explorer's `page` with the same settings. stand_in: how ours differs.

    controls: sliders of its own, whose `values` go to `draw`, and to `make_link` for the link.
    """

    theme: str
    title: str
    lecture: str
    page: str
    link: Mapping[str, Any]
    draw: Callable[["Exhibit"], list[Picture]]
    stand_in: str = ""
    data_credit: str = ""
    controls: Sequence[Number] = ()
    make_link: Callable[..., Mapping[str, Any]] | None = None
    values: Sequence[float] = ()

    def under(self, settings: Context) -> "Exhibit":
        values = [settings[control] for control in self.controls]
        return replace(self, values=values, link=self.make_link(*values) if self.make_link else self.link)

    @property
    def result(self) -> Analysis:
        return from_link("cluster" if self.page == "cluster" else "classify", self.link)

    @property
    def credit(self) -> str:
        entry = EXAMPLES.get(self.link.get("data", ""))
        data = entry.credit if entry and not self.data_credit else self.data_credit
        return data and f"Data: {data}"

    def pictures(self) -> list[Picture]:
        return [replace(picture, plane=None) for picture in self.draw(self)]


def _views(*keys: str) -> Callable[[Exhibit], list[Picture]]:
    return lambda exhibit: [exhibit.result.picture(view=key) for key in keys]


def _butterfly(exhibit: Exhibit) -> list[Picture]:
    result = exhibit.result
    last = "convergence" if exhibit.link["method"] == "ecm" else "shepard"
    return [result.picture(view="partition"), drawings.mass_curves(result), result.picture(view=last)]


def _heart(exhibit: Exhibit) -> list[Picture]:
    result = exhibit.result
    disease = power_set(2)[2]
    bounds = [layer(result, kind, disease) for kind in ("belief", "plausibility")]
    the_men = f"{len(result.data.X)} men, by age and LDL cholesterol. The two classes overlap widely."
    between = (
        "Belief is the least, and plausibility the most, that the diagnosis deserves. "
        "The probability lies between them."
    )
    return [
        drawings.the_data(result, the_men),
        result.picture(view="weights"),
        shaded_maps(result, bounds, between),
        result.picture(view="doubt"),
        result.picture(view="decision"),
    ]


def _network(exhibit: Exhibit) -> list[Picture]:
    masses, *rest = _views("mass", "weights", "decision")(exhibit)
    return [masses, drawings.pair_masses(exhibit.result), *rest]


def _brain(exhibit: Exhibit) -> list[Picture]:
    found = segmentation.with_settings(Context.of(presets=exhibit.link), segmentation.brain())
    return [image_pictures.draw(found, view) for view in ("images", "levels", "segments", "lower", "upper")]


_FIRST_STEPS = "First steps"
_OURS = "This example is ours: the lectures take the idea as known."
_CLUSTERS = "Credal partitions"
_NEIGHBOURS = "Neighbours and prototypes"
_LOGISTIC = "Inside logistic regression"
_LABELS = "Uncertain labels"
_IRIS_FEATURES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
_HEART = {"data": "heart", "method": "logistic", "ridge": 0, "extrapolate": True, "decide": "dominance"}
GALLERY = {
    "coins": Exhibit(
        _FIRST_STEPS,
        "Two coins and a witness",
        _OURS,
        "combine",
        {},
        lambda exhibit: [witnesses.draw_coins(*exhibit.values)],
        controls=[witnesses.RELIABILITY],
        make_link=witnesses.link_coins,
    ),
    "witnesses": Exhibit(
        _FIRST_STEPS,
        "Two witnesses in conflict",
        _OURS,
        "combine",
        {},
        lambda exhibit: [witnesses.draw_witnesses(*exhibit.values)],
        controls=[witnesses.FIRST, witnesses.SECOND],
        make_link=witnesses.link_witnesses,
    ),
    "butterfly-ecm": Exhibit(
        _CLUSTERS,
        "The butterfly, by ECM",
        _of_2009("Butterfly dataset"),
        "cluster",
        {"data": "butterfly", "method": "ecm", "c": 2, "alpha": 1, "beta": 2, "delta": 5},
        _butterfly,
    ),
    "butterfly-evclus": Exhibit(
        _CLUSTERS,
        "The butterfly, by EVCLUS",
        _of_2019("Butterfly example"),
        "cluster",
        {"data": "butterfly", "method": "evclus", "c": 2, "d0": 11},
        _butterfly,
    ),
    "fourclass-ecm": Exhibit(
        _CLUSTERS,
        "Four classes, by ECM",
        _of_2009("4-class data set"),
        "cluster",
        {"data": "fourclass", "method": "ecm", "c": 4, "delta": 20**0.5},
        _views("partition", "approximations"),
    ),
    "fourclass-evclus": Exhibit(
        _CLUSTERS,
        "2,000 points, by k-EVCLUS",
        _of_2019("Example with a four-class dataset (2000 objects)"),
        "cluster",
        {
            "data": "generated",
            "shape": "fourclass",
            "points": 2000,
            "method": "evclus",
            "c": 4,
            **AS_IN_THE_LECTURES,
        },
        _views("partition", "shepard", "convergence"),
        "The points are a fresh draw from the four-class recipe, centred on the origin.",
    ),
    "partition-views": Exhibit(
        _CLUSTERS,
        "One partition, four readings",
        f"{_of_2019('Example', 'Summarization of a credal partition')} {_of_2009('Example')}",
        "cluster",
        {"data": "butterfly", "method": "ecm", "view": "masses"},
        lambda exhibit: drawings.partition_views(),
        "The masses are the lectures' own examples; "
        "the explorer opens on the butterfly, which the first one sketches.",
    ),
    "brain": Exhibit(
        _CLUSTERS,
        "A brain scan",
        _of_2009("Brain data"),
        "images",
        segmentation.BRAIN,
        _brain,
        "A healthy T1 and proton-density pair stands in for the lecture's pathological one.",
        BRAIN_CREDIT,
    ),
    "iris-network": Exhibit(
        _NEIGHBOURS,
        "Iris, by the evidential network",
        _of_2019("Results on the Iris data"),
        "classify",
        {"data": "iris", "method": "network", "prototypes": 6, "penalty": 0, "fade": 0, "view": "overview"},
        _views("overview", "plausibility"),
        "The lecture does not state its settings; ours are petal length and width, with six prototypes.",
    ),
    "vehicles": Exhibit(
        _NEIGHBOURS,
        "Vehicles: learning γ",
        _of_2019("Vehicles datasets: result"),
        "classify",
        experiments.VEHICLES,
        lambda exhibit: [drawings.errors_by_k(experiments.vehicles(), from_k=5)],
        "Our heuristic γ is 1 / the mean squared distance within a class. "
        "Features are unscaled. As in the lecture, the first 564 of the 846 rows train, and the rest test.",
    ),
    "heart": Exhibit(
        _LOGISTIC,
        "Heart disease",
        _of_2019(
            "Weights of evidence",
            "Feature mass functions",
            "Degrees of belief (positive class)",
            "Degrees of Plausibility (positive class)",
            "Mass on Θ and degree of conflict",
            "Decision regions",
        ),
        "classify",
        _HEART,
        _heart,
    ),
    "evidence-weights": Exhibit(
        _LOGISTIC,
        "From weights to masses",
        _of_2019("m({θ₁}) and m(Θ) vs. weights of evidence", "Degree of conflict vs. weights of evidence"),
        "classify",
        {**_HEART, "view": "weights"},
        lambda exhibit: drawings.evidence_weights(),
        "These are the formulas alone; the explorer shows them at work on the heart data.",
    ),
    "two-patients": Exhibit(
        _LOGISTIC,
        "Two men, one probability",
        _of_2019("Mass on Θ and degree of conflict"),
        "classify",
        {**_HEART, "view": "doubt"},
        lambda exhibit: [Picture(*patients_picture())],
        "The lecture does not single these two cases out.",
    ),
    "three-gaussians": Exhibit(
        _LOGISTIC,
        "Inside a neural network",
        _of_2019("NN model", "Hidden unit 2", "Decision regions"),
        "classify",
        {
            "data": "generated",
            "shape": "gaussians",
            "points": 900,
            "method": "logistic",
            "basis": "perceptron",
            "ridge": 1,
            "extrapolate": True,
            "view": "mass",
            "subsets": ["1", "2", "3", "all"],
        },
        _network,
        "The three Gaussians are ours. "
        "The lecture's penalty of 1 applies here to every layer, not only to the last.",
    ),
    "contextual-knn": Exhibit(
        _LABELS,
        "Neighbours with doubtful labels",
        _of_2019("Results: simulated data with hard labels", "Results: simulated data with soft labels"),
        "labels",
        experiments.NOISY_GAUSSIANS,
        lambda exhibit: [drawings.errors_by_k(experiments.contextual())],
        "Our own 450 Gaussian points and an expert of mean doubt 0.5 stand in for the lecture's simulation; "
        "errors are from five-fold cross-validation. The explorer opens on the contextual rule at K = 11.",
    ),
    "soft-em": Exhibit(
        _LABELS,
        "Mixtures with doubtful labels",
        _of_2009("Results: Iris data", "Results: Wine data"),
        "labels",
        {
            "data": "iris",
            "features": _IRIS_FEATURES,
            "labels": "simulated",
            "doubt": 0.4,
            "method": "mixture",
            "covariance": "tied",
            "smoothing": 0.001,
            "extrapolate": True,
        },
        lambda exhibit: drawings.soft_em(),
        "The classes share one covariance matrix, and a third of the rows are held out; "
        "the lecture states neither. "
        "The explorer tests one expert on Iris by cross-validation, so its errors "
        "differ from these means over twenty.",
        f"{EXAMPLES['iris'].credit} {EXAMPLES['wine'].credit}",
    ),
    "several-raters": Exhibit(
        _LABELS,
        "Several raters",
        _of_2009("Results on EEG data"),
        "labels",
        experiments.NODULES,
        lambda exhibit: [drawings.raters_beside_the_lecture()],
        "Lung nodules stand in for the lecture's EEG data. "
        "Errors are counted against the raters' majority, by five-fold cross-validation. "
        "The explorer opens on EK-NN at K = 9.",
    ),
}
ALL = "all"
# Made by `python -m tests.pictures`.
THUMBNAILS = Path(__file__).parent / "thumbnails"
FIGURE = Choice(
    "figure",
    "Figure",
    "Which of the lectures' figures to show.",
    default=ALL,
    options={ALL: "All of them"} | {key: exhibit.title for key, exhibit in GALLERY.items()},
    place="nowhere",
)
CONTROLS: tuple[Declared, ...] = (
    FIGURE,
    *(control for exhibit in GALLERY.values() for control in exhibit.controls),
)
