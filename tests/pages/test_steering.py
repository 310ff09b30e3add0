import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.page_controls import unused_settings
from credal_lab.export import script
from credal_lab.settings.findings import Reset
from credal_lab.tasks import from_link
from evcore import open_analysis
from tests.pages.checks import report_of, run_script
from tests.support import dataset, uploaded

STEERED = {"data": "iris", "view": "steer", "pairs": ["same_51_101", "apart_102_103", "skip_1_2"]}


def test_answers_are_steps_that_links_and_files_keep(visit):
    user = visit("/cluster?data=iris&view=steer&names=2:Middle")
    user.click_at(0, 0, 50).click_at(0, 0, 100).press("Together")
    assert user.sentence.startswith("Your last answer moved 1 row ") and user.query["pairs"] == [
        "same_51_101"
    ]
    assert visit(user.url).picture == user.picture and user["Cluster 2"] == "Middle"
    labels = open_analysis(user.download("Save the analysis")).model.labels_
    assert labels[50] == labels[100]

    user.screen.charts[0]["lasso"]([50, 100])
    user.run().press("Apart")
    assert "contradict each other" in user.messages and "51 and 101" in user.messages
    assert sum("not honoured" in label for label in user.buttons) == 1
    assert user.back().press("51, 101: together").sentence.startswith("Of 150 rows")


def test_an_uploads_answers_stay_out_of_its_link_and_go_with_its_rows(visit):
    iris = dataset("iris")
    user = visit("/data").upload(("a.csv", iris.to_csv(index=False).encode())).go("/cluster").view("steer")
    user.press("Ask me").press("Don't know").press("Different")
    assert "pairs=" not in user.url and sum(": apart" in label for label in user.reload().buttons) == 1
    user.go("/data").upload(("b.csv", iris[::-1].to_csv(index=False).encode()))
    user.press("Use the new table").go("/cluster")
    assert [each.label for each in user.told(Reset)] == ["Your answers"]


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("method", ["ecm", "evclus"])
def test_scripts_and_reports_carry_the_pairs_unless_rows_are_off(method, tmp_path):
    result = from_link("cluster", {**STEERED, "method": method})
    np.testing.assert_allclose(
        run_script(script.script(result), tmp_path)["masses"].values, result.model.masses_.values
    )
    assert "51, 101" in report_of(result)
    for withheld in (report_of(result, with_rows=False), script.script(result, with_rows=False)):
        assert "101" not in withheld and "must_link" not in withheld


@pytest.mark.usefixtures("store")
def test_a_few_known_classes_steer_the_rest():
    iris = dataset("iris").drop(columns="split", errors="ignore")
    source = uploaded(iris.assign(species=iris["species"].where(iris.index % 5 == 0)))
    plain, steered = (
        from_link("cluster", {"c": 3, "view": "steer", "from_classes": on}, source) for on in (0, 1)
    )
    before, after = (adjusted_rand_score(iris["species"], each.model.labels_) for each in (plain, steered))
    assert before < 0.7 and after > 0.9
    assert steered.picture().sentence.startswith("The known classes moved")


@pytest.mark.parametrize("pairs", ["same_1", "same_1_1", "apart_0_2", "same_1_151", "other_1_2"])
def test_a_link_with_a_bad_answer_says_so(pairs):
    assert unused_settings(from_link("cluster", {"data": "iris", "pairs": pairs}))[0].key == "pairs"
