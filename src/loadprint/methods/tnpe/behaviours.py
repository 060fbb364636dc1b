"""Separate each meter's days into behaviours: k-means under 1 - |Pearson r| (Eqs. 13-17).

Many meters are clustered at once, as one array of shape (meters, days, slots) padded with zeros.
Nothing is random, so a meter's behaviours depend on its own days alone.
"""

from typing import Literal, TypeAlias

import numpy as np

from loadprint.arrays import Floats, Ints

Count: TypeAlias = int | Literal["auto"]

MOST_BEHAVIOURS = 6
#: With "auto", one more behaviour must remove this share of the error that is left...
LEAST_GAIN = 0.2
#: ...and this much distance a day, so that near-identical days are not split for ever.
LEAST_GAIN_A_DAY = 0.002
_CANDIDATES = 8
_ROUNDS = 30
_DAYS_AT_ONCE = 16_384
_ROUNDING = 1e-5


def unit_shapes(days: Floats) -> Floats:
    """Centre each day and give it length 1, so that a dot product is Pearson's r.

    A flat day has no r. It becomes zeros, which are at distance 1 from everything.
    """
    shapes = days - days[..., :1]  # exactly zero for a flat day, whatever the rounding of a mean
    shapes -= np.einsum("...s->...", shapes)[..., None] / days.shape[-1]
    return _unit(shapes)


def _unit(vectors: Floats) -> Floats:
    length = np.sqrt(np.einsum("...s,...s->...", vectors, vectors))[..., None]
    return vectors / np.where(length > 0, length, 1)


def _nearest(shapes: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Each day's sign towards its nearest centre, 0 towards the others, and its |r| with it."""
    r = centres @ shapes.mT
    likeness = np.abs(r)
    best = likeness.max(axis=1)
    nearest = likeness == best[:, None]
    for later in range(1, centres.shape[1]):
        nearest[:, later] &= ~nearest[:, :later].any(axis=1)
    return np.sign(r) * nearest, best


def _settle(shapes: Floats, centres: Floats) -> tuple[Floats, Floats, Floats]:
    """Lloyd's rounds. Mirrored days share a cluster, so they are turned before averaging."""
    signs, likeness = _nearest(shapes, centres)
    moving = np.arange(len(shapes))
    for _ in range(_ROUNDS):
        centres[moving] = _unit(signs[moving] @ shapes)
        moved, likeness[moving] = _nearest(shapes, centres[moving])
        changed = (moved != signs[moving]).any(axis=(1, 2))
        signs[moving] = moved
        if not changed.any():
            break
        if not changed.all():
            moving, shapes = moving[changed], shapes[changed]
    return centres, signs, likeness


def _next_centre(shapes: Floats, distance: Floats, counts: Ints) -> Floats:
    """Of a few badly served days, the one that would lower the error most as a centre."""
    meters = np.arange(len(shapes))[:, None]
    ranks = (counts[:, None] * np.linspace(0, 0.7, _CANDIDATES) ** 2).astype(int)
    candidates = shapes[meters, np.argsort(-distance, axis=1, kind="stable")[meters, ranks]]
    gains = (distance[:, None] - 1 + np.abs(candidates @ shapes.mT)).clip(0).sum(axis=2)
    return candidates[meters, gains.argmax(axis=1)[:, None]]


def cluster(shapes: Floats, count: Count) -> tuple[Ints, Floats]:
    """Cluster each meter's unit shapes, adding one centre at a time.

    Returns labels of shape (meters, days) and centres of shape (meters, clusters, slots). The
    largest cluster is 0 and takes the flat days. A cluster that is not needed has a zero centre.
    """
    most = MOST_BEHAVIOURS if count == "auto" else count
    shaped = np.einsum("mds,mds->md", shapes, shapes) > 0
    counts = shaped.sum(axis=1)
    centres = np.zeros((len(shapes), most, shapes.shape[2]), shapes.dtype)
    signs = np.zeros((len(shapes), most, shapes.shape[1]), shapes.dtype)
    distance = shaped.astype(shapes.dtype)
    growing = np.arange(len(shapes))
    for k in range(1, most + 1):
        own = shapes[growing]
        start = centres[growing, :k]
        start[:, -1:] = _next_centre(own, distance[growing], counts[growing])
        found, sides, likeness = _settle(own, start)
        left = shaped[growing] - likeness
        before = distance[growing].sum(axis=1)
        needed = _ROUNDING * counts[growing]
        if count == "auto" and k > 1:
            needed = np.maximum(LEAST_GAIN * before, LEAST_GAIN_A_DAY * counts[growing])
        better = before - left.sum(axis=1) > needed
        growing = growing[better]
        centres[growing, :k], signs[growing, :k] = found[better], sides[better]
        distance[growing] = left[better]
    order = np.argsort(-np.abs(signs).sum(axis=2), axis=1, kind="stable")[..., None]
    members = np.abs(np.take_along_axis(signs, order, axis=1))
    # A centre faces the way that most of its days do.
    centres *= np.where(signs.sum(axis=2, keepdims=True) < 0, -1, 1)
    labels = np.einsum("mkd,k->md", members, np.arange(most, dtype=shapes.dtype)).astype(np.int64)
    return labels, np.take_along_axis(centres, order, axis=1)


def separate(days: Floats, offsets: Ints, count: Count) -> Ints:
    """Each day's behaviour, where 0 is its meter's routine. Meters start at ``offsets``."""
    labels = np.zeros(len(days), dtype=np.int64)
    if count == 1 or not len(days):
        return labels
    counts = np.diff(offsets)
    step = max(1, _DAYS_AT_ONCE // counts.max())
    for first in range(0, len(counts), step):
        own = counts[first : first + step]
        rows = slice(offsets[first], offsets[first + len(own)])
        held = np.arange(max(own.max(), 1)) < own[:, None]
        shapes = np.zeros((*held.shape, days.shape[1]), days.dtype)
        shapes[held] = unit_shapes(days[rows])
        labels[rows] = cluster(shapes, count)[0][held]
    return labels
