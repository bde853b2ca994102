"""Certify the constants L and P of a sum of sinusoids on its domain.

In the 2-norm a system with short time steps has both within a hair of 1 and S, on the whole edge of the ball. Its
bounds must therefore be exact to first order on a box, and are refined until they are close beside that gap.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array
from ..systems.curves import SINE
from ..systems.domain import Domain, into_domain, norm
from ..systems.relaxation import enclose_ridges
from ..systems.sinusoids import Sinusoids, SinusoidSystem
from .maps import sup_norm
from .scaled_norms import size_bound, slope_bound

_RTOL, _SHARE_OF_GAP, _FINEST = 0.002, 0.03, 1e-6
_MAX_BOXES = 100_000
MAX_SPLIT_DIMENSION, _MAX_WORK, _OVERTIME = 6, 5e7, 4
_ROUNDING = 1 + 1e-12


class Slabs(NamedTuple):
    """The points y with low ≤ normals·y ≤ high."""

    normals: Array  # (m, Q)
    low: Array
    high: Array

    def meet(self, centre: Array, radius: Array) -> np.ndarray:
        """Whether each box meets every slab."""
        middle, half = centre @ self.normals.T, radius @ np.abs(self.normals).T + 1e-12
        return np.asarray(((middle + half >= self.low) & (middle - half <= self.high)).all(axis=1))


def certified_L(g: SinusoidSystem) -> float:
    """The largest norm of ∂g/∂x."""
    if g.domain.p == 2:
        return largest_slope(Sinusoids(g.amplitudes, g.frequencies, g.phases), g.domain)
    slopes = (g.amplitudes * (g.frequencies[:, : g.D] @ v) for v in _vertices_around_ball(g.domain))
    derivatives = (SinusoidSystem(g.domain, A, g.frequencies, g.phases + np.pi / 2) for A in slopes)
    return max(sup_norm(derivative, g.domain, _RTOL, max_boxes=_MAX_BOXES).upper for derivative in derivatives)


def certified_P(g: SinusoidSystem) -> float:
    """The largest norm of g."""
    if g.domain.p == 2:
        return _largest_size(Sinusoids(g.amplitudes, g.frequencies, g.phases), g.domain)
    return sup_norm(g, g.domain, _RTOL, max_boxes=_MAX_BOXES).upper


def _vertices_around_ball(domain: Domain) -> Array:
    """Of a polytope around the unit ball of states, one of each pair ±v."""
    D = domain.D
    if domain.p == 1 or D == 1:
        return np.eye(D)
    if domain.p == math.inf:
        return _corners(D)[: 2 ** (D - 1)]
    from scipy.spatial import ConvexHull

    reach = 3 if D == 2 else 1
    grid = np.array([v for v in itertools.product(range(-reach, reach + 1), repeat=D) if max(np.abs(v)) == reach])
    sphere = grid / domain.norm(grid)[:, None]
    facets = ConvexHull(sphere).equations
    return sphere[: len(sphere) // 2] * np.max(norm(facets[:, :-1], domain.q) / -facets[:, -1])


def _corners(dimension: int) -> Array:
    return np.array(list(itertools.product((1.0, -1.0), repeat=dimension)))


def largest_slope(function: Sinusoids, domain: Domain, within: Slabs | None = None) -> float:
    """A bound for the 2-norm of the Jacobian in the state, on the domain or on its part `within` some slabs.

    On a box, each entry lies near a plane. The norm of the planes' matrix is convex, so it is largest at a corner.
    """
    (A, omega, phases), D, Q = function, domain.D, domain.Q
    if not len(phases):
        return 0.0
    entries = Sinusoids((A[:, None] * omega.T[:D]).reshape(-1, len(phases)), omega, phases + np.pi / 2)

    def norms(flat: Array) -> Array:
        return np.linalg.svdvals(flat.reshape(*flat.shape[:-1], len(A), D))[..., 0]

    def on_boxes(centre: Array, radius: Array) -> Array:
        value, slope, remainder = enclose_ridges(*entries, SINE, centre, radius)
        at_corners = value[:, None] + (_corners(Q) * radius[:, None]) @ slope.swapaxes(1, 2)
        return norms(at_corners).max(axis=1) + norm(remainder, 2)

    bends = norm(entries.amplitudes.T, 2) @ np.abs(omega) * domain.radii
    cost = len(phases) * 4 + 2**Q * entries.amplitudes.shape[0] * 16
    return _branch(
        on_boxes, lambda y: norms(entries(y)), slope_bound(function, domain), 1.0, domain, bends, cost, within
    )


def _largest_size(function: Sinusoids, domain: Domain) -> float:
    """On the ball, ‖g‖² ≤ ‖g‖² + λ·(S² − ‖x‖²) for any λ ≥ 0, and so for u. Some λ nearly levels that on a box."""
    D, Q = domain.D, domain.Q
    blocks = np.repeat(np.eye(2), [D, domain.E], axis=1)

    def on_boxes(centre: Array, radius: Array) -> Array:
        value, slope, remainder = enclose_ridges(*function, SINE, centre, radius)
        rise, bend = np.einsum("nd,ndq->nq", value, slope), slope.swapaxes(1, 2) @ slope
        squares, bounds = centre**2 @ blocks.T, []
        levelling = np.maximum(rise * centre @ blocks.T, 0.0) / np.maximum(squares, 1e-12 * domain.radii.min() ** 2)
        for on in _corners(2) > 0:
            weights = levelling * on @ blocks
            level = np.sum(value**2, axis=1) + np.sum(levelling * on * ([domain.S**2, domain.I**2] - squares), axis=1)
            spread = np.abs(bend)
            spread[:, range(Q), range(Q)] = np.maximum(bend[:, range(Q), range(Q)] - weights, 0.0)
            change = 2 * np.abs(rise - weights * centre) + np.einsum("nij,nj->ni", spread, radius)
            bounds.append(level + np.sum(change * radius, axis=1))
        return np.sqrt(np.maximum(np.min(bounds, axis=0), 0.0)) + norm(remainder, 2)

    known, cost = size_bound(function, domain), len(function.phases) * 4 + 8 * Q * Q
    return _branch(on_boxes, lambda y: norm(function(y), 2), known, domain.S, domain, np.ones(Q), cost)


def _branch(
    on_boxes: Callable[[Array, Array], Array],
    at_points: Callable[[Array], Array],
    known: float,
    limit: float,
    domain: Domain,
    bends: Array,
    cost: int,
    within: Slabs | None = None,
) -> float:
    """Improve a `known` bound by halving boxes, the highest first, along the axis with the most bend for its width."""
    if domain.Q > MAX_SPLIT_DIMENSION:
        return known
    centre, radius, upper = np.zeros((1, domain.Q)), domain.radii[None], np.array([known])
    slabs = within or Slabs(np.zeros((0, domain.Q)), np.zeros(0), np.zeros(0))

    def highest(points: Array, least: float) -> float:
        return at_points(points[slabs.meet(points, 0 * points)]).max(initial=least)

    lower, closed, affordable = highest(np.hstack(domain.sample(256, 0, surface=True)), 0.0), 0.0, _MAX_WORK / cost
    # Work goes on beyond the budget while the bound has lost most of the gap that the truth seems to leave.
    while affordable > (-_OVERTIME * _MAX_WORK / cost if lower < limit < 2 * upper.max(initial=0.0) - lower else 0):
        is_open = upper > lower + np.clip(_SHARE_OF_GAP * abs(limit - lower), _FINEST * lower, _RTOL * lower)
        closed = upper.max(initial=closed, where=~is_open)
        order = np.flatnonzero(is_open)[np.argsort(-upper[is_open], kind="stable")]
        chosen, waiting = np.split(order, [min(max(len(order) // 2, 128), 4096)])
        if not len(chosen):
            break
        is_cut = np.eye(domain.Q)[(radius[chosen] / domain.radii * bends).argmax(axis=1)]
        move = is_cut * radius[chosen] / 2
        centres, radii = (
            np.vstack([centre[chosen] - move, centre[chosen] + move]),
            np.tile(radius[chosen] - move, (2, 1)),
        )
        nearest = np.maximum(np.abs(centres) - radii, 0.0) / _ROUNDING
        meets = (into_domain(nearest, domain) == nearest).all(axis=1) & slabs.meet(centres, radii)
        centres, radii, affordable = centres[meets], radii[meets], affordable - len(centres)
        uppers = np.fmin(on_boxes(centres, radii * _ROUNDING) * _ROUNDING, np.tile(upper[chosen], 2)[meets])
        lower = highest(into_domain(centres[np.argsort(-uppers)[:64]], domain), lower)
        centre, radius = np.vstack([centre[waiting], centres]), np.vstack([radius[waiting], radii])
        upper = np.r_[upper[waiting], uppers]
    return float(upper.max(initial=closed))
