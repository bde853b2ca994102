"""What a ball is worth: about the logarithm of the guarantee that it would give, as a function of a move of the ball.

A move is z = shift + stretch·z′, with a lower triangular stretch.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ...measure.filters import filter_error_bound
from ...measure.scaled_norms import Form, Matrices, soft_maximum
from ...systems.arguments import Array
from ...systems.domain import norm
from ...theory.probe import Function, linearised
from .coordinates import Coordinates
from .survey import Survey

HELD = 0.95  # A ball that need not be invariant keeps the runs within this radius.
_HELD_STATES, _STEEPEST, _BEND_STEP = 256, 64, 0.03
# What the room S − P, the ball's size and the room around the runs are worth, beside the guarantee.
_FOR_ROOM, _FOR_SIZE, _FOR_RUNS = 0.25, 0.3, 0.05


class Move(NamedTuple):
    shift: Array
    stretch: Array
    inverse: Array
    own: Array  # The slope's own unknowns.

    def applied(self, z: Array) -> Array:
        """z′ for each z."""
        return (z - self.shift) @ self.inverse.T


class Term(NamedTuple):
    """A value, and its gradients in the shift, the stretch and the slope's own unknowns."""

    value: float
    by_shift: Array | float = 0.0
    by_stretch: Array | float = 0.0
    by_own: Array | float = 0.0

    def through(self, function: Callable[[float], tuple[float, float]]) -> "Term":
        value, slope = function(self.value)
        return Term(value, slope * self.by_shift, slope * self.by_stretch, slope * self.by_own)


class Slopes(Protocol):
    """A model of L after a move, with so many `unknowns` of its own."""

    @property
    def unknowns(self) -> int: ...

    def L(self, move: Move, softness: float) -> Term: ...


class Linearisation(NamedTuple):
    """The map and its slope to first order, at points that move with the ball."""

    points: Array  # (n, Q)
    values: Array  # (n, D)
    jacobians: Array  # (n, D, Q)
    slopes: Array  # (n,): the norm of the Jacobian in the state
    bends: Array  # (n, Q): its gradient
    unknowns: int = 0

    @classmethod
    def of(cls, function: Function, points: Array) -> "Linearisation":
        values, jacobians = linearised(function, points)
        D = values.shape[1]
        left, singular, right = np.linalg.svd(jacobians[:, :, :D])
        step = -np.copysign(_BEND_STEP, np.sum(right[:, 0] * points[:, :D], axis=1, keepdims=True))
        further = linearised(function, points + np.pad(step * right[:, 0], [(0, 0), (0, points.shape[1] - D)]))[1]
        bends = np.einsum("nd,ndq->nq", left[..., 0], further - jacobians) / step
        return cls(points, values, jacobians, singular[:, 0], bends)

    def L(self, move: Move, softness: float) -> Term:
        D = len(move.shift)
        some = np.union1d(
            np.argsort(-self.slopes)[:_STEEPEST], np.linspace(0, len(self.slopes) - 1, _STEEPEST, dtype=int)
        )
        z, bends = self.points[some, :D], self.bends[some, :D]
        left, singular, right = np.linalg.svd(move.inverse @ self.jacobians[some, :, :D] @ move.stretch)
        drift = np.sum(bends * (move.shift + z @ move.stretch.T - z), axis=1, keepdims=True)
        L, weights = soft_maximum(singular + drift, softness)
        roots, pulls = np.sqrt(weights * singular)[:, :, None], weights.sum(axis=1)[:, None] * bends
        right, left = ((roots * vectors).reshape(-1, D) for vectors in (right, left.swapaxes(1, 2)))
        return Term(L, pulls.sum(axis=0), move.inverse.T @ (right.T @ right - left.T @ left) + pulls.T @ z)

    def P(self, move: Move, softness: float) -> Term:
        z, J = self.points[:, : len(move.shift)], self.jacobians[:, :, : len(move.shift)]
        images = move.applied(self.values + np.einsum("nij,nj->ni", J, move.shift + z @ move.stretch.T - z))
        P, weights = soft_maximum(sizes := norm(images, 2) + 1e-300, softness)
        pulls = (weights / sizes)[:, None] * images @ move.inverse
        back = np.einsum("ni,nij->nj", pulls, J)
        return Term(P, (back - pulls).sum(axis=0), back.T @ z - pulls.T @ images)


class Relaxation(NamedTuple):
    """The bound that `slope_bound` would prove, if the ridges' slopes kept their ranges. Its unknowns are the log λ."""

    matrices: Matrices

    @property
    def unknowns(self) -> int:
        return len(self.matrices.b)

    def L(self, move: Move, softness: float) -> Term:
        (A, b, c, slack), D = self.matrices, len(move.shift)
        balanced = np.log(norm(b, 2) / (norm(c[:, :D], 2) + 1e-9))
        moved = move.inverse @ A[:, :D] @ move.stretch, b @ move.inverse.T, c[:, :D] @ move.stretch
        values, v, y, by_log_weight = Form.of(*moved, balanced + move.own)
        L, weights = soft_maximum(values, softness)
        turn = (2 * weights * values * y) @ y.T - (2 * weights * values * v) @ v.T
        return Term(L + slack, 0.0, move.inverse.T @ turn, by_log_weight @ weights)


class Cost:
    """With `images`, the ball is to be sent into itself. Otherwise it need only hold the runs."""

    def __init__(self, at: Coordinates, found: Survey, T: float, slopes: Slopes, images: Linearisation | None) -> None:
        self._T, self._D, self._slopes, self._images = T, len(at.centre), slopes, images
        self._rate = max(abs(1 - found.radius), 1 / T, 1e-5)  # The scale of 1 − L and of S − P.
        z, self._walls = at.to_z(found.states), at.to_z(found.walls)
        self._states = np.vstack([z[:: 1 + len(z) // _HELD_STATES], z[np.argsort(-norm(z, 2))[:_HELD_STATES]]])
        axes, outputs = np.linalg.solve(found.coordinates.axes, at.axes), found.output_jacobians.reshape(-1, self._D)
        self._sizes = [(1.0, axes.T @ outputs.T @ outputs @ axes), (_FOR_SIZE, axes.T @ axes)]

    def minimised(self, trust: float, iterations: int) -> tuple[float, float, Move]:
        """The cost as it is, the least that a move within `trust` reaches, and that move."""
        from scipy.optimize import minimize

        bounds = [(-trust, trust)] * (self._D * (self._D + 3) // 2) + [(-9, 9)] * self._slopes.unknowns
        still = np.zeros(len(bounds))
        best = minimize(self, still, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": iterations})
        return self(still)[0], best.fun, self._move(best.x)

    def _move(self, numbers: Array) -> Move:
        shift, entries, own = np.split(numbers, [self._D, len(numbers) - self._slopes.unknowns])
        stretch = np.zeros((self._D, self._D))
        stretch[np.tril_indices(self._D)] = entries
        np.fill_diagonal(stretch, np.exp(stretch.diagonal()))
        return Move(shift, stretch, np.linalg.inv(stretch).astype(float), own)

    def __call__(self, numbers: Array) -> tuple[float, Array]:
        move, rate, edge = self._move(numbers), self._rate, 1.0 if self._images else HELD
        of_L = _barrier(1.0, 0.05 * rate, 1.0) if math.inf == self._T else self._log_steps
        terms = [
            self._slopes.L(move, 0.01 * rate).through(of_L),
            _outermost(self._states, move, 1).through(_barrier(edge, 0.001, _FOR_RUNS)),
            *(_log_size(form, move, worth) for worth, form in self._sizes),
        ]
        if self._images:
            terms.append(self._images.P(move, 0.01 * rate).through(_barrier(1.0, 0.01 * rate, _FOR_ROOM)))
        if len(self._walls):
            terms.append(
                _outermost(self._walls, move, -1).through(lambda x: (100 * max(1 + x, 0) ** 2, 200 * max(1 + x, 0)))
            )
        value, by_shift, by_stretch, by_own = map(sum, zip(*terms, strict=True))
        by_entries = (by_stretch * np.where(np.eye(self._D), move.stretch, 1.0))[np.tril_indices(self._D)]
        return value, np.r_[by_shift, by_entries, by_own * np.ones(len(move.own))]

    def _log_steps(self, L: float) -> tuple[float, float]:
        """log(1 + L + … + L^(T−1)), and its slope."""
        value, further = (
            (self._T - 1) * math.log(max(x, 1.0)) + math.log(filter_error_bound(1.0, min(x, 1 / x), self._T))
            for x in (max(L, 1e-9), max(L, 1e-9) + 1e-7)
        )
        return value, (further - value) / 1e-7


def _barrier(limit: float, knee: float, worth: float) -> Callable[[float], tuple[float, float]]:
    """−log(limit − x) and its slope. From the knee on it is a line, which leads back from beyond the limit."""

    def barrier(x: float) -> tuple[float, float]:
        gap = max(limit - x, knee)
        return worth * ((gap - limit + x) / knee - math.log(gap)), worth / gap

    return barrier


def _outermost(points: Array, move: Move, sign: int) -> Term:
    """The largest of sign·‖z′‖."""
    z = move.applied(points)
    radius, weights = soft_maximum(sign * (sizes := norm(z, 2) + 1e-300), 0.003)
    pulls = -sign * (weights / sizes)[:, None] * z @ move.inverse
    return Term(radius, pulls.sum(axis=0), pulls.T @ z)


def _log_size(form: Array, move: Move, worth: float) -> Term:
    image = form @ move.stretch
    square = np.sum(move.stretch * image) + 1e-300
    return Term(worth * math.log(square) / 2, by_stretch=worth * image / square)
