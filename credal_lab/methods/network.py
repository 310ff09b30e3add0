"""The evidential neural network."""

from credal_lab.analysis.method import ClassifyingMethod, Prototypes, Sweep, around
from credal_lab.inputs.setup import Setup
from credal_lab.methods._tuning import FADE, or_auto
from credal_lab.phrases import number
from credal_lab.settings.common import SEED
from credal_lab.settings.controls import Flag, Number, Whole
from evcore._utils.cache import remembered
from evcore.classify.network import EvidentialNetwork, enough_prototypes, usual_penalty
from evcore.data.prepared import Prepared


@remembered
def _enough(data: Prepared) -> int:
    return enough_prototypes(data.filled[data.labelled], len(data.classes))


PROTOTYPES = Whole(
    "prototypes",
    "Prototypes",
    "How many typical cases stand for the whole data.",
    reads=Setup,
    default=lambda setup: _enough(setup.data),
    low=1,
    high=lambda setup: max(30, 2 * _enough(setup.data)),
    allowed=(1, 1000),
    automatic=True,
)
PENALTY_BY_VALIDATION = Flag(
    "penalty_cv",
    "Choose the penalty by cross-validation",
    "Tries several penalties on held-out rows.",
    default=False,
)
PENALTY = Number(
    "penalty",
    "Penalty (λ)",
    "Silences prototypes that add little, which raises ignorance.",
    reads=Setup,
    default=lambda setup: usual_penalty(setup.data.X.shape[1], len(setup.data.classes)),
    low=0.0,
    high=lambda setup: max(5.0, 2 * usual_penalty(setup.data.X.shape[1], len(setup.data.classes))),
    step=0.01,
    allowed=(0.0, 1e6),
    when=lambda setup: not setup[PENALTY_BY_VALIDATION],
    automatic=True,
)


class Network(ClassifyingMethod[EvidentialNetwork]):
    label = "Prototypes (evidential network)"
    summary = (
        "A few learnt prototypes stand for the data; each is a witness whose weight fades with distance."
    )
    source = "Denœux 2000."
    estimator = EvidentialNetwork
    formulas = (
        ("Prototype i, with memberships u, gives", r"m_i(\{k\}) = u_{ik}\, \alpha_i\, e^{-\gamma_i d_i^2}"),
        (
            "Dempster's rule pools them, and training minimises",
            r"\sum_{n,k} (pl_{nk} - y_{nk})^2 + \lambda \sum_i \alpha_i",
        ),
    )
    controls = (PROTOTYPES, PENALTY_BY_VALIDATION, PENALTY, FADE, SEED)
    tuned = (PROTOTYPES, PENALTY_BY_VALIDATION, PENALTY, FADE)
    sweeps = {"penalty": Sweep(PENALTY.label, "penalty", lambda setup, model: around(0.3, 30, 30), log=True)}

    def build(self, setup: Setup) -> EvidentialNetwork:
        penalty = "cv" if setup[PENALTY_BY_VALIDATION] else or_auto(setup, PENALTY)
        return EvidentialNetwork(
            or_auto(setup, PROTOTYPES),
            penalty,
            random_state=setup[SEED],
            fade=setup[FADE],
            gaps=setup.dataset.gap_rule,
        )

    def settings_of(self, model: EvidentialNetwork) -> str:
        return f"{len(model.prototypes_)} prototypes of its own, and λ = {number(model.penalty_, 3)}"

    def prototypes(self, model: EvidentialNetwork) -> Prototypes:
        return Prototypes(model.prototypes_, model.memberships_.argmax(axis=1))

    def remarks(self, model: EvidentialNetwork, setup: Setup) -> list[str]:
        return [f"The fit chose λ = {number(model.penalty_, 3)}."] if model.penalty == "cv" else []
