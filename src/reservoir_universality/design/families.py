"""Families of targets, each the image of a cube of parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..systems.arguments import Array, Seed, count, require_memory
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.sinusoids import SinusoidSystem
from ..systems.targets import TARGET_FLOATS, Target


@dataclass(frozen=True)
class TargetFamily(Immutable):
    """The targets `member(θ)`, for θ in the cube [−1, 1]^`parameters`.

    Parameters
    ----------
    member : callable
        Makes the `Target` for one θ.
    parameters : int
        The dimension of θ.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> filters = ru.TargetFamily(lambda theta: ru.LinearSystem(ru.Domain(), [0.5 * theta], [[0.4]]), parameters=1)
    >>> len(filters.sample(3, rng=0))
    3
    """

    member: Callable[[Array], Target]
    parameters: int

    def __post_init__(self) -> None:
        self._set(parameters=count("parameters", self.parameters))

    def sample(self, n: int, rng: Seed = None) -> list[Target]:
        """n members, with θ uniform on the cube."""
        n = count("n", n)
        self.require_room(n)
        return [self.member(theta) for theta in np.random.default_rng(rng).uniform(-1, 1, (n, self.parameters))]

    def require_room(self, n: int) -> None:
        require_memory(f"A list of {n:,} targets", n * (4 * self.parameters + TARGET_FLOATS))


def _sines(amplitudes: Array | tuple[float, ...], theta: Array, w: float, v: tuple[float, float]) -> Target:
    """Σ amplitudes·sin(wx + vu + φ), where θ places each term's w in ±`w`, v in the range `v`, and φ."""
    in_state, in_input, phase = theta.reshape(3, -1)
    frequencies = np.column_stack([w * in_state, np.interp(in_input, (-1, 1), v)])
    return SinusoidSystem(Domain(), np.atleast_2d(amplitudes), frequencies, np.pi * phase)


def _four_terms(theta: Array) -> Target:
    shares = theta[:4] if theta[:4].any() else np.ones(4)
    return _sines(0.8 * shares / np.abs(shares).sum(), theta[4:], 0.75, (-3.0, 3.0))


def _coupled_pair(theta: Array) -> Target:
    frequencies = np.column_stack([0.375 * theta[:4].reshape(2, 2), 1.25 + 0.75 * theta[4:6]])
    return SinusoidSystem(Domain(D=2), 0.8 * np.eye(2), frequencies, np.pi * theta[6:])


FAMILIES = {
    "F1": TargetFamily(partial(_sines, (0.8,), w=0.75, v=(0.5, 2.0)), 3),
    "F2": TargetFamily(_four_terms, 16),
    "two tones": TargetFamily(partial(_sines, (0.5, 0.3), w=0.75, v=(-2.0, 2.0)), 6),
    "slow": TargetFamily(partial(_sines, (0.8,), w=1.125, v=(0.2, 1.0)), 3),
    "coupled": TargetFamily(_coupled_pair, 8),
}


def sinusoid_family(name: str) -> TargetFamily:
    """Sums of terms a·sin(w·x + vu + φ), with any phases φ, on S = I = 1, p = ∞ and E = 1. All have P ≤ 0.8.

    - "F1": one term, with a = 0.8, |w| ≤ 0.75 and v in [0.5, 2].
    - "F2": four terms, with Σ|a| = 0.8, |w| ≤ 0.75 and |v| ≤ 3.
    - "two tones": two terms, with a = 0.5 and 0.3, |w| ≤ 0.75 and |v| ≤ 2.
    - "slow": one term, with a = 0.8, |w| ≤ 1.125 and v in [0.2, 1], so that L reaches 0.9.
    - "coupled": D = 2, and one term for each state, with a = 0.8, ‖w‖∞ ≤ 0.375 and v in [0.5, 2].

    Parameters
    ----------
    name : str
        One of the names above.

    Returns
    -------
    TargetFamily
        That family.

    Raises
    ------
    ValueError
        If there is no such family.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.sinusoid_family("F1").member(np.array([1.0, 1.0, 0.0]))
    SinusoidSystem(D=1, E=1, M=2.2, L=0.6, P=0.8)
    """
    if name not in FAMILIES:
        raise ValueError(f"There is no family {name!r}. The names are {', '.join(map(repr, FAMILIES))}.")
    return FAMILIES[name]
