"""Lemma 53's measure, and the networks that Propositions 10 and 11 draw from it."""

import math
from typing import NamedTuple

import numpy as np

from ..systems.activations import Activation, Logistic, as_activation
from ..systems.arguments import Array, HypothesisError, Seed, positive
from ..systems.domain import ROUNDING, Domain
from ..systems.network import Network
from ..systems.targets import Spectrum, Target, require_target
from .family import Family, Groups


class Steps(NamedTuple):
    """The function z ↦ Σ heights · 1(directions·z > thresholds)."""

    heights: Array
    directions: Array
    thresholds: Array


class StepMeasure:
    """Lemma 53 for a sum of sinusoids: g(z) − g(0) = Σ over ±ω of ∫₀¹ 1(ŵ·z > t) · density(t) dt.

    Here ŵ = ω / ‖ω‖, and the density is the derivative of that sinusoid along ŵ. The paper's −2v·s·p is
    this density, and its μ₊ and μ₋ are the falling and the rising part.
    """

    def __init__(self, spectrum: Spectrum, domain: Domain) -> None:
        reach = domain.dual_norm(spectrum.frequencies)
        varies = (reach > 0) & (spectrum.amplitudes != 0)
        amplitudes, omega, phases = (part[varies] for part in spectrum)
        # The factor keeps ‖ŵ‖ ≤ 1 true after rounding.
        directions = omega / reach[varies, None] * (1 - 2.0**-50)
        self.directions, self.speeds = np.vstack([directions, -directions]), np.tile(reach[varies], 2)
        # Along either direction, the sinusoid is amplitude·sin(speed·t + phase).
        self.amplitudes, self.phases = np.r_[amplitudes, -amplitudes], np.r_[phases, -phases]

    def density(self, t: Array) -> Array:
        """The signed density at thresholds t, which broadcast against the directions on the last axis."""
        return self.amplitudes * self.speeds * np.cos(self.speeds * t + self.phases)

    def draw(self, sign: int, N: int, rng: np.random.Generator) -> Steps:
        """N independent steps from the part of the density with this sign, which share its mass equally."""
        phases = self.phases + np.pi * (sign * self.amplitudes < 0)
        before = _ascent(phases)
        ascents = np.maximum(_ascent(phases + self.speeds) - before, 0.0)
        masses = np.abs(self.amplitudes) * ascents
        if not masses.any():
            return Steps(np.zeros(N), np.zeros((N, self.directions.shape[1])), np.zeros(N))
        atom = rng.choice(len(masses), N, p=masses / masses.sum())
        angles = _angle_of_ascent(before[atom] + ascents[atom] * rng.random(N))
        thresholds = np.clip((angles - phases[atom]) / self.speeds[atom], 0.0, 1.0)
        return Steps(np.full(N, sign * masses.sum() / N), self.directions[atom], thresholds)


def _ascent(angle: Array) -> Array:
    """How far the sine has climbed from 0 to `angle`, with its descents left out."""
    turns = np.floor(angle / (2 * np.pi) + 0.25)
    return 2 * turns + np.sin(np.minimum(angle - 2 * np.pi * turns, np.pi / 2))


def _angle_of_ascent(ascent: Array) -> Array:
    turns = np.floor((ascent + 1) / 2)
    return 2 * np.pi * turns + np.arcsin(np.clip(ascent - 2 * turns, -1.0, 1.0))


def approximate(
    g: Target,
    N: int,
    M: float | None = None,
    rng: Seed = None,
    *,
    activation: Activation | None = None,
    ramp_width: float | None = None,
) -> Network:
    """Lemma 18's network for g, drawn as the proofs of Propositions 10 and 11 draw it. Nothing is trained.

    Each output gets N rising and N falling steps from Lemma 53's measure. A step becomes two ReLUs that
    form a ramp of width 1/N, or one sigmoid. The result is in `Family(g.domain, M, N, activation)`, and its
    mean distance from g is at most `map_error_bound`. M is g's own by default. Another `ramp_width` is
    for experiments: it voids both promises.

    >>> from reservoir_universality import SinusoidSystem
    >>> approximate(SinusoidSystem(Domain(), [[0.8]], [[0.5, 1.0]], [0.0]), N=64, rng=0)
    Network(D=1, E=1, H=256, activation=ReLU())
    """
    require_target(g)
    family = Family(g.domain, (g.M or 1.0) if M is None else M, N, as_activation(activation))
    M, N, rng = family.M, family.N, np.random.default_rng(rng)
    if M + ROUNDING * max(1.0, M) < g.M:
        raise HypothesisError(f"A2-1 needs M at least the target's Barron constant, {g.M:.6g}, but M = {M:.6g}.")
    family.require_room()

    measures = (StepMeasure(g.spectrum(k, N, rng), g.domain) for k in range(g.D))
    draws = [measure.draw(sign, N, rng) for measure in measures for sign in (-1, 1)]
    heights, directions, thresholds = (np.concatenate(part) for part in zip(*draws, strict=True))
    if isinstance(family.activation, Logistic):
        Lambda = family.activation.Lambda
        a, w, d = heights, Lambda * directions, -Lambda * thresholds
    else:
        root, sides = math.sqrt(M), np.array([1.0, -1.0])
        width = 1 / N if ramp_width is None else positive("ramp_width", ramp_width)
        a, w = np.outer(heights / (width * root), sides), np.repeat(root * directions, 2, axis=0)
        d = root * (sides * width / 2 - thresholds[:, None])
    flat = (a, w[:, : g.D], w[:, g.D :], d, np.clip(g.at_origin, -M, M))
    return family.network(Groups._make(x.reshape(g.D, *shape) for x, shape in zip(flat, family.shapes, strict=True)))
