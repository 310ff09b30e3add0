"""What is said of a fit beside its picture."""

from credal_lab.analysis.analysis import Analysis, is_clustering
from credal_lab.analysis.answers import ANSWERS
from credal_lab.analysis.clusterer_fit import counted_groups
from evcore.cluster.findings import ContradictoryPairs, NoClearGroups

_MAX_NAMED = 5


def warnings_of(result: Analysis, with_rows: bool = True, but: type | tuple[()] = ()) -> list[str]:
    """but: a kind of warning that the reader is told of elsewhere."""
    return [_worded(result, each, with_rows) for each in result.fit.warnings if not isinstance(each, but)]


def _worded(result: Analysis, finding: object, with_rows: bool) -> str:
    if isinstance(finding, ContradictoryPairs):
        return _contradiction(result, finding, with_rows)
    if isinstance(finding, NoClearGroups) and "n_clusters" in result.model.get_params():
        count = counted_groups(result.data).best
        if count not in (None, len(result.titles)):
            return f"{finding} Try {count} clusters."
    return str(finding)


def _contradiction(result: Analysis, found: ContradictoryPairs, with_rows: bool) -> str:
    """The model knows the rows by position, and the user by name."""
    if not with_rows:
        return "Some of the pairs contradict each other."
    clashing = [" and ".join(result.data.names[list(pair)]) for pair in found.pairs[:_MAX_NAMED]]
    return (
        "The pairs contradict each other. These rows are put apart, but also together, directly or through "
        f"others: {'; '.join(clashing)}. Remove one of the answers under Steer."
    )


def name_clash(result: Analysis) -> str:
    return " ".join(
        f"Another {result.task.noun} is called “{typed}”, so “{shown}” keeps its usual name."
        for typed, shown in zip(result.typed_titles, result.titles, strict=True)
        if typed != shown
    )


def remarks_of(result: Analysis) -> list[str]:
    remarks = result.method.remarks(result.model, result.setup)
    if clash := name_clash(result):
        remarks.append(clash)
    if is_clustering(result) and result[ANSWERS] and not result.method.takes_pairs:
        remarks.append("This method does not use your pairs.")
    return remarks
