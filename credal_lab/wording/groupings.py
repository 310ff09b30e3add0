"""A way of grouping the table, in words."""

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.group_columns import set_aside
from credal_lab.analysis.groupings import Split, telling_features
from credal_lab.analysis.stability import own_stability
from credal_lab.phrases import joined, sentences
from credal_lab.wording.group_table import described_rows
from evcore._utils.numerals import percent

_COUNTS = dict(enumerate(["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"], 1))


def group_count(result: Clustering) -> str:
    count = len(result.titles)
    return f"{_COUNTS.get(count, count)} {'group' if count == 1 else 'groups'}"


def grouping_title(result: Clustering) -> str:
    """Such as “Two groups, by size”."""
    names = [] if result.data.is_matrix else telling_features(result)
    if not names:
        return group_count(result)
    has_others = result.data.frame.shape[1] > len(names) + len(set_aside(result))
    return f"{group_count(result)}, {'mainly ' * has_others}by {joined(names)}"


def verdict(result: Clustering) -> str:
    if not result.fit.is_chance:
        return "clear"
    return "borderline" if result.model.clarity_.is_borderline else "no better than chance"


def doubtful_share(result: Clustering) -> float:
    return float(1 - described_rows(result).mean())


def grouping_facts(result: Clustering) -> str:
    n_aside = len(set_aside(result))
    return sentences(
        f"{verdict(result).capitalize()}." if result.fit.is_chance else "",
        f"Stability: {own_stability(result):.2f} out of 1.",
        f"Doubtful rows: {percent(doubtful_share(result))}.",
        f"Features set aside: {n_aside:,}." if n_aside else "",
        f"Method: {result.method.label}.",
    )


def groupings_sentence(groupings: list[Clustering]) -> str:
    n_clear = sum(not each.fit.is_chance for each in groupings)
    if not n_clear:
        return (
            "No method or number of clusters stands out from chance. What repeats best is shown all the same."
        )
    ways = ("One way", "Two ways", "Three ways")[n_clear - 1]
    return f"{ways} of grouping these rows {'stands' if n_clear == 1 else 'stand'} out from chance."


def split_sentence(split: Split) -> str:
    n_between = split.counts[:-1, -1].sum()
    opening = f"Way {split.fine + 1} splits the groups of way {split.coarse + 1}"
    return (
        f"{opening}, and leaves {n_between:,} of their rows in no single group (pale violet)."
        if n_between
        else f"{opening}."
    )
