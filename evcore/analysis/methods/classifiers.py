"""The classifiers on offer, with their settings."""

from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from evcore._cache import remembered
from evcore._kmeans import count_distinct
from evcore.analysis.methods.base import Method, Sweep, around, counts_up_to
from evcore.analysis.settings import Choice, Choices, Flag, Form, Number, rounded, seed_control
from evcore.belief.combination import RULE_NAMES
from evcore.belief.labels import with_doubt
from evcore.classify._neighbor_base import heuristic_gamma
from evcore.classify.bayes import GeneralizedBayes
from evcore.classify.contextual import ContextualEKNN
from evcore.classify.eknn import EKNN
from evcore.classify.fusion import EvidentialFusion
from evcore.classify.logistic import EvidentialLogistic
from evcore.classify.mixture import SoftLabelMixture
from evcore.classify.network import EvidentialNetwork
from evcore.classify.radial_basis import RadialBasis
from evcore.data.preparation import Prepared
from evcore.limits import require_memory

_GAMMA_MODES = {
    "shared": "One for all classes",
    "each": "One a class",
    "heuristic": "From each class's spread",
    "learn": "Learnt",
}
_BASES = {
    "linear": "The features as they are",
    "splines": "Splines",
    "rbf": "Radial bases",
    "kernel": "Gaussian kernel",
    "perceptron": "A perceptron's last layer",
}
_MAX_GAMMA_SLIDERS = 12


def _neighbors(form: Form, data: Prepared) -> int | str:
    n_rows = int(data.labelled.sum())
    help_ = "Tries several values of K on held-out rows and keeps the best."
    if form.ask(Flag("k_cv", "Choose K by cross-validation", help_, False, folded=True)):
        return "cv"
    help_ = "How many of the nearest rows are heard as witnesses."
    usual, most = max(1, min(9, n_rows // 3)), max(2, min(40, n_rows))
    return form.ask(Number("k", "Neighbours (K)", help_, usual, 1, most, allowed=(1, 10_000)))


@remembered
def _typical_gammas(data: Prepared) -> list[float]:
    labels = with_doubt(data.codes, 0.0, data.classes) if data.soft_labels is None else data.soft_labels
    return heuristic_gamma(data.X_train, labels[data.labelled]).tolist()


def _gamma_slider(key: str, label: str, typical: float) -> Number:
    help_ = "How fast trust fades with distance. The larger γ is, the sooner ignorance takes over."
    return Number(
        key, label, help_, rounded(typical, 2), typical / 100, typical * 100, log=True, follows_data=True
    )


def _shared_gamma(data: Prepared) -> float:
    return float(np.exp(np.log(_typical_gammas(data)).mean()))


def _eknn(form: Form, data: Prepared) -> EKNN:
    k = _neighbors(form, data)
    help_ = "How far a neighbour is trusted when it lies exactly on the case."
    alpha = form.ask(Number("alpha", "Greatest trust (α)", help_, 0.95, 0.05, 1.0, 0.01, allowed=(1e-6, 1)))
    modes = {
        key: text
        for key, text in _GAMMA_MODES.items()
        if key != "each" or len(data.classes) <= _MAX_GAMMA_SLIDERS
    }
    gamma = form.ask(
        Choice("gamma_mode", "How γ is set", "γ says how fast trust fades with distance.", "shared", modes)
    )
    if gamma == "shared":
        gamma = form.ask(_gamma_slider("gamma", "Fading with distance (γ)", _shared_gamma(data)))
    elif gamma == "each":
        typical = enumerate(zip(data.classes, _typical_gammas(data), strict=True), 1)
        gamma = [
            form.ask(_gamma_slider(f"gamma{k}", f"Fading (γ) for {name}", value))
            for k, (name, value) in typical
        ]
    return EKNN(k, alpha, gamma)


def _network(form: Form, data: Prepared) -> EvidentialNetwork:
    usual = min(2 * len(data.classes), count_distinct(data.X_train, 2 * len(data.classes)))
    help_ = "How many typical cases stand for the whole data."
    count = form.ask(Number("prototypes", "Prototypes", help_, usual, 1, 30, allowed=(1, 1000)))
    chosen = form.ask(
        Flag(
            "penalty_cv",
            "Choose the penalty by cross-validation",
            "Tries several penalties on held-out rows.",
            False,
        )
    )
    slider = Number(
        "penalty",
        "Penalty (λ)",
        "Silences prototypes that add little, which raises ignorance.",
        0.0,
        0.0,
        5.0,
        0.05,
        allowed=(0, 1e6),
    )
    return EvidentialNetwork(
        count, "cv" if chosen else form.ask(slider), random_state=form.ask(seed_control())
    )


def _logistic(form: Form, data: Prepared) -> EvidentialLogistic:
    basis = form.ask(
        Choice(
            "basis",
            "Evidence comes from",
            "Anything but the plain features allows curved borders.",
            "linear",
            _BASES,
        )
    )
    help_ = "Shrinks the weights of evidence. 0 is plain maximum likelihood."
    ridge = form.ask(
        Number(
            "ridge",
            "Penalty on large weights",
            help_,
            0.0 if basis == "linear" else 0.1,
            0.0,
            10.0,
            0.05,
            allowed=(0, 1e6),
        )
    )
    if basis == "linear" and ridge == 0:
        return EvidentialLogistic()
    n_rows, steps = int(data.labelled.sum()), list[Any]([StandardScaler()])
    if basis == "perceptron":
        first = form.ask(
            Number(
                "layer1", "Units in the first layer", "More units can draw more intricate borders.", 20, 2, 50
            )
        )
        last = form.ask(
            Number("layer2", "Units in the last layer", "Each of these units is one witness.", 10, 1, 20)
        )
        # Large tables need fewer passes, and get larger batches.
        training = {
            "batch_size": min(n_rows, max(100, n_rows // 100)),
            "max_iter": max(30, min(500, 2_000_000 // n_rows)),
        }
        seed = form.ask(seed_control())
        return EvidentialLogistic(
            make_pipeline(
                *steps,
                MLPClassifier(
                    (first, last), alpha=ridge, learning_rate_init=0.01, random_state=seed, **training
                ),
            )
        )
    if basis == "splines":
        knots = form.ask(
            Number("knots", "Knots", "More knots let each feature's effect bend more often.", 4, 2, 10)
        )
        require_memory(3 * data.X.size * (knots + 2), "Building the splines", "Use fewer knots or features.")
        steps.append(SplineTransformer(n_knots=knots))
    elif basis != "linear":
        count = min(
            n_rows,
            form.ask(Number("centres", "Centres", "Each centre gives one bump-shaped feature.", 12, 2, 60)),
        )
        seed = form.ask(seed_control())
        steps.append(
            RadialBasis(count, seed) if basis == "rbf" else Nystroem(n_components=count, random_state=seed)
        )
    return EvidentialLogistic(
        make_pipeline(*steps, LogisticRegression(C=1 / max(ridge, 1e-4), max_iter=1000))
    )


def _smoothing(form: Form) -> float:
    help_ = "Widens every class a little, as a share of each feature's variance. It steadies small classes."
    return form.ask(Number("smoothing", "Smoothing", help_, 0.001, 1e-6, 1.0, log=True))


def _mixture(form: Form, data: Prepared) -> SoftLabelMixture:
    shapes = {"full": "Each class has its own", "tied": "All classes share one"}
    return SoftLabelMixture(
        form.ask(
            Choice("covariance", "Shape of the classes", "A shared shape needs fewer rows.", "full", shapes)
        ),
        _smoothing(form),
    )


def _fusion(form: Form, data: Prepared) -> EvidentialFusion:
    options = {key: method.label for key, method in CLASSIFIERS.items() if key != "fusion"}
    members = form.ask(
        Choices(
            "members",
            "Classifiers to fuse",
            "Each runs with its usual settings.",
            ["eknn", "logistic"],
            options,
        )
    )
    rules = {key: name for key, name in RULE_NAMES.items() if key != "conjunctive"}
    rule = form.ask(
        Choice(
            "fusion_rule",
            "Combination rule",
            "The cautious rule does not count shared evidence twice.",
            "dempster",
            rules,
        )
    )
    return EvidentialFusion([CLASSIFIERS[key].build(Form(), data) for key in members], rule)


_K_SWEEP = Sweep(
    "Neighbours (K)",
    "n_neighbors",
    lambda model, data: counts_up_to(max(1, min(40, int(data.labelled.sum()) // 2))),
)
_SMOOTHING_SWEEP = {
    "smoothing": Sweep("Smoothing", "reg_covar", lambda model, data: around(0.01, 100, 100), log=True)
}
CLASSIFIERS: dict[str, Method] = {
    "eknn": Method(
        "Nearest neighbours (EK-NN)",
        "Each nearby row is a witness for its own class, trusted less the further away it is.",
        EKNN,
        _eknn,
        [
            (
                "A neighbour of class k, at distance d, gives",
                r"m_j(\{k\}) = \alpha\, e^{-\gamma_k d^2}, \quad m_j(\Omega) = 1 - m_j(\{k\})",
            ),
            ("Dempster's rule pools the K nearest:", r"m = m_1 \oplus \dots \oplus m_K"),
        ],
        "Denœux 1995; Zouhal and Denœux 1998.",
        {
            "gamma": Sweep(
                "Fading with distance (γ)",
                "gamma",
                lambda model, data: around(_shared_gamma(data), 30, 30),
                log=True,
            ),
            "alpha": Sweep(
                "Greatest trust (α)", "alpha", lambda model, data: [step / 10 for step in range(1, 11)]
            ),
            "k": _K_SWEEP,
        },
    ),
    "contextual": Method(
        "Contextual EK-NN",
        "Like EK-NN, but how far a neighbour is trusted depends on the true class, and is learnt "
        "from the labels.",
        ContextualEKNN,
        lambda form, data: ContextualEKNN(_neighbors(form, data)),
        [
            (
                "If the true class is k, a neighbour is trusted to the degree",
                r"\beta_k = \alpha\, e^{-\gamma_k d^2}",
            ),
            (
                "The pooled plausibility is",
                r"pl(k) \propto \prod_j \left(1 - \beta_k + \beta_k\, pl_j(k)\right)",
            ),
        ],
        "Denœux, Kanjanatarakul and Sriboonchitta 2019.",
        {"k": _K_SWEEP},
    ),
    "network": Method(
        "Prototypes (evidential network)",
        "A few learnt prototypes stand for the data; each is a witness whose weight fades with distance.",
        EvidentialNetwork,
        _network,
        [
            (
                "Prototype i, with memberships u, gives",
                r"m_i(\{k\}) = u_{ik}\, \alpha_i\, e^{-\gamma_i d_i^2}",
            ),
            (
                "Dempster's rule pools them, and training minimises",
                r"\sum_{n,k} (pl_{nk} - y_{nk})^2 + \lambda \sum_i \alpha_i",
            ),
        ],
        "Denœux 2000.",
        {"penalty": Sweep("Penalty (λ)", "penalty", lambda model, data: around(0.3, 30, 30), log=True)},
    ),
    "logistic": Method(
        "Logistic regression",
        "Each feature is a witness for or against each class; "
        "the usual probability is their pooled plausibility.",
        EvidentialLogistic,
        _logistic,
        [
            (
                "Feature j weighs for class k, or against it when negative:",
                r"w_{jk} = \beta_{jk}\, \phi_j(x) + \alpha_{jk}",
            ),
            ("A weight w gives the mass 1 − e⁻ʷ. With all pooled,", r"p(k) = pl(k) \Big/ \sum_l pl(l)"),
        ],
        "Denœux 2019.",
    ),
    "mixture": Method(
        "Gaussian mixture",
        "One bell-shaped cloud a class, learnt from labels that may be doubtful. "
        "It gives plain probabilities.",
        SoftLabelMixture,
        _mixture,
        [
            (
                "EM maximises, over the shares π and the Gaussians f,",
                r"\sum_i \ln \sum_k pl_{ik}\, \pi_k\, f_k(x_i)",
            )
        ],
        "Côme, Oukhellou, Denœux and Aknin 2009.",
        _SMOOTHING_SWEEP,
    ),
    "bayes": Method(
        "Generalised Bayes",
        "Each class says how well the case would fit in it. "
        "When none fits, the conflict flags something new.",
        GeneralizedBayes,
        lambda form, data: GeneralizedBayes(_smoothing(form)),
        [
            (
                "With pl the χ² tail of the Mahalanobis distance to each class,",
                r"m(A) = \prod_{k \in A} pl_k \prod_{k \notin A} (1 - pl_k)",
            )
        ],
        "Appriou 1991; Denœux and Smets 2006.",
        _SMOOTHING_SWEEP,
    ),
    "fusion": Method(
        "Fusion of classifiers",
        "Several classifiers testify, each discounted by its error on held-out rows.",
        EvidentialFusion,
        _fusion,
        [
            (
                "A classifier with error ε is discounted before all are combined:",
                r"m' = (1 - \varepsilon)\, m + \varepsilon\, m_\Omega",
            )
        ],
        "Discounting and combination as in Denœux's lectures of 2009 and 2019.",
    ),
}
