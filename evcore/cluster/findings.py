"""What a clusterer can find wrong with its own result. `str` gives the sentence, with its remedy."""

from dataclasses import dataclass

_MAX_NAMED = 5


class Finding:
    """A reason not to trust a partition as it stands."""


@dataclass(frozen=True)
class NoClearGroups(Finding):
    """n_few: how many rows the test had, if they are few. are_repeated: each of those stood for several."""

    is_one_cluster: bool = False
    is_borderline: bool = False
    n_few: int = 0
    are_repeated: bool = False

    def __str__(self) -> str:
        if self.is_one_cluster:
            return "There are no clear groups: the rows form a single cluster."
        if self.is_borderline:
            return (
                "The result is borderline, so there are no clear groups: these look better than chance, but "
                "the best of many tries can do that by luck."
            )
        if self.n_few:
            things = "subjects or distinct rows" if self.are_repeated else "rows"
            return f"There are no clear groups: with only {self.n_few} {things}, chance could do as well."
        return "There are no clear groups: chance would divide such a table about as well."


@dataclass(frozen=True)
class NotConverged(Finding):
    method: str
    max_iter: int
    remedy: str = "Allow more."

    def __str__(self) -> str:
        return f"{self.method} has not converged in {self.max_iter} steps. {self.remedy}"


@dataclass(frozen=True)
class CoincidingPrototypes(Finding):
    def __str__(self) -> str:
        return (
            "Some prototypes coincide, so their clusters cannot be told apart. "
            "Try a lower β, fewer features or fewer clusters."
        )


@dataclass(frozen=True)
class EmptyClusters(Finding):
    count: int

    def __str__(self) -> str:
        subject = "One cluster is" if self.count == 1 else f"{self.count} clusters are"
        return f"{subject} empty: the most plausible for no row. Ask for fewer clusters."


@dataclass(frozen=True)
class MostlyOutliers(Finding):
    share: float
    remedy: str

    def __str__(self) -> str:
        return f"Most rows ({self.share:.0%}) are outliers. {self.remedy}".rstrip()


@dataclass(frozen=True)
class OutlierShareMissed(Finding):
    wanted: float
    found: float

    def __str__(self) -> str:
        return (
            f"No d0 was found for {self.wanted:.0%} of outliers: there are {self.found:.0%}. Set d0 yourself."
        )


@dataclass(frozen=True)
class ContradictoryPairs(Finding):
    """pairs: the positions of rows that are put apart, but also together."""

    pairs: tuple[tuple[int, int], ...]

    def __str__(self) -> str:
        named = ", ".join(map(str, self.pairs[:_MAX_NAMED]))
        if len(self.pairs) > _MAX_NAMED:
            named += f" and {len(self.pairs) - _MAX_NAMED:,} more"
        return (
            f"Some pairs are contradictory: cannot_link parts {named}, which are one row, or which must_link "
            "joins, directly or through other rows. Remove one of the pairs."
        )
