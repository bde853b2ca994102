"""Split boxes, and turn the planes around g − f on their children into bounds.

A box is one row of an array: the columns named below, then Q each for its centre, its radius, the blame that each
axis takes for its bound, and a point worth trying. It has sixteen children, which are bounded together.

`sums[box, row, :, child]` gathers a plane around one output on one child: its level at the origin, its remainder,
its Q slopes, and for each axis the part of the remainder that comes with a unit of its radius.
"""

from typing import Any

import numpy as np

from ..systems.arguments import Array
from ..systems.compiled import compiled, inlined
from ..systems.lanes import LANES, add_to, fma, load, magnitude, splat, store

# HOPE is roughly the size at that point, and ORIGIN a child's number in the batch that made it.
UPPER, HOPE, SEARCH, ORIGIN, CENTRE = range(5)
LEVEL, REMAINDER, SLOPES = range(3)
HALVINGS, CHILDREN = 4, 16


@compiled
def split(parents: Array, halvings: int, centres: Array, radii: Array) -> None:
    """Halve the axes that are most to blame. `centres` is (parents, Q, CHILDREN), and all children share `radii`."""
    Q = radii.shape[1]
    for b in range(len(parents)):
        for i in range(Q):
            radii[b, i] = parents[b, CENTRE + Q + i]
            for child in range(CHILDREN):
                centres[b, i, child] = parents[b, CENTRE + i]
        for bit in range(halvings):
            axis, worst = 0, 0.0
            for i in range(Q):
                if parents[b, CENTRE + 2 * Q + i] * radii[b, i] > worst:
                    axis, worst = i, parents[b, CENTRE + 2 * Q + i] * radii[b, i]
            radii[b, axis] *= 0.5
            for child in range(CHILDREN):
                centres[b, axis, child] += radii[b, axis] * (2 * (child >> bit & 1) - 1)


@inlined
def project(direction: Array, k: int, centres: Array, radii: Array, b: int, child: int) -> tuple[Any, float]:
    """The middle and half the length of the range of direction k, on box b's children from this one on."""
    Q, middle, half = radii.shape[1], splat(0.0), 0.0
    for i in range(Q):
        middle = fma(direction[k, i], load(centres, (b * Q + i) * CHILDREN + child), middle)
        half += abs(direction[k, i]) * radii[b, i]
    return middle, half


@inlined
def add_plane(sums: Array, at: int, direction: Array, k: int, Q: int, level: Any, slope: Any, remainder: Any) -> None:
    """Add level + slope·(direction k)·z ± remainder to the lanes of `sums` whose level is `at` this offset."""
    add_to(sums, at, level)
    add_to(sums, at + REMAINDER * CHILDREN, remainder)
    for i in range(Q):
        add_to(sums, at + (SLOPES + i) * CHILDREN, slope * direction[k, i])


@inlined
def add_blame(sums: Array, at: int, direction: Array, k: int, Q: int, share: Any) -> None:
    for i in range(Q):
        add_to(sums, at + (SLOPES + Q + i) * CHILDREN, share * abs(direction[k, i]))


@inlined
def _power(size: float, p: float) -> float:
    return size if p == 1.0 else size * size if p == 2.0 else size**p


@compiled
def keep_open(
    parents: Array,
    centres: Array,
    radii: Array,
    sums: Array,
    born: int,
    D: int,
    p: float,
    level: float,
    children: Array,
) -> tuple[int, float]:
    """Write the children that meet the domain and may pass `level`. Return their number, and the others' bound."""
    rows, Q, kept, closed = sums.shape[1], radii.shape[1], 0, 0.0
    for b in range(len(parents)):
        for place in range(rows * CHILDREN // LANES):
            row, child = b * rows + place * LANES // CHILDREN, place * LANES % CHILDREN
            at = row * sums.shape[2] * CHILDREN + child
            value, spread = load(sums, at), load(sums, at + REMAINDER * CHILDREN)
            for i in range(Q):
                slope = load(sums, at + (SLOPES + i) * CHILDREN)
                value = fma(slope, load(centres, (b * Q + i) * CHILDREN + child), value)
                spread = fma(magnitude(slope), radii[b, i], spread)
            store(sums, at, value)
            store(sums, at + REMAINDER * CHILDREN, magnitude(value) + spread)
        for child in range(born):  # Each output's level is now its value, and its remainder a bound for its size.
            upper = sums[b, 0, REMAINDER, child]
            if rows > 1:
                powers = 0.0
                for row in range(rows):
                    upper = sums[b, row, REMAINDER, child] if sums[b, row, REMAINDER, child] > upper else upper
                for row in range(rows):  # Only shares of the largest are raised, so none overflows.
                    powers += _power(sums[b, row, REMAINDER, child] / (upper + 5e-324), p)
                upper *= np.sqrt(powers) if p == 2.0 else powers ** (1.0 / p)
            upper = upper if upper < parents[b, UPPER] else parents[b, UPPER]  # This also replaces a NaN from overflow.
            if upper <= level:
                closed = upper if upper > closed else closed
                continue
            in_state = in_input = hope = 0.0
            for row in range(rows):
                hope += abs(sums[b, row, LEVEL, child])
            for i in range(Q):
                centre, radius, blame, rise = centres[b, i, child], radii[b, i], 1e-300, 0.0
                if p < np.inf and abs(centre) > radius:
                    nearest = _power(abs(centre) - radius, p)
                    in_state, in_input = in_state + nearest * (i < D), in_input + nearest * (i >= D)
                for row in range(rows):
                    blame += abs(sums[b, row, SLOPES + i, child]) + sums[b, row, SLOPES + Q + i, child]
                    rise += sums[b, row, SLOPES + i, child] * (1.0 if sums[b, row, LEVEL, child] > 0.0 else -1.0)
                children[kept, CENTRE + i], children[kept, CENTRE + Q + i] = centre, radius
                children[kept, CENTRE + 2 * Q + i] = blame
                children[kept, CENTRE + 3 * Q + i] = centre + radius * rise / blame
                hope += radius * rise * rise / blame
            children[kept, UPPER], children[kept, SEARCH] = upper, parents[b, SEARCH]
            children[kept, HOPE], children[kept, ORIGIN] = hope, b * CHILDREN + child
            kept += in_state <= 1.0 + 1e-12 and in_input <= 1.0 + 1e-12
    return kept, closed
