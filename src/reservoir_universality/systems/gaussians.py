"""Targets with a Fourier density, as Definition 1 has it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, entries, frozen, require_kind, require_memory
from .domain import Domain
from .system import Planes
from .targets import Spectrum, Target, size_of_sums

_CHUNK = 2**20  # Entries of the largest table of points by bumps.


class GaussianSystem(Target):
    """g(z) = Σₖ amplitudes[:, k] · exp(−‖z − centres[k]‖₂² / (2·widths[k]²)), where z = [x; u].

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    amplitudes, centres, widths : array_like
        Of shapes (D, K), (K, D + E) and (K,).

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.GaussianSystem(ru.Domain(), [[0.5]], [[0.0, 0.0]], [1.0])
    GaussianSystem(D=1, E=1, M=0.7979, L=0.3033, P=0.5)
    """

    amplitudes: Array
    centres: Array
    widths: Array

    def __init__(self, domain: Domain, amplitudes: ArrayLike, centres: ArrayLike, widths: ArrayLike) -> None:
        require_kind("domain", domain, Domain)
        require_memory("This sum of bumps", 3 * (entries(amplitudes) + entries(centres)))
        A = frozen("amplitudes", amplitudes, D=domain.D, K=None)
        centres = frozen("centres", centres, **{"K": A.shape[1], "D + E": domain.Q})
        widths = frozen("widths", widths, K=A.shape[1])
        if not widths.size or widths.min() <= 0:
            raise ValueError(f"A sum of bumps needs one or more positive widths, but widths = {widths}.")
        self._set(domain=domain, D=domain.D, E=domain.E, amplitudes=A, centres=centres, widths=widths)
        steepness = np.abs(A) @ (1 / widths)
        mean_reach = domain.S * _mean_norm(domain.D, domain.q) + domain.I * _mean_norm(domain.E, domain.q)
        # A bump's gradient has Euclidean length at most exp(−1/2) / width.
        gradient = math.exp(-0.5) * domain.D ** max(0.0, 1 / domain.q - 0.5)
        M = max(
            steepness.max() * mean_reach, float(size_of_sums(A, _bump(self._offsets(np.zeros((1, domain.Q))))[:, 0]))
        )
        self._set_constants(M, gradient * float(domain.norm(steepness)), float(domain.norm(np.abs(A).sum(axis=1))))

    def _offsets(self, z: Array) -> Array:
        """Of shape (Q, K, n), because NumPy is slow along a short last axis."""
        offsets = np.ascontiguousarray(z.T)[:, None] - self.centres.T[:, :, None]
        return np.divide(offsets, self.widths[:, None], out=offsets)

    def _chunks(self, *arrays: Array) -> Iterator[tuple[Array, ...]]:
        """The arrays' rows, a few at a time, so that no table of points by bumps grows with both."""
        pieces = min(1 + len(arrays[0]) * self.centres.size // _CHUNK, len(arrays[0]) or 1)
        return zip(*(np.array_split(array, pieces) if pieces > 1 else [array] for array in arrays), strict=True)

    def step(self, x: Array, u: Array) -> Array:
        return np.concatenate(
            [_bump(self._offsets(z)).T @ self.amplitudes.T for (z,) in self._chunks(np.hstack([x, u]))]
        )

    def floats_to_run(self, n: int, T: int) -> int:
        return n * ((T + 1) * self.D + self.E) + 2 * min(n * self.centres.size, _CHUNK)

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        gradients = []
        for z, pull in self._chunks(np.hstack([x, u]), cotangent):
            offsets = self._offsets(z)
            pulls = (pull @ self.amplitudes / -self.widths).T * _bump(offsets)
            gradients.append(np.einsum("kn,qkn->nq", pulls, offsets))
        return np.concatenate(gradients)

    def enclose(self, centre: Array, radius: Array) -> Planes:
        parts = [self._enclose(*boxes) for boxes in self._chunks(centre, radius)]
        return Planes._make(map(np.concatenate, zip(*parts, strict=True)))

    def _enclose(self, centre: Array, radius: Array) -> Planes:
        offsets, reach = self._offsets(centre), np.ascontiguousarray(radius.T)[:, None] / self.widths[:, None]
        value, high = _bump(offsets), _bump(np.maximum(np.abs(offsets) - reach, 0.0))
        low = _bump(np.abs(offsets) + reach)
        # In units of the width the Hessian has norm at most 1. Far out, the plain range is tighter.
        curved, ranged = np.einsum("qkn,qkn->kn", reach, reach) / 2, (high - low) / 2
        tangent = curved < ranged
        slope = offsets * np.where(tangent, -value / self.widths[:, None], 0.0)
        remainder = np.minimum(curved, ranged) + 2.0**-50 * (len(self.widths) + self.domain.Q)
        A, value = self.amplitudes, np.where(tangent, value, (high + low) / 2)
        return Planes((A @ value).T, (A @ slope).T, (np.abs(A) @ remainder).T)

    def spectrum_size(self, N: int) -> int:
        return 2 ** max(12, (4 * N - 1).bit_length())

    def spectrum(self, output: int, N: int, rng: np.random.Generator) -> Spectrum:
        """The density on a freshly scrambled Sobol set of at least 4N points, so that draws are unbiased."""
        from scipy.special import ndtri, softmax  # SciPy's statistics take most of a second to import.
        from scipy.stats import qmc

        A, Q = self.amplitudes[output], self.domain.Q
        if not A.any():
            return Spectrum(A, self.centres, A)
        share = np.abs(A) / self.widths / np.sum(np.abs(A) / self.widths)
        require_memory(f"The spectrum for N = {N:,}", self.spectrum_size(N) * (3 * Q + 6))
        points = qmc.Sobol(Q + 1, rng=rng).random(self.spectrum_size(N)) + 2.0**-31
        bump = np.searchsorted(np.cumsum(share)[:-1], points[:, 0])
        omega = ndtri(points[:, 1:]) / self.widths[bump, None]
        # Each bump's density, over that of the mixture from which omega was drawn.
        on, parts = share > 0, []
        for (some,) in self._chunks(omega):
            squares = np.sum((some[:, None] * self.widths[on, None]) ** 2, axis=2)
            ratio = softmax(Q * np.log(self.widths[on]) - squares / 2 + np.log(share[on]), axis=1) / share[on]
            parts.append((ratio * np.exp(-1j * some @ self.centres[on].T)) @ A[on] / len(omega))
        transform = np.concatenate(parts)
        return Spectrum(np.abs(transform), omega, np.angle(transform) + np.pi / 2)


def _bump(offsets: Array) -> Array:
    return np.exp(np.einsum("qkn,qkn->kn", offsets, offsets) / -2)


def _mean_norm(dimension: int, q: float) -> float:
    """An upper bound for the mean q-norm of a standard normal vector; exact for q = 1 and 2."""
    if dimension == 0:
        return 0.0
    euclidean = math.sqrt(2) * math.exp(math.lgamma((dimension + 1) / 2) - math.lgamma(dimension / 2))
    if q >= 2:
        return euclidean
    jensen = math.sqrt(2) * (dimension * math.gamma((q + 1) / 2) / math.sqrt(math.pi)) ** (1 / q)
    return min(jensen, euclidean * dimension ** (1 / q - 0.5))
