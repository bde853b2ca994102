"""Targets whose Fourier measure is a finite set of atoms."""

import numpy as np
from numpy.typing import ArrayLike

from .activations import SINE
from .arguments import Array, frozen
from .domain import Domain, norm
from .ridges import RidgeSystem
from .targets import Spectrum, Target, operator_norm_bound


class SinusoidSystem(RidgeSystem, Target):
    """g(x, u) = amplitudes · sin(frequencies · [x; u] + phases), with shapes (D, K), (K, D + E) and (K,).

    >>> SinusoidSystem(Domain(), [[0.8]], [[0.75, 1.75]], [0.0])
    SinusoidSystem(D=1, E=1, M=2, L=0.6, P=0.8)
    """

    amplitudes: Array
    frequencies: Array
    phases: Array

    def __init__(self, domain: Domain, amplitudes: ArrayLike, frequencies: ArrayLike, phases: ArrayLike) -> None:
        A = frozen("amplitudes", amplitudes, D=domain.D, K=None)
        omega = frozen("frequencies", frequencies, **{"K": A.shape[1], "D + E": domain.Q})
        phi = frozen("phases", phases, K=A.shape[1])
        if not A.size:
            raise ValueError("A sum of sinusoids needs at least one term, but K = 0.")
        super().__init__(A, omega, phi, np.zeros(domain.D), SINE)
        sizes, reach, in_state = np.abs(A), domain.dual_norm(omega), np.abs(omega[:, : domain.D])
        M = max((sizes @ reach).max(), np.abs(A @ np.sin(phi)).max())
        L = min(float(domain.norm(sizes @ norm(in_state, domain.q))), operator_norm_bound(sizes @ in_state, domain))
        # Each sine is at its largest at the end of its range that is nearest to a crest.
        to_crest = np.abs(phi % np.pi - np.pi / 2)
        P = domain.norm(sizes @ np.cos(np.maximum(to_crest - reach, 0.0)))
        self._set(domain=domain, amplitudes=A, frequencies=omega, phases=phi, M=float(M), L=float(L), P=float(P))

    def spectrum(self, output: int, N: int, rng: np.random.Generator) -> Spectrum:
        return Spectrum(self.amplitudes[output], self.frequencies, self.phases)
