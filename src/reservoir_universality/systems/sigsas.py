"""The signature state-affine system that Section 7.2 compares with."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, TooLargeError, count, positive
from .system import System

_MAX_STATES = 20_000_000


class SigSAS(System):
    """x(t) = λ·π(x(t−1)) ⊗ ũ(t) + e₀ ⊗ … ⊗ e₀ ⊗ ũ(t), where ũ = (1, u, …, uʲ) and u is a scalar.

    The state is a tensor with l + 1 indices from 0 to j, flattened; π keeps the slice whose first index is 0.
    Entry k equals `gains[k]` times the product of the last l + 1 inputs raised to the powers k, oldest
    first. A run starts from the state that a past of zeros leaves.

    Parameters
    ----------
    l, j : int
        The oldest lag, and the highest power of each input.
    lam : float
        λ, in (0, 1).

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> reservoir = ru.SigSAS(l=1, j=1, lam=0.5)
    >>> ru.run(reservoir, [2.0, 3.0])[-1] / reservoir.gains
    array([1., 3., 2., 6.])
    """

    l: int
    j: int
    lam: float

    def __init__(self, l: int, j: int, lam: float) -> None:
        l, j, lam = count("l", l, 0), count("j", j, 0), positive("lam", lam)
        if lam >= 1:
            raise ValueError(f"lam must be below 1 for the state to settle, but lam = {lam:g}.")
        if (digits := (l + 1) * math.log10(j + 1)) > math.log10(_MAX_STATES):
            raise TooLargeError(
                f"This SigSAS is too large: it has 10^{digits:.1f} states; the limit is {_MAX_STATES:,}."
            )
        self._set(l=l, j=j, lam=lam, D=(j + 1) ** (l + 1), E=1)

    @property
    def gains(self) -> Array:
        """λᵐ / (1 − λ) for each entry, where m is the lag of its oldest input with a non-zero power."""
        gains = np.full(self.D, 1 / (1 - self.lam))
        for lag in range(1, self.l + 1 if self.j else 0):
            gains[(self.j + 1) ** lag :] *= self.lam
        return gains

    def start(self, x_init: ArrayLike | None) -> Array:
        return np.eye(1, self.D) / (1 - self.lam) if x_init is None else super().start(x_init)

    def step(self, x: Array, u: Array) -> Array:
        carried = self.lam * x[:, : self.D // (self.j + 1)]
        carried[:, 0] += 1
        return (carried[:, :, None] * u[:, :, None] ** np.arange(self.j + 1)).reshape(len(x), self.D)
