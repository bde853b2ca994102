"""Run a hidden layer by direction tables, at a cost that does not grow with its number of nodes.

The nodes whose incoming weights are ±w add up to one function of t = w·[x; u]. A network that `approximate` draws has
one such direction for each term of its target, also after rounding to a covering's grid.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
from numba import types

from .arguments import Array, Indices
from .compiled import compiled_for, inlined, on_stack, reading
from .curves import LOGISTIC, RELU
from .kernels import OUT
from .smooth_sums import DEGREE, of_sigmoids, within_cell
from .tables import BLOCK, TABLES, Tables, locate, of_relus
from .threads import spread, threads_for

FEWEST_NODES = 128
_NODES_FOR_A_DIRECTION = 32  # A look-up costs about as much as this many nodes.
_LARGEST_POINT = 128  # The kernels keep a block of points on the stack.
_STRETCH, _RUN_UP, _ATTEMPTS = 256, 96, 3


@cache
def _general_position(Q: int) -> Array:
    return 0.75 + np.sin(np.arange(1.0, Q + 1) ** 2) / 4


def along_a_line(rows: Array) -> Array:
    """A number for each row, which sorts equal rows together, and tells a row from its opposite."""
    return np.einsum("hq,q->h", rows, _general_position(rows.shape[1]))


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
        self.nodes = np.array([-sides * d, sides, d])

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
        (n, T, E), degree = u.shape, 1 if self.kind == RELU else DEGREE
        threads = threads_for(n * T * len(self.rows) * (8 + degree * len(self.e)))
        arguments = (*self.tables, self.rows, u, *arrays)  # type: ignore[misc]
        spread(kernel_for(len(self.e), E, degree), arguments, -(-n // BLOCK), threads)

    def run(self, u: Array, x_init: Array) -> Array:
        """As `Bank.run`."""
        if 0 < len(u) < BLOCK // 4 and u.shape[1] >= 4 * _STRETCH:
            return self._run_in_stretches(u, x_init)
        self._spread(_forward, u, x_init, self.e, out := np.empty((*u.shape[:2], len(self.e))))
        return out

    def _run_in_stretches(self, u: Array, x_init: Array) -> Array:
        """A long run waits for each look-up in turn. Its stretches can run side by side, from guessed states.

        A stretch stands only if its guess is, to the last bit, the state in which the one before it ends. The others
        run again. Where the map does not forget, the rest is run in order.
        """
        (n, T, E), D, count = u.shape, len(self.e), u.shape[1] // _STRETCH
        out, inputs = np.empty((n, T, D)), u[:, : count * _STRETCH].reshape(n, count, _STRETCH, E)
        states, starts = out[:, : count * _STRETCH].reshape(n, count, _STRETCH, D), np.empty((n, count, D))
        starts[:], is_due = x_init[:, None], np.ones((n, count), dtype=bool)
        run_up = np.ascontiguousarray(inputs[:, :-1, -_RUN_UP:]).reshape(n * (count - 1), _RUN_UP, E)
        starts[:, 1:] = self.run(run_up, x_init[:1])[:, -1].reshape(n, count - 1, D)
        for _ in range(_ATTEMPTS):
            states[is_due] = self.run(inputs[is_due], starts[is_due])
            is_due[:, 0], is_due[:, 1:] = False, (starts[:, 1:] != states[:, :-1, -1]).any(axis=2)
            starts[:, 1:] = states[:, :-1, -1]
            if not is_due.any():
                break
        done = _STRETCH * (is_due.any(axis=0).argmax() or count)
        rest, last = np.ascontiguousarray(u[:, done:]), np.ascontiguousarray(out[:, done - 1])
        self._spread(_forward, rest, last, self.e, tail := np.empty((n, T - done, D)))
        out[:, done:] = tail
        return out

    def backward(self, u: Array, x_init: Array, x: Array, cotangent: Array) -> Array:
        """As `Bank.backward`."""
        out = np.empty((*u.shape[:2], self.rows.shape[1]))
        self._spread(_backward, u, x_init, x, np.ascontiguousarray(cotangent), out)
        return out


@inlined
def _project(rows: Array, k: int, Q: int, z: Array, along: Array, n: int) -> None:
    for m in range(n):
        t = rows[k, Q - 1] * z[(Q - 1) * BLOCK + m]
        for i in range(Q - 2, -1, -1):
            t += rows[k, i] * z[i * BLOCK + m]
        along[m] = t


@cache
def _forward(D: int, E: int, degree: int) -> Any:
    Q, room = D + E, (D + E) * BLOCK

    def forward(
        pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, rows: Array,
        u: Array, x_init: Array, e: Array, out: Array, start: int, stop: int,
    ) -> None:  # fmt: skip
        z, sums = on_stack(np.float64, room), on_stack(np.float64, room)
        along, found = on_stack(np.float64, BLOCK), on_stack(np.int64, BLOCK)
        for first in range(start * BLOCK, stop * BLOCK, BLOCK):
            n = min(BLOCK, len(u) - first)
            for m in range(n):
                for i in range(D):
                    sums[i * BLOCK + m] = x_init[first + m if len(x_init) > 1 else 0, i]
            for t in range(u.shape[1]):
                for m in range(n):
                    for i in range(D):
                        z[i * BLOCK + m], sums[i * BLOCK + m] = sums[i * BLOCK + m], e[i]
                    for i in range(E):
                        z[(D + i) * BLOCK + m] = u[np.uint64(first + m), t, i]
                for k in range(len(rows)):
                    _project(rows, k, Q, z, along, n)
                    locate(pieces, starts, spans, buckets, k, along, found, n)
                    for m in range(n):
                        row = np.uint64(found[m])
                        place = within_cell(along[m] - pieces[row, 0]) if degree > 1 else along[m]
                        for i in range(D):
                            value = pieces[row, 1 + degree * D + i]
                            for power in range(degree - 1, -1, -1):
                                value = value * place + pieces[row, np.uint64(1 + power * D + i)]
                            sums[i * BLOCK + m] += value
                for m in range(n):
                    for i in range(D):
                        out[np.uint64(first + m), t, i] = sums[i * BLOCK + m]

    signature = (*TABLES, reading(2), reading(3), reading(2), reading(1), OUT, types.int64, types.int64)
    return compiled_for(signature, forward, D, E, degree)


@cache
def _backward(D: int, E: int, degree: int) -> Any:
    Q, room = D + E, (D + E) * BLOCK

    def backward(
        pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray, rows: Array,
        u: Array, x_init: Array, x: Array, cotangent: Array, out: Array, start: int, stop: int,
    ) -> None:  # fmt: skip
        z, adjoint, sums = on_stack(np.float64, room), on_stack(np.float64, room), on_stack(np.float64, room)
        along, found, T = on_stack(np.float64, BLOCK), on_stack(np.int64, BLOCK), u.shape[1]
        for first in range(start * BLOCK, stop * BLOCK, BLOCK):
            n = min(BLOCK, len(u) - first)
            for t in range(T - 1, -1, -1):
                for m in range(n):
                    s = np.uint64(first + m)
                    for i in range(D):
                        z[i * BLOCK + m] = x[s, t - 1, i] if t else x_init[first + m if len(x_init) > 1 else 0, i]
                        adjoint[i * BLOCK + m] = cotangent[s, t, i] + (sums[i * BLOCK + m] if t < T - 1 else 0.0)
                        sums[i * BLOCK + m] = 0.0
                    for i in range(E):
                        z[(D + i) * BLOCK + m], sums[(D + i) * BLOCK + m] = u[s, t, i], 0.0
                for k in range(len(rows)):
                    _project(rows, k, Q, z, along, n)
                    locate(pieces, starts, spans, buckets, k, along, found, n)
                    for m in range(n):
                        row, pull = np.uint64(found[m]), 0.0
                        place = within_cell(along[m] - pieces[row, 0])
                        for i in range(D):
                            slope = degree * pieces[row, 1 + degree * D + i]
                            for power in range(degree - 1, 0, -1):
                                slope = slope * place + power * pieces[row, np.uint64(1 + power * D + i)]
                            pull += slope * adjoint[i * BLOCK + m]
                        for i in range(Q):
                            sums[i * BLOCK + m] += pull * rows[k, i]
                for m in range(n):
                    for i in range(Q):
                        out[np.uint64(first + m), t, i] = sums[i * BLOCK + m]

    signature = (*TABLES, reading(2), reading(3), reading(2), reading(3), reading(3), OUT, types.int64, types.int64)
    return compiled_for(signature, backward, D, E, degree)
