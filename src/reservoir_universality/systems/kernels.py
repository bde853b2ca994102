"""Compiled recurrences for J systems x ↦ Aφ(W[x; u] + d) + e that share their inputs.

`Bank` packs the weights and picks a kernel. A kernel does the tasks from `start` to `stop`, and no sum
crosses a task, so the results do not depend on the number of threads. `x_init` has one row, or one for
each sequence. `address` is the kind of an addressed sigmoid, all of which share one compilation.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types

from . import lanes as simd
from .arguments import Array
from .compiled import compiled
from .curves import ADDRESSED, LOGISTIC, RELU, SINE, SLOPE, VALUE, ask
from .lanes import LANES, first_lanes, fma, load, registers, splat, splat_at, store, times, total, where_less

GROUP_STATES = 64  # Components advance in groups, so that each write to the output fills whole cache lines.
ROWS = 4  # Sequences that share each load of a weight in the matrix-product kernel.

_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10


def _given(ndim: int) -> Any:
    return types.Array(types.float64, ndim, "C", readonly=True)


_OUT = types.float64[:, :, ::1]
_FORWARD = types.void(_given(1), _given(2), _given(3), _given(2), _OUT, *[types.int64] * 5)
_BACKWARD = types.void(_given(1), _given(3), _given(2), _given(3), _given(3), _OUT, *[types.int64] * 4)


def _compile(kernel: Callable[..., None], signature: Any, *constants: int) -> Any:
    # A name of its own gives each specialisation its own cache file, because the constants are not in its signature.
    kernel.__qualname__ = "_".join([kernel.__name__, *map(str, (*constants, LANES))])
    return compiled(signature, nogil=True, error_model="numpy")(kernel)


@njit(forceinline=True)
def _logistic(z: Any) -> Any:
    """The C library's exp takes one number at a time, which is ten times slower than this series."""
    one, low, high = splat(1.0), splat(-708.0), splat(708.0)
    y = times(z, splat(-1.0))
    clipped = where_less(y, low, low, where_less(high, y, high, y))
    k = simd.nearest(times(clipped, splat(1 / math.log(2))))
    r = fma(k, splat(-_LN2_LOW), fma(k, splat(-_LN2_HIGH), clipped))
    series = splat(0.0)
    for coefficient in _EXP_SERIES:
        series = fma(series, r, splat(coefficient))
    return where_less(high, y, splat(0.0), simd.over(one, fma(series, simd.power_of_two(k), one)))


@njit(forceinline=True)
def _ask_lanes(address: int, question: int, z: Any) -> Any:
    room = registers(1)
    store(room, 0, z)
    for lane in range(LANES):
        room[lane] = ask(address, question, room[lane])
    return load(room, 0)


@njit(forceinline=True)
def activate_lanes(kind: int, address: int, z: Any) -> Any:
    if kind >= ADDRESSED:
        return _ask_lanes(address, VALUE, z)
    if kind == RELU:
        return where_less(z, splat(0.0), splat(0.0), z)
    if kind == LOGISTIC:
        return _logistic(z)
    return simd.sin(z) if kind == SINE else z


@njit(forceinline=True)
def _times_slope(kind: int, address: int, z: Any, factor: Any) -> Any:
    if kind >= ADDRESSED:
        return times(_ask_lanes(address, SLOPE, z), factor)
    if kind == RELU:
        return where_less(splat(0.0), z, factor, splat(0.0))
    if kind == LOGISTIC:
        s = _logistic(z)
        return times(times(s, fma(s, splat(-1.0), splat(1.0))), factor)
    return times(simd.cos(z), factor) if kind == SINE else factor


@cache
def across_sequences(D: int, E: int, kind: int) -> Any:
    """One sequence in each lane. `nodes` is (J, H, Q + 1 + D): each node's W, d and A."""
    Q = D + E
    width = Q + 1 + D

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
        groups = -(-J // group)
        states, inputs, z, sums = registers(GROUP_STATES), registers(Q), registers(Q), registers(D)
        for task in range(start, stop):
            row, j0 = task // groups * LANES, task % groups * group
            rows, members = min(LANES, n - row), min(group, J - j0)
            for lane in range(LANES):
                for k in range(members * D):
                    states[k * LANES + lane] = x_init[min(row + lane, len(x_init) - 1), j0 * D + k]
            for t in range(T):
                for lane in range(LANES):
                    for i in range(E):
                        inputs[i * LANES + lane] = u[min(row + lane, n - 1), t, i]
                for i in range(E):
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
                        hidden = activate_lanes(kind, address, hidden)
                        for k in range(D):
                            store(
                                sums, k * LANES, fma(splat_at(nodes, node + Q + 1 + k), hidden, load(sums, k * LANES))
                            )
                    for k in range(D):
                        store(states, (j * D + k) * LANES, load(sums, k * LANES))
                for lane in range(rows):
                    for k in range(members * D):
                        out[row + lane, t, np.uint64(j0 * D + k)] = states[k * LANES + lane]

    return _compile(across, _FORWARD, D, E, kind)


@cache
def along_nodes(D: int, E: int, kind: int) -> Any:
    """One hidden node in each lane. `panels` is (J, ⌈H / LANES⌉, Q + 1 + D, LANES)."""
    Q = D + E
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
                        hidden = activate_lanes(kind, address, hidden)
                        if h == depth - 1:  # The padding would turn an infinite state into NaN.
                            hidden = first_lanes(hidden, H - h * LANES)
                        for k in range(D):
                            weight = load(panels, panel + (Q + 1 + k) * LANES)
                            store(sums, k * LANES, fma(weight, hidden, load(sums, k * LANES)))
                    for k in range(D):
                        column = np.uint64((j0 + j) * D + k)
                        states[j * D + k] = out[row, t, column] = total(load(sums, k * LANES)) + e[j0 + j, k]

    return _compile(along, _FORWARD, D, E, kind)


@njit(inline="always")
def _layer(
    weights: Array,
    offset: int,
    inner: int,
    outer: int,
    source: Array,
    target: Array,
    rows: int,
    kind: int,
    address: int,
) -> None:
    """target = φ(source · weights + bias), with `weights` as (⌈outer / LANES⌉, inner + 1, LANES)."""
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
        if kind >= 0:
            for row in range(rows):
                place = row * target.shape[1] + column
                store(target, place, activate_lanes(kind, address, load(target, place)))


@cache
def matrix_products(kind: int) -> Any:
    """Two matrix products a step, for any D and E. `layers` holds each component's two packed layers."""

    def products(
        layers: Array,
        e: Array,
        u: Array,
        x_init: Array,
        out: Array,
        H: int,
        chunk: int,
        address: int,
        start: int,
        stop: int,
    ) -> None:
        (n, T, E), (J, D) = u.shape, e.shape
        nodes, stride = -(-H // LANES) * LANES, len(layers) // J
        z, hidden = np.zeros((chunk, D + E + LANES)), np.empty((chunk, nodes + LANES))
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
                _layer(layers, j * stride, D + E, H, z, hidden, rows, kind, address)
                _layer(layers, j * stride + nodes * (D + E + 1), H, D, hidden, z, rows, -1, 0)
                for r in range(rows):
                    for k in range(D):
                        out[row + r, t, np.uint64(j * D + k)] = z[r, k]

    return _compile(products, _FORWARD, kind)


@cache
def backward_across_sequences(D: int, E: int, kind: int) -> Any:
    """Backpropagation through time for one system: out[n, t] is the gradient in step t's [x; u]."""
    Q = D + E
    width = Q + 1 + D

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
        gathered, z, adjoint, sums = registers(width), registers(Q), registers(D), registers(Q)
        for row in range(start * LANES, stop * LANES, LANES):
            for k in range(D):
                store(sums, k * LANES, splat(0.0))
            for t in range(T - 1, -1, -1):
                for lane in range(LANES):
                    m = min(row + lane, n - 1)
                    for k in range(D):
                        gathered[k * LANES + lane] = x[m, t - 1, k] if t else x_init[min(m, len(x_init) - 1), k]
                        gathered[(Q + k) * LANES + lane] = cotangent[m, t, k]
                    for i in range(E):
                        gathered[(D + i) * LANES + lane] = u[m, t, i]
                for k in range(D):
                    store(adjoint, k * LANES, fma(load(gathered, (Q + k) * LANES), splat(1.0), load(sums, k * LANES)))
                for i in range(Q):
                    store(z, i * LANES, load(gathered, i * LANES))
                    store(sums, i * LANES, splat(0.0))
                for h in range(H):
                    node = h * width
                    hidden, pull = splat_at(nodes, node + Q), times(splat_at(nodes, node + Q + 1), load(adjoint, 0))
                    for i in range(Q):
                        hidden = fma(splat_at(nodes, node + i), load(z, i * LANES), hidden)
                    for k in range(1, D):
                        pull = fma(splat_at(nodes, node + Q + 1 + k), load(adjoint, k * LANES), pull)
                    pull = _times_slope(kind, address, hidden, pull)
                    for i in range(Q):
                        store(sums, i * LANES, fma(splat_at(nodes, node + i), pull, load(sums, i * LANES)))
                for i in range(Q):
                    store(gathered, i * LANES, load(sums, i * LANES))
                for lane in range(min(LANES, n - row)):
                    for i in range(Q):
                        out[row + lane, t, i] = gathered[i * LANES + lane]

    return _compile(backward, _BACKWARD, D, E, kind)
