"""Compiled recurrences for J systems x ↦ Aφ(W[x; u] + d) + e that share their inputs.

`Bank` packs the weights and picks a kernel. A kernel does the tasks from `start` to `stop`, and no sum
crosses a task, so the results do not depend on the number of threads. `x_init` has one row, or one for
each sequence. `address` is the kind of an addressed sigmoid, all of which share one compilation.

A kernel for a fixed D and E keeps a state in registers. The one for `ANY_SHAPE` up to `LARGEST_POINT` gives the same
bits more slowly, and saves compiling a kernel for each shape of a small job.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from .arguments import Array
from .compiled import compiled_for, inlined, reading
from .lane_curves import SLOPES, VALUES
from .lanes import LANES, first_lanes, fma, load, registers, splat, splat_at, store, total

GROUP_STATES = 64  # Components advance in groups, so that each write to the output fills whole cache lines.
LARGEST_POINT = 12  # The largest D + E that is worth keeping in registers.
ANY_SHAPE = 0, 0
ROWS = 4  # Sequences that share each load of a weight in the matrix-product kernel.

OUT = types.float64[:, :, ::1]
_FORWARD = (reading(1), reading(2), reading(3), reading(2), OUT, *[types.int64] * 5)
_BACKWARD = (reading(1), reading(3), reading(2), reading(3), reading(3), OUT, *[types.int64] * 4)


@cache
def across_sequences(fixed_D: int, fixed_E: int, kind: int) -> Any:
    """One sequence in each lane. `nodes` is (J, H, Q + 1 + D): each node's W, d and A."""
    room, activate = fixed_D + fixed_E or LARGEST_POINT, VALUES[kind]

    def across(
        nodes: Array,
        e: Array,
        u: Array,
        x_init: Array,
        out: Array,
        H: int,
        group: int,
        address: int,
        start: int,
        stop: int,
    ) -> None:
        n, T, J = len(u), u.shape[1], len(e)
        D, E = (fixed_D, fixed_E) if fixed_D else (e.shape[1], u.shape[2])
        Q, width, groups = D + E, 2 * D + E + 1, -(-J // group)
        states, inputs, z, sums = registers(GROUP_STATES), registers(room), registers(room), registers(room)
        for task in range(start, stop):
            row, j0 = task // groups * LANES, task % groups * group
            rows, members = min(LANES, n - row), min(group, J - j0)
            for k in range(members * D):
                for lane in range(LANES):
                    states[k * LANES + lane] = x_init[min(row + lane, len(x_init) - 1), j0 * D + k]
            for t in range(T):
                for i in range(E):
                    for lane in range(LANES):
                        inputs[i * LANES + lane] = u[np.uint64(min(row + lane, n - 1)), t, i]
                    store(z, (D + i) * LANES, load(inputs, i * LANES))
                for j in range(members):
                    for k in range(D):
                        store(z, k * LANES, load(states, (j * D + k) * LANES))
                        store(sums, k * LANES, splat_at(e, (j0 + j) * D + k))
                    for h in range(H):
                        node = ((j0 + j) * H + h) * width
                        hidden = splat_at(nodes, node + Q)
                        for i in range(Q):
                            hidden = fma(splat_at(nodes, node + i), load(z, i * LANES), hidden)
                        hidden = activate(address, hidden)
                        for k in range(D):
                            store(
                                sums, k * LANES, fma(splat_at(nodes, node + Q + 1 + k), hidden, load(sums, k * LANES))
                            )
                    for k in range(D):
                        store(states, (j * D + k) * LANES, load(sums, k * LANES))
                for lane in range(rows):
                    for k in range(members * D):
                        out[row + lane, t, np.uint64(j0 * D + k)] = states[k * LANES + lane]

    return compiled_for(_FORWARD, across, fixed_D, fixed_E, kind, LANES)


@cache
def along_nodes(D: int, E: int, kind: int) -> Any:
    """One hidden node in each lane. `panels` is (J, ⌈H / LANES⌉, Q + 1 + D, LANES)."""
    Q, activate = D + E, VALUES[kind]
    width = (Q + 1 + D) * LANES

    def along(
        panels: Array,
        e: Array,
        u: Array,
        x_init: Array,
        out: Array,
        H: int,
        group: int,
        address: int,
        start: int,
        stop: int,
    ) -> None:
        T, J, depth = u.shape[1], len(e), -(-H // LANES)
        groups = -(-J // group)
        states, z, sums = registers(GROUP_STATES), registers(Q), registers(D)
        for task in range(start, stop):
            row, j0 = task // groups, task % groups * group
            members = min(group, J - j0)
            for k in range(members * D):
                states[k] = x_init[min(row, len(x_init) - 1), j0 * D + k]
            for t in range(T):
                for i in range(E):
                    store(z, (D + i) * LANES, splat(u[row, t, i]))
                for j in range(members):
                    for k in range(D):
                        store(z, k * LANES, splat_at(states, j * D + k))
                        store(sums, k * LANES, splat(0.0))
                    for h in range(depth):
                        panel = ((j0 + j) * depth + h) * width
                        hidden = load(panels, panel + Q * LANES)
                        for i in range(Q):
                            hidden = fma(load(panels, panel + i * LANES), load(z, i * LANES), hidden)
                        hidden = activate(address, hidden)
                        if h == depth - 1:  # The padding would turn an infinite state into NaN.
                            hidden = first_lanes(hidden, H - h * LANES)
                        for k in range(D):
                            weight = load(panels, panel + (Q + 1 + k) * LANES)
                            store(sums, k * LANES, fma(weight, hidden, load(sums, k * LANES)))
                    for k in range(D):
                        column = np.uint64((j0 + j) * D + k)
                        states[j * D + k] = out[row, t, column] = total(load(sums, k * LANES)) + e[j0 + j, k]

    return compiled_for(_FORWARD, along, D, E, kind, LANES)


@inlined
def _layer(weights: Array, offset: int, inner: int, outer: int, source: Array, target: Array, rows: int) -> None:
    """target = source · weights + bias, with `weights` as (⌈outer / LANES⌉, inner + 1, LANES)."""
    sums = registers(ROWS)
    for column in range(0, outer, LANES):
        panel = offset + column * (inner + 1)
        for row in range(0, rows, ROWS):
            for r in range(ROWS):
                store(sums, r * LANES, load(weights, panel + inner * LANES))
            for i in range(inner):
                weight = load(weights, panel + i * LANES)
                for r in range(ROWS):
                    value = splat_at(source, (row + r) * source.shape[1] + i)
                    store(sums, r * LANES, fma(value, weight, load(sums, r * LANES)))
            for r in range(ROWS):
                store(target, (row + r) * target.shape[1] + column, load(sums, r * LANES))


@cache
def matrix_products(kind: int) -> Any:
    """Two matrix products a step, for any D and E. `layers` holds each component's two packed layers."""
    activate = VALUES[kind]

    def products(
        layers: Array,
        e: Array,
        u: Array,
        x_init: Array,
        out: Array,
        z: Array,
        hidden: Array,
        H: int,
        address: int,
        start: int,
        stop: int,
    ) -> None:
        (n, T, E), (J, D) = u.shape, e.shape
        nodes, stride, chunk = -(-H // LANES) * LANES, len(layers) // J, len(z)
        for task in range(start, stop):
            row, j = task // J * chunk, task % J
            rows = min(chunk, n - row)
            for r in range(rows):
                for k in range(D):
                    z[r, k] = x_init[min(row + r, len(x_init) - 1), j * D + k]
            for t in range(T):
                for r in range(rows):
                    for i in range(E):
                        z[r, D + i] = u[row + r, t, i]
                _layer(layers, j * stride, D + E, H, z, hidden, rows)
                for r in range(rows):
                    for place in range(r * hidden.shape[1], r * hidden.shape[1] + nodes, LANES):
                        store(hidden, place, activate(address, load(hidden, place)))
                _layer(layers, j * stride + nodes * (D + E + 1), H, D, hidden, z, rows)
                for r in range(rows):
                    for k in range(D):
                        out[row + r, t, np.uint64(j * D + k)] = z[r, k]

    signature = (*_FORWARD[:5], *[types.float64[:, ::1]] * 2, *[types.int64] * 4)
    multiply = compiled_for(signature, products, kind, LANES)

    def with_room(layers: Array, e: Array, u: Array, x_init: Array, out: Array, H: int, chunk: int, *rest: int) -> None:
        """Each thread needs its own."""
        z = np.zeros((chunk, e.shape[1] + u.shape[2] + LANES))
        multiply(layers, e, u, x_init, out, z, np.empty((chunk, -(-H // LANES) * LANES + LANES)), H, *rest)

    return with_room


@cache
def backward_across_sequences(fixed_D: int, fixed_E: int, kind: int) -> Any:
    """Backpropagation through time for one system: out[n, t] is the gradient in step t's [x; u]."""
    room, times_slope = fixed_D + fixed_E or LARGEST_POINT, SLOPES[kind]
    double = 2 * room

    def backward(
        nodes: Array,
        u: Array,
        x_init: Array,
        x: Array,
        cotangent: Array,
        out: Array,
        H: int,
        address: int,
        start: int,
        stop: int,
    ) -> None:
        n, T = u.shape[:2]
        D, E = (fixed_D, fixed_E) if fixed_D else (x.shape[2], u.shape[2])
        Q, width = D + E, 2 * D + E + 1
        gathered, z, adjoint, sums = registers(double), registers(room), registers(room), registers(room)
        for row in range(start * LANES, stop * LANES, LANES):
            for k in range(D):
                store(sums, k * LANES, splat(0.0))
            for k in range(Q + D):
                store(gathered, k * LANES, splat(0.0))
            for t in range(T - 1, -1, -1):
                for lane in range(min(LANES, n - row)):
                    m = row + lane
                    for k in range(D):
                        gathered[k * LANES + lane] = x[m, t - 1, k] if t else x_init[min(m, len(x_init) - 1), k]
                        gathered[(Q + k) * LANES + lane] = cotangent[m, t, k]
                    for i in range(E):
                        gathered[(D + i) * LANES + lane] = u[m, t, i]
                for k in range(D):
                    store(adjoint, k * LANES, load(gathered, (Q + k) * LANES) + load(sums, k * LANES))
                for i in range(Q):
                    store(z, i * LANES, load(gathered, i * LANES))
                    store(sums, i * LANES, splat(0.0))
                for h in range(H):
                    node = h * width
                    hidden, pull = splat_at(nodes, node + Q), splat_at(nodes, node + Q + 1) * load(adjoint, 0)
                    for i in range(Q):
                        hidden = fma(splat_at(nodes, node + i), load(z, i * LANES), hidden)
                    for k in range(1, D):
                        pull = fma(splat_at(nodes, node + Q + 1 + k), load(adjoint, k * LANES), pull)
                    pull = times_slope(address, hidden, pull)
                    for i in range(Q):
                        store(sums, i * LANES, fma(splat_at(nodes, node + i), pull, load(sums, i * LANES)))
                for i in range(Q):
                    store(gathered, i * LANES, load(sums, i * LANES))
                for lane in range(min(LANES, n - row)):
                    for i in range(Q):
                        out[row + lane, t, i] = gathered[i * LANES + lane]

    return compiled_for(_BACKWARD, backward, fixed_D, fixed_E, kind, LANES)
