"""Coverings of a norm ball: a grid with addresses, and a greedy packing for small cases."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..systems.arguments import (
    Array,
    Indices,
    TooLargeError,
    count,
    finite,
    nonnegative,
    positive,
    require_memory,
    shaped,
)
from ..systems.digits import UpperBound
from ..systems.domain import Domain, into_ball, norm
from ..systems.immutable import Immutable

_FINEST = 2**52
_LARGEST_POWER = 16


@dataclass(frozen=True)
class Grid(Immutable):
    """Points of the ball ‖v‖_q ≤ `limit`, one within `radius` of every vector of that ball.

    An interval or a cube gets evenly spaced midpoints, which is the smallest covering. Any other ball gets
    a cubic lattice, and vectors are rounded toward zero so that they stay inside. Lattice points outside the
    ball stand for points of its surface, so that every address is valid.

    Parameters
    ----------
    limit, radius : float
        The radius of the ball, and that of the covering.
    dimension : int
        Of the vectors.
    q : float
        The norm, in [1, ∞].

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.Grid(limit=1.0, radius=0.3).points(np.arange(4)[:, None]).ravel()
    array([-0.75, -0.25,  0.25,  0.75])
    """

    limit: float
    radius: float
    dimension: int = 1
    q: float = math.inf

    def __post_init__(self) -> None:
        self._set(limit=positive("limit", self.limit), radius=positive("radius", self.radius))
        self._set(dimension=count("dimension", self.dimension, 0), q=Domain(p=self.q).p)

    @property
    def is_cube(self) -> bool:
        return self.dimension <= 1 or self.q == math.inf

    @property
    def per_axis(self) -> int:
        """The number of values that each coordinate takes."""
        return math.ceil(self.limit / self.radius) if self.is_cube else 2 * int(self.limit / self._spacing) + 1

    @property
    def size(self) -> int:
        require_memory("The size of this grid, as a whole number,", self.dimension * self.per_axis.bit_length() // 16)
        return self.per_axis**self.dimension

    @property
    def _spacing(self) -> float:
        return 2 * self.limit / self.per_axis if self.is_cube else self.radius / self.dimension ** (1 / self.q)

    def locate(self, vectors: Array) -> Indices:
        """The indices of a point within `radius` of each vector (..., dimension)."""
        if self.per_axis > _FINEST:
            raise TooLargeError(f"A grid of {self.per_axis:.3g} values an axis is finer than float64. Raise Γ.")
        steps, middle = finite("vectors", vectors) / self._spacing, (self.per_axis - 1) / 2
        # The nudge lets a lattice point find itself after rounding.
        indices = np.rint(steps + middle) if self.is_cube else np.trunc(steps * (1 + 2.0**-51)) + middle
        return np.clip(indices, 0, self.per_axis - 1).astype(np.int64)

    def points(self, indices: Indices) -> Array:
        return into_ball((indices - (self.per_axis - 1) / 2) * self._spacing, self.limit, self.q)


def _cloud(name: str, points: Array) -> Array:
    return shaped(name, points, n=None, dimension=None)


def greedy_packing(points: Array, radius: float, q: float) -> Array:
    """A maximal subset of the points with gaps above `radius`, which therefore covers them all.

    Parameters
    ----------
    points : array_like
        Of shape (n, dimension).
    radius : float
        The gap to exceed.
    q : float
        The norm, in [1, ∞].

    Returns
    -------
    ndarray
        The chosen rows.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.greedy_packing(np.arange(5.0)[:, None], radius=1.0, q=2).ravel()
    array([0., 2., 4.])
    """
    points, radius, chosen = _cloud("points", points), nonnegative("radius", radius), []
    require_memory("The packing", 4 * points.size)
    while len(points):
        chosen.append(points[0].copy())  # A view would keep this round's points alive.
        points = points[norm(points - points[0], q) > radius]
    return np.array(chosen)


def covering_radius(centres: Array, points: Array, q: float) -> float:
    """The largest q-norm distance from one of `points` to its nearest centre.

    Parameters
    ----------
    centres, points : array_like
        Each of shape (n, dimension).
    q : float
        The norm, in [1, ∞].

    Returns
    -------
    float
        That distance.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    """
    from scipy.spatial import KDTree  # Imported late to keep the library quick to load.

    centres, points = _cloud("centres", centres), _cloud("points", points)
    require_memory("The search for the nearest centres", 5 * (centres.size + points.size))
    # The tree compares q-th powers, which overflow or vanish for a large q, or at scales far from 1.
    if _LARGEST_POWER < q < math.inf:
        return float(reduce(np.minimum, (norm(points - centre, q) for centre in centres)).max())
    unit = 2.0 ** np.frexp(max(np.abs(centres).max(), np.abs(points).max()))[1]
    nearest = KDTree(centres / unit).query(points / unit, p=q)[1]
    return float(norm(points - centres[nearest], q).max())


def covering_number(points: Array, radius: float, q: float) -> int:
    """Definition 27 for a small finite set, by integer programming.

    Parameters
    ----------
    points : array_like
        Of shape (n, dimension).
    radius : float
        Of the covering.
    q : float
        The norm, in [1, ∞].

    Returns
    -------
    int
        The size of the smallest covering.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.covering_number(np.arange(5.0)[:, None], radius=1.0, q=2)
    2
    """
    from scipy.optimize import LinearConstraint, milp

    points, radius = _cloud("points", points), nonnegative("radius", radius)
    require_memory(f"The covering number of {len(points):,} points", len(points) * (4 * points.size + 2 * len(points)))
    ones, covers = np.ones(len(points)), norm(points[:, None] - points, q) <= radius
    return round(milp(ones, constraints=LinearConstraint(covers, lb=1), integrality=ones).fun)


def covering_number_bound(limit: float, radius: float, dimension: int | None = None) -> float:
    """Lemma 56 for the interval [−limit, limit], or Lemma 57 for a ball of this dimension, scaled by Lemma 55.

    Parameters
    ----------
    limit, radius : float
        The radius of the set, and that of the covering.
    dimension : int, optional
        Leave it out for the interval.

    Returns
    -------
    float
        The bound for the covering number.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    """
    ratio = nonnegative("limit", limit) / positive("radius", radius)
    with np.errstate(over="ignore"):
        bound = ratio + 1 if dimension is None else np.float64(2 * ratio + 1) ** count("dimension", dimension, 0)
    return UpperBound(bound)
