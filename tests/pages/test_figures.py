"""Each figure of the gallery shows what its lecture says."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.case import case_of
from credal_lab.features.course.folder import served
from credal_lab.features.course.live import drawn
from credal_lab.features.gallery import drawings, experiments
from credal_lab.features.gallery.gallery import GALLERY
from credal_lab.features.gallery.patients import patients_picture, two_patients
from credal_lab.features.images import segmentation
from credal_lab.features.labels.labelling import hard_and_soft
from credal_lab.settings.context import Context
from credal_lab.tasks import from_link
from evcore import summarize
from tests.support import reference

pytestmark = pytest.mark.usefixtures("store")


def titles(name):
    notes = (note for picture in GALLERY[name].pictures() for note in picture.figure["layout"]["annotations"])
    return " ".join(note["text"] for note in notes)


@pytest.mark.parametrize("name", ["butterfly-ecm", "butterfly-evclus"])
def test_the_bridge_goes_to_the_frame_and_the_stray_to_the_empty_set(name):
    masses = GALLERY[name].result.model.masses_
    sizes = masses.focal.sum(axis=1)[masses.values.argmax(axis=1)]
    assert sizes.tolist() == [1] * 5 + [2] + [1] * 5 + [0]


def test_butterfly_numbers():
    ecm, evclus = (GALLERY[name].result.model for name in ("butterfly-ecm", "butterfly-evclus"))
    assert (round(ecm.objective_, 2), round(ecm.masses_.nonspecificity().mean(), 2)) == (35.16, 0.29)
    assert round(evclus.stress_, 4) == 0.0048
    assert "Shepard" in titles("butterfly-evclus")


def test_iris_network_is_ignorant_away_from_the_data():
    result = GALLERY["iris-network"].result
    assert 1 - result.model.score(result.data.X, result.data.y_train) <= 0.04
    assert (result.model.predict_interval([[30, 1], [-20, 1], [4, 25]]).ignorance > 0.999).all()
    assert titles("iris-network").count("Mass on") == titles("iris-network").count("Plausibility of") == 3


def test_heart_weights_cross_zero_where_ignorance_is_total():
    model = GALLERY["heart"].result.model
    zeros = -model.alpha_ / model.coef_
    assert (round(zeros[0, 0], 1), round(zeros[0, 1], 2)) == (49.7, 6.87)
    assert model.predict_interval(zeros).ignorance == pytest.approx(1)
    assert "age 49.7 and at ldl 6.87" in GALLERY["heart"].pictures()[1].sentence
    assert all(
        word in titles("heart")
        for word in ("Weight of", "Masses from", "Belief", "Plausibility", "Ignorance", "Conflict")
    )


def test_two_patients_share_a_probability():
    probabilities, found = two_patients()
    assert np.round([probabilities, found.ignorance, found.conflict], 2).tolist() == [
        [0.47, 0.47],
        [0.78, 0.34],
        [0.01, 0.23],
    ]


def test_the_second_man_is_as_ignorant_in_the_figure_as_in_his_lesson():
    first, second = (trace["x"] for trace in patients_picture()[0]["data"])
    assert [first[:3].sum(), second[:3].sum()] == pytest.approx([1, 1])
    result = drawn(served().lessons["logistic"].pictures[0]).settings
    in_the_lesson = result.model.predict_interval(case_of(result.setup).X)
    assert second[2:] == pytest.approx([*in_the_lesson.ignorance, *in_the_lesson.conflict], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "errors", "columns"),
    [
        ("contextual-knn", experiments.contextual, ["Contextual, hard labels", "Contextual, soft labels"]),
        ("several-raters", experiments.raters, ["EK-NN, majority labels", "EK-NN, possibilistic labels"]),
    ],
)
def test_the_explorer_opens_on_a_point_of_a_doubtful_label_figure(name, errors, columns):
    link = GALLERY[name].link
    hard, soft = errors().loc[link["k"], columns]
    sentence = hard_and_soft(from_link("classify", link)).sentence
    assert f"gives {hard:.1%} errors; keeping the doubt gives {soft:.1%}" in sentence
    assert f"K = {link['k']}" in GALLERY[name].stand_in


def test_evidence_weights_follow_the_closed_forms():
    plus, minus = np.random.default_rng(0).uniform(0, 4, (2, 50))
    found, conflict = drawings.binomial(plus, minus), (1 - np.exp(-plus)) * (1 - np.exp(-minus))
    np.testing.assert_allclose(found.conflict, conflict)
    np.testing.assert_allclose(found.belief[:, 0], (1 - np.exp(-plus)) * np.exp(-minus) / (1 - conflict))
    np.testing.assert_allclose(found.ignorance, np.exp(-plus - minus) / (1 - conflict))


def test_learnt_gamma_is_best_on_vehicles():
    means = experiments.vehicles().loc[5:].mean()
    assert means.idxmin() == "EK-NN, learnt γ"
    assert means.min() == pytest.approx(0.32, abs=0.02)


def test_soft_labels_beat_noisy_hard_ones_for_both_neighbour_rules():
    means = experiments.contextual().mean()
    assert all(
        means[f"{name}, soft labels"] < means[f"{name}, hard labels"] for name in ("EK-NN", "Contextual")
    )


def test_pair_masses_lie_between_their_two_classes():
    result = GALLERY["three-gaussians"].result
    X, codes, masses = result.data.X, result.data.codes, result.fit.of_rows().masses
    centres = np.array([X[codes == k].mean(axis=0) for k in range(3)])
    for pair in ([0, 1], [0, 2], [1, 2]):
        weights = masses.mass([masses.classes[k] for k in pair])
        distances = np.linalg.norm(centres - weights @ X / weights.sum(), axis=1)
        assert distances.argmax() not in pair
        assert distances[pair].max() < np.linalg.norm(np.subtract(*centres[pair]))
    assert "hidden unit" in titles("three-gaussians")


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_soft_labels_cut_the_mixtures_error_by_forty_percent(name):
    means = experiments.soft_em(name).loc[0.4].mean()
    assert means["soft labels"] <= 0.6 * means["noisy hard labels"]


def test_several_raters_gives_the_lectures_table():
    table = GALLERY["several-raters"].pictures()[0].table
    ours, published = table.filter(like="ours"), table.filter(like="published")
    assert ours.shape == published.shape == (4, 3)
    assert published.loc["EK-NN, possibilistic labels"].tolist() == [0.27, 0.26, 0.26]
    assert ours.max(axis=None) < 0.25  # Always guessing the commoner class is wrong far more often.


def test_fourclass_approximations_have_the_reference_sizes():
    summary, case = (
        summarize(GALLERY["fourclass-ecm"].result.model.masses_, sure_from=0),
        reference("ecm")["fourclass_full"],
    )
    sizes = zip(summary.lower.sum(axis=0), summary.upper.sum(axis=0), strict=True)
    assert sorted(sizes) == sorted(zip(case["lower_sizes"], case["upper_sizes"], strict=True))


def test_k_evclus_finds_the_four_clusters():
    result = GALLERY["fourclass-evclus"].result
    assert adjusted_rand_score(result.data.codes, result.model.labels_) > 0.7
    assert np.bincount(result.model.labels_).min() > 400


def test_partition_views_follow_the_definitions():
    summary = summarize(next(iter(drawings.SMALL_PARTITIONS.values())))
    np.testing.assert_allclose(summary.possibilistic, [[1, 0], [1, 0.5], [1, 1], [0, 0.1]])
    assert summary.lower.tolist() == [[1, 0], [0, 0], [0, 0], [0, 0]]
    assert summary.upper.tolist() == [[1, 0], [1, 1], [1, 1], [0, 0]]
    assert summary.outliers.tolist() == [0, 0, 0, 1]


def test_ambiguous_brain_pixels_lie_on_tissue_borders():
    settings, brain = Context.of(presets=GALLERY["brain"].link), segmentation.brain()
    inside = segmentation.pixels_inside(settings, brain)
    found = segmentation.segment(segmentation.set_up(settings, brain, inside), brain, inside)
    masks = found.masks()
    sure = [masks[f"cluster_{k}_lower"] for k in (1, 2, 3, 4)]
    on_border = sum(binary_dilation(tissue, iterations=2).astype(int) for tissue in sure) >= 2
    assert on_border[masks["ambiguous"]].mean() > 1.3 * on_border[np.any(sure, axis=0)].mean()
