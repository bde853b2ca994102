"""Bounds for the slope and the size of a sum of sinusoids in the 2-norm that serve in any dimension.

The sinusoids of one direction w add up to a curve φ(w·y). Its slope stays near a few line segments, so the Jacobian is
A + Σₖ σₖ·bₖcₖᵀ with every |σₖ| ≤ 1. For unit vectors v and y and any weights λₖ > 0,

    2·vᵀ(A + Σ σₖ·bₖcₖᵀ)y ≤ 2·vᵀAy + Σ (bₖ·v)²/λₖ + λₖ·(cₖ·y)²,

and the right side is a quadratic form in (v, y). Since ‖(v, y)‖² = 2, its largest eigenvalue bounds the norm.
"""

import math
from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array
from ..systems.directions import leaders_of
from ..systems.domain import Domain
from ..systems.sinusoids import Sinusoids

_GRID = np.linspace(-1, 1, 2048)  # It leaves out 0, where a secant has no slope.
_MOST_DIRECTIONS = 200  # So many, each at its worst, give no useful bound.
_NEGLIGIBLE = 1e-6
_ROUNDING = 1 + 1e-9


class Matrices(NamedTuple):
    """All that are within `slack`, in norm, of some A + Σₖ σₖ·b[k]·c[k]ᵀ with every |σₖ| ≤ 1."""

    A: Array
    b: Array
    c: Array
    slack: float


def slopes_of(function: Sinusoids, domain: Domain, secants: bool = False) -> Matrices | None:
    """The Jacobians on the domain, or the matrices J with g(y) − g(0) = Jy. None if the directions are too many."""
    reach = domain.dual_norm(function.frequencies)
    amplitudes, omega, phases, reach = function.amplitudes.T[reach > 0], *(a[reach > 0] for a in (*function[1:], reach))
    directions = omega / reach[:, None]
    firsts, groups = np.unique(leaders_of(directions * domain.radii), return_inverse=True)
    if len(firsts) > _MOST_DIRECTIONS:
        return None
    A, parts = np.zeros((amplitudes.shape[1], domain.Q)), []
    sizes, strays = np.linalg.norm(amplitudes, axis=1) * reach, directions - directions[firsts[groups]]
    slack = sizes @ ((1 + reach) * (np.linalg.norm(strays, axis=1) + domain.dual_norm(strays) / domain.radii.min()))
    for k, w in enumerate(directions[firsts]):
        on = groups == k
        angles = np.outer(_GRID, reach[on])
        slopes = (
            np.cos(angles / 2 + phases[on]) * np.sinc(angles / (2 * np.pi)) if secants else np.cos(angles + phases[on])
        )
        curve = slopes * reach[on] @ amplitudes[on]
        axes = np.linalg.eigh(np.atleast_2d(np.cov(curve.T)))[1]
        low, high = (curve @ axes).min(axis=0), (curve @ axes).max(axis=0)
        A += np.outer(axes @ (low + high) / 2, w)
        # Between two points of the grid, the curve stays within h²/8 times its second derivative of their chord.
        slack += sizes[on] @ reach[on] ** 2 * (_GRID[1] - _GRID[0]) ** 2 / 8 * np.linalg.norm(w)
        parts += [(half * axis, w) for half, axis in zip((high - low) / 2, axes.T, strict=True)]
    b, c = (np.array([part[side] for part in parts]).reshape(-1, n) for side, n in enumerate(A.shape))
    norms = np.linalg.norm(b, axis=1) * np.linalg.norm(c, axis=1)
    kept = norms > _NEGLIGIBLE * (np.abs(A).max() + norms.max(initial=0.0))
    return Matrices(A, b[kept], c[kept], float(slack + norms[~kept].sum()))


def slope_bound(function: Sinusoids, domain: Domain) -> float:
    """For the norm of the Jacobian in the state."""
    if (found := slopes_of(function, domain)) is None:
        return math.inf
    return _least(found.A[:, : domain.D], found.b, found.c[:, : domain.D], np.zeros(domain.D, int)) + found.slack


def size_bound(function: Sinusoids, domain: Domain) -> float:
    """For the norm of g(y) = J·y + g(0), where y = [x; u] and the constant 1 make three blocks with a ball each."""
    if (found := slopes_of(function, domain, secants=True)) is None:
        return math.inf
    A = np.column_stack([found.A * domain.radii, function(np.zeros(domain.Q))])
    c, blocks = np.pad(found.c * domain.radii, [(0, 0), (0, 1)]), np.repeat([0, 1, 2], [domain.D, domain.E, 1])
    return _least(A, found.b, c, blocks) + found.slack * math.hypot(domain.S, domain.I)


class Form(NamedTuple):
    """The quadratic form's eigenvalues, its eigenvectors (v, y) as columns, and each value's slope in every log λₖ."""

    values: Array
    v: Array
    y: Array
    by_log_weight: Array

    @classmethod
    def of(cls, A: Array, b: Array, c: Array, log_weights: Array) -> "Form":
        roots = np.exp(log_weights[:, None] / 2)
        left, right = b / roots, c * roots
        values, vectors = np.linalg.eigh(np.block([[left.T @ left, A], [A.T, right.T @ right]]))
        v, y = vectors[: len(A)], vectors[len(A) :]
        return cls(values, v, y, (right @ y) ** 2 - (left @ v) ** 2)


def soft_maximum(values: Array, softness: float) -> tuple[float, Array]:
    """A smooth stand-in for the maximum, and its gradient."""
    weights = np.exp((values - values.max()) / softness)
    return values.max() + softness * math.log(weights.sum()), weights / weights.sum()


def _least(A: Array, b: Array, c: Array, blocks: np.ndarray) -> float:
    """A bound for ‖Jy‖ where each block of y has norm 1 at most. Any weights give one, and these are optimised.

    For shares μ that add up to 1, the vector with the blocks √μ·y lies in the unit ball.
    """
    from scipy.optimize import minimize

    used = c.any(axis=1)
    lengths = np.linalg.norm(c[used], axis=1, keepdims=True)
    b, c = b[used] * lengths, c[used] / lengths
    if not (unit := np.abs(A).max() + np.abs(b).max(initial=0.0)):
        return 0.0
    A, b, K, best = A / unit, b / unit, len(b), math.inf

    def smoothed(logs: Array, softness: float) -> tuple[float, Array]:
        nonlocal best
        shares = soft_maximum(logs[K:], 1.0)[1]
        form = Form.of(A / np.sqrt(shares[blocks]), b, c / np.sqrt(shares[blocks]), logs[:K])
        best, (top, weights) = min(best, form.values[-1]), soft_maximum(form.values, softness)
        by_share = -np.bincount(blocks, form.y**2 @ (weights * form.values))
        return top, np.r_[form.by_log_weight @ weights, by_share - shares * by_share.sum()]

    columns = np.bincount(blocks, np.mean(A**2, axis=0) + np.sum(b**2, axis=1) @ c**2)
    logs = np.log(np.r_[np.linalg.norm(b, axis=1), np.sqrt(columns)] + 1e-12)
    for softness in (1e-2, 1e-3, 1e-4, 1e-5):
        bounds, options = [(-40, 10)] * len(logs), {"maxiter": 60, "ftol": 1e-9, "gtol": 1e-8}
        logs = minimize(smoothed, logs, (softness,), "L-BFGS-B", True, bounds=bounds, options=options).x
    return float(best * unit * _ROUNDING)
