"""Remark 4 in practice: a smooth Python function becomes a sum of sinusoids with a small Barron constant."""

import math
from collections.abc import Iterator

import numpy as np

from ..measure.constants import certified_L, certified_P
from ..systems.arguments import (
    Array,
    HypothesisError,
    TooLargeError,
    count,
    nonnegative,
    positive,
    require_kind,
    require_memory,
)
from ..systems.domain import Domain
from ..systems.sinusoids import SinusoidSystem
from .lattice import fit_sinusoids, lattice, samples_for
from .probe import Probe, StateMap, chebyshev_points, flaw, place

_BANDWIDTHS = (3.0, 4.5, 6.0, 9.0, 12.0, 18.0, 27.0, 40.0, 60.0, 90.0, 135.0, 200.0, 300.0, 450.0)
_QUICK_FREQUENCIES, _MAX_FREQUENCIES = 600, 4000
_MAX_DIMENSION = 4
_SMALLER_RADII = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


class FittedSystem(SinusoidSystem):
    """A sum of sinusoids made by `fit_target`. Its L and P are certified on the domain, and it refuses other points.

    Every theorem applies to this sum. `residual` is its largest distance from the original function that a
    search found, which is evidence and not a proof. The search tried a point in every box of the domain whose
    sides are `resolution` times S in the state and times I in the input. A narrower feature can escape it.

    Parameters
    ----------
    domain, amplitudes, frequencies, phases
        As in `SinusoidSystem`.
    residual, resolution : float
        What the search found, and how finely it looked.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    """

    residual: float
    resolution: float
    _has_range = True

    def __init__(
        self,
        domain: Domain,
        amplitudes: Array,
        frequencies: Array,
        phases: Array,
        residual: float,
        resolution: float = math.inf,
    ) -> None:
        super().__init__(domain, amplitudes, frequencies, phases)
        self._set_constants(self.M, min(self.L, certified_L(self)), min(self.P, certified_P(self)))
        self._set(residual=nonnegative("residual", residual), resolution=float(resolution))

    def require_in_range(self, x: Array, u: Array) -> None:
        self.domain.require_states(x)
        self.domain.require_inputs(u)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; residual {self.residual:.2g}, searched to width {self.resolution:.2g})"


def fit_target(
    function: StateMap, domain: Domain, tolerance: float | None = None, *, samples: int = 2**22
) -> FittedSystem:
    """A target that is close to your own function, with proved constants.

    The fit is reweighted least squares for the Barron norm Σ|a|·‖ω‖ on a lattice of frequencies, which widens until the
    residual is small enough.

    Parameters
    ----------
    function : callable
        ``function(x, u)`` maps arrays (n, D) and (n, E) to (n, D).
    domain : Domain
        With D + E ≤ 4.
    tolerance : float, optional
        The residual to reach, in the state's units. It is 10⁻⁶·S by default.
    samples : int
        The residual is searched on a grid of this many points. The default resolves features of width 5e-7, 0.001,
        0.013 and 0.05 times the radii, for D + E = 1 to 4. Lower it for a function that is slow to call.

    Returns
    -------
    FittedSystem
        A sum of sinusoids, with its `residual`.

    Raises
    ------
    HypothesisError
        If the function is too rough or too steep, or leaves the ball.
    ValueError
        If it is not finite, or returns another shape.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> g = ru.fit_target(lambda x, u: 0.5 * np.tanh(x + u), ru.Domain())
    >>> g.residual < 1e-6, g.M < 1.5, round(g.L, 2), round(g.P, 2), round(g.resolution, 3)
    (True, True, 0.5, 0.48, 0.001)
    """
    require_kind("domain", domain, Domain)
    tolerance = 1e-6 * domain.S if tolerance is None else positive("tolerance", tolerance)
    if domain.Q > _MAX_DIMENSION:
        raise TooLargeError(f"A fit needs D + E ≤ {_MAX_DIMENSION}, but D + E = {domain.Q}: the lattice is too large.")
    samples = count("samples", samples, 10_000)
    require_memory(f"A search on {samples:,} points", 2 * samples if domain.Q == 1 else 2000 * math.isqrt(samples))
    probe = Probe(function, domain, samples)
    probe.require_in_ball()
    if isinstance(fitted := _fitted(probe, tolerance), FittedSystem):
        return fitted
    probe.require_in_ball()  # A sweep may have found a spike.
    raise HypothesisError(_refusal(probe, tolerance, fitted))


def _fitted(probe: Probe, tolerance: float) -> FittedSystem | float:
    """The first fit that survives a sweep, or else the least miss."""
    misses: list[float] = []
    for fit in _candidates(probe, tolerance, misses):
        if (residual := probe.residual(fit)) <= tolerance and (residual := probe.sweep(fit)) <= tolerance:
            return FittedSystem(fit.domain, fit.amplitudes, fit.frequencies, fit.phases, residual, probe.resolution)
        misses[:] = [residual]  # The earlier ones did not know of this point.
    return min(miss for miss in misses if miss > tolerance)


def _candidates(probe: Probe, tolerance: float, misses: list[float]) -> Iterator[SinusoidSystem]:
    """Fits on ever wider lattices that meet the tolerance on the probe's points. Each try adds to `misses`."""
    domain, rng = probe.domain, np.random.default_rng(1)
    fits: list[SinusoidSystem] = []
    for bandwidth in _BANDWIDTHS:
        frequencies = lattice(domain, bandwidth)
        # The narrowest lattice that fits needs large, cancelling terms, so the next one is tried as well.
        if len(fits) == 2 or len(frequencies) > _QUICK_FREQUENCIES:
            yield from sorted(fits, key=lambda fit: fit.M)
            fits = []
        if len(frequencies) > _MAX_FREQUENCIES:
            break
        points = chebyshev_points(domain, samples_for(domain, bandwidth), rng)
        for aim in (tolerance, tolerance / 4):  # A near miss is worth a second try.
            fit = fit_sinusoids(frequencies, points, probe(points), domain, aim)
            misses.append(fit if isinstance(fit, float) else probe.residual(fit))
            if isinstance(fit, float) or not tolerance < misses[-1] < 3 * tolerance:
                break
        if not isinstance(fit, float) and misses[-1] <= tolerance:
            fits.append(fit)
    yield from fits


def _refusal(probe: Probe, tolerance: float, miss: float) -> str:
    """Why no fit serves. A radius or a tolerance that it names was tried, and does."""
    if found := flaw(probe, probe.domain, probe.worst, tolerance):
        cause, other = (
            f"is not smooth enough (A2-1, Remark 4): it has a {found[0]} near {place(found[1])}. Round that off",
            "",
        )
    else:
        cause = (
            "has no kink or jump that a search could find, but is too steep for the fit's frequencies, or rough in a "
            "higher derivative. Make its steepest or narrowest part gentler"
        )
        other = _smaller_ball(probe, tolerance)
    return f"No fit is within {tolerance:.3g}. The function {cause}{other or _looser(probe, max(miss, tolerance))}."


def _smaller_ball(probe: Probe, tolerance: float) -> str:
    smaller = probe.in_ball(_SMALLER_RADII)
    if smaller and isinstance(_fitted(smaller, tolerance * smaller.domain.S / probe.domain.S), FittedSystem):
        return f", or take S = {smaller.domain.S:g}, which serves"
    return ""


def _looser(probe: Probe, miss: float) -> str:
    for tolerance in (float(f"{factor * miss:.1g}") for factor in (4, 16)):
        if tolerance < probe.size and isinstance(_fitted(probe, tolerance), FittedSystem):
            return f", or pass tolerance={tolerance:g}, which is met"
    return ""
