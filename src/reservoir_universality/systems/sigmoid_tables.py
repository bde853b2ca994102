"""Tables of sums of sigmoids, with a polynomial on each cell that is exact up to rounding.

σ(t − knot) is a smooth function of the knot too. So the nodes of a cell act only through the sums of their weights
times the Chebyshev polynomials of their knots, and a table is the convolution of those moments with σ's own series.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev

from .arguments import Array, Indices
from .compiled import inlined
from .curves import BENDS, evaluate
from .tables import Tables, of_pieces

DEGREE, _CELL = 19, 2.0  # On such cells the logistic's Chebyshev series falls below 1e-15.
_TERMS = DEGREE + 1
_NEGLIGIBLE = 1e-13  # Of a series' last terms.
_FAR = 1.6  # At this multiple of its reach, the logistic is within rounding of 0 or 1.
_LONGEST_REACH, _FURTHEST_KNOT = 256, 2.0**40
_CELLS_FOR_A_NODE, _MOST_CELLS = 4, 2**16  # The second counts each column, and keeps a table to 10 MB.


@inlined
def within_cell(place: float) -> float:
    """Where to evaluate a cell's polynomial. The outermost ones stand for constants."""
    return 0.0 if place < 0.0 else _CELL if place > _CELL else place


@cache
def _series_to_powers() -> Array:
    powers = np.zeros((_TERMS, _TERMS))
    for k in range(_TERMS):
        powers[k, : k + 1] = Chebyshev.basis(k, [0, _CELL]).convert(kind=Polynomial).coef
    return powers


@cache
def _series(kind: int) -> Array | None:
    """σ(±(t − knot)) for each number of cells between the two, as a series in both: (cells, ± and knot, t).

    It is None if σ is too rough for that, or too slow to reach 0 and 1.
    """
    if BENDS[kind].reach > _LONGEST_REACH:
        return None
    span, points = math.ceil(_FAR * BENDS[kind].reach / _CELL), chebyshev.chebpts1(_TERMS)
    to_series = np.linalg.inv(chebyshev.chebvander(points, DEGREE))
    gaps = _CELL * (np.arange(-span, span + 1)[:, None, None] + (points - points[:, None]) / 2)
    series = to_series @ evaluate(kind, np.stack([-gaps, gaps], axis=1)) @ to_series.T
    return series.reshape(-1, 2 * _TERMS, _TERMS) if np.abs(series[..., -2:]).max() <= _NEGLIGIBLE else None


def of_sigmoids(table: Indices, nodes: Array, weights: Array, kind: int) -> Tables | None:
    """As `of_relus`, for scales of ±1, with polynomials in t − knot. It is None if no such table serves."""
    if (series := _series(kind)) is None or np.abs(nodes[0]).max() > _FURTHEST_KNOT:
        return None
    span, K, columns = len(series) // 2, table.max() + 1, weights.shape[1]
    cell, low, high = np.floor(nodes[0] / _CELL), np.full(K, np.inf), np.full(K, -np.inf)
    np.minimum.at(low, table, cell - span - 1)  # The margins keep one table's nodes out of the next.
    np.maximum.at(high, table, cell + span + 1)
    ends = np.r_[0, (high - low + 1).cumsum()].astype(np.int64)
    if (n := ends[-1]) > min(_CELLS_FOR_A_NODE * len(table), _MOST_CELLS / columns):
        return None

    node, column = np.divmod(np.flatnonzero(weights != 0), columns)
    place = ((cell - low[table]).astype(np.int64) + ends[table])[node]
    slot, y = (place * columns + column) * 2 + (nodes[1, node] > 0), 2 * (nodes[0] / _CELL - cell)[node] - 1
    moments, term, before = np.empty((n * columns * 2, _TERMS)), weights[node, column], weights[node, column] * y
    for k in range(_TERMS):
        moments[:, k], term, before = np.bincount(slot, term, len(moments)), 2 * y * term - before, term
    moments = moments.reshape(n * columns, 2 * _TERMS)

    sums = np.zeros((n + 2 * span, columns, _TERMS))
    for shift, matrix in enumerate(series):
        sums[shift : shift + n] += (moments @ matrix).reshape(n, columns, _TERMS)
    # Beyond the span a sigmoid is a step.
    owner, sums = np.arange(K).repeat(np.diff(ends)), sums[span:-span]
    falls, rises = np.pad(moments[:, ::_TERMS].T.reshape(2, n, columns), [(0, 0), (1, 0), (0, 0)]).cumsum(axis=1)
    first, stop, cells = ends[owner], ends[owner + 1], np.arange(n)
    sums[:, :, 0] += rises[np.maximum(cells - span, first)] - rises[first]
    sums[:, :, 0] += falls[stop] - falls[np.minimum(cells + span + 1, stop)]

    powers, knots = (sums @ _series_to_powers()).swapaxes(1, 2), _CELL * (low[owner] + cells - first)
    return of_pieces(np.diff(ends), knots, powers.reshape(n, -1), powers[ends[:-1], 0])
