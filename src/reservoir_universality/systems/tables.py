"""Tables of piecewise functions of one variable, for simulation, for certificates and for spline reservoirs.

A table is a run of rows in `pieces`. A row is a knot and then coefficients, by rising power, for each of the table's
columns. It serves from its knot to the next. A table's first row serves to the left of all knots. Its own knot is
infinite, which ends a search in the table before it.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from .arguments import Array, Indices
from .compiled import compiled, floats, indices, inlined
from .lanes import prefetch

BLOCK = 64  # Numbers that are looked up together.
_BUCKETS = 2  # For each piece. With so many, two steps nearly always reach the piece from its bucket.


class Tables(NamedTuple):
    """Table k has the rows from `starts[k]` to `starts[k + 1]`. A linear piece is level + slope·t."""

    pieces: Array  # (rows + 2, 1 + coefficients); a search may read the last two
    starts: Indices
    spans: Array  # (tables, 2): the first knot, and how many buckets share a unit of t
    buckets: NDArray[np.int32]  # The last piece that starts before each bucket.

    def linear_at(self, t: Array, derivative: bool = False) -> Array:
        """The linear tables, or their slopes, each at its column of t (n, tables). Of shape (n, tables·columns)."""
        values = np.empty((len(t), t.shape[1] * (self.pieces.shape[1] // 2)))
        _look_up(*self, t, derivative, values)
        return values


TABLES = (types.float64[:, ::1], types.int64[::1], types.float64[:, ::1], types.int32[::1])


@inlined
def _bucket(starts: Indices, spans: Array, k: int, t: float) -> int:
    place, last = (t - spans[k, 0]) * spans[k, 1], _BUCKETS * (starts[k + 1] - starts[k]) - 1.0
    place = place if place > 0.0 else 0.0  # Also for NaN.
    return _BUCKETS * starts[k] + int(place if place < last else last)


@inlined
def locate(
    pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, k: int, t: Array, rows: Indices, n: int
) -> None:
    """Find the rows of table k that serve the first n numbers of t.

    It goes in passes without branches, so that in a large table the reads from memory overlap.
    """
    for i in range(n):
        rows[i] = _bucket(starts, spans, k, t[i])
    for i in range(n):
        prefetch(buckets, rows[i])
    for i in range(n):
        rows[i] = buckets[np.uint64(rows[i])]
        for ahead in range(3):
            prefetch(pieces, rows[i] * pieces.shape[1] + 8 * ahead)
    for i in range(n):
        row = np.uint64(rows[i] + 1)
        is_past = int(pieces[row, 0] < t[i])
        rows[i] += is_past + is_past * (pieces[row + np.uint64(1), 0] < t[i])
    for i in range(n):
        if pieces[np.uint64(rows[i] + 1), 0] < t[i]:
            row = rows[i]
            length = buckets[np.uint64(_bucket(starts, spans, k, t[i]) + 1)] + 1 - row
            while length > 1:
                row += (length >> 1) * (pieces[np.uint64(row + (length >> 1)), 0] < t[i])
                length -= length >> 1
            rows[i] = row


@compiled
def _count_knots(pieces: Array, starts: Indices, spans: Array, counts: np.ndarray) -> None:
    for k in range(len(spans)):
        for row in range(starts[k] + 1, starts[k + 1]):
            counts[_bucket(starts, spans, k, pieces[row, 0]) + 1] += 1


def _indexed(pieces: Array, starts: Indices) -> Tables:
    """The tables with these pieces, each of which has at least one knot. It fills in the infinite knots."""
    pieces[starts, 0] = np.inf
    spans, counts = np.empty((len(starts) - 1, 2)), np.zeros(_BUCKETS * starts[-1] + 1, np.int32)
    with np.errstate(all="ignore"):
        spans[:, 0] = pieces[starts[:-1] + 1, 0]
        # Knots of 0 and −0 may come in either order, and their difference must not be −0.
        spans[:, 1] = _BUCKETS * (starts[1:] - starts[:-1]) / np.abs(pieces[starts[1:] - 1, 0] - spans[:, 0])
    counts[_BUCKETS * starts[1:]] = 1
    _count_knots(pieces, starts, spans, counts)
    return Tables(pieces, starts, spans, counts.cumsum(out=counts))


@compiled
def _look_up(
    pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, t: Array, derivative: bool, values: Array
) -> None:
    columns = pieces.shape[1] // 2
    places, rows = floats(BLOCK), indices(BLOCK)
    for first in range(0, len(t), BLOCK):
        n = min(BLOCK, len(t) - first)
        for k in range(len(spans)):
            for i in range(n):
                places[i] = t[first + i, k]
            locate(pieces, starts, spans, buckets, k, places, rows, n)
            for c in range(columns):
                for i in range(n):
                    slope = pieces[np.uint64(rows[i]), np.uint64(1 + columns + c)]
                    value = pieces[np.uint64(rows[i]), np.uint64(1 + c)] + (slope * places[i] if slope else 0.0)
                    values[np.uint64(first + i), np.uint64(k * columns + c)] = slope if derivative else value


@compiled
def _sweep(starts: Indices, order: Indices, nodes: Array, weights: Array, terms: Array, pieces: Array) -> None:
    """Add up the ReLUs that open to the right from the left, and the others from the right.

    A ramp's two nodes nearly cancel, so the sums are compensated: their error stays near one rounding of the terms.
    `terms` is room for each node's levels, slopes and scale.
    """
    columns, width = weights.shape[1], 2 * weights.shape[1]
    for k in range(len(starts) - 1):
        first, stop = starts[k] - k, starts[k + 1] - k - 1
        for j in range(first, stop):  # A pass of its own, so that the scattered reads overlap.
            i = np.uint64(order[j])
            pieces[j + k + 1, 0], terms[j, width] = nodes[0, i], nodes[1, i]
            for c in range(columns):
                terms[j, c], terms[j, columns + c] = weights[i, c] * nodes[2, i], weights[i, c] * nodes[1, i]
        for turn in range(2 * width):
            rightward, column, total, lost = turn % 2, np.uint64(turn // 2), 0.0, 0.0
            for step in range(first, stop):
                j = step if rightward else first + stop - 1 - step
                term = terms[np.uint64(j), column] * ((terms[np.uint64(j), width] > 0) == rightward)
                before, total = total, total + term
                lost += (before - (total - (total - before))) + (term - (total - before))
                pieces[np.uint64(j + k + rightward), np.uint64(1) + column] += total + lost


def of_relus(table: Indices, nodes: Array, weights: Array) -> Tables:
    """Each table as the sum of its ReLUs, weights·ρ(scale·t + offset).

    `nodes` is (3, n): the knots, scales and offsets. `weights` is (n, columns). Every table needs a node.
    """
    counts, order = np.bincount(table), nodes[0].argsort()
    order = order[table.astype(np.min_scalar_type(len(counts)))[order].argsort(kind="stable")]  # By radix, if short.
    starts, width = np.concatenate([[0], (counts + 1).cumsum()]), 2 * weights.shape[1]
    pieces = np.zeros((starts[-1] + 2, 1 + width))
    weights = np.require(weights, requirements=("C", "W"))
    _sweep(starts, order, nodes, weights, np.empty((len(order), width + 1)), pieces)
    return _indexed(pieces, starts)


def of_pieces(counts: Indices, knots: Array, coefficients: Array, far_left: Array) -> Tables:
    """Tables of `counts` pieces each. Before its first knot a table is its row of the constants `far_left`."""
    K, starts = len(counts), np.r_[0, (counts + 1).cumsum()]
    pieces = np.zeros((starts[-1] + 2, 1 + coefficients.shape[1]))
    pieces[np.arange(len(knots)) + np.arange(1, K + 1).repeat(counts)] = np.column_stack([knots, coefficients])
    pieces[starts[:-1], 1 : 1 + far_left.shape[1]] = far_left
    return _indexed(pieces, starts)


def through(values: Array, counts: Indices) -> Tables:
    """Linear interpolation of `values` (Σ counts, columns) at t = 0, 1, …, and constant beyond."""
    ends = counts.cumsum()
    knots, slopes = np.arange(float(len(values))) - (ends - counts).repeat(counts), np.diff(values, axis=0, append=0.0)
    slopes[ends - 1] = 0.0
    return of_pieces(counts, knots, np.hstack([values - slopes * knots[:, None], slopes]), values[ends - counts])
