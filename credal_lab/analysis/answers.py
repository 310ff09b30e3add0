"""What an expert has said of rows, and the pairs that follow from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.phrases import first_few
from credal_lab.settings.context import Context, Control
from credal_lab.settings.controls import Flag, Number
from credal_lab.settings.values import Texts
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.constraints import DEFAULT_STRENGTH, Pairs
from evcore.data.prepared import Prepared

MAX_ANSWERS = 200
MAX_TOGETHER = 500
MAX_APART = 20
KINDS = {"same": "together", "apart": "apart", "skip": "don't know"}
_MAX_LABELLED = 2000
_ANSWER = re.compile(rf"({'|'.join(KINDS)})(_\d{{1,9}}){{2,{MAX_TOGETHER}}}")


@dataclass(frozen=True)
class Answer:
    """rows: numbers in the user's table, counted from 1."""

    kind: str
    rows: Sequence[int]

    @classmethod
    def read(cls, text: str) -> "Answer":
        kind, *rows = text.split("_")
        return cls(kind, list(dict.fromkeys(map(int, rows))))

    @property
    def text(self) -> str:
        return "_".join([self.kind, *map(str, self.rows)])

    def pairs(self, data: Prepared) -> Array:
        """(m, 2) positions, less the rows that are left out. Rows go together through the first of them."""
        positions = usable_positions(data, self.rows).tolist()
        pairs = (
            [(positions[0], row) for row in positions[1:]]
            if self.kind == "same"
            else combinations(positions, 2)
        )
        return np.array(list(pairs), dtype=np.intp).reshape(-1, 2)

    def names(self, data: Prepared) -> str:
        positions = usable_positions(data, self.rows)
        usable = dict(zip(data.rows[positions] + 1, data.names[positions], strict=True))
        return first_few([usable.get(row, f"row {row} (left out)") for row in self.rows], 4)


def usable_positions(data: Prepared, numbers: Sequence[int]) -> Array:
    rows = np.array(numbers, dtype=np.intp) - 1
    positions = np.minimum(np.searchsorted(data.rows, rows), len(data.rows) - 1)
    return positions[data.rows[positions] == rows]


class Answers(Control[Sequence[str], Setup]):
    def parse(self, texts: Texts, context: Context) -> list[str]:
        given = [text for text in texts if text]
        n_rows = len(context.narrowed(Setup).data.table.frame)
        if len(given) > MAX_ANSWERS or not all(_is_an_answer(text, n_rows) for text in given):
            raise ValueError(
                f"up to {MAX_ANSWERS} answers such as same_3_7 or apart_3_9, on rows 1 to {n_rows:,}"
            )
        return given

    def describe(self, value: Sequence[str], context: Context) -> str:
        return str(len(value) or "")


def _is_an_answer(text: str, n_rows: int) -> bool:
    if not _ANSWER.fullmatch(text):
        return False
    answer = Answer.read(text)
    most = MAX_TOGETHER if answer.kind == "same" else MAX_APART
    return 2 <= len(answer.rows) <= most and min(answer.rows) >= 1 and max(answer.rows) <= n_rows


def _has_some_classes(setup: Setup) -> bool:
    return 2 <= (setup.data.codes >= 0).sum() < len(setup.data.codes)


ANSWERS = Answers(
    "pairs",
    "Your answers",
    "Rows that you put together or apart, as same_3_7, apart_3_9 or skip_3_4.",
    reads=Setup,
    default=(),
    when=lambda setup: "pairs" in setup.given,
    owner=THE_ROWS,
    place="nowhere",
    private=True,
    about_a_row=True,
)
FROM_CLASSES = Flag(
    "from_classes",
    "Steer by the known classes",
    "Rows whose class is filled in go together if it is the same, and apart if it differs.",
    reads=Setup,
    default=False,
    when=_has_some_classes,
)
STRENGTH = Number(
    "strength",
    "Strength of a pair",
    "How far each pair is trusted. A weak one gives way where the rows clearly say otherwise.",
    reads=Setup,
    default=DEFAULT_STRENGTH,
    low=0.5,
    high=0.99,
    step=0.01,
    allowed=(0.0, 1.0),
    when=lambda setup: bool(setup[ANSWERS]) or uses_classes(setup),
)
STEERING_CONTROLS = (ANSWERS, FROM_CLASSES, STRENGTH)


def answers_of(setup: Setup) -> list[Answer]:
    return [Answer.read(text) for text in setup[ANSWERS]]


def uses_classes(setup: Setup) -> bool:
    return setup[FROM_CLASSES] and _has_some_classes(setup)


def answered(setup: Setup, kind: str) -> Array:
    found = [answer.pairs(setup.data) for answer in answers_of(setup) if answer.kind == kind]
    return np.vstack([np.empty((0, 2), dtype=np.intp), *found])


def pairs_of(setup: Setup) -> Pairs:
    same, apart = answered(setup, "same"), answered(setup, "apart")
    if uses_classes(setup):
        more_same, more_apart = _class_pairs(setup.data)
        same, apart = np.vstack([same, more_same]), np.vstack([apart, more_apart])
    return Pairs.checked(same, apart, len(setup.data.X), setup[STRENGTH])


@remembered
def _class_pairs(data: Prepared) -> tuple[Array, Array]:
    """A chain through each class, and for each row a partner from each of up to two other classes."""
    known = np.flatnonzero(data.codes >= 0)
    known = known[sample_positions(len(known), _MAX_LABELLED)]
    rng = np.random.default_rng(0)
    groups = [rng.permutation(known[data.codes[known] == k]) for k in np.unique(data.codes[known])]
    same = [np.column_stack([group[:-1], group[1:]]) for group in groups]
    apart = [np.empty((0, 2), dtype=np.intp)]
    for k, group in enumerate(groups):
        for step in rng.permutation(np.arange(1, len(groups)))[:2]:
            apart.append(np.column_stack([group, rng.choice(groups[(k + step) % len(groups)], len(group))]))
    return np.vstack(same), np.vstack(apart)


def pair_keywords(setup: Setup, rows: Array) -> dict[str, Array]:
    """For `fit` on the rows at these positions: the pairs that lie among them."""
    pairs = pairs_of(setup)
    places = np.full(len(setup.data.X), -1)
    places[rows] = np.arange(len(rows))
    ends = places[pairs.rows]
    is_inside = (ends >= 0).all(axis=1)
    keywords = {
        "must_link": ends[is_inside & pairs.together],
        "cannot_link": ends[is_inside & ~pairs.together],
    }
    return {name: found for name, found in keywords.items() if len(found)}
