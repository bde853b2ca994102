"""The values of sums of many sines or sigmoids of one variable, on even grids."""

from functools import cache
from typing import Any

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled
from ..systems.curves import ADDRESSED
from ..systems.lane_curves import VALUES
from ..systems.lanes import LANES, add_to, first_lanes, fma, load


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
