"""Sums of many sines or sigmoids of one variable: their values on a grid, and polynomial tables of them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from .arguments import Array, Indices
from .compiled import compiled, inlined
from .curves import ADDRESSED, BENDS, evaluate
from .lane_curves import VALUES
from .lanes import LANES, add_to, first_lanes, fma, load
from .tables import Tables, indexed

DEGREE, _CELL = 19, 2.0  # On such cells the logistic's Chebyshev series falls below 1e-15.
_NEGLIGIBLE = 1e-13  # Of a series' last terms.
_FURTHEST = 2.0**20  # Up to here, a whole number and a multiple of 2^−30 have an exact sum.
_FAR = 1.6  # At this multiple of its reach, the logistic is within rounding of 0 or 1.
_CELLS_FOR_A_NODE, _MOST_CELLS = 4, 2**16  # The second counts each column, and keeps a table to 10 MB.


@cache
def _adder(kind: int) -> Any:
    activate = VALUES[kind]

    def add_nodes(address: int, windows: Indices, nodes: Array, weights: Array, points: Array, values: Array) -> None:
        for i in range(len(weights)):
            for place in range(windows[0, i], windows[1, i], LANES):
                hidden = activate(address, fma(nodes[1, i], load(points, place), nodes[2, i]))
                hidden = first_lanes(hidden, windows[1, i] - place)
                for c in range(len(values)):
                    add_to(values, c * len(points) + place, hidden * weights[i, c])

    return compiled(add_nodes, kind, LANES)


@compiled
def _add_steps(
    starts: Indices, first: Indices, stop: Indices, windows: Indices, rises: np.ndarray, weights: Array, values: Array
) -> None:
    """Fill the zeros in `values` with each sigmoid's weight on that side of its window where it is 1."""
    for c in range(len(values)):
        for i in range(len(weights)):
            on, off = (windows[1, i], stop[i]) if rises[i] else (first[i], windows[0, i])
            if on < off:
                values[c, on] += weights[i, c]
                values[c, off] -= weights[i, c] * (off < stop[i])
        for k in range(len(starts) - 1):
            for place in range(starts[k] + 1, starts[k + 1]):
                values[c, place] += values[c, place - 1]


def sums_at(
    points: Array, starts: Indices, table: Indices, nodes: Array, weights: Array, kind: int, reach: float
) -> Array:
    """Σ weights·φ(scale·t + offset) over each table's nodes, at its points. Of shape (points, columns).

    Table k has the evenly spread `points` from `starts[k]` to `starts[k + 1]`. `nodes` and `weights` are as in
    `of_relus`. Where the argument is beyond ±`reach`, φ is taken to be 0 or 1.
    """
    first, stop, (middle, scale, _) = starts[table], starts[table + 1], nodes
    windows, values = np.array([first, stop]), np.zeros((weights.shape[1], len(points) + LANES))
    weights = np.require(weights, requirements=("C", "W"))
    if reach < np.inf:
        density = (stop - 1 - first) / (points[stop - 1] - points[first])
        with np.errstate(divide="ignore", over="ignore"):
            ends = (middle + np.array([[-reach], [reach]]) / np.abs(scale) - points[first]) * density + [[0], [2]]
        windows = first + np.clip(ends, 0, stop - first).astype(np.int64)
        _add_steps(starts, first, stop, windows, scale > 0, weights, values)
    padded = np.concatenate([points, np.zeros(LANES)])
    _adder(min(kind, ADDRESSED))(kind, windows, np.ascontiguousarray(nodes), weights, padded, values)
    return values[:, : len(points)].T


@inlined
def within_cell(place: float) -> float:
    """Where to evaluate a cell's polynomial. The outermost ones stand for constants."""
    return 0.0 if place < 0.0 else _CELL if place > _CELL else place


@cache
def _interpolation() -> tuple[np.ndarray, ...]:
    """A cell's Chebyshev points, the matrix from values there to a series, and that from a series to powers."""
    points, powers = np.round(chebyshev.chebpts1(DEGREE + 1) * 2**30) / 2**30, np.zeros((DEGREE + 1, DEGREE + 1))
    for k in range(DEGREE + 1):
        powers[: k + 1, k] = chebyshev.Chebyshev.basis(k, [0, _CELL]).convert(kind=np.polynomial.Polynomial).coef
    return (points + 1) * _CELL / 2, np.linalg.inv(chebyshev.chebvander(points, DEGREE)), powers


@cache
def _is_smooth(kind: int) -> bool:
    """Whether the sigmoid settles, and a polynomial follows it on every cell to within rounding."""
    if (reach := _FAR * BENDS[kind].reach) > _MOST_CELLS:
        return False
    inside, to_series, _ = _interpolation()
    series = evaluate(kind, np.arange(-reach - _CELL, reach, _CELL / 8)[:, None] + inside) @ to_series.T
    return bool(np.abs(series[:, -2:]).max() <= _NEGLIGIBLE)


def of_sigmoids(table: Indices, nodes: Array, weights: Array, kind: int) -> Tables | None:
    """As `of_relus`, for scales of ±1, with polynomials in t − knot that are exact up to rounding.

    It is None if the nodes lie too far apart or too far out, or the sigmoid is too rough or too slow to reach 0 and 1.
    """
    if np.abs(nodes[0]).max() > _FURTHEST or not _is_smooth(kind):
        return None
    reach, K, columns = _FAR * BENDS[kind].reach + _CELL, table.max() + 1, weights.shape[1]
    low, high = np.full(K, np.inf), np.full(K, -np.inf)
    np.minimum.at(low, table, nodes[0])
    np.maximum.at(high, table, nodes[0])
    cells = np.ceil((high - low + 2 * reach) / _CELL) + 1
    if not cells.sum() <= min(_CELLS_FOR_A_NODE * len(table), _MOST_CELLS / columns):
        return None
    ends, owner = np.r_[0, cells.cumsum()].astype(np.int64), np.repeat(np.arange(K), cells.astype(np.int64))
    knots = np.floor(low - reach)[owner] + _CELL * (np.arange(ends[-1]) - ends[owner])
    inside, to_series, to_powers = _interpolation()
    values = sums_at((knots[:, None] + inside).ravel(), ends * len(inside), table, nodes, weights, kind, reach)
    values = values.reshape(len(knots), len(inside), columns)
    series = to_series @ (values - values[:, :1])
    powers = to_powers @ series
    powers[:, 0] += values[:, 0]
    starts, pieces = ends + np.arange(K + 1), np.zeros((len(knots) + K + 2, 1 + powers[0].size))
    pieces[np.arange(len(knots)) + owner + 1] = np.column_stack([knots, powers.reshape(len(knots), -1)])
    pieces[starts[:-1], 1 : 1 + columns] = powers[ends[:-1], 0]
    return indexed(pieces, starts)
