"""Why a column was given its role or kind."""

from enum import Enum


class Reason(Enum):
    """Each value is a phrase for people."""

    EMPTY = "empty"
    CONSTANT = "the same in every row"
    DATE = "a date"
    IDENTIFIER = "an identifier"
    FREE_TEXT = "text with many different values"
    GAPS = "mostly gaps"
    MASSES = "masses of sets of classes"
    SOURCE = "belongs to a source, which Classify pools with the others"
    NOT_NAMED_TRUTH = "could be a class, but is not named as the sources' truth"
    RESULT = "an exported result"
    BOOKKEEPING = "REDCap's bookkeeping"
    FOLLOW_UP = "a follow-up time, which is known only once the outcome is"
    OTHER_EVENT = "another outcome, with a follow-up time of its own"
    SAME_AS_CLASS = "the class itself, under other names"
    SPLIT = "marks training and test rows"
    FREQUENCY = "counts the cases of each combination"
    NAMED_SUBJECT = "named like a subject's identifier, and it repeats"
    ALIKE_ROWS = "rows with the same value look like one subject's"
    NAMED_CLASS = "named like an outcome"
    EVENT = "an event with a follow-up time"
    LAST = "the last column that could be a class"
    LONE_LABELS = "the only labels that are not named as a source's"

    MEASUREMENT = "a measurement"
    SKEWED = "strongly skewed"
    TEXT = "text"
    TWO_VALUES = "has two values"
    DECLARED = "the file says so"
    NAMED_CODES = "a few whole numbers, named like codes"
    FEW_NUMBERS = "a few whole numbers"
    LISTED = "its values are named"
    LABELLED = "codes that the file labels"
    LABELLED_ENDS = "a scale with some labelled points"
    AMOUNT = "a count or score"
    SCALE = "the steps of a scale"

    def __str__(self) -> str:
        return self.value
