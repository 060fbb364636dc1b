"""CPS, the clustering pruning strategy (the paper's section 3.1).

``right`` has shape (members, rows), and says which rows each member classified correctly.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import affinity_propagation
from sklearn.exceptions import ConvergenceWarning

from loadprint.arrays import Bools, Floats, Ints, ratio

_PREFERENCES = 16
_MAX_ITERATIONS = 300


@dataclass(frozen=True, eq=False)
class Pruning:
    """What CPS saw and chose. The sweep's arrays are ordered by the number of clusters."""

    classes: Ints  # those among the rows
    fid: Floats  # (members, classes)
    n_clusters: Ints  # (sweep,)
    euclidean: Floats  # (sweep,): the Euclidean redundancy index
    cosine: Floats  # (sweep,): the cosine redundancy index
    exemplar: Ints  # (members,): each member's exemplar in the chosen clustering

    @property
    def exemplars(self) -> Ints:
        return np.unique(self.exemplar)


def q_statistics(right: Bools) -> Floats:
    """Yule's Q for every pair of members (Eq. 6): 1 if they err together, -1 if never.

    Where it is 0/0, as for a member without an error, it is 1 for two members with the same
    answers and otherwise 0.
    """
    hit = right.astype(np.float64)
    miss = 1 - hit
    both, neither, only_first = hit @ hit.T, miss @ miss.T, hit @ miss.T
    alike, unlike = both * neither, only_first * only_first.T
    same = only_first + only_first.T == 0
    return np.where(same, 1.0, ratio(alike - unlike, alike + unlike))


def fid_matrix(right: Bools, y: Ints) -> Floats:
    """What each member adds to the pairwise total of Q (Eqs. 7 to 9): (members, classes in y)."""
    # The pairs that a member brings are its row of Q, less its pairing with itself.
    columns = [q_statistics(right[:, y == each]).sum(axis=1) - 1 for each in np.unique(y)]
    return np.stack(columns, axis=1)


def redundancy(fid: Floats, exemplar: Ints) -> tuple[float, float]:
    """The mean distance and the mean cosine between members and their exemplars (Eqs. 10, 11)."""
    centres = fid[exemplar]
    sizes = np.linalg.norm(fid, axis=1) * np.linalg.norm(centres, axis=1)
    cosine = ratio((fid * centres).sum(axis=1), sizes, otherwise=1.0)
    return float(np.linalg.norm(fid - centres, axis=1).mean()), float(cosine.mean())


def knee(n_clusters: Ints, euclidean: Floats, cosine: Floats) -> int:
    """The place in the sweep where the two indices lie farthest beyond their chords."""

    def progress(values: Floats | Ints) -> Floats:
        return ratio(values - values[0], np.asarray(values[-1] - values[0]))

    return int(((progress(euclidean) + progress(cosine)) / 2 - progress(n_clusters)).argmax())


def _clusterings(fid: Floats) -> list[Ints]:
    """Each member's exemplar, for each number of clusters that a sweep of the preference finds."""
    # Twins would make affinity propagation oscillate, so it sees one of each.
    points, first, twin = np.unique(fid, axis=0, return_index=True, return_inverse=True)
    squared = cdist(points, points, "sqeuclidean")
    medoid = first[squared.sum(axis=1).argmin()]
    found = {1: np.full(len(fid), medoid), len(points): first[twin]}
    if len(points) > 2:
        nearest = np.partition(squared, 1, axis=1)[:, 1]
        lowest = max(np.quantile(nearest, 0.25), squared.max() * 1e-9)
        for cost in np.geomspace(lowest, squared.max(), _PREFERENCES):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                centres, cluster, iterations = affinity_propagation(
                    -squared,
                    preference=-cost,
                    damping=0.7,
                    max_iter=_MAX_ITERATIONS,
                    return_n_iter=True,
                    random_state=0,
                )
            if iterations < _MAX_ITERATIONS:  # scikit-learn returns unsettled clusters too
                found.setdefault(len(centres), first[centres[cluster]][twin])
    return [found[size] for size in sorted(found)]


def prune(right: Bools, y: Ints, at_least: int = 1) -> Pruning:
    """Cluster the members by their FID, into ``at_least`` clusters where so many differ."""
    fid = fid_matrix(right, y)
    sweep = _clusterings(fid)
    n_clusters = np.array([len(np.unique(exemplar)) for exemplar in sweep])
    euclidean, cosine = np.array([redundancy(fid, exemplar) for exemplar in sweep]).T
    enough = int(np.searchsorted(n_clusters, min(at_least, n_clusters[-1])))
    chosen = max(knee(n_clusters, euclidean, cosine), enough)
    return Pruning(np.unique(y), fid, n_clusters, euclidean, cosine, sweep[chosen])
