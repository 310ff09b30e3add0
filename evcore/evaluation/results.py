"""What `evaluate` returns."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from evcore._utils.cache import cached_property, remembering
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.evaluation import rows
from evcore.evaluation.findings import Finding, answered
from evcore.evaluation.scores import Scores, as_table, table_by_site
from evcore.evaluation.shift import Shift, shift_table


class RowResults(NamedTuple):
    """codes: the recorded classes, or −1. is_held_out: None if that cannot be known."""

    index: pd.Index
    prediction: Prediction
    codes: Array
    is_held_out: Array | None
    is_learnt: Array | None


class Evaluation:
    """How a classifier did on held-out rows. `evaluate` describes the attributes."""

    def __init__(
        self,
        scores: Scores,
        positive: tuple[int, str],
        findings: list[Finding],
        row_results: Callable[[], RowResults],
        internal: Scores | None = None,
        shifts: list[Shift] | None = None,
    ) -> None:
        self._scores = scores
        self._row_results = row_results
        self._positive, self.positive = positive
        self.headline = answered(scores)
        self.findings = findings
        self.figures = self._figures(scores)
        self.by_class = scores.by_class
        self.confusion = scores.confusion
        self.reliability = scores.reliability
        self.internal = None if internal is None else self._figures(internal)
        self.by_group = table_by_site(scores.by_site, self._positive) if scores.by_site else None
        self.shift = None if shifts is None else shift_table(shifts)

    def _figures(self, scores: Scores) -> pd.DataFrame:
        return as_table(scores.figures | scores.for_class(self._positive))

    @property
    def roc(self) -> pd.DataFrame:
        return self._scores.roc(self._positive)

    @cached_property
    def rows(self) -> pd.DataFrame:
        with remembering():
            index, prediction, codes, is_held_out, is_learnt = self._row_results()
        titles = self._scores.titles
        acts = self._scores.rule.acts(prediction)
        columns = {
            "decision": rows.decision_names(acts, titles),
            **rows.record_columns(acts, prediction, codes, titles, is_held_out),
            **rows.evidence_columns(prediction, titles),
            **({} if is_learnt is None else rows.training_column(is_learnt)),
        }
        return pd.DataFrame(columns, index)

    def __repr__(self) -> str:
        table = self.figures if self.internal is None else self.figures.assign(internal=self.internal.value)
        heading = f"On held-out rows, with “{self.positive}” as the positive class:"
        return f"{self.headline}\n{heading}\n{table.round(3)}"
