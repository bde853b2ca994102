"""Weights packed for the kernels, and the choice of kernel for a workload."""

from functools import cached_property

import numpy as np

from . import kernels
from .arguments import Array, TooLargeError
from .curves import ADDRESSED, LINEAR, LOGISTIC, RELU, SINE
from .lanes import LANES
from .threads import spread, threads_for

_REGISTER_STATES = 8  # The largest D that is worth keeping in registers.
_WORTH_COMPILING = 30_000  # Cycles that a call may lose in the kernel for any shape, which passes through memory.
_EFFORT = {RELU: 1, LINEAR: 1, LOGISTIC: 30, SINE: 30, ADDRESSED: 300}  # Rough cycles for a vector of nodes.
_LEVEL_1_CACHE = 4096  # doubles
_LARGEST_GRADIENT = 4096  # The backward kernel keeps its vectors on the stack.


def _panels(rows: Array) -> Array:
    """(J, H, K) as (J, ⌈H / LANES⌉, K, LANES), padded with zeros."""
    J, H, K = rows.shape
    padded = np.zeros((J, -(-H // LANES) * LANES, K))
    padded[:, :H] = rows
    return padded.reshape(J, -1, LANES, K).swapaxes(2, 3)


def _aligned(array: Array) -> Array:
    """A flat copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.size + 8)
    flat = room[-room.ctypes.data % 64 // 8 :][: array.size]
    flat.reshape(array.shape)[...] = array
    return flat


class Bank:
    """J systems x ↦ Aφ(W[x; u] + d) + e of one shape: `nodes` is (J, H, Q + 1 + D), and `e` is (J, D)."""

    def __init__(self, nodes: Array, e: Array, kind: int) -> None:
        self.nodes, self.e, self.kind, self.address = nodes, e, min(kind, ADDRESSED), kind
        (self.J, self.H, width), self.D = nodes.shape, e.shape[1]
        self.Q = width - 1 - self.D
        self.E = self.Q - self.D

    @cached_property
    def _node_panels(self) -> Array:
        return _aligned(_panels(self.nodes))

    @cached_property
    def _layers(self) -> Array:
        outgoing = np.concatenate([self.nodes[:, :, self.Q + 1 :].swapaxes(1, 2), self.e[:, :, None]], axis=2)
        layers = [_panels(rows).reshape(self.J, -1) for rows in (self.nodes[:, :, : self.Q + 1], outgoing)]
        return _aligned(np.concatenate(layers, axis=1))

    def run(self, u: Array, x_init: Array) -> Array:
        """States (n, T, J·D) for inputs (n, T, E), from `x_init` of shape (1 or n, J·D)."""
        n, T, E = u.shape
        J, H, D, Q = self.J, self.H, self.D, self.Q
        out = np.empty((n, T, J * D))
        if D > _REGISTER_STATES or Q > kernels.LARGEST_POINT:
            quads = -(-n // kernels.ROWS)
            threads = threads_for(quads * T * J * H * (Q + D) // 4)
            chunk = kernels.ROWS * max(1, min(4, quads * J // threads))
            arguments = (self._layers, self.e, u, x_init, out, H, chunk, self.address)
            spread(kernels.matrix_products(self.kind), arguments, -(-n // chunk) * J, threads)
            return out
        # Cycles for one step of one component, in each layout.
        per_vector, tiles = Q + D + _EFFORT[self.kind], -(-n // LANES)
        across = tiles * (H * per_vector + 3 * LANES * D)
        along = n * (-(-H // LANES) * per_vector * (1.2 if H * (Q + 1 + D) <= _LEVEL_1_CACHE else 3) + 8 * D + 8)
        if (across + tiles * H * (Q + D) - min(across, along)) * T * J <= _WORTH_COMPILING:
            kernel = kernels.across_sequences(*kernels.ANY_SHAPE, self.kind)
            kernel(self.nodes.ravel(), self.e, u, x_init, out, H, 1, self.address, 0, tiles * J)
            return out
        # With a single tile, the sequences cannot be shared among the cores.
        if across * (2 if tiles * J == 1 else 1) < along:
            kernel, weights, rows = kernels.across_sequences(D, E, self.kind), self.nodes.ravel(), tiles
        else:
            kernel, weights, rows = kernels.along_nodes(D, E, self.kind), self._node_panels, n
        threads = threads_for(min(across, along) * T * J)
        groups = -(-J // (kernels.GROUP_STATES // D))
        group = -(-J // (-(-groups // threads) * threads))
        spread(kernel, (weights, self.e, u, x_init, out, H, group, self.address), rows * -(-J // group), threads)
        return out

    def backward(self, u: Array, x_init: Array, x: Array, cotangent: Array) -> Array:
        """For J = 1, the gradient (n, T, Q) of Σ cotangent·x in each step's arguments."""
        if self.Q > _LARGEST_GRADIENT:
            raise TooLargeError(f"Gradients need D + E ≤ {_LARGEST_GRADIENT}, but D + E = {self.Q}.")
        n, T, E = u.shape
        out, tiles = np.empty((n, T, self.Q)), -(-n // LANES)
        arguments = (self.nodes.ravel(), u, x_init, x, np.ascontiguousarray(cotangent), out, self.H, self.address)
        vectors, sums = tiles * T * self.H, 2 * self.Q + self.D
        is_small = vectors * sums <= _WORTH_COMPILING and self.Q <= kernels.LARGEST_POINT
        kernel = kernels.backward_across_sequences(*(kernels.ANY_SHAPE if is_small else (self.D, E)), self.kind)
        spread(kernel, arguments, tiles, threads_for(vectors * (sums + _EFFORT[self.kind])))
        return out
