"""Run a hidden layer by direction tables, at a cost that does not grow with its number of nodes.

The nodes whose incoming weights are ±w add up to one function of t = w·[x; u]. A network that `approximate` draws has
one such direction for each term of its target, also after rounding to a covering's grid.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
from numba import types

from .arguments import Array, Indices
from .compiled import compiled_for, floats, indices, inlined, reading
from .curves import LOGISTIC, RELU
from .kernels import OUT
from .sigmoid_tables import DEGREE, of_sigmoids, within_cell
from .tables import BLOCK, TABLES, Tables, locate, of_relus
from .threads import spread, threads_for

FEWEST_NODES = 128
_NODES_FOR_A_DIRECTION = 32  # A look-up costs about as much as this many nodes.
_LARGEST_POINT = 128  # The kernels keep a block of points on the stack.
_ROOM = _LARGEST_POINT * BLOCK
_STRETCH, _RUN_UP, _SLAB = 256, 96, 2**16  # steps
_FEWEST_STRETCHES, _ATTEMPTS = 4, 3


@cache
def _general_position(Q: int) -> Array:
    return 0.75 + np.sin(np.arange(1.0, Q + 1) ** 2) / 4


def along_a_line(rows: Array) -> Array:
    """A number for each row, which sorts equal rows together, and tells a row from its opposite."""
    return np.einsum("hq,q->h", rows, _general_position(rows.shape[1]))


def leaders_of(rows: Array) -> Indices:
    """For each row of size about 1, the first of the rows that differ from it by rounding only."""
    order = along_a_line(rows).argsort(kind="stable")
    is_first = np.abs(np.diff(rows[order], axis=0, prepend=np.inf)).max(axis=1) > 2.0**-48
    leaders = np.empty(len(rows), np.int64)
    leaders[order] = np.minimum.reduceat(order, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    return leaders


class Directions:
    """The layer Aφ(Wz + d), with node h's row of W as `nodes[1, h]` times `rows[table[h]]`.

    `nodes` is (3, H): each node's knot, its scale of ±1, and d.
    """

    def __init__(self, A: Array, W: Array, d: Array, e: Array, kind: int) -> None:
        self.weights, self.e, self.kind = A.T, e, kind
        places = along_a_line(W)
        sides, order = np.copysign(1.0, places), np.abs(places).argsort()
        columns, is_first = (W.T * sides).take(order, axis=1), np.ones(len(W), dtype=bool)
        (columns[:, 1:] != columns[:, :-1]).any(axis=0, out=is_first[1:])
        self.rows, self.table = np.ascontiguousarray(columns[:, is_first].T), np.empty(len(W), np.int64)
        self.table[order] = is_first.cumsum() - 1
        # A ReLU has no slope at its kink, so the knot of one that opens to the left lies just before that.
        self.nodes = np.array([-sides * d - (sides < 0) * (2.0**-52 * np.abs(d) + 1e-300), sides, d])

    @cached_property
    def tables(self) -> Tables | None:
        if self.kind == RELU:
            return of_relus(self.table, self.nodes, self.weights)
        return of_sigmoids(self.table, self.nodes, self.weights, self.kind) if self.kind >= LOGISTIC else None

    @property
    def are_few(self) -> bool:
        """Whether tables are the quicker way to run."""
        K, Q = self.rows.shape
        if len(self.table) < _NODES_FOR_A_DIRECTION * K or Q > _LARGEST_POINT:
            return False
        return self.tables is not None and bool(np.isfinite(self.tables.pieces[:, 1:]).all())

    def _spread(self, kernel_for: Any, u: Array, *arrays: Array) -> None:
        (n, T, _), degree = u.shape, 1 if self.kind == RELU else DEGREE
        threads = threads_for(n * T * len(self.rows) * (8 + degree * len(self.e)))
        arguments = (*self.tables, self.rows, u, *arrays)  # type: ignore[misc]
        spread(kernel_for(degree), arguments, -(-n // BLOCK), threads)

    def run(self, u: Array, x_init: Array) -> Array:
        """As `Bank.run`."""
        if not (0 < len(u) < BLOCK // 4 and u.shape[1] >= _FEWEST_STRETCHES * _STRETCH):
            return self._in_order(u, x_init)
        out, forgets = np.empty((*u.shape[:2], len(self.e))), True
        for first in range(0, u.shape[1], _SLAB):
            inputs, states = u[:, first : first + _SLAB], out[:, first : first + _SLAB]
            done, count = 0, inputs.shape[1] // _STRETCH
            if forgets and count >= _FEWEST_STRETCHES:
                settled = self._in_stretches(inputs[:, : count * _STRETCH], x_init)
                done, x_init = settled.shape[1], settled[:, -1]
                states[:, :done], forgets = settled, done == count * _STRETCH
            states[:, done:] = self._in_order(inputs[:, done:], x_init)
            x_init = states[:, -1]
        return out

    def _in_order(self, u: Array, x_init: Array) -> Array:
        out = np.empty((*u.shape[:2], len(self.e)))
        self._spread(_forward, np.ascontiguousarray(u), np.ascontiguousarray(x_init), self.e, out)
        return out

    def _in_stretches(self, u: Array, x_init: Array) -> Array:
        """A long run waits for each look-up in turn. Its stretches can run side by side, from guessed states.

        A stretch stands only if its guess is, to the last bit, the state in which the one before it ends. The others
        run again, a few times. The result has the steps up to the first stretch that does not stand.
        """
        (n, T, E), D, count = u.shape, len(self.e), u.shape[1] // _STRETCH
        inputs, states = u.reshape(n, count, _STRETCH, E), np.empty((n, count, _STRETCH, D))
        starts, is_due = np.empty((n, count, D)), np.ones((n, count), dtype=bool)
        run_up = inputs[:, :-1, -_RUN_UP:].reshape(n * (count - 1), _RUN_UP, E)
        starts[:, 0], starts[:, 1:] = x_init, self._in_order(run_up, x_init[:1])[:, -1].reshape(n, count - 1, D)
        for _ in range(_ATTEMPTS):
            states[is_due] = self._in_order(inputs[is_due], starts[is_due])
            is_due[:, 0], is_due[:, 1:] = False, (starts[:, 1:] != states[:, :-1, -1]).any(axis=2)
            starts[:, 1:] = states[:, :-1, -1]
            if not is_due.any():
                break
        return states.reshape(n, T, D)[:, : _STRETCH * (is_due.any(axis=0).argmax() or count)]

    def backward(self, u: Array, x_init: Array, x: Array, cotangent: Array) -> Array:
        """As `Bank.backward`."""
        out = np.empty((*u.shape[:2], self.rows.shape[1]))
        self._spread(_backward, u, x_init, x, np.ascontiguousarray(cotangent), out)
        return out


@inlined
def _locate_along(
    pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray,
    rows: Array, k: int, z: Array, places: Array, found: Indices, n: int, degree: int,
) -> None:  # fmt: skip
    """The pieces of table k for a block of points z, and where to evaluate their polynomials."""
    for m in range(n):
        places[m] = 0.0
    for i in range(rows.shape[1]):
        for m in range(n):
            places[m] += rows[k, i] * z[i * BLOCK + m]
    locate(pieces, starts, spans, buckets, k, places, found, n)
    for m in range(n if degree > 1 else 0):
        places[m] = within_cell(places[m] - pieces[np.uint64(found[m]), 0])


@cache
def _forward(degree: int) -> Any:
    def forward(
        pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, rows: Array,
        u: Array, x_init: Array, e: Array, out: Array, start: int, stop: int,
    ) -> None:  # fmt: skip
        z, sums, D = floats(_ROOM), floats(_ROOM), len(e)
        places, found = floats(BLOCK), indices(BLOCK)
        for first in range(start * BLOCK, stop * BLOCK, BLOCK):
            n = min(BLOCK, len(u) - first)
            for i in range(D):
                for m in range(n):
                    z[i * BLOCK + m], sums[i * BLOCK + m] = x_init[first + m if len(x_init) > 1 else 0, i], e[i]
            for t in range(u.shape[1]):
                for i in range(u.shape[2]):
                    for m in range(n):
                        z[(D + i) * BLOCK + m] = u[np.uint64(first + m), t, i]
                for k in range(len(rows)):
                    _locate_along(pieces, starts, spans, buckets, rows, k, z, places, found, n, degree)
                    for i in range(D):
                        for m in range(n):
                            row, value = np.uint64(found[m]), 0.0
                            for power in range(degree, 0, -1):
                                value = (value + pieces[row, np.uint64(1 + power * D + i)]) * places[m]
                            sums[i * BLOCK + m] += value + pieces[row, np.uint64(1 + i)]
                for i in range(D):
                    for m in range(n):
                        out[np.uint64(first + m), t, i] = z[i * BLOCK + m] = sums[i * BLOCK + m]
                        sums[i * BLOCK + m] = e[i]

    signature = (*TABLES, reading(2), reading(3), reading(2), reading(1), OUT, types.int64, types.int64)
    return compiled_for(signature, forward, degree)


@cache
def _backward(degree: int) -> Any:
    def backward(
        pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, rows: Array,
        u: Array, x_init: Array, x: Array, cotangent: Array, out: Array, start: int, stop: int,
    ) -> None:  # fmt: skip
        z, adjoint, sums = floats(_ROOM), floats(_ROOM), floats(_ROOM)
        places, pulls, found = floats(BLOCK), floats(BLOCK), indices(BLOCK)
        (_, T, D), Q = x.shape, rows.shape[1]
        for first in range(start * BLOCK, stop * BLOCK, BLOCK):
            n = min(BLOCK, len(u) - first)
            for t in range(T - 1, -1, -1):
                for i in range(Q):
                    for m in range(n):
                        s, at = np.uint64(first + m), i * BLOCK + m
                        if i < D:
                            z[at] = x[s, t - 1, i] if t else x_init[first + m if len(x_init) > 1 else 0, i]
                            adjoint[at] = cotangent[s, t, i] + (sums[at] if t < T - 1 else 0.0)
                        else:
                            z[at] = u[s, t, i - D]
                        sums[at] = 0.0
                for k in range(len(rows)):
                    _locate_along(pieces, starts, spans, buckets, rows, k, z, places, found, n, degree)
                    for i in range(D):
                        for m in range(n):
                            row = np.uint64(found[m])
                            slope = degree * pieces[row, np.uint64(1 + degree * D + i)]
                            for power in range(degree - 1, 0, -1):
                                slope = slope * places[m] + power * pieces[row, np.uint64(1 + power * D + i)]
                            pulls[m] = slope * adjoint[i * BLOCK + m] + (pulls[m] if i else 0.0)
                    for i in range(Q):
                        for m in range(n):
                            sums[i * BLOCK + m] += pulls[m] * rows[k, i]
                for i in range(Q):
                    for m in range(n):
                        out[np.uint64(first + m), t, i] = sums[i * BLOCK + m]

    signature = (*TABLES, reading(2), reading(3), reading(2), reading(3), reading(3), OUT, types.int64, types.int64)
    return compiled_for(signature, backward, degree)
