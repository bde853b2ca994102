"""Linear targets."""

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, frozen, require_kind, require_memory
from .curves import LINEAR
from .domain import Domain
from .ridges import RidgeSystem
from .targets import SLOW, Spectrum, Target, operator_norm_bound


class LinearSystem(RidgeSystem, Target):
    """g(x, u) = transition · x + gain · u + offset.

    A linear map is the limit of ever slower sinusoids, and its `M` is the limit of theirs.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    transition, gain, offset : array_like
        Of shapes (D, D), (D, E) and (D,). The offset is 0 by default.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]])
    LinearSystem(D=1, E=1, M=0.8, L=0.5, P=0.8)
    """

    kind = LINEAR

    def __init__(self, domain: Domain, transition: ArrayLike, gain: ArrayLike, offset: ArrayLike | None = None) -> None:
        require_kind("domain", domain, Domain)
        D = domain.D
        require_memory(f"A linear system with D = {D:,}", 6 * D * domain.Q)
        transition, gain = frozen("transition", transition, D=D, columns=D), frozen("gain", gain, D=D, E=domain.E)
        offset = frozen("offset", np.zeros(D) if offset is None else offset, D=D)
        super().__init__(np.eye(D), np.hstack([transition, gain]), np.zeros(D), offset)
        reach, L = domain.dual_norm(self.W), operator_norm_bound(transition, domain)
        by_blocks = L * domain.S + operator_norm_bound(gain, domain) * domain.I + domain.norm(offset)
        P = min(domain.norm(reach + np.abs(offset)), by_blocks)
        self._set(domain=domain)
        self._set_constants(max(reach.max(), np.abs(offset).max()), L, float(P))

    @property
    def transition(self) -> Array:
        return self.W[:, : self.D]

    @property
    def gain(self) -> Array:
        return self.W[:, self.D :]

    @property
    def offset(self) -> Array:
        return self.e

    def spectrum(self, output: int, N: int, rng: np.random.Generator) -> Spectrum:
        row = self.W[output : output + 1]
        reach = float(self.domain.dual_norm(row)[0]) or 1.0
        return Spectrum(np.array([reach / SLOW]), row / reach * SLOW, np.zeros(1))


def constant_map(domain: Domain, value: ArrayLike = 0.0) -> LinearSystem:
    transition, gain = (np.broadcast_to(0.0, (domain.D, columns)) for columns in (domain.D, domain.E))
    return LinearSystem(domain, transition, gain, np.broadcast_to(value, domain.D))
