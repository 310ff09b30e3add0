"""Sentences and tables on a test with other files, a split or sites."""

from collections.abc import Mapping

import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import internal_scores, scores_of
from credal_lab.analysis.design import site_column
from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.phrases import joined, number, sentences
from evcore._utils.numerals import percent
from evcore.evaluation.findings import Finding
from evcore.evaluation.outside_findings import Miscoded, compared, flaws
from evcore.evaluation.scores import Scores
from evcore.evaluation.shift import MEDIAN, Shift

INTERNAL = "internal"
_MAX_NAMED = 3


def _few(names: list[str]) -> str:
    rest = [f"{len(names) - _MAX_NAMED:,} more"] if len(names) > _MAX_NAMED else []
    return joined([*(f"“{name}”" for name in names[:_MAX_NAMED]), *rest])


def tested_on(result: Classification) -> str:
    """Completes “It was tested on”."""
    test = result.fit.outside
    if test is None:
        return "rows that it did not learn from"
    if test.other:
        return f"other data ({_few(list(test.other.findings))})"
    if site := site_column(result.setup):
        return f"each “{result.data.title(site)}” in turn, having learnt from the others"
    return "the rows that the table marks for testing"


def internal_line(result: Classification) -> str:
    """For beside a figure of the outside test."""
    internal = internal_scores(result)
    if internal is None:
        return ""
    error = internal.error_when_answered
    wrong = f", and is wrong for {error.as_share()} of those" if error else ""
    answers = f"it answers {percent(internal.answered.value)} of rows{wrong}"
    return f"Internally, by cross-validation {_within(result)}, {answers}."


def _within(result: Classification) -> str:
    if result.fit.other:
        return f"within “{result.source.title}”"
    return "with the sites mixed" if result.fit.design.scheme == "sites" else "within the training rows"


def internal_note(result: Classification) -> str:
    if result.fit.outside is None:
        return ""
    site = site_column(result.setup)
    sites = f"The sites are the values of “{result.data.title(site)}”." if site else ""
    return sentences(f"“Internal” is five-fold cross-validation {_within(result)}.", sites)


def _hidden_sites(result: Classification) -> set[str]:
    """Where no row may be shown: sites of very few, and the next smallest if the total would tell of them."""
    sizes = {site: len(each.wrong) for site, each in scores_of(result).by_site.items()}
    hidden: set[str] = set()
    for site in () if result.shows_rows else sorted(sizes, key=sizes.__getitem__):
        if sizes[site] < FEWEST_DESCRIBED or 0 < sum(sizes[each] for each in hidden) < FEWEST_DESCRIBED:
            hidden.add(site)
    return hidden


def shown_sites(result: Classification) -> dict[str, Scores]:
    hidden = _hidden_sites(result)
    return {site: each for site, each in scores_of(result).by_site.items() if site not in hidden}


def shown_shifts(result: Classification, shifts: list[Shift]) -> list[Shift]:
    hidden = _hidden_sites(result)
    return [each for each in shifts if each.site not in hidden]


def comparison(result: Classification) -> list[Finding]:
    internal = internal_scores(result)
    return compared(scores_of(result), internal, list(shown_sites(result))) if internal else []


def flaws_of(result: Classification) -> list[Finding]:
    return flaws(result.fit.outside) if result.fit.outside else []


def brief_flaws(result: Classification) -> list[str]:
    found = flaws_of(result)
    features = list(dict.fromkeys(each.feature for each in found if isinstance(each, Miscoded)))
    told = [str(each) for each in found if not isinstance(each, Miscoded)]
    return [*told, f"Check the unit or coding of {_few(features)}." if features else ""]


def shift_sentence(result: Classification, shifts: list[Shift]) -> str:
    features = list(dict.fromkeys(each.feature for each in sorted(shifts, key=lambda each: -each.size)))
    if not features:
        return "No feature differs clearly from the rows that it learnt from."
    count = f"{len(features):,} of the {result.data.frame.shape[1]:,} features"
    if len(features) == result.data.frame.shape[1] > 1:
        count = f"All {len(features):,} features"
    verb = "differs" if len(features) == 1 else "differ"
    if len(scores_of(result).by_site) > 1:
        verb += ", at one site or more,"
    return f"{count} {verb} from the rows that it learnt from: {_few(features)}."


def _value(shift: Shift, value: float) -> str:
    return number(value) if shift.measure == MEDIAN else percent(value)


def shifts_by_site(result: Classification, shifts: list[Shift]) -> pd.DataFrame:
    """A line for each measure of a feature, and a column for each site. It is blank where nothing differs."""
    has_one_reference = result.fit.design.scheme != "sites"
    lines: dict[str, dict[str, str]] = {}
    features = list(dict.fromkeys(each.feature for each in shifts))
    for each in sorted(shifts, key=lambda each: features.index(each.feature)):
        here, there = _value(each, each.here), _value(each, each.there)
        line = lines.setdefault(f"{each.feature}: {each.measure}", {})
        if has_one_reference:
            line |= {"as learnt": here, each.site: there}
        else:
            line[each.site] = f"{there} (others: {here})"
    table = pd.DataFrame.from_dict(lines, "index").reindex(list(lines))
    order = ["as learnt", *scores_of(result).by_site]
    columns = sorted(table, key=lambda name: order.index(name) if name in order else len(order))
    return table[columns].fillna("").rename_axis("feature")


def lines_of(result: Classification) -> dict[str, Scores]:
    """The internal test, each site, and all sites together."""
    scores = scores_of(result)
    if result.fit.outside is None:
        return {INTERNAL: scores}
    internal = internal_scores(result)
    lines = {INTERNAL: internal} if internal else {}
    if len(scores.by_site) < 2:
        return lines | {"outside": scores}
    # Quoted, so that no site can take the place of another line.
    return lines | {f"“{site}”": each for site, each in shown_sites(result).items()} | {"all outside": scores}


def figures_by_site(lines: Mapping[str, Scores]) -> pd.DataFrame:
    def cells(scores: Scores) -> dict[str, str]:
        shares = {
            "answered": scores.answered,
            "wrong when answered": scores.error_when_answered,
            "true class kept": scores.coverage,
            "wrong if made to choose": scores.error,
        }
        written = {
            name: each.as_share().replace(" (", "\n(") if each else "–" for name, each in shares.items()
        }
        return {"rows": f"{len(scores.wrong):,}"} | written

    return pd.DataFrame.from_dict({name: cells(each) for name, each in lines.items()}, "index").rename_axis(
        "test"
    )
