"""Design one small reservoir for a list of targets."""

import math
from collections.abc import Iterable
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Seed, count, positive, require_memory
from ..systems.domain import Domain
from ..systems.records import as_inputs
from ..systems.system import System
from .basis import Basis
from .realisation import realise
from .relatives import relatives
from .samples import as_targets, memory_of, steps_for, training_inputs
from .search import Screen, worst_case
from .splines import Round, SplineReservoir

_MOST_STATES = 512  # Where the search for a size that meets a tolerance gives up.
_LONGEST_MEMORY = 200  # steps
_ALIKE = 1.5  # Relatives whose median miss is more than this many times the targets' are not of their family.


def design_reservoir(
    targets: Iterable[System],
    states: int | None = None,
    T: int = 40,
    rng: Seed = 0,
    *,
    tolerance: float | None = None,
    inputs: ArrayLike | None = None,
    samples: int = 10_000,
    rounds: int = 2,
    domain: Domain | None = None,
) -> SplineReservoir:
    """One ReLU network s(t) = f(s(t−1), u(t)), from s = 0, with x_g(t) ≈ W_g s(t) for every target g.

    The states are the leading singular vectors of the targets' responses, weighted towards the worst targets and steps.
    A long list is cut to its hardest members. Sums of sinusoids are also recombined into further hard ones, if those
    behave like the list. The network is fitted to advance the states.

    Parameters
    ----------
    targets : list of System
        Any systems with one D and E, each run from 0.
    states : int, optional
        The size, which is 64 by default.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    tolerance : float, optional
        In place of `states`: the size grows until the searched error on these targets is below it. Other members of
        their family may do worse, so check those with `score`.
    inputs : array_like, optional
        Inputs (n, T, E) that join the samples from the start.
    samples : int
        The steps of input in all.
    rounds : int
        Each ends with `worst_case`, whose error goes into `history` and whose targets and inputs join the next.
    domain : Domain, optional
        The ball of inputs, and the norm. It is the targets' own by default. For systems that have none, it is
        ``Domain(D, E)``, whose inputs lie in [−1, 1].

    Returns
    -------
    SplineReservoir
        The best round's. It refuses inputs outside the targets' ball, so scale a record into it first.

    Raises
    ------
    ValueError
        If the targets cannot fill so many states, or no size reaches the tolerance.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> family = ru.sinusoid_family("F1")
    >>> small = ru.design_reservoir(family.sample(100, rng=0), states=16, T=10, samples=2000, rounds=1)
    >>> small.D, ru.score(small, family.sample(5, rng=1), T=10, samples=2000) < 0.15
    (16, True)
    """
    if states is not None and tolerance is not None:
        raise ValueError(f"Give states or tolerance, not both, but states = {states} and tolerance = {tolerance}.")
    rounds = count("rounds", rounds)
    design = _Design(
        *as_targets(targets, domain), count("T", T), inputs, count("samples", samples), np.random.default_rng(rng)
    )
    if tolerance is None:
        best = design.attempt(count("states", 64 if states is None else states), rounds)[1]
    else:
        best = _smallest(design, positive("tolerance", tolerance), rounds)
    return SplineReservoir(*best.splines, best.weights, best.constant, design.history, design.domain)


class TooManyStatesError(ValueError):
    """The targets' responses span only `rank` dimensions."""

    def __init__(self, message: str, rank: int = 0) -> None:
        super().__init__(message)
        self.rank = rank


class _Design:
    """What the attempts at different sizes share."""

    def __init__(
        self,
        targets: list[System],
        domain: Domain,
        T: int,
        inputs: ArrayLike | None,
        samples: int,
        rng: np.random.Generator,
    ) -> None:
        self.targets, self.domain, self.T, self.samples, self.rng = targets, domain, T, samples, rng
        # Inputs shorter than the targets' memory would not reach the states of a long run.
        self.length = max(T, memory_of(targets, domain, _LONGEST_MEMORY))
        given = np.zeros((0, T, self.domain.E)) if inputs is None else inputs
        self.inputs = self.domain.require_inputs(self._padded(given))
        self.history: list[Round] = []

    def _padded(self, inputs: ArrayLike) -> Array:
        """Sequences (..., T, E) that hold their last value up to the samples' length."""
        u = as_inputs(inputs, self.domain.E)
        if u.shape[-2] != self.T:
            raise ValueError(f"inputs must have T = {self.T} steps, but their shape is {u.shape}.")
        u = u.reshape(math.prod(u.shape[:-2]), *u.shape[-2:])
        return np.pad(u, ((0, 0), (0, self.length - self.T), (0, 0)), mode="edge")

    def attempt(self, states: int, rounds: int, goal: float | None = None) -> tuple[float, SplineReservoir]:
        """The best of some rounds at one size, and its error. They end early if a `goal` is met, or far off."""
        basis, tried = self._basis(states), []
        for remaining in reversed(range(rounds)):
            network = realise(basis, self.domain, self.rng)
            found = worst_case(network, self.targets, self.T, self.rng, samples=len(basis.X), domain=self.domain)
            self.history.append(Round(states, network.H, found.error))
            tried.append((found.error, network))
            if goal is not None and not goal < found.error < 1.5 * goal:
                break
            if remaining:
                basis.learn(list(found.targets[:states]), self._padded(found.inputs))
                basis.improve(3)
        return min(tried, key=lambda pair: pair[0])

    def _basis(self, states: int) -> Basis:
        columns = len(self.targets) * self.domain.D
        if states > columns:
            self._refuse(states, columns)
        samples = max(self.samples, 40 * states)
        height = steps_for(samples, self.length) + len(self.inputs) * self.length
        width = min(columns, _pool_size(states, self.domain.D) * self.domain.D)
        floats = height * (2 * width + 8 * states + 40) + 800 * states**2
        require_memory(f"A design of {states:,} states on {height:,} steps", floats)
        u = training_inputs(self.domain, samples, self.length, self.rng)
        steps = min(self.length, _LONGEST_MEMORY)
        pool = self._hardest(states, u[: -(-(16 * states + 500) // steps), :steps])
        for targets in (pool, self.targets):  # A list with many repeats may need all of its members.
            basis = Basis(targets, np.concatenate([u, self.inputs]), states, self.rng)
            basis.improve(6)
            if basis.rank == states:
                return basis
        self._refuse(states, basis.rank)

    def _hardest(self, states: int, u: Array) -> list[System]:
        """The targets and relatives that a rough basis misses most, and some others. Its size bounds the work."""
        size = _pool_size(states, self.domain.D)
        shuffled = [self.targets[j] for j in self.rng.permutation(len(self.targets))]
        # The rough basis sees half of the targets, so that the other half can judge the relatives fairly.
        seen, unseen = np.split(np.arange(len(shuffled)), [min(len(shuffled) // 2, size)])
        if len(seen) * self.domain.D < 2 * states:
            return self.targets
        rough = Basis(shuffled[: len(seen)], u, states, self.rng)
        rough.improve(2)
        if rough.rank < states:
            return self.targets
        screen = Screen(u, rough.coordinates())
        candidates, misses = shuffled, screen(shuffled)
        if kin := relatives(self.targets, min(6 * len(shuffled), 8 * size), self.rng):
            kin_misses = screen(kin)
            if np.median(kin_misses) <= _ALIKE * np.median(misses[unseen]):
                candidates, misses = shuffled + kin, np.concatenate([misses, kin_misses])
        misses[: size // 5] = np.inf
        return [candidates[j] for j in np.sort(np.argsort(-misses, kind="stable")[:size])]

    def _refuse(self, states: int, rank: int) -> NoReturn:
        raise TooManyStatesError(
            f"{states} states are more than the data can support: the responses of these {len(self.targets)} "
            f"targets span at most {rank} dimensions. Ask for fewer states, or give more varied targets.",
            rank,
        )


def _pool_size(states: int, D: int) -> int:
    return (20 * states + 200) // D + states


def _smallest(design: _Design, tolerance: float, rounds: int) -> SplineReservoir:
    """Double the size until it meets the tolerance, then bisect to within an eighth."""
    failed, states, most, best = 0, 4, _MOST_STATES, None
    while best is None or best.D - failed > max(1, best.D // 8):
        try:
            error, network = design.attempt(states, rounds, tolerance)
        except TooManyStatesError as refusal:
            if refusal.rank == 0:
                raise
            states = most = refusal.rank
            continue
        if error <= tolerance:
            best = network
        elif best is None and states >= most:
            closest = min(design.history, key=lambda entry: entry.error)
            raise ValueError(
                f"No design of up to {most} states meets tolerance = {tolerance:g}: the least error was "
                f"{closest.error:.3g}, with {closest.states} states. Raise the tolerance."
            )
        else:
            failed = states
        states = min(2 * states, most) if best is None else (failed + best.D) // 2
    return best
