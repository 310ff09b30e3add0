"""Sentences on pooled sources."""

import numpy as np

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.pooling import LEARNT, POOLING_RULES, Disagreement, is_pooled, pooling_of
from credal_lab.inputs.offered_sources import MAX_SOURCES
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source_masses import matched_sources
from credal_lab.inputs.true_class import guessed_truth, possible_truths
from credal_lab.phrases import first_few, sentences
from credal_lab.wording.trust import trust_line

HELD_OUT_WEIGHTS = "A row of known class is pooled with weights that were learnt without it."
_WEIGHTS = (
    "A useless source gets 0, and a fair one 1. It gets less if it is too sure or repeats others, "
    "and more if it is too modest."
)
NO_CLASSES = "No true class is known, so nothing here says how often the result is right."


def rule_in_words(rule: str) -> str:
    return "learnt weights" if rule == LEARNT else f"the rule “{POOLING_RULES[rule]}”"


def pooled_by(result: Classification) -> str:
    pooling = pooling_of(result)
    n_sources = len(pooling.panel.sources)
    subject = "One source, taken" if n_sources == 1 else f"{n_sources} sources, pooled"
    return f"{subject} by {rule_in_words(pooling.rule)}."


def spoilt_rows(result: Classification) -> str:
    """Counts those that the sources contradict each other on, and the rule leaves without evidence."""
    interval = result.fit.of_rows().interval
    n_spoilt = int(((interval.conflict > 1 - 1e-9) & (interval.ignorance > 1 - 1e-9)).sum())
    return f"Rows of total conflict, which are left without evidence: {n_spoilt:,}." if n_spoilt else ""


def guessed_classes(result: Classification) -> str:
    guessed = [f"“{each.name}”" for each in matched_sources(result.setup)[0] if each.meanings.is_guessed]
    return (
        f"Which class is which is a guess for {first_few(guessed, 4)}: see “More settings”."
        if guessed
        else ""
    )


def truth_in_words(setup: Setup) -> str:
    """How the columns of labels were read, where nothing says which of them is the true class."""
    guess = guessed_truth(setup)
    taken = f"“{guess}” is taken as the true class, so it is not pooled." if guess else ""
    names = [f"“{each.name}”" for each in possible_truths(setup)]
    if not names:
        return taken
    listed = first_few(names, MAX_SOURCES)
    pooled = f"{listed} is pooled as a rater" if len(names) == 1 else f"{listed} are pooled as raters"
    if setup.data.classes and not guess:
        return f"{pooled}, and never wrong."
    return sentences(taken, f"{pooled}.")


def headline(result: Classification, is_brief: bool = False) -> str:
    """That of any classifier, with what was pooled if anything was."""
    if not is_pooled(result):
        return trust_line(result, is_brief)
    tested = trust_line(result, is_brief) if result.data.classes else NO_CLASSES
    return sentences(pooled_by(result), tested, spoilt_rows(result), guessed_classes(result))


def brief_headline(result: Classification) -> str:
    return headline(result, is_brief=True)


def weights_in_words(result: Classification) -> str:
    pooling = pooling_of(result)
    weights = zip(pooling.panel.names, pooling.panel.learnt()[0].weights_, strict=True)
    listed = first_few([f"“{name}” {weight:.2f}" for name, weight in weights], 8)
    return f"The learnt weights are {listed}. {_WEIGHTS}"


def dissent_in_words(names: list[str], found: Disagreement) -> str:
    if np.isnan(found.between).all():
        return "No two sources speak of the same row, so they cannot be compared."
    if found.dissenter is not None:
        own = found.dissenter
        others = np.delete(np.delete(found.contradictions, own, 0), own, 1)
        among = f", against {np.nanmean(others):.0%} among the rest" if not np.isnan(others).all() else ""
        return (
            f"“{names[own]}” dissents: its first choice differs from another source's "
            f"{found.contradicting[own]:.0%} of the time{among}. "
            f"Its mean distance from them is {found.from_the_others[own]:.2f}."
        )
    least, most = np.nanmin(found.between), np.nanmax(found.between)
    if len(names) == 2:
        return f"The two sources are {most:.2f} apart on average. It takes a third to tell which dissents."
    return (
        f"No one source clearly dissents. The mean distances between them run from {least:.2f} to {most:.2f}."
    )
