"""Lemma 53's measure, and the networks that Propositions 10 and 11 draw from it."""

import math
from typing import NamedTuple

import numpy as np

from ..systems.activations import Activation, as_activation
from ..systems.arguments import Array, HypothesisError, Indices, Seed, count, finite, positive, require_memory
from ..systems.directions import leaders_of
from ..systems.domain import ROUNDING, Domain
from ..systems.immutable import Immutable
from ..systems.network import Network
from ..systems.targets import SLOW, Spectrum, Target, require_target
from .family import Family, Groups

_LINEAR = 2.0**-26  # Below this speed, a sinusoid is nearer to a line than its sum with a phase can resolve.
_PIECES = 4  # For each stratum, where sinusoids share a direction.


class Steps(NamedTuple):
    """The function z ↦ Σ heights · 1(directions·z > thresholds)."""

    heights: Array
    directions: Array
    thresholds: Array


class StepMeasure(Immutable):
    """Lemma 53 for a sum of sinusoids: g(z) − g(0) = Σ over ±ω of ∫₀¹ 1(ŵ·z > t) · density(t) dt.

    Here ŵ = ω / ‖ω‖, and the density is the derivative of that sinusoid along ŵ. The paper's −2v·s·p is
    this density, and its μ₊ and μ₋ are the falling and the rising part.

    Parameters
    ----------
    spectrum : Spectrum
        What `Target.spectrum` gives for one output.
    domain : Domain
        The balls of states and inputs.
    """

    spectrum: Spectrum
    domain: Domain
    directions: Array
    speeds: Array
    amplitudes: Array
    phases: Array
    _leaders: Indices

    def __init__(self, spectrum: Spectrum, domain: Domain) -> None:
        reach = domain.dual_norm(spectrum.frequencies)
        varies = (reach > 0) & (spectrum.amplitudes != 0)
        amplitudes, omega, phases, reach = (part[varies] for part in (*spectrum, reach))
        # The factor keeps ‖ŵ‖ ≤ 1 true after rounding.
        directions = omega / reach[:, None] * (1 - 2.0**-50)
        # A speed would be lost in its sum with a far larger phase. So phases are reduced, and a sinusoid that is
        # linear to within rounding gives way to a faster one with the same slope.
        is_linear, phases = reach < _LINEAR, np.arctan2(np.sin(phases), np.cos(phases))
        amplitudes = np.where(is_linear, amplitudes * reach * np.cos(phases) / SLOW, amplitudes)
        reach, phases = np.where(is_linear, SLOW, reach), np.where(is_linear, 0.0, phases)
        # Sinusoids of one direction get the very same numbers for it, so that their nodes share a table.
        leaders = leaders_of((directions := np.vstack([directions, -directions])) * domain.radii)
        self._set(spectrum=spectrum, domain=domain, directions=directions[leaders], _leaders=leaders)
        # Along either direction, the sinusoid is amplitude·sin(speed·t + phase).
        self._set(speeds=np.tile(reach, 2), amplitudes=np.r_[amplitudes, -amplitudes], phases=np.r_[phases, -phases])

    def density(self, t: Array) -> Array:
        """The signed density at thresholds t, which broadcast against the directions on the last axis."""
        t = finite("t", t)
        require_memory("The density", 2 * math.prod(np.broadcast_shapes(t.shape, self.speeds.shape)))
        return self.amplitudes * self.speeds * np.cos(self.speeds * t + self.phases)

    def draw(self, sign: int, N: int, rng: np.random.Generator, stratified: bool = False) -> Steps:
        """N independent steps from the part of the density with this sign, which share its mass equally.

        With `stratified`, that part is cut into N strata of equal mass, by direction and then by t, and each gives one.
        """
        N = count("N", N)
        require_memory(f"A draw of {N:,} steps", N * (self.domain.Q + 5 + 6 * _PIECES * stratified))
        cuts, order = self._pieces_in_order(N) if stratified else (1, slice(None))
        phases = self.phases + np.pi * (sign * self.amplitudes < 0)
        edges = _ascent(phases[:, None] + self.speeds[:, None] * np.linspace(0, 1, cuts + 1))
        atoms, before = np.arange(len(phases)).repeat(cuts)[order], edges[:, :-1].ravel()[order]
        ascents = np.maximum(np.diff(edges), 0.0).ravel()[order]
        masses = np.abs(self.amplitudes)[atoms] * ascents
        if not masses.any():
            return Steps(np.zeros(N), np.zeros((N, self.directions.shape[1])), np.zeros(N))
        piece, share = (_one_from_each_stratum if stratified else _from_the_whole)(masses, N, rng)
        atom, angles = atoms[piece], _angle_of_ascent(before[piece] + ascents[piece] * share)
        thresholds = np.clip((angles - phases[atom]) / self.speeds[atom], 0.0, 1.0)
        return Steps(np.full(N, sign * masses.sum() / N), self.directions[atom], thresholds)

    def _pieces_in_order(self, N: int) -> tuple[int, Indices]:
        """Into how many pieces to cut each sinusoid's t, so that those of one direction interleave, and their order."""
        K = len(self._leaders)
        cuts = max(_PIECES * N // K, 1) if (self._leaders != np.arange(K)).any() else 1
        return cuts, (self._leaders[:, None] * cuts + np.arange(cuts)).ravel().argsort(kind="stable")


def _from_the_whole(masses: Array, N: int, rng: np.random.Generator) -> tuple[Indices, Array]:
    """The piece in which each draw falls, and the share of its mass that lies before the draw."""
    return rng.choice(len(masses), N, p=masses / masses.sum()), rng.random(N)


def _one_from_each_stratum(masses: Array, N: int, rng: np.random.Generator) -> tuple[Indices, Array]:
    held = np.flatnonzero(masses)
    ends = masses[held].cumsum()
    levels = (np.arange(N) + rng.random(N)) * (ends[-1] / N)
    place = ends[:-1].searchsorted(levels, side="right")
    return held[place], np.clip(1 - (ends[place] - levels) / masses[held[place]], 0.0, 1.0)


def _ascent(angle: Array) -> Array:
    """How far the sine has climbed from 0 to `angle`, with its descents left out."""
    turns = np.floor(angle / (2 * np.pi) + 0.25)
    return 2 * turns + np.sin(np.minimum(angle - 2 * np.pi * turns, np.pi / 2))


def _angle_of_ascent(ascent: Array) -> Array:
    turns = np.floor((ascent + 1) / 2)
    return 2 * np.pi * turns + np.arcsin(np.clip(ascent - 2 * turns, -1.0, 1.0))


def floats_to_draw(g: Target, family: Family) -> int:
    """What `approximate` holds at its peak: one output's measure, or the network."""
    return max(g.spectrum_size(family.N) * (7 * g.domain.Q + 24), family.floats_to_build)


def approximate(
    g: Target,
    N: int,
    M: float | None = None,
    rng: Seed = None,
    *,
    activation: Activation | None = None,
    ramp_width: float | None = None,
    stratified: bool = False,
) -> Network:
    """Lemma 18's network for g, drawn as the proofs of Propositions 10 and 11 draw it. Nothing is trained.

    Each output gets N rising and N falling steps from Lemma 53's measure. A step becomes two ReLUs that form a ramp of
    width 1/N, or one sigmoid.

    Parameters
    ----------
    g : Target
        The map to approximate.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    M : float, optional
        The family's Barron constant, which is g's own by default.
    rng : int or Generator, optional
        The source of randomness.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.
    ramp_width : float, optional
        For experiments. Another width voids both promises below.
    stratified : bool
        The book's addition: draw once from each of N strata of equal mass. Both promises still hold. For ReLUs and a
        target with few directions, the error then falls like 1/N, and not like 1/√N.

    Returns
    -------
    Network
        It is in ``Family(g.domain, M, N, activation)``, and its mean distance from g is at most `map_error_bound`.

    Raises
    ------
    HypothesisError
        If M is below g's Barron constant.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.approximate(ru.SinusoidSystem(ru.Domain(), [[0.8]], [[0.5, 1.0]], [0.0]), N=64, rng=0)
    Network(D=1, E=1, H=256, activation=ReLU())
    """
    require_target(g)
    family = Family(g.domain, (g.M or 1.0) if M is None else M, N, as_activation(activation))
    M, N, rng = family.M, family.N, np.random.default_rng(rng)
    if M * (1 + ROUNDING) < g.M:
        raise HypothesisError(f"A2-1 needs M at least the target's Barron constant, {g.M:.6g}, but M = {M:.6g}.")
    require_memory(f"A network with N = {N:,} and D = {g.D}", floats_to_draw(g, family))

    measures = (StepMeasure(g.spectrum(k, N, rng), g.domain) for k in range(g.D))
    draws = [measure.draw(sign, N, rng, stratified) for measure in measures for sign in (-1, 1)]
    heights, directions, thresholds = (np.concatenate(part) for part in zip(*draws, strict=True))
    width = 1 / N if ramp_width is None else positive("ramp_width", ramp_width)
    a, w, d = family.activation.nodes_for(heights, directions, thresholds, M, width)
    flat = (a, w[:, : g.D], w[:, g.D :], d, np.clip(g.at_origin, -M, M))
    return family.network(Groups._make(x.reshape(g.D, *shape) for x, shape in zip(flat, family.shapes, strict=True)))
