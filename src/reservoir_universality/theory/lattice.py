"""Fit values with sinusoids from a lattice of frequencies, by reweighted least squares for the Barron norm."""

import math

import numpy as np
from scipy.linalg import block_diag

from ..systems.arguments import Array
from ..systems.domain import Domain
from ..systems.sinusoids import SinusoidSystem

_SPACING = 0.75  # Of the frequencies, on the box scaled to [−1, 1]: the extension has period 2π / 0.75.
_AXIS_REACH = 20
_REWEIGHTINGS = 30
_MAX_SAMPLES = 5000


def lattice(domain: Domain, bandwidth: float) -> Array:
    """The lattice frequencies within the bandwidth, one of each pair ±ω, and a wider range along each axis.

    The extra ones make linear terms and functions of one coordinate cheap, and models are full of those.
    """
    reach = int(bandwidth / _SPACING)
    steps = np.indices([2 * reach + 1] * domain.Q).reshape(domain.Q, -1).T - reach
    steps = steps[len(steps) // 2 :]
    on_axes = np.kron(np.r_[0.1, 0.5, 1.5, reach + 1 : _AXIS_REACH + 1][:, None], np.eye(domain.Q))
    return _SPACING * np.vstack([steps[np.linalg.norm(steps, axis=1) <= reach], on_axes]) / domain.radii


def samples_for(domain: Domain, bandwidth: float) -> int:
    """The lattice is redundant on the domain, so this is six times the dimension of its span there."""
    dimensions = (1.2 * bandwidth + 8) ** domain.Q / math.factorial(domain.Q) + _AXIS_REACH * domain.Q
    return min(_MAX_SAMPLES, round(6 * dimensions))


def fit_sinusoids(
    frequencies: Array, points: Array, values: Array, domain: Domain, tolerance: float
) -> SinusoidSystem | float:
    """Sinusoids for each output in turn. If even plain least squares is far from the tolerance, its miss instead."""
    values, tolerance = values / domain.S, tolerance / domain.S  # So that the fit does not depend on the units.
    K, angles, root = len(frequencies), points @ frequencies.T, math.sqrt(len(points))
    features = np.hstack([np.sin(angles), np.cos(angles)]) / root
    # A randomised SVD finds the few combinations of features that are visible on the domain.
    sketch = features @ np.random.default_rng(0).standard_normal((2 * K, min(2 * K, len(points) // 4)))
    basis = np.linalg.qr(sketch)[0]
    if (miss := float(np.abs(basis @ (basis.T @ values) - values).max())) > 3 * tolerance:
        return miss * domain.S
    right, strengths, left = np.linalg.svd(features.T @ basis, full_matrices=False)
    ridge = tolerance / 10 / max(np.abs(values).max(), tolerance) ** 0.5
    seen = strengths > ridge / 3
    right, strengths = right[:, seen], strengths[seen]
    targets = left[seen] @ (basis.T @ values) / root / strengths[:, None]

    rows, cost = [], np.maximum(domain.dual_norm(frequencies), 0.1 * _SPACING)
    for target in targets.T:
        sizes, on = np.exp(-4 * cost / cost.max()), np.arange(K)
        for _ in range(_REWEIGHTINGS):
            scales = np.tile(np.sqrt(sizes / cost[on]), 2)
            weighted = right[np.r_[on, K + on]] * scales[:, None]
            gram = weighted.T @ weighted
            gram[np.diag_indices_from(gram)] += (ridge / strengths) ** 2 + 1e-14 * gram.diagonal()
            solution = scales * (weighted @ np.linalg.solve(gram, target))
            coefficients = solution[: len(on)] + 1j * solution[len(on) :]
            keep = np.abs(coefficients) >= min(1e-3 * tolerance, np.abs(coefficients).max())
            on, coefficients, sizes = on[keep], coefficients[keep], np.abs(coefficients[keep])
        rows.append((sizes, frequencies[on], np.angle(coefficients)))
    amplitudes, omegas, phases = zip(*rows, strict=True)
    return SinusoidSystem(domain, domain.S * block_diag(*amplitudes), np.vstack(omegas), np.concatenate(phases))
