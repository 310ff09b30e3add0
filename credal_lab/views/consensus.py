"""Where several methods agree."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.analysis import Clustering, analyse
from credal_lab.analysis.clusterer_fit import read_partition
from credal_lab.analysis.method import ClusteringMethod
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, never
from credal_lab.settings.controls import Choices
from credal_lab.views.comparison import PINNED, baseline, pinned_result
from credal_lab.views.dots import status_dots
from credal_lab.views.drawing import MAX_POINTS, thinning_note
from credal_lab.views.partition import MARKERS
from credal_lab.wording.clusters import status_line
from evcore.belief.masses import Masses, on_more_classes
from evcore.cluster.consensus import combine_partitions
from evcore.errors import InputError


def _candidates(result: Clustering) -> dict[str, str]:
    methods = result.task.method_choice.offered(result)
    candidates = {
        key: label
        for key, label in methods.items()
        if result.task.methods[key] is not result.method
        and (result.task.methods[key].keeps_gaps or not result.data.has_gaps)
    }
    if not result.data.is_matrix:
        candidates["kmeans"] = "k-means"
    return candidates | ({"pinned": "The pinned result"} if result[PINNED] else {})


MEMBERS = Choices(
    "members",
    "Combine with",
    "Each method runs with its usual settings, and this result's number of clusters if it takes one.",
    reads=Clustering,
    default=lambda result: (
        [key for key in _candidates(result) if key not in ("kmeans", "eknnclus")] or ["eknnclus"]
    ),
    options=_candidates,
)


def _masses_of(result: Clustering, key: str) -> Masses:
    if key == "kmeans":
        return baseline(result.data, key, len(result.titles))
    if key == "pinned":
        return pinned_result(result).model.masses_
    return analyse(
        result.task, result.setup.at_defaults().changed(method=key, c=len(result.titles))
    ).model.masses_


def _numbered_like(consensus: Masses, own: Masses) -> Masses:
    """So that each cluster keeps its name and colour."""
    consensus = on_more_classes(consensus, own.classes)
    order = linear_sum_assignment(own.singletons().T @ consensus.singletons(), maximize=True)[1]
    return Masses(consensus.values, consensus.focal[:, order], own.classes)


def _is_a_copy(first: Masses, second: Masses) -> bool:
    return np.array_equal(first.focal, second.focal) and np.array_equal(first.values, second.values)


def _consensus(result: Clustering) -> Picture:
    if not result[MEMBERS]:
        raise InputError("There is nothing to combine this result with. Choose under “Combine with”.")
    own = result.model.masses_
    members = {"This result": own}
    copies = []
    for key in result[MEMBERS]:
        label, masses = _candidates(result)[key], _masses_of(result, key)
        if any(_is_a_copy(masses, each) for each in members.values()):
            copies.append(f"{label} is the same as another here, so it is not counted again.")
        else:
            members[label] = masses
    if len(members) == 1:
        raise InputError(f"{copies[0]} Change a setting, or choose more under “Combine with”.")
    consensus = _numbered_like(combine_partitions(members.values(), len(own.classes)), own)
    # In a consensus, ∅ means an outlier and Ω means disagreement, whichever method is on screen.
    reader = replace(result, method=ClusteringMethod())
    verdicts = reader.verdicts(read_partition(consensus))

    plane = plane_of(result)
    shown = plane.drawn_rows(verdicts.codes, MAX_POINTS)
    panels = plane.panels([""]).add(status_dots(plane, verdicts, shown))
    agreed = consensus.contour().argmax(axis=1)
    labels = [masses.contour().argmax(axis=1) for masses in members.values()]
    columns = {
        "clusters": [len(np.unique(each)) for each in labels],
        "adjusted Rand index with the consensus": [adjusted_rand_score(each, agreed) for each in labels],
    }
    sentence = f"The consensus of {len(members)} clusterings. {status_line(reader, verdicts)}"
    notes = (*copies, result.task.rule_note(result), plane.statement, thinning_note(shown, len(own)))
    return Picture(
        panels.spec(), sentence, notes, pd.DataFrame(columns, pd.Index(members, name="clustering"))
    )


CONSENSUS = View(
    group="Compare",
    label="Consensus",
    guide=f"A row lies between clusters where the clusterings disagree, or all hesitate. {MARKERS}",
    draw=_consensus,
    reveals_rows=never,
    controls=(PINNED, MEMBERS, *PLANE_CONTROLS),
)
