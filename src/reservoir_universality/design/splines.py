"""A ReLU network whose hidden nodes come in rows of parallel hinges, so that it runs by table look-up."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Indices, frozen, require_memory
from ..systems.domain import Domain
from ..systems.network import Network
from ..systems.system import System
from ..systems.tables import Tables, through
from .contraction import contraction_bound

_BATCH = 256  # Sequences that advance together, so that their splines stay in the cache.


class Round(NamedTuple):
    """One round of `design_reservoir`: its size, and the worst error that a search found on the given targets.

    Parameters
    ----------
    states, hidden_nodes : int
        The size.
    error : float
        The searched error.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.Round(states=8, hidden_nodes=200, error=0.1).error
    0.1
    """

    states: int
    hidden_nodes: int
    error: float


class Splines(NamedTuple):
    """Two linear splines of each of m coordinates z = directions·[s; u] + offsets, with knots at z = 0, 1, …"""

    directions: Array  # (m, states + E)
    offsets: Array  # (m,)
    knots: Indices  # (m,) how many each has
    table: Array  # (Σ knots, 2) the values at the knots

    def tabulated(self) -> Tables:
        return through(self.table, self.knots)

    def coordinates(self, points: Array) -> Array:
        z = points @ self.directions.T
        z += self.offsets
        return z


class SplineReservoir(Network):
    """f(s, u) = weights·splines(directions·[s; u] + offsets) + constant. Made by `design_reservoir`.

    A linear spline is a sum of ReLUs, one for each knot, so this is a `Network` of equation (5), with A, B, C, d
    and e. It runs in the factored form, at a cost that does not grow with the number of knots.

    The splines are constant beyond their knots, so from any state and on any input no state exceeds
    `state_bound`. `echo_state_proved` says whether `contraction` is below 1. `history` lists the design's rounds.
    Inputs outside the ball of the targets' `domain` are refused, because the splines saturate there; `dense()`
    takes any.

    Parameters
    ----------
    directions, offsets : array_like
        Of shapes (m, states + E) and (m,). Each of the m coordinates has two splines, with knots at 0, 1, …
    knots, table : array_like
        How many knots each coordinate has (m,), and the splines' values there (Σ knots, 2).
    weights, constant : array_like
        Of shapes (states, 2m) and (states,).
    history : iterable of Round
        The design's rounds.
    domain : Domain, optional
        The targets' domain.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> f = ru.SplineReservoir([[0.5, 1.0]], [0.0], [3], [[0, 0], [1, 0], [1.5, 0]], [[1.0, 0.0]], [0.0])
    >>> f([0.0], [1.5]), f.dense()([0.0], [1.5]), f.state_bound, f.echo_state_proved
    (array([1.25]), array([1.25]), 1.5, True)
    """

    splines: Splines
    weights: Array  # (states, 2m)
    constant: Array
    history: tuple[Round, ...]
    domain: Domain | None
    _slopes: tuple[Array, ...]

    def __init__(
        self,
        directions: ArrayLike,
        offsets: ArrayLike,
        knots: ArrayLike,
        table: ArrayLike,
        weights: ArrayLike,
        constant: ArrayLike,
        history: Iterable[Round] = (),
        domain: Domain | None = None,
    ) -> None:
        directions = frozen("directions", directions, m=None, columns=None)
        m, counts = len(directions), frozen("knots", knots, m=len(directions))
        if not m or (counts < 2).any() or (counts % 1).any():
            raise ValueError(f"Each spline needs a whole number of at least 2 knots, but knots = {counts}.")
        table, offsets = frozen("table", table, knots=int(counts.sum()), splines=2), frozen("offsets", offsets, m=m)
        weights, knots = frozen("weights", weights, states=None, splines=2 * m), counts.astype(np.int64)
        D, constant = len(weights), frozen("constant", constant, states=len(weights))
        require_memory("This reservoir's hidden layer", 3 * len(table) * (D + directions.shape[1]))
        starts, owner = np.cumsum(knots) - knots, np.repeat(np.arange(m), knots)
        slopes = [np.diff(values, axis=0) for values in np.split(table, starts[1:])]
        bends = np.vstack([np.diff(slope, axis=0, prepend=0.0, append=0.0) for slope in slopes])
        A = np.einsum("dhc,hc->dh", weights.reshape(D, m, 2)[:, owner], bends)
        d = offsets[owner] - (np.arange(len(table)) - starts[owner])
        e = constant + weights @ table[starts].ravel()
        super().__init__(A, directions[owner, :D], directions[owner, D:], d, e)
        self._set(splines=Splines(directions, offsets, knots, table), weights=weights, constant=constant)
        self._set(history=tuple(history), _slopes=tuple(slopes), domain=domain, _has_range=domain is not None)

    @cached_property
    def _tables(self) -> Tables:
        return self.splines.tabulated()

    def step(self, x: Array, u: Array) -> Array:
        z = self.splines.coordinates(np.concatenate([x, u], axis=1))
        return self._tables.linear_at(z) @ self.weights.T + self.constant

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        z = self.splines.coordinates(np.concatenate([x, u], axis=1))
        pulls = self._tables.linear_at(z, derivative=True) * (cotangent @ self.weights)
        return (pulls[:, ::2] + pulls[:, 1::2]) @ self.splines.directions

    backpropagate = System.backpropagate

    def trajectory(self, u: Array, x_init: Array) -> Array:
        states, starts = np.empty((*u.shape[:2], self.D)), np.broadcast_to(x_init, (len(u), self.D))
        for first in range(0, len(u), _BATCH):
            batch = slice(first, first + _BATCH)
            states[batch] = System.trajectory(self, u[batch], starts[batch])
        return states

    def require_in_range(self, x: Array, u: Array) -> None:
        if self.domain:
            self.domain.require_inputs(u)

    def floats_to_run(self, n: int, T: int) -> int:
        return (n + min(n, _BATCH)) * T * self.D + (n if T == 1 else min(n, _BATCH)) * 3 * len(self.splines.knots)

    def dense(self) -> Network:
        """The same map as a plain `Network`, which evaluates every hidden node."""
        return Network(self.A, self.B, self.C, self.d, self.e)

    @cached_property
    def state_bound(self) -> float:
        """A proved bound on every coordinate of f, since each spline takes its extremes at knots."""
        tables = np.split(self.splines.table, np.cumsum(self.splines.knots)[:-1])
        terms = [table @ self.weights[:, 2 * k : 2 * k + 2].T for k, table in enumerate(tables)]
        low, high = (self.constant + sum(extreme(term, axis=0) for term in terms) for extreme in (np.min, np.max))
        return float(max(-low.min(), high.max()))

    @cached_property
    def contraction(self) -> float:
        """A proved Lipschitz constant of f in the state, in a suitable quadratic norm."""
        # Each pair of slopes lies in an ellipse with the proportions of the box around them.
        axes = []
        for slopes in self._slopes:
            box = np.abs(slopes).max(axis=0)
            axes.append(box * np.linalg.norm(slopes / np.where(box > 0, box, 1.0), axis=1).max())
        outgoing = self.weights.T.reshape(-1, 2, self.D) * np.array(axes)[:, :, None]
        return contraction_bound(outgoing, self.splines.directions[:, : self.D])

    @property
    def echo_state_proved(self) -> bool:
        """Whether f is proved to be a contraction. If not, it may still be one."""
        return self.contraction < 1

    def __repr__(self) -> str:
        return f"SplineReservoir(D={self.D}, E={self.E}, H={self.H}, echo_state_proved={self.echo_state_proved})"
