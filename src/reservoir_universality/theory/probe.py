"""Question a Python function on a domain: where a fit misses it most, and why no fit may serve."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..systems.arguments import Array, HypothesisError, real
from ..systems.domain import Domain, into_domain
from ..systems.sinusoids import SinusoidSystem

StateMap = Callable[[Array, Array], Array]
Function = Callable[[Array], Array]

_NUDGE = 2e-3  # For finite differences. It is coarse, so that a function in single precision has slopes too.
_CHUNK = 2**16  # Points in one call of the function.
_LEADERS = 16
_OTHER_RADII = (1.25, 1.5, 2, 0.75, 0.5, 3, 5, 0.25, 10, 0.1, 100, 0.01)
_ZOOMS = 12  # Each magnifies four times, so the last resolves about 1e-8 of the domain.


def chebyshev_points(domain: Domain, n: int, rng: np.random.Generator) -> Array:
    """Points that crowd toward the edge, where a fit is least constrained."""
    return into_domain(np.cos(np.pi * rng.random((n, domain.Q))) * domain.radii, domain)


def place(point: Array) -> str:
    return f"[x; u] = [{', '.join(f'{coordinate:.4g}' for coordinate in point)}]"


def linearised(function: Function, points: Array) -> tuple[Array, Array]:
    """The values (n, outputs) and the Jacobians (n, outputs, Q). Each difference is taken towards the origin."""
    n, Q = points.shape
    nudges = -np.copysign(_NUDGE, points)
    nudged = points[:, None] + nudges[:, None] * np.eye(Q + 1, Q, -1)
    values = function(nudged.reshape(-1, Q)).reshape(n, Q + 1, -1)
    return values[:, 0], (values[:, 1:] - values[:, :1]).swapaxes(1, 2) / nudges[:, None]


def climb(height: Function, points: Array, heights: Array, domain: Domain) -> tuple[Array, Array]:
    """Raise the highest of the points by ever smaller random moves. The last points tried, and their heights."""
    rng = np.random.default_rng(0)
    for move in (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001):
        points = np.repeat(points[np.argsort(heights)[-_LEADERS:]], 32, axis=0)
        jitter = move * domain.radii * rng.standard_normal(points.shape)
        jitter[::32] = 0.0
        heights = height(points := into_domain(points + jitter, domain))
    return points, heights


def flaw(function: Function, domain: Domain, suspect: Array, tolerance: float) -> tuple[str, Array] | None:
    """A jump or a kink and its place, found by zooming in on the largest second difference along some chords.

    As the step h shrinks, that difference stays the same at a jump, falls like h at a kink, and like h² elsewhere.
    """
    rng = np.random.default_rng(0)
    near = [into_domain(suspect + side * 0.02 * np.diag(domain.radii), domain) for side in (-1, 1)]
    starts, ends = (np.vstack([np.hstack(domain.sample(64, rng, surface=True)), end]) for end in near)
    chords, bends = np.arange(len(starts)), []
    for _ in range(_ZOOMS):
        points = np.linspace(starts, ends, 17, axis=1)
        values = function(points.reshape(-1, domain.Q)).reshape(len(starts), 17, -1)
        second = domain.norm(np.diff(values, 2, axis=1))
        middle = np.clip(second.argmax(axis=1) + 1, 2, 14)
        starts, ends = points[chords, middle - 2], points[chords, middle + 2]
        bends.append(second.max(axis=1))
    last, earlier = bends[-1], bends[-4]
    is_jump = last > earlier / 2
    is_flaw = np.where(is_jump, last > tolerance, (last > earlier / 256) & (last > 1e-12 * domain.S))
    if not is_flaw.any():
        return None
    chord = np.argmax(last * is_flaw)
    return "jump" if is_jump[chord] else "kink", (starts[chord] / domain.radii).round(5) * domain.radii + 0.0


class Probe:
    """A function, and its values at `points` that no fit has seen. The worst misses of a sweep join them."""

    def __init__(self, function: StateMap, domain: Domain, samples: int) -> None:
        self.function, self.domain, self._samples = function, domain, samples
        rng = np.random.default_rng(0)  # Fixed, so that one function always gives one target.
        inside, edge = (np.hstack(domain.sample(4000, rng, surface=edge)) for edge in (False, True))
        self.points = np.vstack([inside, edge, chebyshev_points(domain, 4000, rng), np.zeros(domain.Q)])
        self.values, self.worst = self(self.points), self.points[-1]

        # The sweep's grid is slightly sheared, so that no two points share a coordinate. A narrow ridge along
        # one axis then cannot hide between its rows.
        Q, self._per_axis = domain.Q, int(samples ** (1 / domain.Q) + 1e-9)
        cells = self._per_axis - 2
        shear = np.array([np.roll((-1.0 / cells) ** np.arange(Q), axis) for axis in range(Q)])
        shear[np.tril_indices(Q, -1)] *= -1
        self._generators = 2 / cells * shear.T * domain.radii
        self.resolution = float(2 / cells * np.abs(shear).sum(axis=1).max())

    def __call__(self, points: Array) -> Array:
        x, u = (part.copy() for part in np.split(points, [self.domain.D], axis=1))
        try:
            with np.errstate(all="ignore"):
                result = self.function(x, u)
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(f"The function must accept arrays of shapes {x.shape} and {u.shape}: {error}") from error
        values = real("The function's result", result)
        values = values[:, None] if values.shape == (len(x),) and self.domain.D == 1 else values
        if values.shape != x.shape:
            raise ValueError(f"The function must return an array of shape {x.shape}, not {values.shape}.")
        if not np.isfinite(values).all():
            where = points[np.isfinite(values).all(axis=1).argmin()]
            raise ValueError(f"The function returns NaN or infinity at {place(where)}.")
        return values.copy()

    @property
    def size(self) -> float:
        return float(self.domain.norm(self.values).max())

    def require_in_ball(self) -> None:
        """Refuse a function that breaks A2-3. Another radius is advised only if the function keeps to it."""
        if self.size < self.domain.S:
            return
        advice = (
            "So it does for every S that was tried, from a hundredth to a hundred times this one. "
            "Scale the function down, or try a smaller I, another p or other coordinates."
        )
        if other := self.in_ball(_OTHER_RADII):
            advice = f"It stays inside with S = {other.domain.S:g}."
        raise HypothesisError(
            f"The function leaves the ball: A2-3 needs ‖g‖ < S = {self.domain.S:g}, but it reaches {self.size:.4g} at "
            f"{place(self.points[self.domain.norm(self.values).argmax()])}. {advice}"
        )

    def in_ball(self, factors: tuple[float, ...]) -> "Probe | None":
        """The probe on the first of these multiples of S within which the function stays."""
        for factor in factors:
            with suppress(Exception):  # The function need not be defined beyond the domain that it came with.
                other = Probe(
                    self.function, replace(self.domain, S=float(f"{factor * self.domain.S:.3g}")), self._samples
                )
                if other.size < other.domain.S:
                    return other
        return None

    def residual(self, fit: SinusoidSystem) -> float:
        """The worst gap on `points`, refined by `climb`."""

        def gaps(points: Array, wanted: Array) -> Array:
            return self.domain.norm(wanted - fit.step(*np.split(points, [self.domain.D], axis=1)))

        found, heights = climb(lambda y: gaps(y, self(y)), self.points, gaps(self.points, self.values), self.domain)
        self.worst = found[heights.argmax()]
        return float(heights.max())

    def sweep(self, fit: SinusoidSystem) -> float:
        """`residual`, after a look at every point of the grid that lies in the domain."""
        domain, leaders = self.domain, []
        for points, fitted in self._on_grid(fit):
            x, u = np.split(points, [domain.D], axis=1)
            inside = np.flatnonzero((domain.norm(x) <= domain.S) & (domain.norm(u) <= domain.I))
            if len(inside):
                gaps = domain.norm(self(points.take(inside, axis=0)) - fitted.take(inside, axis=0))
                leaders.append(points[inside[gaps.argmax()]].copy())
        self.points, self.values = np.vstack([self.points, leaders]), np.vstack([self.values, self(np.array(leaders))])
        return self.residual(fit)

    def _on_grid(self, fit: SinusoidSystem) -> Iterator[tuple[Array, Array]]:
        """The grid's points and the fit's values, in chunks.

        Each point is a + b, and sin(ω·a + ω·b) is a sum of two products, so the values are matrix products.
        """
        axes = [np.outer(np.arange(self._per_axis) - (self._per_axis - 1) / 2, step) for step in self._generators]
        if len(axes) == 1:
            stride = math.isqrt(self._per_axis)
            axes = [axes[0][::stride], axes[0][:stride] - axes[0][0]]
        first, second = (_sums(part) for part in (axes[: -(len(axes) // 2)], axes[-(len(axes) // 2) :]))
        outputs = []
        for amplitudes in fit.amplitudes:
            on = np.flatnonzero(amplitudes)
            angles = second @ fit.frequencies[on].T + fit.phases[on]
            outputs.append((on, (np.hstack([np.cos(angles), np.sin(angles)]) * np.tile(amplitudes[on], 2)).T))
        for some in np.array_split(first, min(len(first), 1 + len(first) * len(second) // _CHUNK)):
            angles = some @ fit.frequencies.T
            sines, cosines = np.sin(angles), np.cos(angles)
            values = [(np.hstack([sines[:, on], cosines[:, on]]) @ factors).ravel() for on, factors in outputs]
            yield _sums([some, second]), np.column_stack(values)


def _sums(sets: list[Array]) -> Array:
    """Every sum of one row from each of one or two sets."""
    return sets[0] if len(sets) == 1 else (sets[0][:, None] + sets[1]).reshape(-1, sets[0].shape[1])
