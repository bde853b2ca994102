"""Inputs to learn from, and what a list of targets makes of them."""

from collections.abc import Iterable

import numpy as np

from ..measure.worst_input import probe_inputs
from ..systems.arguments import Array, count, require_memory
from ..systems.composition import concatenate
from ..systems.domain import Domain, into_ball
from ..systems.simulation import run
from ..systems.system import System, require_system
from ..systems.targets import Target, require_target


def as_targets(targets: Iterable[Target]) -> tuple[list[Target], Domain]:
    """The targets as a list, and the domain that they share."""
    if not isinstance(targets, Iterable):
        raise ValueError(f"targets must be a list of targets, but it is a {type(targets).__name__}.")
    members = list(targets)
    if not members:
        raise ValueError("At least one target is needed, but the list of targets is empty.")
    for j, g in enumerate(members):
        require_target(g)
        if g.domain != members[0].domain:
            raise ValueError(
                f"The targets must share one domain, but target 0 has {members[0].domain} "
                f"and target {j} has {g.domain}."
            )
    return members, members[0].domain


def require_reservoir(reservoir: System, domain: Domain) -> None:
    require_system("reservoir", reservoir)
    if reservoir.E != domain.E:
        raise ValueError(f"The reservoir takes E = {reservoir.E} inputs, but the targets take E = {domain.E}.")


def sequences_for(samples: int, T: int) -> int:
    return max(-(-count("samples", samples) // count("T", T)), 32)


def steps_for(samples: int, T: int) -> int:
    """How many steps `training_inputs` really makes."""
    return sequences_for(samples, T) * count("T", T)


def training_inputs(domain: Domain, samples: int, T: int, rng: np.random.Generator) -> Array:
    """Inputs (n, T, E) with about `samples` steps in all, and at least 32 sequences.

    Besides the standard probes there are levels held for random times, a third of them on the ball's
    surface. They reach the states between one kind of probe and another, where a search finds the worst errors.
    """
    n, T = sequences_for(samples, T), count("T", T)
    require_memory(f"A batch of {n:,} inputs of length {T:,}", n * T * (3 * domain.E + 2))
    u = probe_inputs(domain, n, T, rng)
    levels = into_ball(rng.uniform(-1.5, 1.5, u.shape) * domain.I, domain.I, domain.p)
    held = rng.random((n, T)) < rng.uniform(0.0, 0.8, (n, 1))
    since = np.maximum.accumulate(np.where(held, 0, np.arange(T)), axis=1)
    replaced = (np.arange(n) % 8 >= 5) & (np.arange(n) >= 24)  # The first 24 hold the extreme constants.
    u[replaced] = np.take_along_axis(levels, since[..., None], axis=1)[replaced]
    return u


def rows(array: Array) -> Array:
    """(n, T, width) as (n·T, width)."""
    return array.reshape(array.shape[0] * array.shape[1], array.shape[2])


def responses(targets: list[Target], u: Array) -> Array:
    """The J targets' states side by side, of shape (n, T, J·D)."""
    return run(concatenate(targets), u)
