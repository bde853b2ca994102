"""Section 7.2: the readout that turns a SigSAS into a target's truncated Volterra series."""

import math

import numpy as np

from ..systems.arguments import Array, HypothesisError, positive, require_memory
from ..systems.digits import UpperBound
from ..systems.linear import LinearSystem
from ..systems.sigsas import SigSAS
from ..systems.sinusoids import SinusoidSystem
from ..systems.targets import Target
from .bounds import memory_error_bound


def _require_series(g: Target) -> SinusoidSystem | LinearSystem:
    if not isinstance(g, SinusoidSystem | LinearSystem) or g.E != 1:
        raise ValueError(f"A Volterra readout needs a sum of sinusoids or a linear system with E = 1, but g is {g}.")
    return g


class _Polynomials:
    """Polynomials of total degree at most j in l + 1 inputs, as vectors of coefficients.

    A monomial's code is its index in the SigSAS state, so multiplying monomials adds their codes.
    """

    def __init__(self, reservoir: SigSAS) -> None:
        j, codes, degrees = reservoir.j, np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int64)
        for _ in range(reservoir.l + 1):
            row, power = np.nonzero(degrees[:, None] + np.arange(j + 1) <= j)
            codes, degrees = codes[row] * (j + 1) + power, degrees[row] + power
        pairs = [np.meshgrid(np.flatnonzero(degrees == k), np.flatnonzero(degrees <= j - k)) for k in range(j + 1)]
        self._left, self._right = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
        self._product = np.searchsorted(codes, codes[self._left] + codes[self._right])
        self.codes, self.degree = codes, j

    def sine(self, angle: Array) -> Array:
        """The sine of a polynomial, by Horner's rule around its constant term."""
        change, series = np.r_[0.0, angle[1:]], np.zeros_like(angle)
        derivatives = math.sin(angle[0]), math.cos(angle[0]), -math.sin(angle[0]), -math.cos(angle[0])
        for k in range(self.degree, -1, -1):
            series[:] = np.bincount(self._product, series[self._left] * change[self._right], len(angle))
            series[0] += derivatives[k % 4] * (1 / math.factorial(k))
        return series


def volterra_readout(reservoir: SigSAS, g: Target) -> Array:
    """The readout (D, states) that outputs g's Taylor polynomial of degree j in the last l + 1 inputs.

    Older inputs count as 0, so the expansion starts from g's fixed point. Nothing is fitted.

    Parameters
    ----------
    reservoir : SigSAS
        It gives l and j.
    g : SinusoidSystem or LinearSystem
        A contraction with E = 1.

    Returns
    -------
    ndarray
        Of shape (D, states).

    Raises
    ------
    ValueError
        If g is of another kind, or does not contract.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.volterra_readout(ru.SigSAS(l=1, j=1, lam=0.5), ru.LinearSystem(ru.Domain(), [[0.5]], [[0.25]]))
    array([[0.   , 0.125, 0.125, 0.   ]])
    """
    g, products = _require_series(g), math.comb(2 * reservoir.l + 2 + reservoir.j, reservoir.j)
    require_memory("This Volterra readout", 6 * products + (g.D + 1) * reservoir.D)
    polynomials = _Polynomials(reservoir)
    one = (polynomials.codes == 0).astype(float)
    state = np.outer(g.fixed_point(), one)
    for lag in range(reservoir.l, -1, -1):
        hidden = g.W @ np.vstack([state, polynomials.codes == (reservoir.j + 1) ** lag]) + np.outer(g.d, one)
        if isinstance(g, SinusoidSystem):
            hidden = np.array([polynomials.sine(angle) for angle in hidden])
        state = g.A @ hidden + np.outer(g.e, one)
    readout = np.zeros((g.D, reservoir.D))
    readout[:, polynomials.codes] = state / reservoir.gains[polynomials.codes]
    return readout


def volterra_error_bound(reservoir: SigSAS, S: float, L: float, shrink: float) -> float:
    """Corollary 46's 2S·L^(l+1) + S·r^(j+1) / (1 − r), for inputs no larger than r = `shrink` times I.

    Parameters
    ----------
    reservoir : SigSAS
        It gives l and j.
    S, L : float
        The radius of the states' ball, and the Lipschitz constant.
    shrink : float
        r.

    Returns
    -------
    float
        The bound.

    Raises
    ------
    HypothesisError
        If L ≥ 1 or r ≥ 1.
    """
    if positive("shrink", shrink) >= 1:
        raise HypothesisError(f"Corollary 46 needs I′ < I, but I′ / I = {shrink:g}. Shrink the inputs.")
    return UpperBound(memory_error_bound(S, L, reservoir.l + 1) + S * shrink ** (reservoir.j + 1) / (1 - shrink))


def require_holomorphic(g: Target) -> None:
    """Check the hypothesis of the book's variant of Corollary 46: complex states and inputs stay in the ball.

    Parameters
    ----------
    g : SinusoidSystem or LinearSystem
        With E = 1.

    Returns
    -------
    None
        If the hypothesis is proved.

    Raises
    ------
    HypothesisError
        If it is not, or p ≠ 2.
    """
    g = _require_series(g)
    if g.domain.p != 2 and g.D > 1:
        raise HypothesisError(f"Corollary 46 needs p = 2, but p = {g.domain.p:g}.")
    size = g.P
    if isinstance(g, SinusoidSystem):
        used = g.A.any(axis=0)
        reach, phases = g.domain.dual_norm(g.W[used]), g.d[used]
        with np.errstate(over="ignore", invalid="ignore"):
            sines = np.abs(np.sin(phases)) * np.cosh(reach) + np.abs(np.cos(phases)) * np.sinh(reach)
            size = float(np.nan_to_num(g.domain.norm(np.abs(g.A[:, used]) @ sines), nan=math.inf, posinf=math.inf))
    if size > g.domain.S:
        raise HypothesisError(
            f"Corollary 46 needs ‖g‖ ≤ S = {g.domain.S:g} at complex states and inputs, but the bound there is "
            f"{UpperBound(size):.4g}. Lower g's amplitudes or frequencies."
        )
