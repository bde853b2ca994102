"""Target systems, and the class of Assumption 2."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, HypothesisError, count, nonnegative, positive, require_kind, require_memory
from .digits import LowerBound, UpperBound
from .domain import ROUNDING, Domain, norm
from .immutable import Immutable
from .system import System

SLOW = 2.0**-20  # A sinusoid this slow stands for a linear map: sin(ηy) / η is within η²/6 < 2e-13 of y on [−1, 1].
TARGET_FLOATS = 260  # The memory of a target with few terms, most of it Python's.


class Spectrum(NamedTuple):
    """One output of a target, up to a constant, as Σ amplitudes·sin(frequencies·z + phases)."""

    amplitudes: Array  # (K,)
    frequencies: Array  # (K, Q)
    phases: Array  # (K,)


class Target(System):
    """A state map on a `domain`, with proved upper bounds for the three constants of Assumption 2.

    `M` bounds each output's Barron constant (A2-1), `L` the Lipschitz constant in the state (A2-2), and
    `P` the norm of the values (A2-3). Each holds up to a relative rounding of 10⁻¹².
    """

    domain: Domain
    M: float
    L: float
    P: float

    @abstractmethod
    def spectrum(self, output: int, N: int, rng: np.random.Generator) -> Spectrum:
        """The Fourier measure of one output, resolved finely enough for N draws."""

    def spectrum_size(self, N: int) -> int:
        """How many terms `spectrum` makes for N draws, beyond those that the target holds already."""
        return 0

    def _set_constants(self, M: Any, L: Any, P: Any) -> None:
        if not all(map(math.isfinite, (M, L, P))):
            raise ValueError(f"The target's constants overflow: M = {M:g}, L = {L:g} and P = {P:g}. Scale it down.")
        self._set(M=UpperBound(M), L=UpperBound(L), P=UpperBound(P))

    @property
    def at_origin(self) -> Array:
        """g(0, 0), of shape (D,)."""
        return self.step(np.zeros((1, self.D)), np.zeros((1, self.E)))[0]

    def fixed_point(self, u: ArrayLike | None = None) -> Array:
        """The state x = g(x, u) of a contraction under a constant input, which is 0 by default."""
        TargetClass.of(self).require_contraction("A unique fixed point")
        steps = 1 + int(np.log(1e-17) / np.log(max(self.L, 1e-17)))
        require_memory(f"The run to a fixed point with L = {self.L}", steps * self.E + self.floats_to_run(1, steps))
        x, inputs, _ = self._points(np.zeros(self.D), np.zeros(self.E) if u is None else u)
        held = np.tile(self.domain.require_inputs(inputs)[0], (1, steps, 1))
        return self.trajectory(held, np.ascontiguousarray(x[:1]))[0, -1].copy()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(D={self.D}, E={self.E}, M={self.M:.4g}, L={self.L:.4g}, P={self.P:.4g})"


def require_target(g: object) -> None:
    if not isinstance(g, Target):
        raise ValueError(
            f"g must be a target with proved M, L and P, but it is a {type(g).__name__}. "
            "`fit_target` makes a target of a Python function."
        )


def stays_in_ball(g: System, domain: Domain) -> TypeGuard[Target]:
    """Whether g is a target on this very domain that meets A2-3, so that its constants hold along every run."""
    return isinstance(g, Target) and g.domain == domain and g.P < domain.S


def size_of_sums(weights: Array, terms: Array) -> Array:
    """An upper bound for the largest entry of |weights @ terms|, also where its terms cancel. Both may be stacks."""
    rounding = np.abs(weights) @ np.abs(terms[..., None]) * (2.0**-52 * (2 * terms.shape[-1] - 2))
    return (np.abs(weights @ terms[..., None]) + rounding).max(axis=(-2, -1))


def operator_norm_bound(matrix: Array, domain: Domain) -> Array:
    """An upper bound for a matrix, or each of a stack, as a map between p-norms; exact for p = 1, 2 and ∞."""
    if not matrix.size:
        return np.zeros(matrix.shape[:-2])
    if domain.p == 2:
        return np.linalg.svdvals(matrix)[..., 0]
    by_columns, by_rows = (np.abs(matrix).sum(axis=axis).max(axis=-1) for axis in (-2, -1))
    return np.minimum(by_columns ** (1 / domain.p) * by_rows ** (1 / domain.q), norm(norm(matrix, domain.q), domain.p))


@dataclass(frozen=True)
class TargetClass(Immutable):
    """Assumption 2: all maps with Barron constant at most M, L-Lipschitz in the state, and bounded by P < S.

    `g in G` compares g's proved bounds with these, up to rounding.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    M, L, P : float
        The three constants.

    Raises
    ------
    HypothesisError
        If P ≥ S.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> ru.SinusoidSystem(G.domain, [[0.8]], [[0.75, 1.75]], [0.0]) in G
    True
    """

    domain: Domain
    M: float
    L: float
    P: float

    def __post_init__(self) -> None:
        require_kind("domain", self.domain, Domain)
        self._set(M=positive("M", self.M), L=nonnegative("L", self.L), P=nonnegative("P", self.P))
        if self.P >= self.domain.S:
            raise HypothesisError(
                f"Assumption A2-3 needs P < S, but P = {self.P:.4g} and S = {self.domain.S:.4g}. "
                "Lower P, by scaling the targets down."
            )

    @classmethod
    def of(cls, *targets: Target) -> "TargetClass":
        """The smallest class that the targets' proved bounds place them in."""
        count("The number of targets", len(targets))
        for g in targets:
            require_target(g)
        M, L, P = np.max([(g.M, g.L, g.P) for g in targets], axis=0)
        smallest = cls(targets[0].domain, M or 1.0, L, P)
        for g in targets:
            smallest.require(g)
        return smallest

    @property
    def margin(self) -> float:
        """S − P: how far a map may stray from a target and still keep its states in the ball."""
        return LowerBound(self.domain.S - self.P)

    def __contains__(self, g: object) -> bool:
        return isinstance(g, Target) and not self._objections(g)

    def require(self, g: Target) -> None:
        """Refuse a target outside the class, and say which assumption it breaks."""
        require_target(g)
        if objections := self._objections(g):
            raise HypothesisError(f"The target is outside the class of Assumption 2: {'; '.join(objections)}.")

    def require_close(self, map_error: float) -> None:
        """Refuse a map that is too far from its target for Lemmas 20 and 21."""
        if map_error > self.margin * (1 + ROUNDING):
            raise HypothesisError(
                f"Lemmas 20 and 21 need ‖g − f‖ ≤ S − P = {self.margin:.3g}, but the distance may be "
                f"{UpperBound(map_error):.3g}. Raise N."
            )

    def require_contraction(self, what: str) -> None:
        if self.L >= 1:
            raise HypothesisError(f"{what} needs a contraction, L < 1 (Definition 39), but L = {self.L:.4g}. Lower L.")

    def _objections(self, g: Target) -> list[str]:
        if g.domain != self.domain:
            return [f"its domain is {g.domain}, and the class's is {self.domain}"]
        constants = [("A2-1", "M", g.M, self.M), ("A2-2", "L", g.L, self.L), ("A2-3", "P", g.P, self.P)]
        return [
            f"{assumption} allows {symbol} = {limit:.6g}, but the target needs a class with "
            f"{symbol} ≥ {UpperBound(value):.6g}"
            for assumption, symbol, value, limit in constants
            if value > limit * (1 + ROUNDING) or math.isnan(value)
        ]
