"""Bound g − f on boxes, from its tables and its smooth nodes.

A box is one row of an array: the columns named below, its centre, its radius, and a plane for each output.
The plane holds every term that is linear on the box. The box lists the other terms in a shared pool, and
its children look only at those.
"""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled
from ..systems.curves import LINEAR, LOGISTIC, activate
from ..systems.relaxation import relax
from .tables import Nodes, Tables, search

UPPER, LOWER, AXIS, OUTPUT, START, LENGTH, CENTRE = range(7)

_FEW_KNOTS = 6


@compiled()
def range_tree(values: Array) -> Array:
    """A segment tree of minima and maxima: entry i covers entries 2i and 2i + 1."""
    n = len(values)
    tree = np.empty((2 * n, 2))
    for i in range(n):
        tree[n + i, 0] = tree[n + i, 1] = values[i]
    for i in range(n - 1, 0, -1):
        tree[i, 0], tree[i, 1] = min(tree[2 * i, 0], tree[2 * i + 1, 0]), max(tree[2 * i, 1], tree[2 * i + 1, 1])
    return tree


@compiled(forceinline=True, error_model="numpy")
def _interpolate(knots: Array, values: Array, i: int, t: float) -> float:
    here, after = np.uint64(i), np.uint64(i + 1)
    width = knots[after] - knots[here]
    return values[here] + (values[after] - values[here]) * ((t - knots[here]) / width if width > 0 else 0.0)


@compiled(forceinline=True, error_model="numpy")
def _relax_table(
    knots: Array, values: Array, tree: Array, i: int, j: int, middle: float, half: float
) -> tuple[float, float, float]:
    """As `relax`, for a table whose segments i and j hold the ends of the interval."""
    left, right = _interpolate(knots, values, i, middle - half), _interpolate(knots, values, j, middle + half)
    low, high = min(left, right), max(left, right)
    if j - i <= _FEW_KNOTS:
        chord, below, above = (right - left) / (2 * half) if half > 0 else 0.0, 0.0, 0.0
        for k in range(i + 1, j + 1):
            value = values[np.uint64(k)]
            excess = value - left - chord * (knots[np.uint64(k)] - middle + half)
            low, high, below, above = min(low, value), max(high, value), min(below, excess), max(above, excess)
        if above - below <= 0.6 * (high - low):
            return (left + right + below + above) / 2, chord, (above - below) / 2
    else:
        a, b = i + 1 + len(values), j + 1 + len(values)
        while a < b:
            # An entry that is looked at twice does no harm, and costs less than a branch.
            low = min(low, tree[np.uint64(a), 0], tree[np.uint64(b - 1), 0])
            high = max(high, tree[np.uint64(a), 1], tree[np.uint64(b - 1), 1])
            a, b = (a + 1) >> 1, b >> 1
    return (low + high) / 2, 0.0, (high - low) / 2


@compiled(nogil=True, error_model="numpy")
def bound_boxes(
    boxes: Array,
    probes: Array,
    pool: np.ndarray,
    offsets: Indices,
    tables: Tables,
    tree: Array,
    smooth: Nodes,
    others: Array,
    allowance: Array,
    flat: float,
    ends: Array,
    start: int,
    stop: int,
) -> None:
    """Fill `ends[box, row]` with bounds for |g − f|: above on the box, and below at its probe.

    Each box arrives with its parent's plane and list, and leaves with its own list at `offsets[box]`.
    `others[box, row]` is the slope, value, remainder and probed value of maps without hidden nodes.
    A sigmoid that stays within `flat` of 0 or 1 counts as linear; `allowance` covers the difference.
    """
    Q, rows, n_tables = probes.shape[1], ends.shape[1], len(tables.output)
    knots, values, starts = tables.knots, tables.values, tables.starts
    radius, plane = CENTRE + Q, CENTRE + 2 * Q
    VALUE, REMAINDER, PROBED = Q, Q + 1, Q + 2
    sums, blame = np.empty((rows, Q + 3)), np.empty(Q)
    for b in range(start, stop):
        first, parent, kept = int(boxes[b, OUTPUT]), int(boxes[b, START]), offsets[b]
        for row in range(rows):
            for i in range(Q + 3):
                sums[row, i] = others[b, row, i] if len(others) else 0.0
        for i in range(Q):
            blame[i] = boxes[b, radius + i] * (sums[0, REMAINDER] + 1e-300)

        for place in range(parent, parent + int(boxes[b, LENGTH])):
            term = np.int64(pool[np.uint64(place)])
            node = term - n_tables
            middle = half = probe = 0.0
            for i in range(Q):
                along = tables.direction[np.uint64(term), i] if node < 0 else smooth.direction[node, i]
                middle += along * boxes[b, CENTRE + i]
                half += abs(along) * boxes[b, radius + i]
                probe += along * probes[b, i]
            if node < 0:
                row, end = tables.output[term] - first, starts[term + 1] - 1
                left = search(knots, starts[term], end, middle - half)
                right = search(knots, left, end, middle + half)
                value, slope, remainder = _relax_table(knots, values, tree, left, right, middle, half)
                settled = left == right
                probed = 0.0 if settled else _interpolate(knots, values, search(knots, left, right + 1, probe), probe)
            else:
                row, kind = smooth.output[node] - first, smooth.kind[node]
                weight, scale, offset = smooth.weight[node], smooth.scale[node], smooth.offset[node]
                argument, reach = scale * middle + offset, abs(scale) * half
                value, slope, remainder = relax(kind, argument, reach)
                is_flat = kind >= LOGISTIC and min(value, 1 - value) + abs(slope) * reach + remainder <= flat
                settled = kind == LINEAR or weight * scale == 0 or is_flat
                value, slope, remainder = weight * value, weight * slope * scale, abs(weight) * remainder
                probed = value if probe == middle and slope != 0 else weight * activate(kind, scale * probe + offset)

            own = plane + row * (Q + 1)
            if settled:
                boxes[b, own + Q] += value - slope * middle
            else:
                pool[np.uint64(kept)] = term
                kept += 1
                sums[row, VALUE] += value
                sums[row, REMAINDER] += remainder
                sums[row, PROBED] += probed
            share = remainder / half if half > 0 else 0.0
            for i in range(Q):
                along = tables.direction[np.uint64(term), i] if node < 0 else smooth.direction[node, i]
                if settled:
                    boxes[b, own + i] += slope * along
                else:
                    sums[row, i] += slope * along
                    blame[i] += share * abs(along) * boxes[b, radius + i]

        for row in range(rows):
            own = plane + row * (Q + 1)
            value, probed = sums[row, VALUE] + boxes[b, own + Q], sums[row, PROBED] + boxes[b, own + Q]
            spread = sums[row, REMAINDER] + allowance[first + row]
            for i in range(Q):
                value += boxes[b, own + i] * boxes[b, CENTRE + i]
                probed += boxes[b, own + i] * probes[b, i]
                rise = abs(boxes[b, own + i] + sums[row, i]) * boxes[b, radius + i]
                spread += rise
                blame[i] += rise
            ends[b, row, 0], ends[b, row, 1] = abs(value) + spread, max(abs(probed) - allowance[first + row], 0.0)
        axis = 0
        for i in range(Q):
            if blame[i] > blame[axis]:
                axis = i
        boxes[b, AXIS], boxes[b, START], boxes[b, LENGTH] = axis, offsets[b], kept - offsets[b]


@compiled()
def repack(boxes: Array, pool: np.ndarray, fresh: np.ndarray, used: int) -> int:
    """Copy the boxes' lists to `fresh`, from `used` on, and return where they end."""
    for b in range(len(boxes)):
        start = int(boxes[b, START])
        boxes[b, START] = used
        for place in range(start, start + int(boxes[b, LENGTH])):
            fresh[used] = pool[place]
            used += 1
    return used
