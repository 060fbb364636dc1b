"""GSDC: Gaussian SMOTE based on density clustering (the paper's section 2)."""

from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from loadprint.arrays import Array, Bools, Floats, Ints, ratio
from loadprint.errors import InputError
from loadprint.methods.metrics import MINORITY_SHARE
from loadprint.methods.selective.base import FLOATS

_CORE_SHARE = 0.95  # of a class's samples are cores at the radius taken from the data


class Paths(NamedTuple):
    """The shortest paths from the samples of one class to their clusters' centres."""

    cluster: Ints  # -1 for a sample in no cluster
    towards: Ints  # the next sample on the way; a centre or an outlier names itself


def density_graph(
    points: Floats, copies: Ints, radius: float | None, min_samples: int, n_neighbors: int
) -> tuple[Any, Ints]:
    """Cluster distinct points by DBSCAN, and link each core to the neighbours in its cluster.

    Only a point's nearest neighbours count as within reach, which keeps memory linear;
    scikit-learn's DBSCAN holds every neighbourhood whole.
    """
    reach = min(max(n_neighbors, min_samples), len(points) - 1)
    lengths, others = NearestNeighbors(n_neighbors=reach).fit(points).kneighbors()
    lengths = lengths.clip(1e-30)  # a sparse graph reads a length of 0 as no edge
    min_samples = min(min_samples, int(copies.sum()))
    enough = copies[:, None] + copies[others].cumsum(axis=1) >= min_samples
    core_radius = lengths[np.arange(len(points)), enough.argmax(axis=1)]
    if radius is None or radius < core_radius.min():
        radius = float(np.quantile(core_radius, _CORE_SHARE, method="higher"))
    core = core_radius <= radius
    start, rank = np.nonzero((lengths <= radius) & (core[:, None] | core[others]))
    end, shape = others[start, rank], (len(points), len(points))

    def graph(edges: Bools) -> Any:
        return sparse.csr_array((lengths[start, rank][edges], (start[edges], end[edges])), shape)

    # Cores within reach of each other form a cluster, and a point at its border joins it.
    inner = core[start] & core[end]
    cluster = np.full(len(points), -1)
    parts = connected_components(graph(inner), directed=False)[1]
    cluster[core] = np.unique(parts[core], return_inverse=True)[1]
    border, anchor = np.where(core[start], [end, start], [start, end])[:, ~inner]
    cluster[border] = cluster[anchor]
    return graph(cluster[start] == cluster[end]), cluster


def shortest_paths(points: Floats, copies: Ints, graph: Any, cluster: Ints) -> Paths:
    """Run Dijkstra once from all centres, each the real sample nearest its cluster's mean."""
    inside = np.flatnonzero(cluster >= 0)
    members = sparse.csr_array(
        (copies[inside].astype(float), (cluster[inside], np.arange(len(inside))))
    )
    means = members @ points[inside] / members.sum(axis=1)[:, None]
    distance = np.linalg.norm(points[inside] - means[cluster[inside]], axis=1)
    by_distance = inside[distance.argsort(kind="stable")]
    centres = by_distance[np.unique(cluster[by_distance], return_index=True)[1]]
    before = dijkstra(graph, False, centres, return_predecessors=True, min_only=True)[1]
    return Paths(cluster, np.where(before < 0, np.arange(len(points)), before))


def random_edges(towards: Ints, samples: Ints, random: np.random.RandomState) -> Ints:
    """The outer end of an edge drawn evenly from each sample's path to its centre."""
    # Paths can be hundreds of edges long, so they are measured and walked in doubling jumps.
    length, jump = (towards != np.arange(len(towards))).astype(np.int64), towards
    while length[jump].any():
        length, jump = length + length[jump], jump[jump]
    left, jump = (random.random_sample(len(samples)) * length[samples]).astype(np.int64), towards
    while left.any():
        samples, left, jump = np.where(left & 1, jump[samples], samples), left >> 1, jump[jump]
    return samples


def pick_samples(copies: Ints, paths: Paths, count: int, random: np.random.RandomState) -> Ints:
    """The real samples from whose paths new ones are drawn."""
    real = random.permutation(np.repeat(np.arange(len(copies)), copies * (paths.cluster >= 0)))
    real = real[paths.cluster[real].argsort(kind="stable")]
    # Evenly spaced picks give each cluster its share, to within one sample.
    picked = real[((np.arange(count) + 0.5) * len(real) / count).astype(np.int64)]
    # A centre has no path of its own, so it borrows the last edge of one that ends at it.
    stand_in, towards = np.arange(len(copies)), paths.towards
    last = np.flatnonzero((towards[towards] == towards) & (towards != stand_in))
    stand_in[towards[last]] = last
    return stand_in[picked]


def class_noise(points: Floats, count: int, random: np.random.RandomState) -> Floats:
    """Gaussian rows with the correlations of ``points``, and a mean squared length of 1.

    White noise would roughen curves and break ties between columns, which marks a row as made up.
    """
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances = np.where(variances > 1e-12 * variances[-1], variances, 0)
    root = axes * np.sqrt(ratio(variances, variances.sum())) @ axes.T
    return random.standard_normal((count, points.shape[1])) @ root


def _shaped_like(original: Any, values: Array) -> Any:
    """A pandas or polars frame comes back as one, since later steps may pick columns by name."""
    if hasattr(original, "columns"):
        return type(original)(dict(zip(original.columns, values.T, strict=True)))
    return values


class GSDC(BaseEstimator):
    """Fill up small classes with samples drawn along the dense parts of each.

    Distances are Euclidean, so put the columns on one scale first. It works as a step of
    imbalanced-learn's ``Pipeline``, which resamples the training rows alone.

    Parameters
    ----------
    share : a class under this share of the largest is filled up to it. 1 gives parity.
    noise : typical length of the Gaussian disturbance, as a share of its edge's length.
    placement : where a new sample lies before the noise. "paper": on any edge of a real sample's
        path to its centre, which shrinks the class inwards. "centred": on the path's first edge,
        slid back by half its length so that the real sample is in its middle.
    radius : DBSCAN's radius. By default, and if it gives no cluster, the radius at which 95% of
        a class's samples are cores.
    min_samples : how many samples within the radius, itself included, make a sample a core.
    n_neighbors : how many of its nearest neighbours a sample can be linked to.
    random_state : seed.

    Attributes
    ----------
    counts_before_, counts_after_ : the number of samples of each class.
    n_clusters_ : the number of clusters found in each class that was filled.
    """

    def __init__(
        self,
        share: float = MINORITY_SHARE,
        *,
        noise: float = 0.3,
        placement: str = "centred",
        radius: float | None = None,
        min_samples: int = 3,
        n_neighbors: int = 5,
        random_state: Any = None,
    ) -> None:
        self.share = share
        self.noise = noise
        self.placement = placement
        self.radius = radius
        self.min_samples = min_samples
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Work out the counts and clusters, and discard the new samples."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Array]:
        """The rows and labels as they came, followed by the new ones."""
        check_scalar(self.share, "share", Real, min_val=0, max_val=1)
        check_scalar(self.noise, "noise", Real, min_val=0)
        check_scalar(self.min_samples, "min_samples", Integral, min_val=2)
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        if self.placement not in ("centred", "paper"):
            raise InputError(f"placement must be 'centred' or 'paper', not {self.placement!r}.")
        if self.radius is not None:
            check_scalar(self.radius, "radius", Real, min_val=0, include_boundaries="neither")
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(labels)
        classes, numbers, before = np.unique(labels, return_inverse=True, return_counts=True)
        after = np.maximum(before, int(np.ceil(round(self.share * before.max(), 6))))
        names, random = classes.tolist(), check_random_state(self.random_state)
        self.counts_before_ = dict(zip(names, before.tolist(), strict=True))
        self.counts_after_ = dict(zip(names, after.tolist(), strict=True))
        self.n_clusters_: dict[Any, int] = {}
        parts = [rows]
        for small in np.flatnonzero(after > before):
            new, self.n_clusters_[names[small]] = self._fill(
                rows[numbers == small], after[small] - before[small], random
            )
            parts.append(new)
        resampled = _shaped_like(X, np.concatenate(parts, dtype=rows.dtype))
        return resampled, np.concatenate([labels, np.repeat(classes, after - before)])

    def _fill(self, rows: Floats, count: int, random: np.random.RandomState) -> tuple[Floats, int]:
        points, copies = np.unique(rows.astype(np.float64), axis=0, return_counts=True)
        if len(points) == 1:
            return np.repeat(points, count, axis=0), 1
        found = density_graph(points, copies, self.radius, self.min_samples, self.n_neighbors)
        paths = shortest_paths(points, copies, *found)
        outer = pick_samples(copies, paths, count, random)
        along = random.random_sample((count, 1))
        if self.placement == "paper":
            outer = random_edges(paths.towards, outer, random)
        else:
            along -= 0.5
        step = points[paths.towards[outer]] - points[outer]
        noise = (
            self.noise * np.linalg.norm(step, axis=1)[:, None] * class_noise(points, count, random)
        )
        new = points[outer] + along * step + noise
        return new, int(paths.cluster.max()) + 1
