"""Tables that break similar tools give a picture or a plain message, in every view and export."""

import re

import numpy as np
import pandas as pd
import pytest

from credal_lab.inputs.source import Source
from credal_lab.tasks import from_link
from evcore import InputError
from evcore.data.table import Table
from tests.pages.checks import report_of

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore::evcore.FitWarning")]
RNG = np.random.default_rng(0)
BASE = pd.DataFrame(
    {
        "u": np.repeat([0, 5], 12) + RNG.normal(size=24),
        "v": RNG.normal(size=24),
        "class": np.repeat(["a", "b"], 12),
    }
)
TABLES = {
    "two rows": BASE.iloc[[0, -1]],
    "a class of one": BASE.iloc[:13],
    "duplicates": BASE.iloc[[0] * 6 + [-1] * 6],
    "categories only": BASE.assign(u=np.repeat(["p", "q", "r"], 8), v=["s", "t"] * 12),
    "tiny": BASE.assign(u=BASE["u"] * 1e-9, v=BASE["v"] * 1e-9),
    "huge": BASE.assign(u=BASE["u"] * 1e12),
    "unlabelled rows": BASE.assign(**{"class": BASE["class"].mask(BASE.index % 3 == 0)}),
}


def analysed(task, table, **link):
    return from_link(task, link, Source("table", Table(table.reset_index(drop=True))))


@pytest.mark.parametrize("task", ["classify", "cluster"])
@pytest.mark.parametrize("name", TABLES)
def test_degenerate_tables(name, task):
    result = analysed(task, TABLES[name], features=["c1", "c2"], target="c3", scale=False)
    for key in result.views:
        try:
            assert "nan" not in result.picture(view=key).sentence.split()
        except InputError as error:
            assert "too few" in str(error), key
    assert "What was found" in report_of(result)


def test_names_and_ratings_stay_with_their_class():
    names = analysed("classify", BASE.replace({"a": "c"}), names={"a": "first", "b": "second"})
    assert names.titles == ("second", "c")
    rated = BASE[["u", "v"]].assign(r1=[1, 2] * 12, r2=[2, 4] * 12)
    link = {"labels": "raters", "label_columns": ["c3", "c4"], "ratings": {2: "benign", 4: "malignant"}}
    result = analysed("classify", rated, **link)
    assert result.dataset.recipe.labels["ratings"] == {"1": "1", "2": "benign", "4": "malignant"}


def test_errors_are_counted_against_the_majority_not_one_rater():
    rated = BASE.assign(r2=BASE["class"], r3=BASE["class"][::-1].to_numpy())
    result = analysed("classify", rated, target="c5", labels="raters", label_columns=["c3", "c4", "c5"])
    assert np.array(result.data.classes)[result.data.codes].tolist() == list(BASE["class"])


def test_unfinished_labels_do_not_block_clustering():
    assert len(analysed("cluster", BASE, labels="raters").model.labels_) == 24


def test_a_report_without_rows_does_not_describe_a_cluster_of_one():
    table = pd.concat([BASE, pd.DataFrame({"u": [61.23], "v": [-47.89], "class": ["a"]})])
    result = analysed("cluster", table, c=3, delta=1000, scale=False)
    assert "-47.9" in report_of(result)
    assert not re.search(r"47\.[89]|61\.2", report_of(result, with_rows=False))


def test_a_case_that_fits_no_class_is_not_called_certain():
    card = (
        from_link("classify", {"data": "iris", "method": "bayes", "row": 0, "v0_1": 100, "v0_2": 100})
        .picture()
        .card
    )
    assert card.sentence == "The case fits none of the known classes: it may be of a new kind."
