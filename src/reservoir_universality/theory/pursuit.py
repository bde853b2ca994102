"""Fit a function with a linear map and few ridges: sums of sinusoids that vary along one direction each.

A lattice of frequencies grows exponentially with the dimension, and stratified draws pay for every direction. So here
directions are added one by one, and turned by Gauss-Newton steps with the amplitudes eliminated.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..systems.arguments import Array
from ..systems.domain import Domain, norm
from ..systems.sinusoids import Sinusoids
from ..systems.targets import SLOW

_SPACING = np.pi / 2  # Of the harmonics along a direction: their period is twice the domain's width.
_HARMONICS = (3, 4, 6, 9, 13, 19, 28, 42, 64)
_FIRST_HARMONICS = (9, 28)
_MAX_FEATURES, _MAX_DIRECTIONS = 900, 64
_CANDIDATES, _TURNS, _PATIENCE = 128, 12, 4
_REGULAR = 1e-13  # Keeps the normal equations definite.


class Samples(NamedTuple):
    points: Array  # (n, Q)
    values: Array  # (n, outputs)

    def joined(self, other: "Samples") -> "Samples":
        return Samples(*map(np.concatenate, zip(self, other, strict=True)))


class Ridges(NamedTuple):
    """The shape of a fit: its directions, each of dual norm 1, and how many harmonics each has."""

    directions: Array  # (R, Q)
    harmonics: int

    @property
    def speeds(self) -> Array:
        return _SPACING * np.arange(1, self.harmonics + 1, dtype=float)

    @property
    def features(self) -> int:
        return 2 * self.harmonics * len(self.directions)

    def features_at(self, points: Array) -> Array:
        """1, the coordinates, and for each direction and harmonic the real and imaginary part of exp(i·speed·t)."""
        first = np.exp(1j * _SPACING * (points @ self.directions.T))
        waves = np.cumprod(np.broadcast_to(first[..., None], (*first.shape, self.harmonics)), axis=2)
        return np.hstack([np.ones((len(points), 1)), points, waves.reshape(len(points), -1).view(float)])


class Solution:
    """Least squares for given ridges. The `penalty` on slopes keeps terms from cancelling, and so keeps M small."""

    def __init__(self, ridges: Ridges, samples: Samples, penalty: float) -> None:
        self.ridges, self.samples, self.penalty, (n, Q) = ridges, samples, penalty, samples.points.shape
        self._features = ridges.features_at(samples.points)
        by_harmonic = (penalty * ridges.speeds**1.5).repeat(2) ** 2
        costs = n * (_REGULAR + np.r_[np.zeros(Q + 1), np.tile(by_harmonic, len(ridges.directions))])
        self._factor = cho_factor(self._features.T @ self._features + np.diag(costs), check_finite=False)
        self._coefficients = cho_solve(self._factor, self._features.T @ samples.values)
        self.residuals = samples.values - self._features @ self._coefficients
        self.loss = (np.sum(self.residuals**2) + costs @ np.sum(self._coefficients**2, axis=1)) / n
        self.miss = float(norm(self.residuals, 2).max())

    def misses(self, samples: Samples) -> Array:
        return norm(self.ridges.features_at(samples.points) @ self._coefficients - samples.values, 2)

    def refitted(self, ridges: Ridges) -> "Solution":
        return Solution(ridges, self.samples, self.penalty)

    @property
    def _amplitudes(self) -> np.ndarray:
        """Complex, (R, harmonics, outputs): a ridge is the real part of its waves times these."""
        rows = self._coefficients[1 + self.samples.points.shape[1] :]
        return (rows[::2] - 1j * rows[1::2]).reshape(len(self.ridges.directions), self.ridges.harmonics, rows.shape[1])

    def thinned(self) -> "Solution":
        """Without the direction whose loss the others make up for best."""
        (directions, harmonics), first = self.ridges, 1 + self.samples.points.shape[1]
        inverse = cho_solve(self._factor, np.eye(len(self._coefficients)))
        blocks = np.arange(first, len(inverse)).reshape(len(directions), -1)
        own = self._coefficients[blocks]
        needs = np.sum(own * np.linalg.solve(inverse[blocks[:, :, None], blocks[:, None]], own), axis=(1, 2))
        return self.refitted(Ridges(np.delete(directions, needs.argmin(), axis=0), harmonics))

    def normal_equations(self) -> tuple[Array, Array]:
        """For a step in the directions, in Kaufman's approximation."""
        points, size = self.samples.points, self.ridges.directions.size
        waves = self._features[:, 1 + points.shape[1] :].view(complex).reshape(len(points), -1, self.ridges.harmonics)
        slopes = (waves.swapaxes(0, 1) @ (1j * self.ridges.speeds[:, None] * self._amplitudes)).real
        curvature, pull = np.zeros((size, size)), np.zeros(size)
        for slope, residual in zip(slopes.T, self.residuals.T, strict=True):
            moves = (slope[:, :, None] * points[:, None]).reshape(len(points), size)
            absorbed = self._features.T @ moves
            curvature += moves.T @ moves - absorbed.T @ cho_solve(self._factor, absorbed)
            pull += residual @ moves
        return curvature, pull

    def sinusoids(self, domain: Domain) -> Sinusoids:
        """The terms begin with a very slow one for each row of the linear map, and one that stands still."""
        constant, rows = self._coefficients[0], self._coefficients[1 : 1 + domain.Q].T
        reach, terms = domain.dual_norm(rows) + 1e-300, self._amplitudes.ravel()
        ridge, harmonic, output = np.indices(self._amplitudes.shape).reshape(3, -1)
        amplitudes = np.column_stack([np.diag(reach / SLOW), constant, np.eye(len(rows))[:, output] * np.abs(terms)])
        waves = self.ridges.speeds[harmonic, None] * self.ridges.directions[ridge]
        frequencies = np.vstack([rows / reach[:, None] * SLOW, np.zeros(domain.Q), waves])
        return Sinusoids(amplitudes, frequencies, np.r_[np.zeros(len(rows)), np.pi / 2, np.angle(terms) + np.pi / 2])


class Pursuit:
    """A fit that grows until it meets a tolerance on its samples. `hints` are sets of directions worth trying."""

    def __init__(self, samples: Samples, domain: Domain, hints: list[Array], tolerance: float) -> None:
        self.domain, self.tolerance, self._rng = domain, tolerance, np.random.default_rng(0)
        self._hints = np.vstack(hints)
        linear = Solution(Ridges(np.zeros((0, domain.Q)), _HARMONICS[0]), samples, 0.0)
        self.best = Solution(linear.ridges, samples, 0.05 * tolerance / max(linear.miss, tolerance))
        for harmonics in _FIRST_HARMONICS if linear.miss > tolerance else ():  # A greedy start blurs a set that serves.
            shapes = (Ridges(self._unit(some), harmonics) for some in hints)
            tried = [self.best.refitted(shape) for shape in shapes if 3 * shape.features <= len(samples.points)]
            if (whole := min(tried, key=lambda each: each.loss, default=linear)).loss < 1e-3 * linear.loss:
                self.best = whole
                break

    def learn(self, more: Samples) -> None:
        self.best = self._turned(Solution(self.best.ridges, self.best.samples.joined(more), self.best.penalty))

    def grow(self, sample: Callable[[int, Array], Samples]) -> bool:
        """Whether the tolerance is met. `sample(n, directions)` gives more points, many far along those directions."""
        losses = [self.best.loss]
        while self.best.miss > self.tolerance:
            directions, harmonics = self.best.ridges
            is_stuck = len(losses) > _PATIENCE and losses[-1] > losses[-1 - _PATIENCE] / 2
            if is_stuck or len(directions) >= _MAX_DIRECTIONS or self.best.ridges.features >= _MAX_FEATURES:
                return False
            finer = Ridges(directions, min((n for n in _HARMONICS if n > harmonics), default=harmonics))
            tried = self.best.refitted(finer) if finer.features <= _MAX_FEATURES else self.best
            if tried.loss < 0.75 * self.best.loss:
                self.best = tried
            else:
                self.best = self.best.refitted(Ridges(np.vstack([directions, self._promising()]), harmonics))
            wanting = max(4 * self.best.ridges.features + 200 * self.domain.Q - len(self.best.samples.points), 0)
            self.learn(
                sample(
                    wanting + 16 * (len(self.best.ridges.directions) - len(directions)) + 8, self.best.ridges.directions
                )
            )
            losses.append(self.best.loss)
        while len(self.best.ridges.directions) and (fewer := self._turned(self.best.thinned())).miss <= self.tolerance:
            self.best = fewer
        return True

    def _unit(self, directions: Array) -> Array:
        return directions / self.domain.dual_norm(directions)[:, None]

    def _promising(self) -> Array:
        """The candidates along which polynomials explain most of what is left, each after those before it."""
        candidates = self._unit(np.vstack([self._hints, self._rng.standard_normal((_CANDIDATES, self.domain.Q))]))
        some = slice(None, None, 1 + len(self.best.samples.points) // 2000)
        points = self.best.samples.points[some]
        powers = np.polynomial.chebyshev.chebvander(candidates @ points.T, min(2 * self.best.ridges.harmonics, 9))
        bases, left, chosen = np.linalg.qr(powers)[0].swapaxes(1, 2), self.best.residuals[some], []
        for _ in range(1 + len(self.best.ridges.directions) // 3):
            parts = bases @ left
            chosen.append(np.sum(parts**2, axis=(1, 2)).argmax())
            left = left - bases[chosen[-1]].T @ parts[chosen[-1]]
        return candidates[chosen]

    def _turned(self, best: Solution) -> Solution:
        """Levenberg-Marquardt steps, while they pay."""
        damping = 1e-4
        for _ in range(_TURNS if best.ridges.features and self.domain.Q > 1 else 0):
            if best.miss <= self.tolerance / 2:
                break
            (curvature, pull), (directions, harmonics), before = best.normal_equations(), best.ridges, best.loss
            scales = np.diag(curvature.diagonal() + 1e-3 * curvature.diagonal().mean() + 1e-300)
            while best.loss == before and damping < 100:
                move = np.linalg.lstsq(curvature + damping * scales, pull)[0].reshape(directions.shape)
                tried = best.refitted(Ridges(self._unit(directions + move), harmonics))
                best, damping = (tried, damping / 10) if tried.loss < before else (best, damping * 30)
            if best.loss > 0.9 * before:
                break
        return best
