"""A lesson's questions: reading one from its block, and judging an answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from credal_lab.phrases import AMBIGUOUS_NUMBER
from evcore._utils.numerals import typed_number

KINDS = ("question", "number")
ANSWER = re.compile(r"^ {0,3}(?:[-*] +)?\[([xX ]?)\] +(\S.*)$", re.MULTILINE)
NOT_A_NUMBER = "Type a number, such as 0.25, 0,25, 1/4 or 25%. For 1,225, type 1225 or 1.225."
_OTHER = "other"
_ROUNDING = 1e-9
_TWO_DECIMALS = 0.005


class QuestionError(ValueError):
    """line: counted from the block's first."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Answer:
    """span: the typed numbers that count as this answer; None for a choice, or for any other number."""

    text: str
    is_right: bool
    feedback: str
    span: tuple[float, float] | None = None

    @property
    def verdict(self) -> str:
        return f"**{'Right.' if self.is_right else 'Not quite.'}** {self.feedback}".strip()


@dataclass(frozen=True)
class Question:
    """A question for a number has the right answers first, and last one that takes any other."""

    prompt: str
    answers: Sequence[Answer]
    takes_a_number: bool

    def answer_to(self, guess: str) -> Answer | None:
        """None if the guess is no choice on offer, or no number."""
        if not self.takes_a_number:
            return next((each for each in self.answers if each.text == guess), None)
        number = typed_number(guess)
        if not guess.strip() or not math.isfinite(number) or AMBIGUOUS_NUMBER.search(guess):
            return None
        return next(each for each in self.answers if not each.span or each.span[0] <= number <= each.span[1])


def _span(text: str, line: int) -> tuple[float, float] | None:
    if text.lower() == _OTHER:
        return None
    if found := AMBIGUOUS_NUMBER.search(text):
        whole, decimal = found[0].replace(",", ""), found[0].replace(",", ".")
        raise QuestionError(f"“{found[0]}” can be read in two ways. Write {whole} or {decimal}.", line)
    centre, *margins = map(typed_number, re.split(r"±|\+/?-", text, maxsplit=1))
    # A fraction may be typed as a rounded decimal.
    margin = sum(margins) if margins or "/" not in text else min(_TWO_DECIMALS, abs(centre) / 20)
    if not math.isfinite(centre + margin) or margin < 0:
        raise QuestionError(
            f"“{text}” is no number. Write one such as 0.81 or 0.43 ± 0.005, or “other”.", line
        )
    margin += _ROUNDING * max(1, abs(centre))
    return centre - margin, centre + margin


def read_question(kind: str, block: str) -> Question:
    marks = list(ANSWER.finditer(block))
    takes_a_number = kind == "number"
    answers: list[Answer] = []
    for mark, end in zip(marks, [*(each.start() for each in marks[1:]), len(block)], strict=False):
        line = block.count("\n", 0, mark.start()) + 1
        text = mark[2].strip()
        if text in (each.text for each in answers):
            raise QuestionError(f"The answer “{text}” is given twice. Remove one.", line)
        feedback = "\n".join(each.strip() for each in block[mark.end() : end].strip().splitlines())
        answers.append(
            Answer(text, mark[1] in ("x", "X"), feedback, _span(text, line) if takes_a_number else None)
        )
    if not any(each.is_right and (each.span or not takes_a_number) for each in answers):
        raise QuestionError("This question has no right answer. Start that answer's line with [x].")
    prompt = block[: marks[0].start()].strip()
    if not prompt:
        raise QuestionError("This question asks nothing. Write it above its answers.")
    if not takes_a_number and len(answers) < 2:
        raise QuestionError("This question has one choice. Add a wrong one, on a line that starts with [ ].")
    if not takes_a_number and sum(each.is_right for each in answers) > 1:
        raise QuestionError("Students can pick only one choice. Mark just one with [x].")
    if takes_a_number:
        answers.sort(key=lambda each: (each.span is None, not each.is_right))
        answers += [Answer(_OTHER, False, "")] if answers[-1].span else []
    return Question(prompt, answers, takes_a_number)
