"""Every method, and some ordinary classifiers, on the same held-out rows."""

import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import internal_scores, scores_of, with_estimator
from credal_lab.analysis.decisions import DECIDE, DECISION_RULES
from credal_lab.analysis.design import fewest_training_rows
from credal_lab.analysis.method import ORDINARY, VOTER
from credal_lab.analysis.view import Picture
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import IGNORANCE, INK, colour
from credal_lab.phrases import first_few, joined
from credal_lab.settings.common import SEED
from credal_lab.views.scores import badness, evaluated, evaluation_view, internal_curve
from credal_lab.wording.trust import scored_rows
from evcore._utils.progress import part_of
from evcore.classify._members import Forest
from evcore.errors import InputError
from evcore.evaluation.intervals import is_above_zero
from evcore.evaluation.scores import Scores

VOTING = "Voting K-NN"


def _entrant(result: Classification, name: str) -> Classification:
    by_label = {method.label: method for method in result.task.methods.values()}
    if name == result.method.label:
        return result
    if name in by_label:
        by_label[name].require_usable(result.data)
        return with_estimator(result, by_label[name].build(result.setup.at_defaults()), by_label[name])
    return _ordinary(result)[name]


def voting(result: Classification, k: int) -> Classification:
    voter = KNeighborsClassifier(k)
    return with_estimator(
        result,
        make_pipeline(SimpleImputer(strategy="median"), voter) if result.data.has_gaps else voter,
        VOTER,
    )


def _ordinary(result: Classification) -> dict[str, Classification]:
    k = min(getattr(result.model, "n_neighbors_", 9), max(1, fewest_training_rows(result.fit.design) - 1))
    return {
        "Random forest": with_estimator(result, Forest(random_state=result[SEED]), ORDINARY),
        f"{VOTING} (K = {k})": voting(result, k),
        "Majority guess": with_estimator(result, DummyClassifier(), ORDINARY),
    }


def _scores_of_all(result: Classification) -> tuple[dict[str, Scores], dict[str, Scores], list[str]]:
    """Each entrant's scores, any internal ones, and notes on those missing or unable to follow the rule."""
    names = [
        *(method.label for method in result.task.fitted_methods.values()),
        *_ordinary(result),
    ]
    scores = {}
    internal = {}
    notes = []
    on_the_rule = []
    for number, name in enumerate(names):
        try:
            with part_of(f"Testing {name}", number, len(names)):
                entrant = _entrant(result, name)
                scores[name] = scores_of(entrant)
                if within := internal_scores(entrant):
                    internal[name] = within
            if entrant[DECIDE] == result[DECIDE]:
                on_the_rule.append(name)
        except InputError as error:
            notes.append(f"{name} is left out. {error}")
    if len(on_the_rule) < len(scores):
        notes.append(
            f"The rule “{DECISION_RULES[result[DECIDE]]}” holds only for {first_few(on_the_rule, 4)}. The "
            f"others follow “{DECISION_RULES['dominance']}”, so compare errors, and not the shares answered."
        )
    return scores, internal, notes


def _verdict(scores: dict[str, Scores], measure: str, shown: str) -> str:
    """`scores` has the best first."""
    best, *others = scores
    held = scores[best].held
    losses = {name: each.acts.loss(held.truth) for name, each in scores.items()}
    close = [name for name in others if not is_above_zero(losses[name] - losses[best], held.groups)]
    if not close:
        return f"{best} has the lowest {measure} here ({shown}), by more than chance would give."
    rivals = joined(close) if len(close) <= 2 else f"{len(close)} others"
    verb = "comes" if len(close) == 1 else "come"
    return f"No method has a lower {measure} than {best} ({shown}), but {rivals} {verb} within chance of it."


def _all_methods(result: Classification) -> Picture:
    scores_of(result)  # If the chosen method cannot be tested, that says why.
    measure, digits = badness(result)
    scores, internal, remarks = _scores_of_all(result)
    figures = {name: each.figures for name, each in scores.items()}
    names = sorted(figures, key=lambda name: figures[name][measure].value)
    bars = pd.DataFrame([figures[name][measure] for name in names])
    tints = [colour(0) if name == result.method.label else IGNORANCE for name in names]
    whiskers = charts.error_bars(bars.value, bars.low, bars.high)
    panels = Panels(height=380)
    panels.add(charts.bars(bars.value, tints, digits=digits, error_x=whiskers, textposition="none"))
    panels.categories("y", names).axis("x", f"{measure} on {scored_rows(result)}", tickformat=digits)
    shown = format(bars.value[0], digits)
    sentence = _verdict({name: scores[name] for name in names}, measure, shown)
    table = pd.DataFrame({name: {key: each.value for key, each in figures[name].items()} for name in names}).T
    if internal:
        within = pd.Series({name: each.figures[measure].value for name, each in internal.items()}).reindex(
            names
        )
        table.insert(0, f"internal {measure}", within)
        marks = {"mode": "markers", "marker": {"color": INK, "symbol": "diamond-open", "size": 10}}
        panels.add(internal_curve(within, range(len(names)), hovertemplate=f"%{{x:{digits}}}", **marks))
    whose = "The chosen method, in blue, uses your settings; the others use their suggested ones."
    return evaluated(result, panels.spec(), sentence, whose, *remarks, table=table.rename_axis("method"))


ALL_METHODS = evaluation_view(
    "All methods",
    "Shorter bars are better; whiskers are 95% intervals. Log loss also punishes misplaced confidence.",
    _all_methods,
)
