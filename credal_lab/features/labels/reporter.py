"""The report on learning from doubtful labels."""

from credal_lab.analysis.analysis import analyse
from credal_lab.export.reporters.base import Part, Section
from credal_lab.export.reporters.classification import ClassificationReporter
from credal_lab.features.labels.labelling import (
    by_plausibility,
    errors_both_ways,
    hard_and_soft,
    with_a_simulated_expert,
)
from credal_lab.inputs.columns import Columns
from credal_lab.inputs.labels import LABEL_KINDS, LABELS
from credal_lab.phrases import sentences
from credal_lab.settings.values import Given
from credal_lab.tasks import CLASSIFY
from evcore._utils.numerals import percent


class LabelsReporter(ClassificationReporter):
    """Its result must decide by plausibility, as the page's comparison does."""

    @property
    def title(self) -> str:
        return f"Learning from doubtful labels in {self.result.source.title}"

    def analysed(self) -> str:
        labels = self.result.data.soft_labels
        assert labels is not None
        in_doubt = labels.values[:, labels.focal.sum(axis=1) == 1].max(axis=1, initial=0) < 1
        return sentences(
            super().analysed(),
            f"Labels came from: {LABEL_KINDS[self.result[LABELS]].lower()}.",
            f"Of all labels, {percent(in_doubt.mean())} hold some doubt.",
        )

    def finding(self) -> str:
        hard, soft = errors_both_ways(self.result)
        return sentences(
            f"Trained with the labels' doubt, the model errs on {soft:.1%} of rows; trained as if every "
            f"label were certain, on {hard:.1%}. The rest of this report is about the first.",
            super().finding(),
        )

    def limits(self) -> list[str]:
        simulated = "The doubt was simulated: it shows what the method can do, and nothing of real experts."
        return [
            simulated if self.result[LABELS] == "simulated" else "",
            "The two ways of training were compared once, with no test of whether they really differ.",
            *super().limits(),
        ]

    def sections(self) -> dict[str, Section]:
        both = Section("With and without the doubt", lambda: self.redrawn(self.result.given))
        return {"doubt": both, **super().sections()}

    def columns(self, given: Given) -> Columns:
        return with_a_simulated_expert(super().columns(given))

    def redrawn(self, given: Given) -> list[Part]:
        result = by_plausibility(analyse(CLASSIFY, CLASSIFY.set_up(self.columns(given))))
        if not self.with_rows:
            result = self.without_rows(result)
        return self.warned_if_another_model([self.pictured(hard_and_soft(result))], result)
