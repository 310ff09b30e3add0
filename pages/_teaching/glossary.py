"""The field's words, in plain ones."""

GLOSSARY = {
    "Frame (Ω)": "All the possible answers: the classes, or the clusters.",
    "Mass function": (
        "One unit of evidence, shared among sets of answers. "
        "Mass on a set means “one of these, and I cannot say which”."
    ),
    "Focal set": "A set that has some mass.",
    "Belief": "The mass that points to an answer: the least support that it has.",
    "Plausibility": "The mass that does not rule an answer out: the most support that it could have.",
    "Commonality": "The mass that is free to move to every answer of a set.",
    "Pignistic probability": "The odds to bet by: each set's mass, shared equally among its answers.",
    "Ignorance": "The mass on the whole frame. It favours no answer.",
    "Conflict": "The mass that lands on the empty set, ∅, when pieces of evidence contradict each other.",
    "Dempster's rule": (
        "Pools independent evidence: "
        "intersect the sets, multiply the masses, remove the conflict and rescale."
    ),
    "Discounting": (
        "Moving a share of a source's mass to ignorance, as it may be unreliable. A rate of 0.1 keeps 90%."
    ),
    "Contextual discounting": (
        "Discounting with one rate for each true answer, for a source that is good at spotting some and "
        "poor at others."
    ),
    "Conditioning": "Updating masses on learning for certain that the truth lies in some set.",
    "Vacuous, categorical, simple": (
        "A mass function with all its mass on the frame; all on one set; or on one set and the frame."
    ),
    "Bayesian, consonant": (
        "A mass function whose focal sets are single answers (a probability); or are nested (a possibility)."
    ),
    "Weight of evidence": (
        "The strength w of a witness, who gives the mass 1 − e⁻ʷ. The weights of witnesses who agree add up."
    ),
    "Soft label": "A mass function used as a row's label, in place of one certain class.",
    "Interval dominance": "A class is ruled out when even its plausibility is below another's belief.",
    "Credal partition": "A clustering that gives each row a mass function on the clusters.",
    "Outlier": "A row whose greatest mass is on the empty set: it fits no cluster.",
    "Lower and upper approximation": "The rows that are surely in a cluster, and those that possibly are.",
    "Nonspecificity": (
        "How vague masses are, from 0 (all on single answers) to 1 (all on the frame, or on the empty set)."
    ),
    "Stress": (
        "How far the conflicts between rows are from mirroring their dissimilarities. 0 is a perfect fit."
    ),
    "Shepard diagram": "A plot of each pair's conflict against its dissimilarity.",
}
# The words that show their meaning where they occur in a sentence.
TERMS = {
    **{
        term.lower(): GLOSSARY[term] for term in ("Belief", "Plausibility", "Ignorance", "Conflict", "Stress")
    },
    **{term.lower(): GLOSSARY[term] for term in ("Outlier", "Nonspecificity", "Credal partition")},
    **dict.fromkeys(("masses", "mass is", "its mass", "mass function"), GLOSSARY["Mass function"]),
    "plausible": GLOSSARY["Plausibility"],
    "outliers": GLOSSARY["Outlier"],
}
