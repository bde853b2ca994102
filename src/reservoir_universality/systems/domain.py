"""The set of states and inputs on which every bound is stated."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, HypothesisError, Seed, count, frozen, positive, real, require_memory
from .immutable import Immutable

_SHORT_AXIS = 8
ROUNDING = 1e-12
"""The relative excess that a membership test puts down to rounding."""
_SINGLE_ROUNDING = 2.0**-21  # The same for numbers that were float32: four units in their last place.


def norm(vectors: ArrayLike, p: float) -> Array:
    """The p-norm over the last axis, which may be empty."""
    sizes = np.abs(vectors)
    if sizes.shape[-1] == 1:
        return sizes[..., 0]
    if 1 < sizes.shape[-1] <= _SHORT_AXIS:  # NumPy reduces a short axis ten times faster if it is not contiguous.
        sizes = np.asfortranarray(sizes)
    if p == 1:
        return sizes.sum(axis=-1)
    if p == 2 and sizes.shape[-1] <= _SHORT_AXIS:
        return np.hypot.reduce(sizes, axis=-1)
    largest = sizes.max(axis=-1, initial=0.0)
    if p == math.inf:
        return largest
    # Dividing by the largest entry keeps a large p from underflowing.
    scale = np.where((largest > 0) & (largest < math.inf), largest, 1.0)
    return scale * ((sizes / scale[..., None]) ** p).sum(axis=-1) ** (1 / p)


def norm_gradient(vectors: Array, p: float) -> Array:
    """A subgradient of the p-norm over the last axis; 0 at the origin."""
    sizes = norm(vectors, p)[..., None]
    if p == math.inf:
        return np.sign(vectors) * (np.abs(vectors) == sizes)
    return np.sign(vectors) * (np.abs(vectors) / np.where(sizes > 0, sizes, 1.0)) ** (p - 1)


def into_ball(vectors: Array, radius: float, p: float) -> Array:
    """Leave the vectors of a p-norm ball alone, and move the others to its surface."""
    if p == math.inf or vectors.shape[-1] <= 1:
        return np.clip(vectors, -radius, radius)
    sizes = norm(vectors, p)[..., None]
    return vectors * np.where(sizes > radius, (1 - 1e-15) * radius / np.maximum(sizes, radius), 1.0)


def sample_ball(shape: tuple[int, ...], radius: float, p: float, rng: np.random.Generator, surface: bool) -> Array:
    """Random vectors of a p-norm ball; on its surface they are vertices when p = ∞."""
    vectors = rng.uniform(-1.0, 1.0, shape)
    if p == math.inf or shape[-1] <= 1:
        return radius * (np.sign(vectors) if surface else vectors)
    sizes = 1.0 if surface else rng.random((*shape[:-1], 1)) ** (1 / shape[-1])
    return into_ball(vectors * (radius * sizes / norm(vectors, p)[..., None]), radius, p)


def sampling_floats(dimension: int, p: float) -> int:
    """What `sample_ball` holds for each vector besides the vector itself."""
    return dimension if p == math.inf or dimension <= 1 else 3 * dimension + 3


@dataclass(frozen=True)
class Domain(Immutable):
    """States with ‖x‖ₚ ≤ S in D dimensions, and inputs with ‖u‖ₚ ≤ I in E dimensions (Section 2.3.3).

    Parameters
    ----------
    D, E : int
        The dimensions. Take E = 0 for a plain function of x.
    S, I : float
        The radii.
    p : float
        Any number in [1, ∞].

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.Domain(D=2, E=1, p=2).q
    2.0
    """

    D: int = 1
    E: int = 1
    S: float = 1.0
    I: float = 1.0
    p: float = math.inf

    def __post_init__(self) -> None:
        if not (isinstance(self.p, Real) and self.p >= 1):
            raise ValueError(f"p must lie in [1, inf] for ‖·‖ₚ to be a norm, but p = {self.p!r}.")
        self._set(D=count("D", self.D), E=count("E", self.E, 0), p=float(self.p))
        self._set(S=positive("S", self.S), I=positive("I", self.I))
        require_memory(f"A point with D = {self.D:,} and E = {self.E:,}", self.Q)

    @property
    def q(self) -> float:
        """The Hölder conjugate of p."""
        return math.inf if self.p == 1 else 1 / (1 - 1 / self.p)

    @property
    def Q(self) -> int:
        """D + E, the dimension of a point z = [x; u]."""
        return self.D + self.E

    @property
    def radii(self) -> Array:
        """Half the sides of the box around the domain, of shape (Q,)."""
        return np.repeat([self.S, self.I], [self.D, self.E])

    def norm(self, vectors: ArrayLike) -> Array:
        """‖·‖ₚ over the last axis."""
        return norm(real("vectors", vectors), self.p)

    def dual_norm(self, omega: Array) -> Array:
        """The largest value of ω·z on the domain, for `omega` of shape (..., Q): Definition 1's norm."""
        return self.S * norm(omega[..., : self.D], self.q) + self.I * norm(omega[..., self.D :], self.q)

    def sample(self, n: int, rng: Seed = None, *, surface: bool = False) -> tuple[Array, Array]:
        """Random points (x, u), of shapes (n, D) and (n, E)."""
        n, rng = count("n", n), np.random.default_rng(rng)
        require_memory(f"A sample of {n:,} points", n * (self.Q + sampling_floats(max(self.D, self.E), self.p)))
        x = sample_ball((n, self.D), self.S, self.p, rng, surface)
        return x, sample_ball((len(x), self.E), self.I, self.p, rng, surface)

    def _extremes(self) -> tuple[Array, Array]:
        """Two states and two inputs, on an axis and on the diagonal. Another ball that holds them holds these balls."""
        x, u = (np.vstack([np.eye(1, n), np.full(n, max(n, 1) ** (-1 / self.p))]) for n in (self.D, self.E))
        return self.S * x, self.I * u

    def require_inputs(self, u: Array) -> Array:
        """Refuse inputs outside the ball. Return them, with any that only rounding put outside moved to its edge."""
        return self._inside("input u", u, "I", self.I)

    def require_states(self, x: Array, name: str = "state x") -> Array:
        """The same for states."""
        return self._inside(name, x, "S", self.S)

    def initial_state(self, x_init: ArrayLike | None) -> Array:
        """`x_init` as a state of the ball; the origin by default."""
        state = np.zeros(self.D) if x_init is None else np.atleast_1d(real("x_init", x_init))
        return self.require_states(frozen("x_init", state, D=self.D), "x_init")

    def _inside(self, name: str, vectors: Array, symbol: str, radius: float) -> Array:
        sizes = self.norm(vectors)
        if (largest := sizes.max(initial=0.0)) <= radius:
            return vectors
        beyond = vectors[sizes > radius * (1 + ROUNDING)]
        if largest > radius * (1 + _SINGLE_ROUNDING) or (beyond.astype(np.float32) != beyond).any():
            raise HypothesisError(
                f"Bounds, fits and designs hold inside the ball of radius {symbol} = {radius:.12g}, but the {name} is "
                f"outside it, with norm {largest:.12g}. Scale it down, or start from a Domain with a larger {symbol}."
            )
        return into_ball(vectors, radius, self.p)


def into_domain(points: Array, domain: Domain) -> Array:
    """`into_ball` for both parts of the points [x; u], of shape (n, D + E)."""
    x, u = np.split(points, [domain.D], axis=1)
    return np.hstack([into_ball(x, domain.S, domain.p), into_ball(u, domain.I, domain.p)])
