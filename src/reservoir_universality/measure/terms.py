"""Sort the hidden nodes of g − f into tables, where many share a direction, and loose terms.

Coordinates are scaled so that the domain's box is [−1, 1]^Q. A node is then weight·φ(scale·t + offset), where
t = direction·z lies in [−1, 1]. Whatever a table leaves out is bounded, and added to the slack.
"""

import math
from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.curves import BENDS, LINEAR, LOGISTIC, RELU, SINE, evaluate
from ..systems.directions import along_a_line
from ..systems.ridges import RidgeSystem
from ..systems.tables import Tables, of_relus
from .smooth_sums import sums_at

_CROWD = 12  # A direction with fewer nodes is quicker to bound term by term. In a large network it takes more.
_MAX_GRID = 2**22
_MERGES = 4  # passes
_REACHES = np.geomspace(1, 256, 33)
_FINEST_BIN = 1e6  # Keeps the number of a bin exact beside that of its table.
_BEYOND = 2.0  # Stands for any knot outside [−1, 1].
EPSILON = 2.0**-52


class Nodes(NamedTuple):
    """Nodes of one kind. A node's `table` is its direction's number times the number of searches, plus its search."""

    table: Indices
    shapes: Array  # (3, n): the knots, scales and offsets
    weights: Array  # (n, rows)

    def take(self, which: Indices) -> "Nodes":
        return Nodes(self.table[which], self.shapes.take(which, axis=1), self.weights.take(which, axis=0))

    @property
    def sizes(self) -> Array:
        return np.abs(self.weights.T, order="C").max(axis=0)


def _joined(parts: list[Nodes]) -> Nodes:
    tables, shapes, weights = zip(*parts, strict=True)
    return Nodes(np.concatenate(tables), np.hstack(shapes), np.concatenate(weights)) if parts[1:] else parts[0]


class Terms:
    """Σ sign·(layer − its constant e), to within `slack`, as `constant` plus `tables` plus `loose` terms.

    Its outputs, after `mix` if there is one, are `searches` groups of `rows`. Of `tables`, only those in `crowded`
    count, and `names` gives each one's `Nodes.table`. `loose` maps a kind to its nodes and their caps.
    With `tabulate_all`, a direction counts as crowded however few nodes it has.
    """

    def __init__(
        self,
        layers: list[tuple[float, RidgeSystem]],
        radii: Array,
        mix: Array | None,
        shape: tuple[int, int],
        tolerance: float,
        tabulate_all: bool = False,
    ) -> None:
        (self.searches, self.rows), self.constant = shape, np.zeros(shape)
        self.slack, self._sizes, self._additions = np.zeros((3, self.searches))
        self.loose: dict[int, tuple[Nodes, Array]] = {}
        self.tables: Tables | None = None
        self.crowded = self.names = np.zeros(0, np.int64)
        if not layers:
            return
        kinds = self._gather(layers, radii, mix, tolerance)
        counts = np.zeros((len(self.directions), self.searches))
        for nodes in kinds.values():
            counts += np.bincount(nodes.table, minlength=counts.size).reshape(counts.shape)
        totals = np.maximum(counts.sum(axis=0), 1)
        crowd = 1 if tabulate_all else np.maximum(np.sqrt(totals) / 2, _CROWD)
        is_crowded, shares = (counts >= crowd).ravel(), (counts / totals).ravel()
        hinges = [kinds.pop(kind) for kind in (RELU, LINEAR) if kind in kinds]
        for kind, nodes in kinds.items():
            self._charge(nodes, 1, kind >= LOGISTIC)
            hinges += self._interpolate(nodes, kind, is_crowded, shares * (tolerance / len(kinds)))
        if hinges:
            self._tabulate(_joined(hinges), is_crowded)

    def rounding(self, Q: int) -> Array:
        """For each search. Tables use compensated sums, and every other term adds one rounding to a plain sum."""
        return EPSILON * (self._additions + 4 * Q + 512) * self._sizes

    def _charge(self, nodes: Nodes, additions: int, floor: float = 0.0) -> None:
        """Count the sizes of the numbers that arise in evaluating these nodes."""
        search, sizes = nodes.table % self.searches, np.abs(nodes.shapes[1:]).sum(axis=0) + floor
        self._sizes += np.bincount(search, nodes.sizes * sizes, self.searches)
        if additions:
            self._additions += np.bincount(search, minlength=self.searches)

    def _gather(
        self, layers: list[tuple[float, RidgeSystem]], radii: Array, mix: Array | None, tolerance: float
    ) -> dict[int, Nodes]:
        """The nodes by kind, with one entry for each search that they enter."""
        rows = [h._directions.rows * radii for _, h in layers]
        lengths = [np.abs(part.T, order="C").sum(axis=0) for part in rows]
        all_lengths = np.concatenate(lengths)
        self.directions = np.concatenate(rows) / np.where(all_lengths, all_lengths, 1.0)[:, None]
        steepness = np.concatenate([_steepness(h) for _, h in layers]) * all_lengths
        leader, cost = _merge(self.directions, steepness * (1 if mix is None else mix.shape[1]), tolerance / 2)
        self.slack += cost
        kinds: dict[int, list[Nodes]] = {}
        for (sign, h), length in zip(layers, lengths, strict=True):
            own, leader = leader[: len(length)], leader[len(length) :]
            table, (_, side, offset) = h._directions.table, h._directions.nodes
            scale = side * length[table]
            if h.kind == LINEAR:  # A ReLU that is always on.
                knot = np.where(scale > 0, -_BEYOND, _BEYOND)
            else:
                with np.errstate(over="ignore"):
                    knot = np.divide(-offset, scale, out=np.copysign(_BEYOND, offset), where=scale != 0)
            shapes = np.array([np.minimum(np.maximum(knot, -_BEYOND), _BEYOND), scale, offset])
            weights = (sign * h.A.T if mix is None else h.A.T @ (sign * mix.T)).reshape(-1, self.rows)
            nodes = Nodes(own[table], shapes, weights)
            if self.searches > 1:
                node, search = np.divmod(used := np.flatnonzero(weights != 0), self.searches)
                nodes = Nodes(nodes.table[node] * self.searches + search, shapes.take(node, axis=1), weights[used])
            if len(nodes.table):
                kinds.setdefault(h.kind, []).append(nodes)
        return {kind: _joined(parts) for kind, parts in kinds.items()}

    def _interpolate(self, nodes: Nodes, kind: int, is_crowded: np.ndarray, allowed: Array) -> list[Nodes]:
        """ReLUs that interpolate the smooth nodes of the crowded directions on even grids. The others stay loose."""
        nodes = _without_twins(nodes)
        is_wanted = is_crowded & (np.bincount(nodes.table, minlength=len(allowed)) > 0)
        names = np.flatnonzero(is_wanted)
        if len(names):
            curvature = _curvature(nodes, kind, len(allowed))[names]
            weights = np.bincount(nodes.table, nodes.sizes)[names]
            with np.errstate(all="ignore"):
                reach, tail = _saturation(kind, np.nanmin(allowed[names] / weights, initial=1.0) / 16)
                grid = np.where(curvature, np.ceil(np.sqrt(curvature / (2 * allowed[names]))), 1)
            fits = grid <= _MAX_GRID
            fits &= np.where(fits, grid, 0).cumsum() <= _MAX_GRID
            is_wanted[names], names, grid = fits, names[fits], grid[fits].astype(np.int64)
        if len(left := np.flatnonzero(~is_wanted[nodes.table])):
            self.loose[kind] = nodes.take(left), np.zeros(len(left))
            nodes = nodes.take(np.flatnonzero(is_wanted[nodes.table]))
        if not len(names):
            return []
        misses = tail * weights[fits] + curvature[fits] / (2 * grid**2)
        self.slack += np.bincount(names % self.searches, misses, self.searches)

        starts, owner = np.concatenate([[0], (grid + 1).cumsum()]), np.arange(len(names)).repeat(grid + 1)
        points, firsts = (np.arange(starts[-1]) - starts[owner]) * 2 / grid[owner] - 1, starts[:-1]
        values = sums_at(points, starts, names.searchsorted(nodes.table), nodes.shapes, nodes.weights, kind, reach)
        np.add.at(self.constant, names % self.searches, values[firsts])
        # Each point but the last of a grid gets a ReLU for the change of slope there.
        slopes = np.zeros((len(points) + 1, self.rows))
        slopes[1:-1] = (values[1:] - values[:-1]) / (points[1:] - points[:-1])[:, None]
        slopes[starts] = 0.0
        shapes = np.array([points, np.ones(len(points)), -points])
        shapes[0, firsts], shapes[0, starts[1:] - 1] = -_BEYOND, _BEYOND
        return [Nodes(names[owner], shapes, slopes[1:] - slopes[:-1])]

    def _tabulate(self, hinges: Nodes, is_crowded: np.ndarray) -> None:
        """Tables of these ReLUs. Each piece of a short one becomes a loose ramp."""
        self._charge(hinges, 0)
        is_used = np.bincount(hinges.table, minlength=len(is_crowded)) > 0
        self.names = np.flatnonzero(is_used)
        self.tables = of_relus((is_used.cumsum() - 1)[hinges.table], hinges.shapes, hinges.weights)
        self._additions += np.bincount(self.names % self.searches, minlength=self.searches)
        self.crowded = np.flatnonzero(is_crowded[self.names])
        if len(self.crowded) == len(self.names):
            return
        pieces, starts = self.tables.pieces[:-1], self.tables.starts
        table = self.names.repeat(starts[1:] - starts[:-1])
        low, high = pieces[:-1, 0].copy(), pieces[1:, 0]
        low[starts[:-1]] = -np.inf
        is_short = ~is_crowded[table]
        at_edge = np.flatnonzero(is_short & (low < -1) & (high >= -1))
        levels, slopes = pieces[:-1, 1 : 1 + self.rows], pieces[:-1, 1 + self.rows :]
        for row, values in enumerate((levels[at_edge] - slopes[at_edge]).T):
            self.constant[:, row] += np.bincount(table[at_edge] % self.searches, values, self.searches)
        low, high = np.maximum(low, -1.0), np.minimum(high, 1.0)
        if len(rising := np.flatnonzero(is_short & (low < high) & np.not_equal(slopes.T, 0, order="C").any(axis=0))):
            low = low[rising]
            ramps = Nodes(table[rising], np.array([low, np.ones(len(low)), -low]), slopes[rising])
            self.loose[RELU] = ramps, high[rising] - low
            self._charge(ramps, 1)


def _steepness(h: RidgeSystem) -> np.ndarray:
    """For each of h's directions w, a Lipschitz constant in w·z of every output of its nodes."""
    layer = h._directions
    if h.kind == RELU and (tables := layer.tables):
        return np.maximum.reduceat(np.abs(tables.pieces[:, 1 + h.D :].T, order="C").max(axis=0), tables.starts[:-1])
    lipschitz = BENDS[h.kind].lipschitz if h.kind >= LOGISTIC else 1.0
    return lipschitz * np.bincount(layer.table, np.abs(h.A, order="C").max(axis=0))


def _merge(directions: Array, steepness: Array, tolerance: float) -> tuple[Indices, float]:
    """Turn directions to the steepest of their near neighbours: the one that each follows, and the total cost.

    Turning a K-Lipschitz function costs K times the gap between the directions.
    """
    left, budget = along_a_line(directions).argsort(), tolerance / len(directions)
    leader, total = np.arange(len(directions)), 0.0
    # A gentle direction can chain two clusters that are far apart. Those that it misleads try again without it.
    for _ in range(_MERGES):
        columns, slopes = directions.T.take(left, axis=1), steepness[left]
        gaps, is_first = np.abs(columns[:, 1:] - columns[:, :-1]).sum(axis=0), np.ones(len(left), dtype=bool)
        is_first[1:] = gaps * np.minimum(slopes[1:], slopes[:-1]) > budget
        leaders, cluster = np.flatnonzero(is_first), is_first.cumsum() - 1
        steepest = np.flatnonzero(slopes == np.maximum.reduceat(slopes, leaders)[cluster])
        leaders[cluster[steepest]] = steepest
        costs = slopes * np.abs(columns - columns.take(leaders[cluster], axis=1)).sum(axis=0)
        follows = costs <= budget
        leader[left[follows]], total = left[leaders[cluster[follows]]], total + float(costs[follows].sum())
        if len(left := left[~follows]) < 2:
            break
    return leader, total


def _curvature(nodes: Nodes, kind: int, tables: int) -> np.ndarray:
    """For each table, a bound for the second derivative of its nodes' sum."""
    (knot, scale, _), sizes = nodes.shapes, nodes.sizes
    if kind == SINE:
        return np.bincount(nodes.table, sizes * scale**2, tables)
    # Only the sigmoids that are centred near a point bend there.
    gentlest, curvature = np.full(tables, _FINEST_BIN), np.zeros(tables)
    np.minimum.at(gentlest, nodes.table, np.where(scale, np.abs(scale), np.inf))
    places = np.floor((knot + _BEYOND) * gentlest[nodes.table]) + nodes.table * (4 * _BEYOND * _FINEST_BIN)
    bins = np.unique(places, return_inverse=True)[1]
    np.maximum.at(curvature, nodes.table, np.bincount(bins, sizes * scale**2)[bins])
    with np.errstate(invalid="ignore"):
        return BENDS[kind].total * curvature


def _saturation(kind: int, allowed: float) -> tuple[float, float]:
    """An argument beyond which φ is as near as is allowed to 0 or 1, and how near. A sigmoid is monotone."""
    if kind < LOGISTIC:
        return math.inf, 0.0
    tails = np.maximum(evaluate(kind, -_REACHES), 1 - evaluate(kind, _REACHES)) + 8 * EPSILON
    near = np.flatnonzero(tails <= allowed)
    return (_REACHES[near[0]], tails[near[0]]) if len(near) else (math.inf, 0.0)


def _without_twins(nodes: Nodes) -> Nodes:
    """Add up identical nodes, so that a map's distance from itself is seen to be 0.

    A monotone target also leaves N idle nodes, all alike and so flat that each would count at every point of a grid.
    """
    nodes = nodes.take((nodes.shapes[2] + nodes.shapes[1] * math.pi + nodes.table * math.e).argsort())
    differs = (nodes.table[1:] != nodes.table[:-1]) | (nodes.shapes[:, 1:] != nodes.shapes[:, :-1]).any(axis=0)
    firsts = np.flatnonzero(np.concatenate([[True], differs]))
    return nodes.take(firsts)._replace(weights=np.add.reduceat(nodes.weights, firsts))
