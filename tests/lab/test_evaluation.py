"""Held-out figures, against scikit-learn and scipy, and under the user's own rule."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import evcore
from credal_lab.analysis.classification import scores_of, second_look_reasons
from credal_lab.analysis.row_table import row_table
from credal_lab.export import tables
from credal_lab.tasks import CLASSIFY, from_link
from credal_lab.views.card import pieces_of
from credal_lab.wording import trust
from evcore.evaluation import intervals as estimates
from evcore.evaluation.findings import Calibration, TooSure, VersusGuessing, WellCalibrated
from evcore.evaluation.folds import scoring_folds
from tests.pages.checks import report_of
from tests.support import dataset, finding, uploaded

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
COSTLY_MISSES = {"decide": "pignistic", "loss": [0, 4, 1, 0], "reject": 1, "reject_cost": 0.6}


def noise(n_rows=120, n_features=8):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix("x")
    return table.assign(outcome=rng.choice(["ill", "well"], n_rows))


def heart(**link):
    return from_link("classify", {"data": "heart", "method": "eknn", "scale": 1} | link)


def test_a_share_has_wilsons_interval():
    for hits, n_rows in ((0, 12), (3, 40), (40, 40)):
        found = estimates.mean(np.arange(n_rows) < hits)
        expected = stats.binomtest(hits, n_rows).proportion_ci(method="wilson")
        np.testing.assert_allclose(found, [hits / n_rows, *expected], atol=1e-12)


def test_copies_within_a_group_do_not_narrow_an_interval():
    hits = np.arange(40) < 10
    alone = estimates.mean(hits)
    copied = estimates.mean(np.repeat(hits, 10), np.repeat(np.arange(40), 10))
    assert 1 <= (copied.high - copied.low) / (alone.high - alone.low) < 1.1


def test_the_areas_interval_holds_the_true_area_95_times_in_100():
    rng = np.random.default_rng(0)
    is_positive = np.arange(150) < 50
    found = [estimates.area_under_curve(is_positive, rng.normal(is_positive), None) for _ in range(600)]
    true_area = stats.norm.cdf(1 / np.sqrt(2))
    assert np.mean([each.low <= true_area <= each.high for each in found]) == pytest.approx(0.95, abs=0.027)


@pytest.mark.parametrize("rule", [{"decide": "plausibility"}, COSTLY_MISSES], ids=["plain", "losses"])
def test_the_figures_are_those_of_a_loop_over_the_folds(rule):
    result = heart(method="mixture", **rule)
    data = result.data
    chances = np.empty((len(data.X), 2))
    for fold in scoring_folds(result.fit.design):
        model = clone(result.model).fit(data.X[fold.train], data.y_train[fold.train])
        chances[fold.test] = model.predict_proba(data.X[fold.test])
    losses = np.array([[0, 4], [1, 0], [0.6, 0.6]] if "loss" in rule else [[0, 1], [1, 0]])
    act, truth = (chances @ losses.T).argmin(axis=1), data.codes
    kept = act < 2
    expected = {
        "error": (kept & (act != truth)).mean(),
        "mean loss": losses[act, truth].mean(),
        "rejected": 1 - kept.mean(),
        "log loss": -np.log(chances[np.arange(len(truth)), truth].clip(1e-4)).mean(),
        "sensitivity": metrics.recall_score(truth[kept], act[kept]),
        "specificity": metrics.recall_score(truth[kept], act[kept], pos_label=0),
        "positive predictive value": metrics.precision_score(truth[kept], act[kept]),
        "negative predictive value": metrics.precision_score(truth[kept], act[kept], pos_label=0),
        "area under the ROC curve": metrics.roc_auc_score(truth, chances[:, 1]),
    }
    found = evcore.evaluate(result.model, data, positive=data.classes[1], **rule)
    np.testing.assert_allclose(found.figures.value[list(expected)], list(expected.values()), atol=1e-5)
    assert kept.all() == ("loss" not in rule)
    assert found.reliability.rows.sum() == found.confusion.to_numpy().sum() == len(truth)


@pytest.mark.parametrize("method", ["eknn", "logistic", "network", "combined"])
def test_python_suggests_and_scores_as_the_app_does(method):
    result = from_link("classify", {"data": "iris", "method": method})
    suggested = evcore.suggest(result.data, method)
    assert repr(suggested) == repr(result.model)
    found = evcore.evaluate(suggested, result.data)
    assert tuple(found.figures.loc["error"]) == scores_of(result).error
    assert str(found.headline) in trust.trust_line(result)


def test_every_view_follows_the_rule():
    result = heart(**COSTLY_MISSES)
    scores = scores_of(result)
    table = tables.full_table(result)
    assert (table["decision"] == "rejected").mean() == pytest.approx(scores.rejected.value)
    assert (table["misjudged"] == "yes").mean() == pytest.approx(scores.error.value)
    assert f"{scores.mean_loss.value:.3f}" in trust.trust_line(result)
    assert f"{scores.acts.rejected.sum()} “rejected”" in result.picture(view="confusion").sentence
    assert f"{scores.mean_loss.value:.3f}" in report_of(result)


def test_all_methods_has_a_forest_and_the_majority_guess():
    table = pd.concat([dataset("iris")[:30], dataset("iris")[50:65]])
    result = from_link("classify", {"decide": "plausibility"}, uploaded(table))
    errors = result.picture(view="methods").table["error"]
    assert errors["Majority guess"] == pytest.approx(1 / 3)
    assert errors["Random forest"] == errors[result.method.label] == 0


@pytest.mark.parametrize("method", CLASSIFY.fitted_methods)
def test_no_row_testifies_for_itself(method):
    """Its own label must have no say in a row's result, so it can be changed once the folds are fixed."""
    table = noise(40, 2).assign(split=["train", "test"] * 20)
    changed = table.assign(
        outcome=table.outcome.mask(table.index == 1, "ill" if table.outcome[1] == "well" else "well")
    )
    link = {"method": method, "target": "c3", "features": ["c1", "c2"], "test": "split"}
    results = [from_link("classify", link, uploaded(each)) for each in (table, changed)]
    before, after = (row_table(result, np.array([1])).select_dtypes("number") for result in results)
    pd.testing.assert_frame_equal(before, after)
    assert not np.allclose(*(result.model.predict_proba(result.data.X) for result in results))


def test_the_card_the_table_and_the_list_of_misjudged_rows_agree():
    result = from_link("classify", {"k": 1, "gamma": 0.01, "decide": "plausibility"}, uploaded(noise()))
    table = tables.full_table(result)
    wrong = table["decision"] != table["outcome"]
    assert 0.35 < wrong.mean() == scores_of(result).error.value
    assert len(result.picture(view="rows", list="misjudged").table) == wrong.sum()
    row = wrong.idxmax()
    card = result.picture(view="explain", row=row + 1).card
    assert card.sentence.startswith(f"The decision is “{table.decision[row]}”.")


def test_tuning_within_the_folds_finds_nothing_in_noise():
    result = from_link("classify", {}, uploaded(noise()))
    assert result.model.get_params()["alpha"] == "auto"
    verdict = finding(result, VersusGuessing)
    assert verdict.is_warning and str(verdict) in trust.trust_line(result)


def test_a_group_is_held_out_together():
    visits = noise(60).rename_axis("patient").reset_index()
    table = pd.concat([visits, visits.assign(x0=visits.x0 + 0.01)], ignore_index=True)

    def error(groups, group=None):
        data = evcore.prepare(table, [f"x{j}" for j in range(8)], target="outcome", groups=groups)
        return evcore.evaluate(KNeighborsClassifier(1), data, group=group).figures.value["error"]

    assert error(False) < 0.2 and error(None) == error(False, "patient") > 0.35


def test_a_class_that_only_one_site_has_is_missed_and_not_dropped():
    iris = dataset("iris").assign(site=[0, 1] * 50 + [2] * 50)
    data = evcore.prepare(iris, ["petal_length", "petal_width"], target="species")
    for model in (evcore.suggest(data, "eknn"), GaussianNB()):
        figures = evcore.evaluate(model, data, group="site", positive="virginica").figures.value
        assert figures["sensitivity"] == 0 and 1 / 3 <= figures["error"] < 0.4


def test_the_trust_line_tells_too_sure_from_calibrated():
    every = {"features": [f"c{j}" for j in range(1, 10)]}
    assert "“chd”" in trust.trust_line(heart(**every))
    assert finding(heart(**every), WellCalibrated)
    assert finding(heart(k=9, alpha=0.95, **every), TooSure)


def test_a_moved_setting_shows_its_cost():
    assert trust.cost_of_settings(heart()) is None
    before, after = (f"{scores_of(each).log_loss.value:.3f}" for each in (heart(), heart(alpha=0.95)))
    assert f"log loss goes from {before} to {after}" in trust.cost_of_settings(heart(alpha=0.95))


def test_combined_is_offered_only_when_clearly_better():
    table = noise(200, 25)
    hidden = uploaded(table.assign(outcome=np.where(table.x0 > 0, "ill", "well")))
    assert "clearly better" in trust.offer_of(
        from_link("classify", {"feature_weights": 0}, hidden), "combined"
    )
    assert trust.offer_of(from_link("classify", {}, uploaded(noise())), "combined") == ""


@pytest.mark.parametrize("method", ["logistic", "combined"])
def test_a_waterfall_adds_up_to_the_log_odds(method):
    result = from_link("classify", {"data": "iris", "method": method, "view": "explain", "row": 71})
    first, *inside = pieces_of(result, result.picture().card.case).waterfalls
    runner_up, best = np.sort(result.fit.of_rows(np.array([70])).interval.plausibility[0])[-2:]
    assert first.weights.sum() == pytest.approx(np.log(best / runner_up))
    for each in inside:
        member = first.names.index(each.title.removeprefix("Inside "))
        assert each.weights.sum() == pytest.approx(first.weights[member])


def test_the_second_look_is_short_where_nearly_every_row_has_conflict():
    table = noise(200, 25)
    summed = uploaded(table.assign(outcome=np.where(table.iloc[:, :25].sum(axis=1) > 0, "ill", "well")))
    result = from_link("classify", {"method": "logistic"}, summed)
    rows = result.fit.of_rows()
    assert np.median(rows.interval.conflict) > 0.9
    assert 0 < (second_look_reasons(rows) != "").mean() <= 0.1


def test_more_rows_narrow_the_resampled_band():
    table = noise(1600, 2)
    table["outcome"] = np.where(table.x0 + table.pop("x1") > 0, "ill", "well")
    link = {"method": "logistic", "view": "band"}
    bands = [
        from_link("classify", link, uploaded(table[:n])).picture().figure["data"][0] for n in (100, 1600)
    ]
    few, many = (np.subtract(band["y"][::-1], band["y"]).max() for band in bands)
    assert many < few / 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"group": "ward"}, "group"), ({"positive": "rose"}, "positive"), ({"decide": "uper"}, "decide")],
)
def test_evaluate_names_a_setting_that_it_cannot_use(settings, cause):
    with pytest.raises(evcore.InputError, match=cause):
        evcore.evaluate(
            GaussianNB(), evcore.prepare(evcore.load_example("iris"), target="species"), **settings
        )


def test_a_high_conflict_is_ranked_against_the_other_rows():
    result = from_link("classify", {"data": "wine", "method": "logistic"})
    conflicts = result.fit.of_rows().interval.conflict
    middling, highest = result.data.rows[np.argsort(conflicts)[[len(conflicts) // 2, -1]]] + 1
    assert np.median(conflicts) > 0.5
    assert "is not unusual in this table" in result.picture(view="explain", row=int(middling)).sentence
    assert "disagree more than in 99% of rows" in result.picture(view="explain", row=int(highest)).sentence


def test_evaluate_refuses_a_setting_that_the_rule_would_ignore():
    data = evcore.prepare(noise(), target="outcome")
    for setting, remedy in (({"loss": [[0, 5], [1, 0]]}, "pignistic"), ({"coverage": 0.99}, '"coverage"')):
        with pytest.raises(evcore.InputError, match=f"no effect.*{remedy}"):
            evcore.evaluate(evcore.EKNN(), data, **setting)


def test_a_category_of_noise_is_not_credited_with_the_base_rate():
    table = noise(600, 1).assign(ward=list("abcdefghij") * 60)
    table["outcome"] = np.where(table.x0 + np.random.default_rng(1).normal(size=600) > 2, "ill", "well")
    link = {"method": "logistic", "target": "c2", "view": "explain", "row": int(table.x0.idxmin()) + 1}
    card = from_link("classify", link, uploaded(table)).picture().card
    assert card.reasons.best == 1 and card.reasons.weights["x0"] > abs(card.reasons.weights["ward"])


def test_rows_without_evidence_state_no_confidence():
    result = from_link("classify", {"data": "iris", "k": 3, "gamma": 1000})
    held = scores_of(result).held
    assert 0 < scores_of(result).reliability.rows.sum() == (~held.blank).sum() < 150
    assert finding(result, Calibration).has_blank_rows


def test_sensitivity_names_the_rows_that_it_leaves_out():
    result = from_link("classify", {"data": "heart", "view": "roc"})
    assert result.picture().sentence.startswith(f"Among the {scores_of(result).acts.decided.sum()} rows")
