"""The page for new cases, opened from a file on a phone."""

import numpy as np
import pandas as pd
import pytest

from credal_lab.analysis.scorecard import scorecard_of
from credal_lab.export.case_page import case_page
from tests.browser.driver import User
from tests.patients import MARKUP, patients, ward

# Each case goes through the form's own fields. A category is chosen by its name.
FILL_IN = """(cases) => cases.map((values) => {
    for (const label of document.querySelectorAll('label')) {
        const input = label.control, value = values[label.textContent];
        const chosen = input.options && [...input.options].find((option) => option.text === value);
        input.value = chosen?.value ?? value ?? '';
    }
    return { interval: update(), headline: document.getElementById('headline').textContent };
})"""


@pytest.mark.parametrize(("n_classes", "is_rare"), [(2, False), (2, True), (3, False)])
def test_it_answers_as_python_does_and_makes_no_request(browser, tmp_path, n_classes, is_rare):
    table = patients(n_classes=n_classes)
    result = ward(table[(table.outcome != "ill") | (table.index % 4 == 0)] if is_rare else table)
    card = scorecard_of(result)
    (tmp_path / "page.html").write_bytes(case_page(result))
    user = User(browser, "file:", viewport={"width": 390, "height": 800}, offline=True)
    page, requests = user.page, []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())

    cases = patients(200, n_classes, seed=1).drop(columns="outcome")
    cases = cases.mask(np.random.default_rng(0).random(cases.shape) < np.linspace(0, 0.9, 200)[:, None])
    cases = cases.mask(pd.DataFrame({each.name: each.declines(cases[each.name]) for each in card.scales}))
    shown = page.evaluate(FILL_IN, cases.astype(object).where(cases.notna(), None).to_dict("records"))
    expected = card.model.prediction(card.read(cases))
    for part in ("belief", "plausibility", "ignorance", "conflict"):
        found = [each["interval"][part] for each in shown]
        np.testing.assert_allclose(found, getattr(expected.interval, part), rtol=0, atol=1e-6)
    sets = card.model.predict_set(card.read(cases))
    assert not is_rare or (sets != expected.sets).any()
    for each, kept in zip(shown, sets, strict=True):
        assert ("points" in each["headline"]) == (kept.sum() == 1)
        assert kept.sum() > 1 or f"to {result.titles[kept.argmax()]}." in each["headline"]

    page.get_by_role("button", name="Clear the form").click()
    marker = page.get_by_label("marker", exact=True)
    marker.fill("61,5")
    belief = card.model.predict_interval([[np.nan, 61.5, *[np.nan] * 4]]).belief[0, 0]
    assert page.locator("#bars b").first.inner_text().startswith(f"{belief:.0%}")
    marker.fill("6150e−2")
    assert page.locator("#bars b").first.inner_text().startswith(f"{belief:.0%}")
    for text in ("615", "61,500", "-1e3", "1,061", "61 mg"):
        marker.fill(text)
        assert page.locator(".declined").count() == 1 and page.locator("#details").is_hidden()
    assert MARKUP in page.locator("option").all_text_contents() and not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (requests, user.faults) == ([page.url], [])
    user.context.close()
