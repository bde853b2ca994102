"""The leading singular subspace of diag(√w) X diag(√v), followed while the weights w and v change."""

from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array

_OVERSAMPLING = 12
_BLOCK = 2**17  # Entries of the residual that are formed at a time, so that they stay in the cache.


class Subspace(NamedTuple):
    """X ≈ basis @ lift, with the columns of `basis` orthonormal under w and sorted by importance."""

    basis: Array  # (samples, k)
    lift: Array  # (k, columns)
    values: Array  # (k,) singular values
    mix: Array  # (columns, k): X @ mix is a closer basis still


class Residuals(NamedTuple):
    """Squares of X − basis @ lift."""

    column_peaks: Array
    column_means: Array  # under w
    row_means: Array  # under v


def first_mix(X: Array, n: int, rng: np.random.Generator) -> Array:
    """A start for `refine`, for a subspace of n dimensions."""
    return X.T @ (X @ rng.standard_normal((X.shape[1], min(n + _OVERSAMPLING, *X.shape))))


def refine(X: Array, w: Array, v: Array, mix: Array) -> Subspace:
    """One step of subspace iteration from the basis X @ mix."""
    root_w, root_v = np.sqrt(w)[:, None], np.sqrt(v)[:, None]
    Q = np.linalg.qr((mix.T @ X.T).T * root_w)[0]  # SciPy's has a pool of threads of its own, which fights NumPy's.
    lift = (Q * root_w).T @ X
    right, values, left = np.linalg.svd(lift.T * root_v, full_matrices=False)
    return Subspace(Q @ left.T / root_w, left @ lift, values, right * root_v)


def residuals(X: Array, w: Array, v: Array, subspace: Subspace, n: int) -> Residuals:
    """What the first n dimensions leave."""
    peaks, means, row_means = np.zeros(len(v)), np.zeros(len(v)), np.empty(len(w))
    height = max(_BLOCK // len(v), 32)
    for first in range(0, len(X), height):
        block = slice(first, first + height)
        squares = subspace.basis[block, :n] @ subspace.lift[:n]
        squares -= X[block]
        squares *= squares
        np.maximum(peaks, squares.max(axis=0), out=peaks)
        means += w[block] @ squares
        row_means[block] = squares @ v
    return Residuals(peaks, means, row_means)


def reweigh(weights: Array, squares: Array, power: float, floor: float) -> Array:
    """Lawson's update: probability weights that move towards the larger errors, mixed with `floor` of uniform ones."""
    weights = weights * (squares + 1e-6 * squares.mean() + 1e-300) ** power
    return (1 - floor) * weights / weights.sum() + floor / len(weights)


def uniform(n: int) -> Array:
    return np.full(n, 1 / n)
