"""The list of columns, as the page's script draws it: a line for each, with any question about it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from credal_lab.features.data.questions import Question, questions_about
from credal_lab.features.data.roles import ROLES, roles_of
from credal_lab.features.data.summaries import Colouring, Reading, Summary, colouring_by, summary_of
from credal_lab.inputs.columns import (
    ANSWERED,
    CUTS,
    FILTERS,
    GAP_CODES,
    KIND_NAMES,
    KINDS,
    TARGET,
    TITLES,
    UNITS,
    Columns,
)
from credal_lab.inputs.recipe import categories_of, cuts_of
from credal_lab.inputs.source import is_built_in
from evcore._utils.cache import cached_property
from evcore._utils.numerals import percent
from evcore._utils.progress import reported
from evcore.data.cells import cell_text
from evcore.data.findings import COMPARISON_WORDS
from evcore.data.roles import value_for_testing

Json = dict[str, Any]
_YOURS = "your choice"
_NO_LONGER_THE_CLASS = "This is no longer the class. Should it be a feature?"
# Each question, and the role that each of its answers gives.
_ABOUT_ROLES = {
    Question.IS_CLASS: ("Is this the column to predict?", {"Yes": "class", "No, it is a feature": "feature"}),
    Question.IS_COUNT: (
        "Does each row stand for this many cases?",
        {"Yes": "counts", "No, it is a feature": "feature"},
    ),
    Question.IS_SUBJECT: (
        "Are rows with the same value one subject's?",
        {"Yes": "groups", "No, it is a feature": "feature"},
    ),
    Question.IS_FOLLOW_UP: (
        "Is this known before the outcome?",
        {"No, leave it out": "unused", "Yes, use it": "feature"},
    ),
}
_ABOUT_KINDS = {"Categories": "category", "Steps in an order": "ordered", "Amounts": "number"}


@dataclass(frozen=True)
class Asked:
    """topic: "role", "kind" or "gap". answers: the edit that each button makes."""

    topic: str
    text: str
    answers: dict[str, Json]


def _edit(what: str, keys: Sequence[str], value: Any) -> Json:
    return {"what": what, "keys": keys, "value": value}


def _share(count: int, total: int) -> str:
    return percent(count / total).replace("under ", "<").replace("over ", ">") if count else ""


class ColumnLines:
    """Each setting is read once, as a table may have thousands of columns."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._source = columns.source
        self._names = columns.source.columns
        self._roles = roles_of(columns)
        self._suggestion = columns.suggestion
        self._guesses = columns.kind_guesses
        self._kinds = columns[KINDS]
        self._answered = columns[ANSWERED]
        self._gap_codes = columns.gap_codes
        self._categories = categories_of(columns)
        self._summaries: dict[str, Summary] = {}

    def as_json(self) -> Json:
        columns = self._columns
        typed = {"title": columns[TITLES], "unit": columns[UNITS], "codes": columns[GAP_CODES]}
        lines = [
            self._line(key) | {field: texts.get(key, "") for field, texts in typed.items()}
            for key in reported(self._names, "Describing the columns")
        ]
        filters = [self._filter(*condition) for condition in columns[FILTERS]]
        return {
            "lines": lines,
            "classes": [{"name": name, "colour": tint} for name, tint in self._colouring.legend],
            "filters": filters,
            "roles": list(ROLES.items()),
            "kinds": list(KIND_NAMES.items()),
            "comparisons": list(COMPARISON_WORDS.items()),
        }

    def _filter(self, key: str, comparison: str, limit: str) -> Json:
        named = {cell: name for cell, name, _ in self._summary(key).categories}
        text = f"{self._names[key]} {COMPARISON_WORDS[comparison]} {named.get(limit, limit)}"
        return {"text": text, "edit": _edit("drop_filter", [key], [comparison, limit])}

    def _line(self, key: str) -> Json:
        summary = self._summary(key)
        line = {
            "key": key,
            "name": self._names[key],
            "role": self._roles[key],
            "kind": self._kind(key),
            "reason": self._reason(key),
            "gaps": _share(summary.n_gaps, len(self._source.table.frame)),
            "bars": summary.bars,
            "ends": summary.ends,
            "examples": summary.examples,
            "barred": list(self.barred(key)),
            "isText": self._dtypes[key] not in "iufM",
        }
        if summary.categories:
            line["categories"] = summary.categories
        if self._roles[key] == "class" and self._columns.in_force([CUTS]):
            line["cuts"] = self._columns[CUTS]
        if asked := self._question(key):
            answers = [{"text": text, "edit": edit} for text, edit in asked.answers.items()]
            line["question"] = {"text": asked.text, "answers": answers}
        return line

    def barred(self, key: str) -> Mapping[str, str]:
        """The roles and kinds that the column cannot have, each with the reason."""
        barred = self._summary(key).barred
        if self._roles[key] == "labels":
            return {**barred, **dict.fromkeys(ROLES, "A column of labels is chosen on the Labels page.")}
        return barred

    def _kind(self, key: str) -> str:
        return self._kinds.get(key) or self._guesses[self._names[key]].kind

    def _reading(self, key: str) -> Reading:
        name = self._names[key]
        role = self._roles[key]
        kind = "class" if role in ("class", "split") else self._kind(key)
        cuts = cuts_of(self._columns) if role == "class" else ()
        return Reading(name, kind, self._categories.get(name, {}), self._gap_codes.get(name, ()), cuts)

    @cached_property
    def _dtypes(self) -> dict[str, str]:
        return dict(zip(self._names, (dtype.kind for dtype in self._source.table.frame.dtypes), strict=True))

    @cached_property
    def _colouring(self) -> Colouring:
        key = self._columns[TARGET]
        return colouring_by(self._source, self._reading(key) if self._roles.get(key) == "class" else None)

    def _summary(self, key: str) -> Summary:
        if key not in self._summaries:
            self._summaries[key] = summary_of(self._source, self._reading(key), self._colouring)
        return self._summaries[key]

    @cached_property
    def _usual_roles(self) -> dict[str, str]:
        """Those that follow from the class and the codes for gaps alone."""
        columns = self._columns
        given = {key: value for key, value in columns.given.items() if key == GAP_CODES.key}
        return roles_of(columns.with_given(given).changed(**{TARGET.key: columns[TARGET]}))

    def _reason(self, key: str) -> str:
        name = self._names[key]
        role = self._roles[key]
        guessed = self._source.suggestion
        if role == "labels":
            return "chosen on the Labels page"
        if role == "class":
            is_a_guess = name == guessed.target and not is_built_in(self._source.key)
            return str(guessed.reasons[name]) if is_a_guess else "the column to predict"
        if role == "feature":
            guess = self._guesses[name]
            if guess.kind != self._kind(key) == self._source.presets.columns.get(KINDS.key, {}).get(key):
                return "as in this example"
            is_answered = guess.may_be_codes and self._is_answered(key, "kind")
            return str(guess.reason) if self._kind(key) == guess.kind and not is_answered else _YOURS
        if role == "split":
            names = list(dict.fromkeys(name for _, name, count in self._summary(key).categories if count))
            return f"“{value_for_testing(names) or names[-1]}” marks the test rows" if names else _YOURS
        if role != self._usual_roles[key]:
            return _YOURS
        if name in self._suggestion.reasons and name != guessed.target:
            return str(self._suggestion.reasons[name])
        return "was the class" if name == guessed.target else "left out of this example"

    def asked(self, keys: Sequence[str], topic: str) -> list[str]:
        """Those of the columns with an open question on that topic."""
        ask = {"role": self._about_role, "kind": self._about_kind, "gap": self._about_gap}[topic]
        return [key for key in keys if not self._is_answered(key, topic) and ask(key)]

    def _is_answered(self, key: str, topic: str) -> bool:
        return topic in self._answered.get(key, "").split(".")

    def _question(self, key: str) -> Asked | None:
        found = filter(None, (ask(key) for ask in (self._about_role, self._about_gap, self._about_kind)))
        return next((asked for asked in found if not self._is_answered(key, asked.topic)), None)

    def _about_role(self, key: str) -> Asked | None:
        name = self._names[key]
        role = self._roles[key]
        guessed = self._source.suggestion
        if name == guessed.target and role == "unused" and self._columns.is_set(TARGET):
            text, roles = _NO_LONGER_THE_CLASS, {"Use it": "feature", "Leave it out": "unused"}
        elif question := questions_about(guessed if role == "class" else self._suggestion).get(name):
            text, roles = _ABOUT_ROLES[question]
            if is_built_in(self._source.key) or role != next(iter(roles.values())):
                return None
        else:
            return None
        return Asked("role", text, {answer: _edit("role", [key], given) for answer, given in roles.items()})

    def _about_kind(self, key: str) -> Asked | None:
        guess = self._guesses[self._names[key]]
        if self._roles[key] != "feature" or not guess.may_be_codes or self._kind(key) != guess.kind:
            return None
        kinds = {answer: kind for answer, kind in _ABOUT_KINDS.items() if kind not in self.barred(key)}
        return Asked(
            "kind",
            "What are these values?",
            {answer: _edit("kind", [key], kind) for answer, kind in kinds.items()},
        )

    @cached_property
    def _holders(self) -> dict[float, list[str]]:
        """For each likely code for a gap, the columns that hold it."""
        holders = defaultdict(list)
        for key in self._names:
            for code in self._summary(key).likely_codes:
                holders[code].append(key)
        return holders

    def _about_gap(self, key: str) -> Asked | None:
        codes = self._summary(key).likely_codes
        is_declined = self._columns[GAP_CODES].get(key) == ""
        if not codes or is_declined or self._roles[key] not in ("feature", "class"):
            return None
        code = cell_text(codes[0])
        answers = {"Yes": _edit("add_code", [key], code)}
        if len(holders := self._holders[codes[0]]) > 1:
            answers[f"Yes, in all {len(holders):,} columns where it stands out"] = _edit(
                "add_likely_code", [key], code
            )
        return Asked("gap", f"Does {code} stand for a gap?", answers | {"No": _edit("answer", [key], "gap")})

    def holders_of(self, code: str) -> list[str]:
        return self._holders[float(code)]
