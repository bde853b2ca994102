"""Fit a reader's map on a region, and search for where the fit misses most."""

from typing import NamedTuple

import numpy as np

from ...systems.arguments import Array
from ...systems.domain import Domain, into_domain, norm, norm_gradient
from ...systems.sinusoids import Sinusoids
from ...theory.probe import Function, climb, linearised
from ...theory.pursuit import Pursuit, Samples, Solution
from .coordinates import Region

_QUICK_LOOK, _LOOKS, _CHUNK, _LEARNED = 2048, 5, 2048, 128


class Fit(NamedTuple):
    """`residual` is the largest miss that a search found, at the point `worst`."""

    function: Sinusoids
    residual: float
    worst: Array


def fit_on(
    region: Region, function: Function, domain: Domain, tolerance: float, mix: Array, searched: int, off: Array
) -> Fit:
    """The fit aims at the tolerance, and may miss it. Its last search climbs from the worst of `searched` points.

    `mix` gives the reader's outputs from the function's. A model is often simple in those and in its own states, so
    they suggest directions. `off` is the input nearest to zero, which models like to treat apart.
    """
    rng = np.random.default_rng(0)

    def at(points: Array) -> Samples:
        return Samples(inside := region.confined(points), function(inside))

    def sample(n: int, directions: Array) -> Samples:
        return at(_points(domain, n, directions, rng))

    def search(fit: Solution, n: int) -> tuple[Array, float]:
        """Some of the worst points, with the very worst last, and its miss."""

        def misses(points: Array) -> Array:
            return np.concatenate([fit.misses(at(some)) for some in np.array_split(points, 1 + len(points) // _CHUNK)])

        points = np.vstack([_points(domain, n, fit.ridges.directions, rng), fit.samples.points])
        points[:n:32, domain.D :] = off
        climbed, heights = climb(misses, points, found := misses(points), domain)
        return np.vstack(
            [points[np.argsort(found)[-_LEARNED:]], climbed[np.argsort(heights)[::-32][::-1]]]
        ), heights.max()

    hints = _hints(region, function, domain, mix, rng)
    pursuit = Pursuit(sample(200 * domain.Q, np.vstack(hints)), domain, hints, tolerance / 2)
    for looks_left in reversed(range(_LOOKS)):
        can_improve = pursuit.grow(sample) and looks_left
        points, residual = search(pursuit.best, _QUICK_LOOK)
        if residual <= tolerance or not can_improve:
            points, residual = max((points, residual), search(pursuit.best, searched), key=lambda pair: pair[1])
            if residual <= tolerance or not can_improve:
                break
        pursuit.learn(at(points))
    return Fit(pursuit.best.sinusoids(domain), float(residual), region.confined(points)[-1])


def _points(domain: Domain, n: int, directions: Array, rng: np.random.Generator) -> Array:
    """In many dimensions, random points are near the middle of every direction. So a third are placed along them."""
    (x, v), (x_edge, v_edge) = (domain.sample(n, rng, surface=edge) for edge in (False, True))
    on_edge = rng.random((2, n, 1)) < 0.3
    points = np.hstack([np.where(on_edge[0], x_edge, x), np.where(on_edge[1], v_edge, v)])
    if len(directions):
        ends = np.hstack([norm_gradient(part, 2) for part in np.split(directions, [domain.D], axis=1)]) * domain.radii
        angles, ends = np.pi * rng.random((n // 3, 1)), rng.choice(ends, n // 3)
        points[: n // 3] = np.cos(angles) * ends + np.sin(angles) * points[: n // 3]
    return into_domain(points, domain)


def _hints(region: Region, function: Function, domain: Domain, mix: Array, rng: np.random.Generator) -> list[Array]:
    """The reader's states and inputs; the direction in which each output's gradient varies most; and the next."""
    gradients = mix @ linearised(function, region.confined(np.hstack(domain.sample(8 * domain.Q, rng))))[1]
    varying = np.linalg.svd((gradients - gradients.mean(axis=0)).swapaxes(0, 1), full_matrices=False)[2][:, :2]
    plain = np.vstack([np.pad(region.at.axes, [(0, 0), (0, domain.E)]), np.eye(domain.Q)[domain.D :]])
    return [plain / norm(plain, 2)[:, None], *varying.swapaxes(0, 1)[:, : domain.Q]]
