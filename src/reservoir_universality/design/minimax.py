"""Linear fits for the worst case: min over ‖w / limits‖₂ ≤ 1 of max |y − Zw|, for the scaled columns Z of `Features`.

The maximum is approached through the p-norms, p = 4, 8, …, by Newton's method. Their minimiser is unique,
whereas the linear programme's vertex jumps under rounding, and only the largest residuals enter a step.
"""

import math

import numpy as np

from ..systems.arguments import Array
from .features import Features

_POWERS = (4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128, 256, 256)
_EXTRA_STEPS, _SETTLED = 40, 1e-3  # The last power is repeated while a step changes the peak by more than this.
_NEGLIGIBLE = 1e-4  # A residual whose p-th power is below this share of the largest is left out of a step.
BATCH = 16  # Outputs that share each pass over the features.


def ridge_penalty(samples: int, limits: Array | float) -> Array | float:
    """The least that ensures ‖w / limits‖₂ ≤ 1 for any |y| ≤ 1."""
    return samples * (0.5 / limits) ** 2


def ridge(features: Features, Y: Array, limits: Array) -> Array:
    """Least-squares weights (outputs, n), under `ridge_penalty`."""
    from scipy.linalg import cho_solve

    samples, mean = len(Y), features.mean
    factor = features.centred_factor(ridge_penalty(samples, limits)), False
    weights = cho_solve(factor, features.centred.T @ Y)
    # That fits the variation. The means add a term of rank one, which the Sherman-Morrison formula takes in.
    direction = cho_solve(factor, mean)
    missed_means = Y.mean(axis=0) - mean @ weights
    return weights.T + np.outer(missed_means, direction) / (1 / samples + mean @ direction)


def minimax(features: Features, Y: Array, limits: Array, radii: Array) -> Array:
    """Weights (outputs, n) for values Y (samples, outputs) of about 1, with ‖w / limits‖₂ ≤ each output's radius."""
    # In whitened coordinates c, with w = axes @ c, the Newton systems are well conditioned. Turning them to the
    # principal axes of the constraint makes that a weighted norm of c.
    whitening = features.whitening()
    _, stretches, rotation = np.linalg.svd(whitening / limits[:, None])
    axes = whitening @ rotation.T
    Q = features.times(axes)
    gram, costs = Q.T @ Q, stretches / radii[:, None]
    batches = [slice(first, first + BATCH) for first in range(0, len(radii), BATCH)]
    return np.vstack([_descend(Q, gram, Y[:, batch].T, costs[batch]) for batch in batches]) @ axes.T


def _descend(Q: Array, gram: Array, y: Array, costs: Array) -> Array:
    """Coefficients c for each row of y, with ‖costs·c‖₂ ≤ 1."""
    c = np.array([_in_ellipsoid(gram, b, cost) for b, cost in zip(y @ Q, costs, strict=True)])
    residuals = np.subtract(y, c @ Q.T, order="C")
    peaks, gains = np.abs(residuals).max(axis=1), np.ones(len(y))
    for step, p in enumerate(_POWERS + _POWERS[-1:] * _EXTRA_STEPS):
        unsolved = np.flatnonzero((peaks > 1e-13) & ((gains > _SETTLED) | (step < len(_POWERS))))
        if not len(unsolved):
            break
        moves = np.array([_newton_move(Q, gram, residuals[j], p, c[j], costs[j]) for j in unsolved])
        for j, move, change in zip(unsolved, moves, moves @ Q.T, strict=True):
            length = _step_length(residuals[j], change, p, peaks[j], _reach(c[j], move, costs[j]))
            c[j] += length * move
            residuals[j] -= length * change
            peak = np.abs(residuals[j]).max()
            peaks[j], gains[j] = peak, abs(1 - peak / peaks[j])
    return c


def _newton_move(Q: Array, gram: Array, residuals: Array, p: int, c: Array, cost: Array) -> Array:
    sizes, n = np.abs(residuals), len(gram)
    peak = float(sizes.max())
    rows = np.flatnonzero(sizes > peak * _NEGLIGIBLE ** (1 / p))
    if len(rows) > (enough := 8 * n + 256):
        rows = rows[np.argpartition(sizes[rows], -enough)[-enough:]]
    root = (sizes[rows] / peak) ** (p / 2 - 1)
    weighted = Q[rows] * root[:, None]
    hessian = weighted.T @ weighted
    # The rows that were left out still resist a move; these terms stand in for them.
    hessian += (0.1 * root.min() ** 2 + 1e-4 * np.trace(hessian) / n) * gram
    pull = (root * residuals[rows]) @ weighted / (p - 1)
    return _in_ellipsoid(hessian, hessian @ c + pull, cost) - c


def _reach(c: Array, move: Array, cost: Array) -> float:
    """The longest multiple of a move, up to 4, that stays in the ellipsoid. The move itself does."""
    c, move = cost * c, cost * move
    a, b = float(move @ move), float(c @ move)
    return min(4.0, max(1.0, (math.sqrt(b * b + a * max(1 - float(c @ c), 0.0)) - b) / a)) if a > 0 else 1.0


def _step_length(residuals: Array, change: Array, p: int, peak: float, longest: float) -> float:
    """The t in [0, longest] that minimises ‖residuals − t·change‖ₚ, by Newton's method within a bracket."""
    cut = max(math.pow(_NEGLIGIBLE, 1 / p), 0.4)
    rows = np.flatnonzero((np.abs(residuals) > cut * peak) | (np.abs(residuals - longest * change) > cut * peak))
    r, change = residuals[rows] / peak, change[rows] / peak
    low, high, t = 0.0, longest, 1.0
    for _ in range(20):
        z = r - t * change
        z /= (top := np.abs(z).max() + 1e-300)
        weight = np.maximum(np.abs(z), cut / 2) ** (p - 2) * change  # The floor avoids slow subnormal numbers.
        slope = weight @ z
        low, high = (t, high) if slope > 0 else (low, t)
        shift = top * slope / ((p - 1) * (weight @ change) + 1e-300)
        overshot = top > 1 + 3 / p  # Newton's method creeps down a steep wall, so bisect there.
        if low == longest or (abs(shift) < 0.03 * t and not overshot):
            return t
        t = t + shift if low < t + shift < high and not overshot else (low + high) / 2
    return low


def _in_ellipsoid(hessian: Array, b: Array, cost: Array) -> Array:
    """The minimiser of cᵀ·hessian·c / 2 − b·c with ‖cost·c‖₂ ≤ 1, by Moré and Sorensen's iteration."""
    from scipy.linalg.lapack import dposv, dpotrs

    multiplier, floor = 0.0, 1e-13 * np.trace(hessian) + 1e-100
    for _ in range(30):
        factor, c, _ = dposv(hessian + np.diag(floor + multiplier * cost**2), b)
        size = np.linalg.norm(cost * c)
        if size <= 1 + 1e-4:
            break
        normal = cost**2 * c / size
        multiplier += (size - 1) / (normal @ dpotrs(factor, normal)[0])
    return c / max(size, 1.0)
