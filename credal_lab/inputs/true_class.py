"""Where it is in doubt whether a column of labels is a rater's, or the true class."""

from credal_lab.inputs.matching.columns import could_be_labels
from credal_lab.inputs.matching.roles import names_the_truth
from credal_lab.inputs.offered_sources import Offered, chosen_sources, rows_alike
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from evcore._utils.cache import remembered


def guessed_truth(setup: Setup) -> str | None:
    """The class column, if it stands among sources and its name does not tell it from a rater's."""
    target = setup.dataset.target
    if target is None or names_the_truth(target):
        return None
    has_own_sources = any(each.file.digest == setup.source.digest for each in chosen_sources(setup).values())
    return target if has_own_sources or not setup.data.feature_columns else None


def possible_truths(setup: Setup) -> list[Offered]:
    """The pooled labels that might be the true class. Where that is known, those that are never wrong."""
    raters = [each for each in chosen_sources(setup).values() if each.columns.kind == "labels"]
    data = setup.data
    if not data.classes or guessed_truth(setup):
        return raters
    target = setup.dataset.target
    return [each for each in raters if target and rows_alike(each.file, each.columns.names[0], data, target)]


@remembered
def label_columns_of(table: Source) -> list[str]:
    frame = table.table.frame
    return [name for name in frame if could_be_labels(frame[name])]
