"""Telling the true class from a rater, and raters from features."""

import re

import numpy as np
import pandas as pd
import pytest

import evcore
from credal_lab.wording.pooling import truth_in_words
from credal_lab.workspace import OWN, Workspace
from tests.pages.checks import report_of
from tests.pages.pooling import SOURCES, WIDE, alone, assert_close, on_a_table, pooled, wide
from tests.pages.sources import (
    BROKEN,
    CLASSES,
    IDS,
    NURSE,
    SENSOR,
    SVM,
    TABLE,
    TRUTH,
    csv,
    files,
)
from tests.support import uploaded

pytestmark = pytest.mark.usefixtures("store")


RIVALS = wide("{}_{}".format, a=SENSOR, b=SENSOR[::-1].reset_index(drop=True))
VOTES = pd.DataFrame({"ann": NURSE["said"], "bob": SVM.idxmax(axis=1), "cy": BROKEN.idxmax(axis=1)})
YES_OR_NO = VOTES.eq("flu").replace({True: "yes", False: "no"})
RATERS = ["rater1", "rater2", "rater3"]


def on_data(frame):
    return Workspace(OWN, uploaded(frame))


def on_combine(frame):
    return alone([("table.csv", csv(frame))])


WITH_A_TRUTH = {
    "last": lambda truth: on_data(RIVALS.assign(**truth)),
    "first": lambda truth: on_data(pd.DataFrame(truth).join(RIVALS)),
    "before a rater": lambda truth: on_data(RIVALS.assign(**truth, nurse=NURSE["said"])),
    "on Combine": lambda truth: on_combine(WIDE.assign(**truth)),
    "among raters": lambda truth: on_data(VOTES.set_axis(RATERS, axis=1).assign(**truth)),
    "in one file of several": lambda truth: alone([files(**truth)[0], *files()[1:]]),
    "in the rater's file": lambda truth: alone([*files()[:2], files(**truth)[2]]),
}


@pytest.mark.parametrize("way", WITH_A_TRUTH)
def test_a_truth_of_unusual_name_gives_the_clean_result_and_is_named(way):
    unusual, clean = (pooled(WITH_A_TRUTH[way]({name: TRUTH})) for name in ("illness", "truth"))
    assert unusual.model.panel.names == clean.model.panel.names
    assert unusual.model.rule == "learnt"
    assert_close(unusual.fit.of_rows().masses, clean.fit.of_rows().masses)
    assert "“illness” is taken as the true class" in report_of(unusual, with_rows=False)
    assert not truth_in_words(clean.setup)


def test_a_name_that_hints_at_the_truth_stands_out_from_the_raters():
    assert pooled(on_combine(VOTES.assign(gold_standard=TRUTH))).dataset.target == "gold_standard"


@pytest.mark.parametrize(
    "workspace",
    [
        lambda: on_data(RIVALS.assign(ann=NURSE["said"], illness=TRUTH)),
        lambda: on_combine(VOTES.assign(illness=TRUTH)),
        lambda: alone([*files(), ("illness.csv", csv(pd.DataFrame({"id": IDS, "x": TRUTH})))]),
        lambda: on_a_table([("all.csv", csv(WIDE.assign(illness=TRUTH)))], TABLE[["id", "fever"]]),
        lambda: on_a_table([("all.csv", csv(WIDE.assign(illness=TRUTH)[:20]))], TABLE[:20]),
    ],
    ids=["beside a rater", "among raters", "a file of its own", "a table without classes", "a short copy"],
)
def test_labels_that_may_be_the_truth_are_never_pooled_unnamed(workspace):
    assert re.search("“illness.* pooled as", truth_in_words(pooled(workspace()).setup))


def test_a_files_rater_is_no_rival_to_a_named_truth():
    result = pooled(alone([files(truth=TRUTH)[0], files(ann=NURSE["said"])[1]]))
    assert (result.dataset.target, len(result.model.panel.names)) == ("truth", 3)


def test_labels_that_every_file_repeats_count_once_as_a_rater():
    masses = pooled(alone(files(illness=TRUTH), target="none")).model.panel.masses
    assert len(masses) == 5
    for actual, expected in zip(masses[1:], SOURCES, strict=True):
        assert_close(actual, expected)


def test_one_source_and_a_guessed_truth_are_refused_by_name():
    with pytest.raises(evcore.InputError, match="“ann” was taken as the true class"):
        on_combine(SVM.assign(ann=NURSE["said"]))


def test_the_page_says_which_column_is_the_class_and_changes_it(visit):
    user = visit("/combine").upload(("all.csv", csv(RIVALS.assign(illness=TRUTH))))
    assert "“illness” is taken as the true class" in user.text
    assert user["Sources to pool"] == ["s1", "s2"]
    user.set("True class", "none")
    assert "“illness” is pooled as a rater" in user.text
    assert user["Sources to pool"] == ["s1", "s2", "s3"]
    assert user.set("True class", "c11")["Pool them by"] == "learnt"


RATERS_ALONE = {
    "names of people": VOTES,
    "with ids": VOTES.assign(id=IDS),
    "with the truth": VOTES.assign(diagnosis=TRUTH),
    "with gaps": VOTES.assign(cy=VOTES["cy"].mask(VOTES.index < 50)),
    "yes and no": YES_OR_NO.set_axis(RATERS, axis=1),
    "by their trades": YES_OR_NO.set_axis(["nurse", "doctor", "expert"], axis=1),
    "codes": VOTES.map(CLASSES.index).set_axis(RATERS, axis=1),
}


@pytest.mark.parametrize("layout", RATERS_ALONE)
def test_raters_alone_are_read_the_same_on_data_and_on_combine(layout):
    first, second = (pooled(way(RATERS_ALONE[layout])) for way in (on_data, on_combine))
    assert len(first.model.panel.names) == 3
    assert first.model.panel.digest == second.model.panel.digest


@pytest.mark.parametrize(
    "frame",
    [
        YES_OR_NO.set_axis(["fever", "cough", "sick"], axis=1),
        VOTES.replace({"cold": "disagree", "flu": "neutral", "well": "agree"}),
        VOTES.replace({"cold": "AA", "flu": "AB", "well": "BB"}),
        VOTES.set_axis(RATERS, axis=1).assign(outcome=YES_OR_NO["ann"]),
        VOTES.assign(fever=TABLE["fever"]),
        pd.DataFrame(np.random.default_rng(0).choice(["clerk", "nurse", "farmer"], (300, 3))).add_prefix(
            "job"
        ),
    ],
    ids=["symptoms", "a scale", "genotypes", "another outcome", "a measurement", "no agreement"],
)
def test_features_that_share_their_values_stay_features_on_data(frame):
    suggestion = uploaded(frame).suggestion
    assert {*suggestion.features, suggestion.target} == set(frame)


def test_two_teams_and_their_winner_are_no_raters():
    rng = np.random.default_rng(0)
    teams = np.array(["lions", "tigers", "bears", "wolves", "eagles"])
    games = pd.DataFrame([rng.choice(teams, 2, replace=False) for _ in range(200)], columns=["home", "away"])
    games["winner"] = games.home.where(rng.random(200) < 0.6, games.away)
    suggestion = uploaded(games).suggestion
    assert (list(suggestion.features), suggestion.target) == (["home", "away"], "winner")
