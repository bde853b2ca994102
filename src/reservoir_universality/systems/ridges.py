"""Maps with one hidden layer. Networks, sums of sinusoids and linear systems are all of this form."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from .arguments import Array
from .bank import Bank
from .directions import FEWEST_NODES, Directions
from .lanes import LANES
from .relaxation import enclose_ridges
from .system import Planes, System


class RidgeSystem(System):
    """g(x, u) = Aφ(W[x; u] + d) + e, with H hidden nodes and φ named by `kind`."""

    nodes: Array  # (H, Q + 1 + D): each node's W, d and A
    e: Array
    H: int

    def __init__(self, A: Array, W: Array, d: Array, e: Array) -> None:
        (D, H), Q = A.shape, W.shape[1]
        nodes = np.empty((H, Q + 1 + D))
        nodes[:, :Q], nodes[:, Q], nodes[:, Q + 1 :] = W, d, A.T
        nodes.flags.writeable = False
        self._set(nodes=nodes, e=e, D=D, E=Q - D, H=H)

    @property
    @abstractmethod
    def kind(self) -> int: ...

    @property
    def W(self) -> Array:
        return self.nodes[:, : self.D + self.E]

    @property
    def d(self) -> Array:
        return self.nodes[:, self.D + self.E]

    @property
    def A(self) -> Array:
        return self.nodes[:, self.D + self.E + 1 :].T

    @cached_property
    def _directions(self) -> Directions:
        return Directions(self.A, self.W, self.d, self.e, self.kind)

    @cached_property
    def _runs_by_tables(self) -> bool:
        return self.H >= FEWEST_NODES and self._directions.are_few

    @cached_property
    def _layer(self) -> Bank | Directions:
        return self._directions if self._runs_by_tables else Bank(self.nodes[None], self.e[None], self.kind)

    def step(self, x: Array, u: Array) -> Array:
        return self._layer.run(np.ascontiguousarray(u[:, None]), np.ascontiguousarray(x))[:, 0]

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        x, u = np.ascontiguousarray(x), np.ascontiguousarray(u[:, None])
        return self._layer.backward(u, x, x[:, None], cotangent[:, None])[:, 0]

    def enclose(self, centre: Array, radius: Array) -> Planes:
        value, slope, remainder = enclose_ridges(self.A, self.W, self.d, self.kind, centre, radius)
        return Planes(value + self.e, slope, remainder)

    def trajectory(self, u: Array, x_init: Array) -> Array:
        return self._layer.run(u, x_init)

    def backpropagate(self, u: Array, x_init: Array, states: Array, cotangent: Array) -> Array:
        return self._layer.backward(u, x_init, states, cotangent)[:, :, self.D :]

    def floats_to_run(self, n: int, T: int) -> int:
        return n * T * self.D + 3 * (self.H + LANES) * self.nodes.shape[1]

    def as_ridges(self) -> "RidgeSystem":
        return self
