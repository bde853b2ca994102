"""Proposition 52's surgery: a second fixed point, grafted next to the first."""

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, HypothesisError, frozen, positive
from .digits import UpperBound
from .domain import norm, norm_gradient
from .system import Planes, System
from .targets import Target, require_target


class Graft(System):
    """(1 − w)·g + w·z, where z lies at distance `radius` from g's fixed point x₀ under the constant input v₀.

    The bump w is 1 around (z, v₀) and 0 where ‖x − z‖ₚ + ‖u − v₀‖ₚ ≥ radius, so both x₀ and z are fixed points.

    Parameters
    ----------
    g : Target
        A contraction.
    radius : float
        The paper calls it κ.
    v0 : array_like, optional
        The constant input (E,), which is 0 by default.
    smooth : bool
        Whether w is infinitely differentiable, or piecewise linear.

    Raises
    ------
    HypothesisError
        If g does not contract, or z would lie outside the ball.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> grafted = ru.Graft(ru.LinearSystem(ru.Domain(), [[0.5]], [[0.0]]), radius=0.1)
    >>> grafted([[0.0], [0.1]], [0.0]).ravel()
    array([0. , 0.1])
    """

    base: Target
    radius: float
    smooth: bool
    x0: Array
    z: Array
    v0: Array

    def __init__(self, g: Target, radius: float, v0: ArrayLike | None = None, *, smooth: bool = True) -> None:
        require_target(g)
        radius, v0 = positive("radius", radius), frozen("v0", np.zeros(g.E) if v0 is None else v0, E=g.E)
        x0 = g.fixed_point(v0)
        z = x0 + np.eye(1, g.D)[0] * (radius if x0[0] <= 0 else -radius)
        if g.domain.norm(z) > g.domain.S:
            raise HypothesisError(f"Proposition 52 needs z in the ball, but radius = {radius:g} is too large for that.")
        self._set(base=g, radius=radius, smooth=smooth, D=g.D, E=g.E, v0=v0, _has_range=g._has_range)
        self._set(x0=frozen("x0", x0, D=g.D), z=frozen("z", z, D=g.D))

    @property
    def distance_bound(self) -> float:
        """Appendix D.3's bound for the distance to g, with g's modulus of continuity taken from its M."""
        domain = self.base.domain
        lipschitz = self.D ** (1 / domain.p) * self.base.M / domain.radii.min()
        return UpperBound(self.radius * (1 + 2 * lipschitz))

    def require_in_range(self, x: Array, u: Array) -> None:
        self.base.require_in_range(x, u)

    def _gauge(self, offsets: Array) -> tuple[Array, Array]:
        """A norm that is 1 on the edge of the bump, and its gradient."""
        p = self.base.domain.p
        if self.smooth:  # Only the Euclidean norm is smooth. This multiple of it dominates the other.
            scale = np.hypot(*(n ** max(0.0, 1 / p - 0.5) for n in (self.D, self.E))) / self.radius
            return scale * norm(offsets, 2), scale * norm_gradient(offsets, 2)
        parts = np.split(offsets, [self.D], axis=1)
        gradient = np.hstack([norm_gradient(part, p) for part in parts])
        return (norm(parts[0], p) + norm(parts[1], p)) / self.radius, gradient / self.radius

    def _bump(self, offsets: Array) -> tuple[Array, Array]:
        """w, of shape (n, 1), and its gradient."""
        gauge, gradient = self._gauge(offsets)
        s = np.clip(2 * gauge[:, None] - 1, 0.0, 1.0)
        if not self.smooth:
            return 1 - s, -2.0 * ((s > 0) & (s < 1)) * gradient
        s = np.clip(s, 0.01, 0.99)  # Beyond these, w rounds to 1 and to 0.
        w = (1 + np.tanh((1 / s - 1 / (1 - s)) / 2)) / 2
        return w, -2 * w * (1 - w) * (1 / s**2 + 1 / (1 - s) ** 2) * gradient

    def step(self, x: Array, u: Array) -> Array:
        w, _ = self._bump(np.hstack([x - self.z, u - self.v0]))
        return (1 - w) * self.base.step(x, u) + w * self.z

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        w, gradient = self._bump(np.hstack([x - self.z, u - self.v0]))
        pull = np.sum(cotangent * (self.z - self.base.step(x, u)), axis=1, keepdims=True)
        return self.base.pullback(x, u, (1 - w) * cotangent) + pull * gradient

    def enclose(self, centre: Array, radius: Array) -> Planes:
        planes, offsets = self.base.enclose(centre, radius), np.abs(centre - np.r_[self.z, self.v0])
        bumps = self._bump(offsets + radius)[0], self._bump(np.maximum(offsets - radius, 0.0))[0]
        gap, spread = self.z - planes.value, planes.spread(radius)
        corners = np.array([w * (gap + sign * spread) for w in bumps for sign in (-1, 1)])
        low, high = corners.min(axis=0), corners.max(axis=0)
        return Planes(planes.value + (low + high) / 2, planes.slope, planes.remainder + (high - low) / 2)
