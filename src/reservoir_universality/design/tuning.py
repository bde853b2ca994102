"""Tune the baselines for a list of targets."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from ..systems.arguments import Seed, count, require_memory
from ..systems.simulation import run
from ..systems.system import System
from .esn import EchoStateNetwork, floats_to_draw_esn
from .polynomials import PolynomialFeatures
from .samples import as_targets, require_reservoir, responses, rows, steps_for, training_inputs
from .scoring import score
from .search import Screen, require_room_to_screen

Reservoir = TypeVar("Reservoir", bound=System)

_LARGEST_TRIAL = 256


def best_reservoir(
    candidates: Iterable[Reservoir], targets: Iterable[System], T: int = 40, rng: Seed = 0, *, finalists: int = 1
) -> Reservoir:
    """The candidate whose least-squares readouts miss the targets least, in the worst case.

    Parameters
    ----------
    candidates : iterable of System
        The reservoirs to compare.
    targets : list of System
        On one domain, as in `score`.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    finalists : int
        With several, that many of the best are compared by `score`, which is slower.

    Returns
    -------
    System
        One of the candidates.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> candidates = [ru.PolynomialFeatures(2), ru.PolynomialFeatures(20)]
    >>> ru.best_reservoir(candidates, ru.sinusoid_family("F1").sample(5, rng=0), T=5).D
    20
    """
    (members, domain), systems, rng = as_targets(targets), list(candidates), np.random.default_rng(rng)
    count("The number of candidates", len(systems))
    for system in systems:
        require_reservoir(system, domain)
    u = training_inputs(domain, _samples(max(system.D for system in systems), members, T), T, rng)
    Y = rows(responses(members, u))
    best = sorted(systems, key=lambda system: Screen(u, run(system, u)).misses(Y).max())[
        : count("finalists", finalists)
    ]
    seed = int(rng.integers(2**63))
    return best[0] if len(best) == 1 else min(best, key=lambda system: score(system, members, T, seed))


def _samples(states: int, members: list[System], T: int) -> int:
    """The steps on which reservoirs of this size are compared. It refuses if there is no room for that."""
    samples = max(2500, 8 * states)
    require_room_to_screen(steps_for(samples, T), states, len(members) * members[0].D)
    return samples


def tuned_esn(
    targets: Iterable[System], states: int, T: int = 40, rng: Seed = 0, *, trials: int = 24, links: int | None = None
) -> EchoStateNetwork:
    """The best of several random echo state networks, with random radii, scales and leaks.

    Beyond 256 states the trials have 256, and the best setting is drawn again at full size.

    Parameters
    ----------
    targets : list of System
        On one domain, as in `score`.
    states : int
        The size.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    trials : int
        How many to draw.
    links : int, optional
        As in `EchoStateNetwork`.

    Returns
    -------
    EchoStateNetwork
        The best one.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.tuned_esn(ru.sinusoid_family("F1").sample(5, rng=0), states=10, T=5, trials=3)
    EchoStateNetwork(D=10, E=1)
    """
    (members, domain), rng = as_targets(targets), np.random.default_rng(rng)
    states, trials = count("states", states), count("trials", trials)
    size = min(states, _LARGEST_TRIAL)
    floats = trials * (size * (min(2 * (links or size), size) + domain.E + 1) + 100)
    require_memory(f"A search of {trials:,} networks", floats + floats_to_draw_esn(states, domain.E, links))
    _samples(size, members, T)
    low, high = np.log([[0.03, 0.3, 0.1, 0.7], [1.0, 4.0, 3.0, 2.0]])
    settings = np.exp(rng.uniform(low, high, (trials, 4)))

    def build(size: int, radius: float, gain: float, bias: float, leak: float) -> EchoStateNetwork:
        scales = {"radius": radius, "input_scale": gain / domain.I, "bias_scale": bias, "leak": min(leak, 1.0)}
        return EchoStateNetwork(size, domain.E, **scales, links=links, rng=rng)

    candidates = [build(size, *setting) for setting in settings]
    best = best_reservoir(candidates, members, T, rng)
    return best if states == best.D else build(states, *settings[candidates.index(best)])


def tuned_polynomials(targets: Iterable[System], states: int, T: int = 40, rng: Seed = 0) -> PolynomialFeatures:
    """The `PolynomialFeatures` with the best balance of degree and memory.

    Parameters
    ----------
    targets : list of System
        On one domain, as in `score`.
    states : int
        The number of features.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    PolynomialFeatures
        With the `lag_cost` that did best.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.tuned_polynomials(ru.sinusoid_family("F1").sample(5, rng=0), states=10, T=5)
    PolynomialFeatures(D=10, E=1)
    """
    members, domain = as_targets(targets)
    _samples(count("states", states), members, T)
    candidates = [
        PolynomialFeatures(states, domain.E, lag_cost=cost) for cost in (0.15, 0.3, 0.45, 0.7, 1.1, 1.7, 2.6, 4.5)
    ]
    return best_reservoir(candidates, members, T, rng)
