"""Tune the baselines for a list of targets, or for records."""

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Seed, count, finite, require_memory
from ..systems.domain import Domain
from ..systems.records import as_records, lists_plain_records
from ..systems.simulation import run
from ..systems.system import System, require_system
from .esn import EchoStateNetwork, floats_to_draw_esn
from .polynomials import PolynomialFeatures
from .readouts import as_pair, held_out_error
from .samples import as_targets, require_reservoir, responses, rows, steps_for, training_inputs
from .scoring import score
from .search import Screen, require_room_to_screen

Reservoir = TypeVar("Reservoir", bound=System)

Task: TypeAlias = Iterable[System] | tuple[ArrayLike, ArrayLike]

_LARGEST_TRIAL = 256
# The least and the largest radius, input scale, bias and leak. A record may need a far longer memory than a target.
# Beyond a radius of 1 a network can fit one record well, and settle elsewhere on the next.
_FOR_TARGETS = [0.03, 0.3, 0.1, 0.7], [1.0, 4.0, 3.0, 2.0]
_FOR_RECORDS = [0.6, 0.03, 0.05, 0.25], [1.0, 2.5, 1.5, 2.5]


def best_reservoir(
    candidates: Iterable[Reservoir], targets: Task, T: int = 40, rng: Seed = 0, *, finalists: int = 1, washout: int = 0
) -> Reservoir:
    """The candidate whose least-squares readouts miss the targets least, in the worst case.

    Parameters
    ----------
    candidates : iterable of System
        The reservoirs to compare.
    targets : list of System, or tuple
        On one domain, as in `score`. Or records (u, y), as in `fit_readout`: then the mean square miss on the last
        quarter of their steps decides.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    finalists : int
        With several, that many of the best are compared by `score`, which is slower.
    washout : int
        How many first steps of each record are not counted.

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
    systems, rng = list(candidates), np.random.default_rng(rng)
    count("The number of candidates", len(systems))
    for system in systems:
        require_system("Each candidate", system)
    if records := as_pair(targets):
        return min(systems, key=lambda system: held_out_error(system, records, washout))
    members, domain = _as_targets(targets, washout)
    for system in systems:
        require_reservoir(system, domain)
    u = training_inputs(domain, _samples(max(system.D for system in systems), members, T), T, rng)
    Y = rows(responses(members, u))
    best = sorted(systems, key=lambda system: Screen(u, run(system, u)).misses(Y).max())[
        : count("finalists", finalists)
    ]
    seed = int(rng.integers(2**63))
    return best[0] if len(best) == 1 else min(best, key=lambda system: score(system, members, T, seed))


def _as_targets(targets: Any, washout: int) -> tuple[list[System], Domain]:
    if washout:
        raise ValueError("washout is for records (u, y). On targets every step counts, as in Definition 8.")
    return as_targets(targets)


def _steps_of(u: Any, y: Any) -> Array:
    """All recorded inputs, of shape (steps, E). Plain sequences have one input, also in a list of them."""
    if records := as_records("u", u):
        return np.concatenate(records)
    inputs = finite("u", u)
    is_listed = lists_plain_records(u) and finite("y", y).shape[:2] == inputs.shape
    is_plain = inputs.ndim < 2 or is_listed
    return inputs.reshape(-1, 1 if is_plain else inputs.shape[-1])


def _samples(states: int, members: list[System], T: int) -> int:
    """The steps on which reservoirs of this size are compared. It refuses if there is no room for that."""
    samples = max(2500, 8 * states)
    require_room_to_screen(steps_for(samples, T), states, len(members) * members[0].D)
    return samples


def tuned_esn(
    targets: Task,
    states: int,
    T: int = 40,
    rng: Seed = 0,
    *,
    trials: int = 24,
    links: int | None = None,
    washout: int = 0,
) -> EchoStateNetwork:
    """The best of several random echo state networks, with random radii, scales and leaks.

    The second half of the trials stays near the best setting of the first. Beyond 256 states the trials have 256, and
    the best setting is drawn again at full size.

    Parameters
    ----------
    targets : list of System, or tuple
        On one domain, or records (u, y), as in `best_reservoir`. The inputs may be in any units.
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
    washout : int
        How many first steps of each record are not counted.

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
    states, trials, rng = count("states", states), count("trials", trials), np.random.default_rng(rng)
    size = min(states, _LARGEST_TRIAL)
    if records := as_pair(targets):
        u, ranges = _steps_of(*records), _FOR_RECORDS
        if 3 * len(u) // 4 < states:
            raise ValueError(
                f"The records have {len(u):,} steps of {u.shape[1]:,} inputs, with time on the second-last axis. A "
                f"quarter is held out, and the rest must be at least the {states:,} states. Use fewer states."
            )
        middle, reach = (u.max(axis=0) + u.min(axis=0)) / 2, np.ptp(u, axis=0) / 2
    else:
        (targets, domain), ranges = _as_targets(targets, washout), _FOR_TARGETS
        middle, reach = np.zeros(domain.E), np.full(domain.E, domain.I)
        _samples(size, targets, T)
    floats = trials * (size * (min(2 * (links or size), size) + len(reach) + 1) + 100)
    require_memory(f"A search of {trials:,} networks", floats + floats_to_draw_esn(states, len(reach), links))

    def build(size: int, radius: float, gain: float, bias: float, leak: float) -> EchoStateNetwork:
        scales = {"radius": radius, "input_scale": gain, "bias_scale": bias, "leak": min(leak, 1.0)}
        unit = EchoStateNetwork(size, len(reach), **scales, links=links, rng=rng)
        W_in = unit.W_in / np.where(reach > 0, reach, np.inf)
        return EchoStateNetwork.from_weights(unit.W, W_in, unit.bias - W_in @ middle, unit.leak)

    (low, high), tried = np.log(ranges), dict[EchoStateNetwork, Array]()
    for many in filter(None, [trials - trials // 2, trials // 2]):
        tried |= {build(size, *np.exp(setting)): setting for setting in rng.uniform(low, high, (many, 4))}
        best = best_reservoir(tried, targets, T, rng, washout=washout)
        tried, near = {best: tried[best]}, (high - low) / 5
        low, high = np.maximum(low, tried[best] - near), np.minimum(high, tried[best] + near)
    return best if states == best.D else build(states, *np.exp(tried[best]))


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
