"""Coverings of a norm ball: a grid with addresses, and a greedy packing for small cases."""

import math
from dataclasses import dataclass

import numpy as np

from ..systems.arguments import Array, Indices, TooLargeError
from ..systems.domain import into_ball, norm

_FINEST = 2**52


@dataclass(frozen=True)
class Grid:
    """Points of the ball ‖v‖_q ≤ `limit`, one within `radius` of every vector of that ball.

    An interval or a cube gets evenly spaced midpoints, which is the smallest covering. Any other ball gets
    a cubic lattice, and vectors are rounded toward zero so that they stay inside. Lattice points outside the
    ball stand for points of its surface, so that every address is valid.

    >>> Grid(limit=1.0, radius=0.3).points(np.arange(4)[:, None]).ravel()
    array([-0.75, -0.25,  0.25,  0.75])
    """

    limit: float
    radius: float
    dimension: int = 1
    q: float = math.inf

    @property
    def is_cube(self) -> bool:
        return self.dimension <= 1 or self.q == math.inf

    @property
    def per_axis(self) -> int:
        """The number of values that each coordinate takes."""
        return math.ceil(self.limit / self.radius) if self.is_cube else 2 * int(self.limit / self._spacing) + 1

    @property
    def size(self) -> int:
        return self.per_axis**self.dimension

    @property
    def _spacing(self) -> float:
        return 2 * self.limit / self.per_axis if self.is_cube else self.radius / self.dimension ** (1 / self.q)

    def locate(self, vectors: Array) -> Indices:
        """The indices of a point within `radius` of each vector (..., dimension)."""
        if self.per_axis > _FINEST:
            raise TooLargeError(f"A grid of {self.per_axis:.3g} values an axis is finer than float64. Raise Γ.")
        steps, middle = vectors / self._spacing, (self.per_axis - 1) / 2
        # The nudge lets a lattice point find itself after rounding.
        indices = np.rint(steps + middle) if self.is_cube else np.trunc(steps * (1 + 2.0**-51)) + middle
        return np.clip(indices, 0, self.per_axis - 1).astype(np.int64)

    def points(self, indices: Indices) -> Array:
        return into_ball((indices - (self.per_axis - 1) / 2) * self._spacing, self.limit, self.q)


def greedy_packing(points: Array, radius: float, q: float) -> Array:
    """A maximal subset of `points` (n, dimension) with gaps above `radius`, which therefore covers them all.

    >>> greedy_packing(np.arange(5.0)[:, None], radius=1.0, q=2).ravel()
    array([0., 2., 4.])
    """
    chosen = []
    while len(points):
        chosen.append(points[0])
        points = points[norm(points - points[0], q) > radius]
    return np.array(chosen)


def covering_radius(centres: Array, points: Array, q: float) -> float:
    """The largest q-norm distance from one of `points` to its nearest centre."""
    from scipy.spatial import KDTree  # Imported late to keep the library quick to load.

    return float(KDTree(centres).query(points, p=q)[0].max())


def covering_number(points: Array, radius: float, q: float) -> int:
    """Definition 27 for a small finite set (n, dimension), by integer programming.

    >>> covering_number(np.arange(5.0)[:, None], radius=1.0, q=2)
    2
    """
    from scipy.optimize import LinearConstraint, milp

    ones, covers = np.ones(len(points)), norm(points[:, None] - points, q) <= radius
    return round(milp(ones, constraints=LinearConstraint(covers, lb=1), integrality=ones).fun)


def covering_number_bound(limit: float, radius: float, dimension: int | None = None) -> float:
    """Lemma 56 for the interval [−limit, limit], or Lemma 57 for a ball of this dimension, scaled by Lemma 55."""
    return limit / radius + 1 if dimension is None else (2 * limit / radius + 1) ** dimension
