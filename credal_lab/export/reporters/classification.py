"""The report on a classifier. Every figure of merit is one that `evcore.evaluate` gives."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import can_be_tested, scores_of, second_look_reasons
from credal_lab.analysis.decisions import acts_of, uses_a_loss
from credal_lab.analysis.row_table import row_blocks
from credal_lab.export.reporters import cohort
from credal_lab.export.reporters.base import MAX_CASES, NO_ROWS, Part, Section, counted, tabled
from credal_lab.export.reporters.of_a_table import TableReporter
from credal_lab.phrases import first_few, joined, sentences
from credal_lab.views.curves import POSITIVE, RELIABILITY
from credal_lab.views.features import FEATURES
from credal_lab.views.outside import OTHER_DATA
from credal_lab.wording import outside
from credal_lab.wording.trust import UNTESTED, how_it_was_tested, repeated_subject_note, truth_note
from credal_lab.wording.warnings import warnings_of
from evcore._utils.numerals import percent
from evcore.classify.base import Prediction
from evcore.evaluation.findings import answered, findings_of
from evcore.evaluation.held_out import probabilities_of
from evcore.evaluation.rows import decision_names

_MEASURES = ("sensitivity", "specificity", "positive predictive value", "negative predictive value")
_FEW_ROWS = 100
_RARE_ROWS = 30
_RARE_SHARE = 0.1
_MAX_CLASSES_ABREAST = 4
_MAX_NAMED = 6
_ELSEWHERE = "It may do worse at another site, at another time or on another population."


@dataclass(frozen=True, eq=False)
class ClassificationReporter(TableReporter):
    result: Classification

    @property
    def _outcome(self) -> str:
        target = self.result.dataset.target
        return f"“{self.result.data.title(target)}”" if target else "the class"

    @property
    def _shown(self) -> Classification:
        return self.result if self.with_rows else self.without_rows(self.result)

    @property
    def title(self) -> str:
        return f"Predicting {self._outcome} in {self.result.source.title}"

    @property
    def _sizes(self) -> pd.Series:
        codes = self.result.data.codes
        return pd.Series(
            np.bincount(codes[codes >= 0], minlength=len(self.result.titles)), self.result.titles
        )

    def analysed(self) -> str:
        sizes = first_few([f"“{title}” ({counted(size)})" for title, size in self._sizes.items()], _MAX_NAMED)
        n_unknown = (self.result.data.codes < 0).sum()
        return sentences(
            self.rows_and_features(),
            f"The aim was to predict {self._outcome}: {sizes}.",
            self._merged_classes(),
            f"No class is recorded for {counted(n_unknown)}." if n_unknown else "",
            f"The method was “{self.result.method.label}”.",
        )

    def finding(self) -> str:
        if not can_be_tested(self.result):
            return (
                "The model could not be tested on rows that it had not learnt from, so there is no finding."
            )
        return sentences(
            f"It was tested on {outside.tested_on(self.result)}." if self.result.fit.holds_rows_out else "",
            str(answered(scores_of(self.result))),
            outside.internal_line(self.result),
        )

    def trust(self) -> str:
        if not can_be_tested(self.result):
            return "Do not rely on it."
        found = [*outside.comparison(self._shown), *findings_of(scores_of(self.result))]
        return sentences(*map(str, found), "Ranges in brackets are 95% confidence intervals.")

    def _missed_classes(self) -> str:
        if not can_be_tested(self.result):
            return ""
        classes = answered(scores_of(self.result)).classes
        missed = [
            f"{each.n_right:,} of {each.n_rows:,} “{each.title}”"
            for each in classes
            if each.n_right < each.n_rows / 2
        ]
        named = first_few(missed, _MAX_NAMED)
        return f"It recognises only {named}. The others get no answer, or a wrong one." if missed else ""

    def _merged_classes(self) -> str:
        """How the classes were defined, where one stands for several values of the column."""
        data = self.result.data
        if data.target is None:
            return ""
        titles = dict(zip(data.classes, self.result.titles, strict=True))
        cells = defaultdict(list)
        for cell, name in data.target.names.items():
            cells[name].append(cell)
        merged = [
            f"“{titles[name]}” stands for the values {joined(values)}."
            for name, values in cells.items()
            if len(values) > 1 and name in titles
        ]
        return sentences(*merged)

    def limits(self) -> list[str]:
        result = self.result
        sizes = self._sizes
        rare = sizes[(sizes < _RARE_ROWS) | (sizes < _RARE_SHARE * sizes.max())]
        named = first_few([f"“{title}” ({counted(size)})" for title, size in rare.items()], _MAX_NAMED)
        is_tuned = any(result.is_fixed(each) for each in result.in_force(result.method.tuned))
        return [
            *warnings_of(result),
            self._missed_classes(),
            f"Only {counted(sizes.sum())} have a known class, so the figures are rough."
            if sizes.sum() < _FEW_ROWS
            else "",
            f"Some classes are rare, so less is known of how the model treats them: {named}."
            if named
            else "",
            *self.limits_of_the_data(),
            repeated_subject_note(result),
            "Some settings were chosen by hand. If that was done by watching these figures, they are too "
            "good."
            if is_tuned
            else "",
            truth_note(result),
            *self._limits_of_the_test(),
        ]

    def _limits_of_the_test(self) -> list[str]:
        result = self.result
        if not result.fit.holds_rows_out:
            return [UNTESTED]
        if not (can_be_tested(result) and result.fit.outside):
            return [f"The model was tested on rows of this table only, and on no outside data. {_ELSEWHERE}"]
        return [
            *map(str, outside.flaws_of(result)),
            f"The figures hold for the rows that were tested. {_ELSEWHERE}",
        ]

    def sections(self) -> dict[str, Section]:
        sections = {"cohort": Section("The rows studied", self._cohort)}
        if can_be_tested(self.result):
            if self.result.fit.outside:
                sections["outside"] = Section("How it does on other data", self._outside)
            sections["measures"] = Section("How often it is right", self._measures)
            sections["reliability"] = Section("Whether its confidence is earned", self._reliability)
            if FEATURES in self.result.views.values():
                sections["features"] = Section("Which features matter", lambda: self.viewed(FEATURES))
            sections["cases"] = Section("Cases to look at again", self._cases)
        return sections | {"method": Section("Method and settings", self.method)}

    def _cohort(self) -> list[Part]:
        data = self.result.data
        groups = {title: data.codes == k for k, title in enumerate(self.result.titles)}
        if len(groups) > _MAX_CLASSES_ABREAST:
            groups = {"all rows": np.ones(len(data.codes), dtype=bool)}
        described = cohort.described(data, groups, self.with_rows)
        return [tabled(cohort.sizes(self.result)), described]

    def _outside(self) -> list[Part]:
        result = self._shown
        picture = OTHER_DATA.draw(result)
        *lines, differences = picture.lines
        notes = (how_it_was_tested(result),)
        parts = [
            self.pictured(replace(picture, lines=lines, notes=notes), OTHER_DATA.guide),
            tabled(outside.figures_by_site(outside.lines_of(result))),
        ]
        if picture.table is None:
            return [*parts, Part(differences)]
        return [
            *parts,
            tabled(
                picture.table,
                differences,
                "A site with no figure for a feature does not clearly differ in it.",
            ),
        ]

    def _measures(self) -> list[Part]:
        result = self.result
        scores = scores_of(result)
        positive = int(result[POSITIVE]) - 1
        classes = range(len(result.titles)) if len(result.titles) > 2 else [positive, 1 - positive]
        lines = {}
        for k in classes:
            figures = scores.for_class(k)
            lines[result.titles[k]] = [
                figures[name].as_share().replace(" (", "\n(") if name in figures else "not measurable"
                for name in _MEASURES
            ]
        measures = pd.DataFrame.from_dict(lines, "index", columns=_MEASURES).rename_axis("class to be found")
        n_open = (~scores.acts.decided).sum()
        meaning = sentences(
            "Sensitivity is the share of the class that the model finds, and specificity the share of all "
            "other rows that it clears. The predictive values say how often it is right when it names the "
            "class, and when it names another; they hold only where the class is as common as here.",
            f"All four leave out the {counted(n_open)} given no single class." if n_open else "",
        )
        rule = result.task.rule_note(result) or "A class is named when the evidence rules out every other."
        return [tabled(measures, rule, meaning), self._counts()]

    def _counts(self) -> Part:
        counts = scores_of(self.result).confusion
        statement = how_it_was_tested(self.result)
        if len(self.result.titles) > _MAX_CLASSES_ABREAST:
            n_classes = len(counts)
            right = np.diag(counts)
            summary = {"right": right, "wrong": counts.iloc[:, :n_classes].sum(axis=1) - right}
            return tabled(
                pd.concat([pd.DataFrame(summary), counts.iloc[:, n_classes:]], axis=1), note=statement
            )
        return tabled(
            counts.rename(columns={t: f"predicted {t}" for t in self.result.titles}), note=statement
        )

    def _reliability(self) -> list[Part]:
        part = self.viewed(RELIABILITY)[0]
        note = (
            "Confidence is how sure the model says it is of its first choice. A point below the dotted "
            "line is a claim that was too bold, and one above it too modest. Whiskers are 95% intervals."
        )
        return [Part(part.text, part.figure, note=note if part.figure else "")]

    def _cases(self) -> list[Part]:
        result = self.result
        data = result.data
        prediction = Prediction.join([result.fit.of_rows(rows) for rows in row_blocks(len(data.X))])
        acts = acts_of(result, prediction)
        confidence = probabilities_of(prediction.interval).max(axis=1)
        kinds = {
            "prediction differs from the record": acts.decided
            & (data.codes >= 0)
            & (acts.choice != data.codes),
            "no evidence": acts.blank,
            # When many are, that is the rule at work, and no reason to look at one of them.
            "no single class": ~acts.decided & ((~acts.decided).sum() <= MAX_CASES),
            "a close call, or evidence that disagrees": second_look_reasons(prediction) != "",
        }
        ranks = np.select(list(kinds.values()), range(len(kinds)), len(kinds))
        # The boldest mistakes come first, as the record itself may be wrong; then the least sure.
        order = np.lexsort((np.where(ranks == 0, -confidence, confidence), ranks))
        order = order[ranks[order] < len(kinds)]
        if not len(order):
            return [Part("No row stands out, and no answer differs from the record.")]
        counts = zip(kinds, np.bincount(ranks, minlength=len(kinds)), strict=False)
        text = sentences(
            f"A second look would be worth most for {len(order):,} of the {counted(len(ranks))}:",
            "; ".join(f"{kind} ({count:,})" for kind, count in counts if count) + ".",
            f"These are rows of “{result.source.title}”, and not of the other data."
            if result.fit.other
            else "",
            "This covers every row, and so more than the test did."
            if len(scores_of(result).wrong) < len(ranks) and not result.fit.other
            else "",
        )
        if not self.with_rows:
            return [Part(text, note=NO_ROWS)]
        listed = order[:MAX_CASES]
        columns = {
            "recorded": np.array([*result.titles, "–"], dtype=object)[data.codes[listed]],
            "predicted": decision_names(acts, result.titles)[listed],
            # Rounded down, so that a row reads as in its band of the reliability diagram.
            "confidence": [percent(each) for each in np.floor(100 * confidence[listed]) / 100],
            "why": np.array(list(kinds))[ranks[listed]],
        }
        note = sentences(
            f"These are the first {len(listed)}." if len(listed) < len(order) else "",
            "Each row with a class was judged by a model that had not learnt from it."
            if result.fit.holds_rows_out
            else "",
            "Confidence is how sure the model is of its first choice.",
            "The rule goes by expected losses, and not by confidence." if uses_a_loss(result) else "",
            "Where the model is sure and differs from the record, check the record too."
            if 0 in ranks
            else "",
        )
        name = data.title(data.name_column) if data.name_column else "row"
        return [tabled(pd.DataFrame(columns, pd.Index(data.names[listed], name=name)), text, note)]
