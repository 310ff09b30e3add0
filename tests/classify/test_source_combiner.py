import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

from evcore import InputError, Masses, SourceCombiner, combine, distance
from evcore.belief.focal import singletons_and_frame
from evcore.belief.labels import bayesian, with_doubt
from tests.support import random_labels

FRAME = list("abcd")
N = 2000
RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(4, size=N)
Y = np.array(FRAME)[CODES]
TRAIN = np.arange(N) < N // 2


def sensor(strength):
    """Exact posteriors of independent Gaussian readings, so the right weight is 1."""
    readings = strength * np.eye(4)[CODES] + RANDOM.normal(size=(N, 4))
    return bayesian(softmax(strength * readings, axis=1), FRAME)


def rater(accuracy):
    return with_doubt((CODES + RANDOM.integers(1, 4, N) * (RANDOM.random(N) > accuracy)) % 4, 0.0, FRAME)


HONEST = [sensor(1.5), sensor(1.2), sensor(0.8)]
GENERAL = [random_labels(N, FRAME, seed) for seed in (1, 2)]


def learnt(sources):
    combiner = SourceCombiner().fit([each[TRAIN] for each in sources], Y[TRAIN])
    return combiner.weights_, accuracy(combiner.combine(sources))


def accuracy(masses):
    return (masses.contour().argmax(axis=1) == CODES)[~TRAIN].mean()


def test_broken_and_copied_sources_do_no_harm():
    weights, clean = learnt(HONEST)
    np.testing.assert_allclose(weights, 1, atol=0.25)
    backwards = Masses(HONEST[0].values[:, ::-1], HONEST[0].focal, FRAME)
    spoilt = [*HONEST, HONEST[2], HONEST[2], HONEST[0][RANDOM.permutation(N)], backwards]
    more, in_spite = learnt(spoilt)
    assert more[2:5] == pytest.approx([weights[2] / 3] * 3, abs=0.03)
    assert (more[5:] < 0.1).all()
    assert in_spite == pytest.approx(clean, abs=0.01)
    assert in_spite > max(accuracy(HONEST[0]), accuracy(combine(spoilt))) + 0.05


def test_raters_are_weighed_by_their_odds_of_being_right():
    shares = np.array([0.9, 0.6, 0.25])
    weights, _ = learnt([rater(share) for share in shares])
    np.testing.assert_allclose(weights * np.log(1001), np.log(3 * shares / (1 - shares)), atol=0.35)


def test_weights_and_plausibilities_follow_the_formula():
    sources = [HONEST[0].discount(0.3), combine([GENERAL[0], rater(0.7).discount(0.4)]), rater(0.6)]
    logs = np.log([source.contour() + 0.001 for source in sources])

    def shares(weights):
        return softmax(sum(weight * each for weight, each in zip(weights, logs, strict=True)), axis=1)

    def cost(weights):
        return weights @ weights / 2 - np.log(shares(weights)[np.arange(N), CODES]).sum()

    combiner = SourceCombiner().fit(sources, Y)
    np.testing.assert_allclose(combiner.weights_, minimize(cost, np.ones(3)).x, atol=2e-3)
    pooled = combiner.combine(sources)
    Masses(pooled.values, pooled.focal, FRAME)
    contour = pooled.contour()
    np.testing.assert_allclose(contour / contour.sum(axis=1, keepdims=True), shares(combiner.weights_))
    assert distance(pooled, combine(combiner.weigh(sources))).max() < 1e-12


def test_weights_of_one_give_dempsters_rule_and_of_zero_ignorance():
    sources = [Masses(RANDOM.dirichlet(np.ones(5), N), singletons_and_frame(4), FRAME) for _ in range(3)]
    combiner = SourceCombiner().fit(sources, Y)
    combiner.weights_ = np.ones(3)
    expected = combine([source.discount(0.001 / 1.001) for source in sources])
    assert distance(combiner.combine(sources), expected).max() < 1e-12
    combiner.weights_ = np.zeros(3)
    assert (combiner.combine([*GENERAL, sources[0]]).mass(FRAME) == 1).all()


def test_a_source_that_cannot_tell_two_classes_apart_gives_neither_any_belief():
    coarse = HONEST[0].coarsen({"ab": ["a", "b"]}).refine({"ab": ["a", "b"]})
    pooled = SourceCombiner().fit([coarse], Y).combine([coarse])
    assert pooled.belief(["a", "b"]).max() > 0.9
    np.testing.assert_allclose(pooled.plausibility("a"), pooled.plausibility("b"))
    assert pooled.belief("a").max() == 0


def test_unknown_classes_soft_labels_row_names_and_the_order_of_classes():
    weights, _ = learnt(HONEST)
    named = [Masses(pd.DataFrame(m.values, np.arange(N) + 7), m.focal, FRAME) for m in HONEST]
    named[1] = Masses(named[1].to_frame(), named[1].focal[:, ::-1], FRAME[::-1])
    for y in (pd.Series(Y).where(TRAIN), with_doubt(np.where(TRAIN, CODES, -1), 0.0, FRAME)):
        combiner = pickle.loads(pickle.dumps(SourceCombiner().fit(named, y)))
        np.testing.assert_allclose(combiner.weights_, weights)
    assert combiner.combine(named).index[0] == 7


@pytest.mark.parametrize(
    ("sources", "y"),
    [(HONEST, Y[:5]), (HONEST, CODES), (HONEST, [None] * N), (HONEST[0], Y), ([HONEST[0].values], Y)],
    ids=["too few", "other names", "no class", "no list", "no masses"],
)
def test_what_cannot_be_learnt_from_is_refused(sources, y):
    with pytest.raises(InputError):
        SourceCombiner().fit(sources, y)


def test_held_out_weights_never_depend_on_a_rows_own_group():
    groups = np.arange(N) // 20
    y = pd.Series(Y).where(groups < 90)
    combiner = SourceCombiner().fit(HONEST, y)
    weights = combiner.held_out_weights(HONEST, y, groups)
    assert (weights[groups >= 90] == combiner.weights_).all()
    in_fold = (weights == weights[0]).all(axis=1)
    assert in_fold[:20].all() and in_fold.sum() == 360
    np.testing.assert_allclose(weights[0], SourceCombiner().fit(HONEST, y.mask(in_fold)).weights_)
    alone = combiner.combine([source[0] for source in HONEST], weights[0])
    assert distance(combiner.combine(HONEST, weights)[0], alone) < 1e-12
    with pytest.raises(InputError):
        combiner.combine(HONEST, -weights)


def test_it_pools_only_the_sources_of_its_fit():
    with pytest.raises(NotFittedError):
        SourceCombiner().combine(HONEST)
    with pytest.raises(InputError, match="3 sources"):
        SourceCombiner().fit(HONEST, Y).combine(HONEST[:2])
