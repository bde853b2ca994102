"""Merge the hidden nodes that share a direction into one piecewise-linear function of one variable.

Coordinates are scaled so that the domain's box is [−1, 1]^Q. A node is then weight·φ(scale·t + offset),
where t = direction·z lies in [−1, 1]. Whatever a table leaves out is bounded, and added to its slack.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled
from ..systems.curves import BENDS, LINEAR, LOGISTIC, RELU, SINE, TAIL
from ..systems.kernels import activate_lanes
from ..systems.lanes import LANES, first_lanes, fma, load, splat, store

_CROWD = 16  # A direction with fewer nodes keeps its smooth ones out of the table.
_MAX_GRID = 2**22


class Nodes(NamedTuple):
    """One entry for each non-zero outgoing weight."""

    output: Indices
    kind: Indices
    weight: Array
    scale: Array
    offset: Array
    direction: Array  # (n, Q), of unit 1-norm

    def take(self, which: np.ndarray) -> "Nodes":
        return Nodes._make(column[which] for column in self)


class Tables(NamedTuple):
    """Table i interpolates `values` at `knots`, between `starts[i]` and `starts[i + 1]`."""

    output: Indices
    direction: Array
    starts: Indices
    knots: Array
    values: Array
    slack: Array


@cache
def _probe(Q: int) -> Array:
    """A vector in general position, which sorts directions and picks one of each opposite pair."""
    return np.random.default_rng(Q).uniform(0.5, 1.0, Q)


def normalise(A: Array, W: Array, d: Array, kind: int, radii: Array) -> Nodes:
    """The nodes of Aφ(Wz + d)."""
    return Nodes(*_normalise(np.asfortranarray(A).T, W, d, kind, radii, _probe(len(radii))))


@compiled("(Array(f8, 2, 'A', True), Array(f8, 2, 'A', True), Array(f8, 1, 'A', True), i8, f8[:], f8[:])")
def _normalise(A: Array, W: Array, d: Array, kind: int, radii: Array, probe: Array) -> tuple:
    n, Q = 0, len(radii)
    for h in range(A.shape[0]):
        for k in range(A.shape[1]):
            n += A[h, k] != 0
    output, kinds, direction = np.empty(n, np.int64), np.empty(n, np.int64), np.empty((n, Q))
    weight, scale, offset = np.empty(n), np.empty(n), np.empty(n)
    n = 0
    for h in range(A.shape[0]):
        size = side = 0.0
        for i in range(Q):
            size += abs(W[h, i] * radii[i])
            side += W[h, i] * radii[i] * probe[i]
        size = math.copysign(size, side)
        for k in range(A.shape[1]):
            if A[h, k] != 0:
                output[n], kinds[n], weight[n], scale[n], offset[n] = k, kind, A[h, k], size, d[h]
                for i in range(Q):
                    direction[n, i] = W[h, i] * radii[i] / size if size else i == 0
                n += 1
    return output, kinds, weight, scale, offset, direction


def tabulate(nodes: Nodes, tolerance: float) -> tuple[Tables, Nodes]:
    """Tables whose slacks add up to about `tolerance` at most, and the smooth nodes that are in none."""
    n, Q = nodes.direction.shape
    knot = np.clip(np.divide(-nodes.offset, nodes.scale, out=np.ones(n), where=nodes.scale != 0), -1.0, 1.0)
    by_knot = np.argsort(knot)
    by_direction = np.argsort(np.einsum("nq,q->n", nodes.direction, _probe(Q)) + 4.0 * nodes.output)
    group, leader, slack, size = _group(nodes, knot, by_knot, by_direction, tolerance)

    loose = nodes.kind != RELU
    grid, budget = np.zeros(len(leader), np.int64), _MAX_GRID
    crowded = np.flatnonzero(loose & (size[group] >= _CROWD))
    crowded = crowded[np.argsort(group[crowded], kind="stable")]
    for members in np.split(crowded, np.flatnonzero(np.diff(group[crowded])) + 1) if len(crowded) else []:
        i, (curvature, tails) = group[members[0]], _curvature(nodes.take(members), knot[members])
        allowed = tolerance * size[i] / n
        if tails <= allowed and curvature <= 2 * allowed * budget**2:
            grid[i] = math.ceil(math.sqrt(curvature / (2 * allowed))) if curvature else 1
            slack[i] += tails + curvature / (2 * grid[i] ** 2)
            loose[members], budget = False, budget - int(grid[i])

    saturated = max((BENDS[kind].reach for kind in BENDS if (nodes.kind == kind).any()), default=0.0)
    starts, knots, values, used = _fill(nodes, knot, by_knot, group, loose, grid, saturated)
    tables = Tables(nodes.output[leader[used]], nodes.direction[leader[used]], starts, knots, values, slack[used])
    return tables, _without_twins(nodes.take(loose))


def _curvature(nodes: Nodes, knot: Array) -> tuple[float, float]:
    """A bound for the second derivative of these smooth nodes' sum, and for the sigmoids' dropped tails."""
    bends, sigmoid = np.abs(nodes.weight) * (nodes.scale * (nodes.kind != LINEAR)) ** 2, nodes.kind >= LOGISTIC
    curvature = float(bends[nodes.kind == SINE].sum())
    if not sigmoid.any():
        return curvature, 0.0
    # Only the sigmoids that are centred near a point bend there.
    _, bins = np.unique(np.floor(knot[sigmoid] * np.abs(nodes.scale[sigmoid]).min()), return_inverse=True)
    curvature += (
        sum(BENDS[kind].total for kind in np.unique(nodes.kind[sigmoid])) * np.bincount(bins, bends[sigmoid]).max()
    )
    return curvature, TAIL * np.abs(nodes.weight[sigmoid]).sum()


def _without_twins(nodes: Nodes) -> Nodes:
    """Add up identical nodes, so that a map's distance from itself is seen to be 0."""
    order = np.argsort(nodes.offset + nodes.scale * math.pi + nodes.output * math.e)
    nodes = nodes.take(order)
    shape = np.column_stack([nodes.output, nodes.kind, nodes.scale, nodes.offset, nodes.direction])
    firsts = np.flatnonzero(np.diff(shape, axis=0, prepend=np.nan).any(axis=1))
    return nodes.take(firsts)._replace(weight=np.add.reduceat(nodes.weight, firsts))


@compiled()
def _apart(direction: Array, i: int, j: int) -> float:
    gap = 0.0
    for k in range(direction.shape[1]):
        gap += abs(direction[i, k] - direction[j, k])
    return gap


@compiled()
def _group(nodes: Nodes, knot: Array, by_knot: Indices, by_direction: Indices, tolerance: float) -> tuple:
    """Each node's group, and each group's leading node, slack and size.

    Nodes of exactly one direction form a family. A family whose sum is K-Lipschitz can be turned to a
    neighbour's direction at a cost of K times the gap.
    """
    n = len(knot)
    family, leader, size = np.empty(n, np.int64), np.empty(n, np.int64), np.zeros(n, np.int64)
    families = 0
    for i in by_direction:
        last = leader[families - 1] if families else i
        if not families or nodes.output[i] != nodes.output[last] or _apart(nodes.direction, i, last) > 0:
            leader[families] = i
            families += 1
        family[i] = families - 1
        size[families - 1] += 1

    slope, steepest, smooth = np.zeros(families), np.zeros(families), np.zeros(families)
    for i in range(n):
        if nodes.kind[i] != RELU:
            smooth[family[i]] += abs(nodes.weight[i] * nodes.scale[i])
        elif nodes.scale[i] < 0:
            slope[family[i]] += nodes.weight[i] * nodes.scale[i]
    for i in by_knot:
        if nodes.kind[i] == RELU:
            steepest[family[i]] = max(steepest[family[i]], abs(slope[family[i]]))
            slope[family[i]] += nodes.weight[i] * abs(nodes.scale[i])

    group_of, slack = np.empty(families, np.int64), np.zeros(families)
    groups = 0
    for f in range(families):
        if groups and nodes.output[leader[f]] == nodes.output[leader[groups - 1]]:
            lipschitz = max(steepest[f], abs(slope[f])) + smooth[f]
            cost = lipschitz * _apart(nodes.direction, leader[f], leader[groups - 1])
            if cost <= tolerance * max(1 / families, size[f] / n) / 4:
                group_of[f] = groups - 1
                slack[groups - 1] += cost
                size[groups - 1] += size[f]
                continue
        group_of[f], leader[groups], size[groups] = groups, leader[f], size[f]
        groups += 1
    for i in range(n):
        family[i] = group_of[family[i]]
    return family, leader[:groups], slack[:groups], size[:groups]


@compiled()
def _add(sums: Array, group: int, term: float) -> None:
    """Compensated addition: the error stays near one rounding of the terms, however many there are."""
    total = sums[group, 0] + term
    part = total - sums[group, 0]
    sums[group, 1] += (sums[group, 0] - (total - part)) + (term - part)
    sums[group, 0] = total


@compiled()
def search(knots: Array, start: int, stop: int, t: float) -> int:
    """The last index in [start, stop) whose knot is at most t, or `start` if there is none."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half * (knots[np.uint64(start + half)] <= t)
        length -= half
    return start


@compiled()
def _fill(
    nodes: Nodes, knot: Array, by_knot: Indices, group: Indices, loose: np.ndarray, grid: Indices, saturated: float
) -> tuple:
    """Each group's values at its ReLUs' knots and at `grid` even steps, and which groups have a table."""
    groups = len(grid)
    length = np.zeros(groups, np.int64)
    slope, level = np.zeros((groups, 2)), np.zeros((groups, 2))
    for i in range(len(knot)):
        g = group[i]
        if not loose[i] and length[g] == 0:
            length[g] = max(grid[g], 1) + 1
        if nodes.kind[i] == RELU:
            length[g] += abs(knot[i]) < 1
            if knot[i] == -1 if nodes.scale[i] > 0 else knot[i] > -1 and (nodes.scale[i] < 0 or nodes.offset[i] > 0):
                _add(slope, g, nodes.weight[i] * nodes.scale[i])
                _add(level, g, nodes.weight[i] * nodes.offset[i])
    used, first, starts = np.empty(groups, np.bool_), np.empty(groups, np.int64), np.zeros(groups + 1, np.int64)
    tables = 0
    for g in range(groups):
        used[g], first[g] = length[g] > 0, starts[tables]
        if used[g]:
            starts[tables + 1] = starts[tables] + length[g]
            tables += 1
    knots, values = np.zeros(starts[tables] + LANES), np.zeros(starts[tables] + LANES)

    # Sweep from left to right. After the nodes, one more turn for each group closes its table.
    cursor, steps = first.copy(), np.zeros(groups, np.int64)
    for turn in range(len(knot) + groups):
        closing = turn >= len(knot)
        i = 0 if closing else by_knot[turn]
        g, t = (turn - len(knot), 1.0) if closing else (group[i], knot[i])
        if not (used[g] if closing else nodes.kind[i] == RELU and abs(t) < 1):
            continue
        while True:
            even = 2 * steps[g] / max(grid[g], 1) - 1
            if closing and even > t:
                break
            knots[cursor[g]] = min(even, t)
            values[cursor[g]] = (slope[g, 0] + slope[g, 1]) * min(even, t) + (level[g, 0] + level[g, 1])
            cursor[g] += 1
            if even > t:
                side = math.copysign(1.0, nodes.scale[i])
                _add(slope, g, side * nodes.weight[i] * nodes.scale[i])
                _add(level, g, side * nodes.weight[i] * nodes.offset[i])
                break
            steps[g] += 1

    # A sigmoid is evaluated where it bends. Where it has saturated it is a step, summed afterwards.
    jumps = np.zeros(len(knots) + 1)
    for i in range(len(knot)):
        if nodes.kind[i] == RELU or loose[i]:
            continue
        start, stop = first[group[i]], cursor[group[i]]
        low, high = start, stop
        if nodes.kind[i] >= LOGISTIC and nodes.scale[i] != 0:
            middle, reach = -nodes.offset[i] / nodes.scale[i], saturated / abs(nodes.scale[i])
            low, high = search(knots, start, stop, middle - reach), search(knots, start, stop, middle + reach) + 1
            jumps[high if nodes.scale[i] > 0 else start] += nodes.weight[i]
            jumps[stop if nodes.scale[i] > 0 else low] -= nodes.weight[i]
        weight, scale, offset = splat(nodes.weight[i]), splat(nodes.scale[i]), splat(nodes.offset[i])
        for k in range(low, high, LANES):
            hidden = activate_lanes(nodes.kind[i], nodes.kind[i], fma(scale, load(knots, k), offset))
            store(values, k, fma(weight, first_lanes(hidden, high - k), load(values, k)))
    height = 0.0
    for k in range(len(knots)):
        height += jumps[k]
        values[k] += height
    return starts[: tables + 1], knots[:-LANES], values[:-LANES], used


def magnitudes(nodes: Nodes) -> Array:
    """For each node, a bound for the numbers that arise in evaluating it."""
    return np.abs(nodes.weight) * (np.abs(nodes.scale) + np.abs(nodes.offset) + (nodes.kind >= LOGISTIC))
