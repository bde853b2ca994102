"""Remark 4 in practice: a smooth Python function becomes a sum of sinusoids with a small Barron constant."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from threadpoolctl import threadpool_limits

from ..measure.maps import sup_norm
from ..systems.arguments import Array, HypothesisError, TooLargeError, positive
from ..systems.domain import Domain, into_ball, norm
from ..systems.sinusoids import SinusoidSystem

StateMap = Callable[[Array, Array], Array]

_SPACING = 0.75  # Of the frequencies, on the box scaled to [−1, 1]: the extension has period 2π / 0.75.
_BANDWIDTHS = (3.0, 4.5, 6.0, 9.0, 12.0, 18.0, 27.0, 40.0, 60.0)
_QUICK_FREQUENCIES, _MAX_FREQUENCIES, _MAX_SAMPLES = 600, 4000, 5000
_AXIS_REACH = 20
_REWEIGHTINGS = 30
_MAX_DIMENSION = 4


class FittedSystem(SinusoidSystem):
    """A sum of sinusoids made by `fit_target`. Its L and P are certified on the domain.

    Every theorem applies to this sum. `residual` is its largest distance from the original function that a
    search found, which is evidence and not a proof.
    """

    residual: float

    def __init__(self, domain: Domain, amplitudes: Array, frequencies: Array, phases: Array, residual: float) -> None:
        super().__init__(domain, amplitudes, frequencies, phases)
        P = sup_norm(self, domain, rtol=0.002, max_boxes=100_000).upper
        self._set(residual=residual, P=min(self.P, P), L=min(self.L, _certified_lipschitz(self)))


def fit_target(function: StateMap, domain: Domain, tolerance: float = 1e-6) -> FittedSystem:
    """A target within `tolerance` of `function(x, u)`, which maps arrays (n, D) and (n, E) to (n, D).

    The fit is reweighted least squares for the Barron norm Σ|a|·‖ω‖ on a lattice of frequencies, which widens
    until the residual is small enough. It needs D + E ≤ 4. A function that is not smooth enough, is not finite
    or leaves the ball is refused.

    >>> g = fit_target(lambda x, u: 0.5 * np.tanh(x + u), Domain())
    >>> g.residual < 1e-6, g.M < 1.5, round(g.L, 2), round(g.P, 2)
    (True, True, 0.5, 0.48)
    """
    tolerance = positive("tolerance", tolerance)
    if domain.Q > _MAX_DIMENSION:
        raise TooLargeError(f"A fit needs D + E ≤ {_MAX_DIMENSION}, but D + E = {domain.Q}: the lattice is too large.")
    rng = np.random.default_rng(0)  # Fixed, so that one function always gives one target.
    checks = np.vstack([np.hstack(domain.sample(4000, rng, surface=edge)) for edge in (False, True)])
    checks = np.vstack([checks, _chebyshev_points(domain, 4000, rng), np.zeros(domain.Q)])
    wanted = _evaluate(function, checks, domain)
    if (size := domain.norm(wanted).max()) >= domain.S:
        raise HypothesisError(
            f"The function leaves the ball: A2-3 needs ‖g‖ < S = {domain.S:g}, but it reaches {size:.4g} at "
            f"[x; u] = {checks[domain.norm(wanted).argmax()].round(4)}. Scale it down, or enlarge S."
        )

    closest = math.inf
    fits: list[tuple[SinusoidSystem, float]] = []
    for bandwidth in _BANDWIDTHS:
        frequencies = _lattice(domain, bandwidth)
        # The narrowest lattice that fits needs large, cancelling terms, so the next one is tried as well.
        if len(frequencies) > (_QUICK_FREQUENCIES if fits else _MAX_FREQUENCIES) or len(fits) == 2:
            break
        # The lattice is redundant on the domain: its span has about this many dimensions there.
        dimensions = (1.2 * bandwidth + 8) ** domain.Q / math.factorial(domain.Q) + _AXIS_REACH * domain.Q
        points = _chebyshev_points(domain, min(_MAX_SAMPLES, round(6 * dimensions)), rng)
        # NumPy and SciPy each bring a pool of threads, and the two fight when their calls alternate.
        with threadpool_limits(1):
            fit = _fit(frequencies, points, _evaluate(function, points, domain), domain, tolerance)
        if fit is not None:
            residual = _search_residual(function, fit, checks, wanted, rng)
            closest = min(closest, residual)
            if residual <= tolerance:
                fits.append((fit, residual))
    if fits:
        fit, residual = min(fits, key=lambda pair: pair[0].M)
        return FittedSystem(domain, fit.amplitudes, fit.frequencies, fit.phases, residual)
    best = f" The best fit was off by {closest:.2g}." if closest < math.inf else ""
    raise HypothesisError(
        f"The function is not smooth enough to be fitted within {tolerance:g} (A2-1, Remark 4).{best} "
        "Smooth its kinks and jumps, shrink the domain, or raise the tolerance."
    )


def _evaluate(function: StateMap, points: Array, domain: Domain) -> Array:
    x, u = (part.copy() for part in np.split(points, [domain.D], axis=1))
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(x, u))
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"The function must accept arrays of shapes {x.shape} and {u.shape}: {error}") from error
    values = values[:, None] if values.shape == (len(x),) and domain.D == 1 else values
    if values.shape != x.shape or values.dtype.kind not in "fiub":
        raise ValueError(
            f"The function must return real numbers of shape {x.shape}, not {values.dtype} {values.shape}."
        )
    if not (is_finite := np.isfinite(values).all(axis=1)).all():
        raise ValueError(f"The function returns NaN or infinity at [x; u] = {points[is_finite.argmin()].round(4)}.")
    return values.astype(float)


def _into_domain(points: Array, domain: Domain) -> Array:
    x, u = np.split(points, [domain.D], axis=1)
    return np.hstack([into_ball(x, domain.S, domain.p), into_ball(u, domain.I, domain.p)])


def _chebyshev_points(domain: Domain, n: int, rng: np.random.Generator) -> Array:
    """Points that crowd toward the edge, where a fit is least constrained."""
    return _into_domain(np.cos(np.pi * rng.random((n, domain.Q))) * domain.radii, domain)


def _lattice(domain: Domain, bandwidth: float) -> Array:
    """The lattice frequencies within the bandwidth, one of each pair ±ω, and a wider range along each axis.

    The extra ones make linear terms and functions of one coordinate cheap, and models are full of those.
    """
    reach = int(bandwidth / _SPACING)
    steps = np.indices([2 * reach + 1] * domain.Q).reshape(domain.Q, -1).T - reach
    steps = steps[len(steps) // 2 :]
    on_axes = np.kron(np.r_[0.1, 0.5, 1.5, reach + 1 : _AXIS_REACH + 1][:, None], np.eye(domain.Q))
    return _SPACING * np.vstack([steps[np.linalg.norm(steps, axis=1) <= reach], on_axes]) / domain.radii


def _fit(frequencies: Array, points: Array, values: Array, domain: Domain, tolerance: float) -> SinusoidSystem | None:
    """Sinusoids for each output in turn, or None if even plain least squares is far from the tolerance."""
    K, angles, root = len(frequencies), points @ frequencies.T, math.sqrt(len(points))
    features = np.hstack([np.sin(angles), np.cos(angles)]) / root
    # A randomised SVD finds the few combinations of features that are visible on the domain.
    sketch = features @ np.random.default_rng(0).standard_normal((2 * K, min(2 * K, len(points) // 4)))
    basis = np.linalg.qr(sketch)[0]
    if np.abs(basis @ (basis.T @ values) - values).max() > 3 * tolerance:
        return None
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
            solution = scales * (weighted @ cho_solve(cho_factor(gram, check_finite=False), target))
            coefficients = solution[: len(on)] + 1j * solution[len(on) :]
            keep = np.abs(coefficients) >= min(1e-3 * tolerance, np.abs(coefficients).max())
            on, coefficients, sizes = on[keep], coefficients[keep], np.abs(coefficients[keep])
        rows.append((sizes, frequencies[on], np.angle(coefficients)))
    amplitudes, omegas, phases = zip(*rows, strict=True)
    return SinusoidSystem(domain, block_diag(*amplitudes), np.vstack(omegas), np.concatenate(phases))


def _search_residual(
    function: StateMap, fit: SinusoidSystem, points: Array, wanted: Array, rng: np.random.Generator
) -> float:
    """The worst gap on points that the fit has not seen, refined by ever smaller random moves."""
    domain = fit.domain
    for move in (0.1, 0.03, 0.01, 0.003, 0.001):
        gaps = domain.norm(wanted - fit(*np.split(points, [domain.D], axis=1)))
        points = np.repeat(points[np.argsort(gaps)[-16:]], 32, axis=0)
        jitter = move * domain.radii * rng.standard_normal(points.shape)
        jitter[::32] = 0.0
        points = _into_domain(points + jitter, domain)
        wanted = _evaluate(function, points, domain)
    return float(gaps.max())


def _certified_lipschitz(g: SinusoidSystem) -> float:
    """The largest ‖(∂g/∂x)·v‖ₚ over the domain, for the vertices v of a polytope around the unit ball."""
    domain, D = g.domain, g.D
    if domain.p == 1 or D == 1:
        vertices = np.eye(D)
    elif domain.p == math.inf:
        vertices = np.array([(1.0, *signs) for signs in itertools.product((1.0, -1.0), repeat=D - 1)])
    else:
        from scipy.spatial import ConvexHull

        reach = 3 if D == 2 else 1
        grid = np.array([v for v in itertools.product(range(-reach, reach + 1), repeat=D) if max(np.abs(v)) == reach])
        sphere = grid / domain.norm(grid)[:, None]
        facets = ConvexHull(sphere).equations
        vertices = sphere[: len(sphere) // 2] * np.max(norm(facets[:, :-1], domain.q) / -facets[:, -1])
    slopes = (g.amplitudes * (g.frequencies[:, :D] @ v) for v in vertices)
    derivatives = (SinusoidSystem(domain, A, g.frequencies, g.phases + np.pi / 2) for A in slopes)
    return max(sup_norm(derivative, domain, rtol=0.002, max_boxes=100_000).upper for derivative in derivatives)
