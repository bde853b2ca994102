"""Inputs to learn from, and what a list of targets makes of them."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..measure.worst_input import probe_inputs
from ..systems.arguments import Array, count, require_kind, require_memory
from ..systems.composition import concatenate
from ..systems.domain import Domain, into_ball
from ..systems.simulation import run
from ..systems.system import System, require_system
from ..systems.targets import Target

_RUN_UP, _MEASURED = 20, 200  # Steps in which two runs differ, and targets that are run.


def as_targets(targets: Iterable[System], domain: Domain | None = None) -> tuple[list[System], Domain]:
    """The targets as a list, and their domain: the one given, else the one that they hold, else the default."""
    if not isinstance(targets, Iterable):
        raise ValueError(f"targets must be a list of targets, but it is a {type(targets).__name__}.")
    members = list(targets)
    if not members:
        raise ValueError("At least one target is needed, but the list of targets is empty.")
    for g in members:
        require_system("Each target", g)
    own = [(j, g.domain) for j, g in enumerate(members) if isinstance(getattr(g, "domain", None), Domain)]  # type: ignore[attr-defined]
    if domain is None:
        first, shared = own[0] if own else (0, Domain(members[0].D, members[0].E))
        for j, other in own:
            if other != shared:
                raise ValueError(
                    f"The targets must share one domain, but target {first} has {shared} and target {j} has {other}."
                )
        domain = replace(shared, D=members[0].D)  # A designed reservoir holds the domain of its own targets.
    require_kind("domain", domain, Domain)
    for j, g in enumerate(members):
        if (g.D, g.E) != (domain.D, domain.E):
            raise ValueError(f"The domain has (D, E) = {domain.D, domain.E}, but target {j} has {g.D, g.E}.")
    return members, domain


def memory_of(targets: list[System], domain: Domain, longest: int) -> int:
    """The steps after which all keep only a fiftieth of the past, by L or as measured. 0 if one does not forget."""
    if all(isinstance(g, Target) for g in targets):
        L = max(g.L for g in targets)  # type: ignore[attr-defined]
        return min(math.ceil(math.log(0.02) / math.log(max(L, 0.02))), longest) if L < 1 else 0
    u = probe_inputs(domain, 8, _RUN_UP + longest, 0)
    u[4:, _RUN_UP:] = u[:4, _RUN_UP:]
    with np.errstate(all="ignore"):
        gaps = np.abs(np.subtract(*np.split(responses(targets[:_MEASURED], u), 2))).max(axis=(0, 2))[_RUN_UP - 1 :]
    return int(np.flatnonzero(gaps >= 0.02 * gaps[0]).max()) if gaps[-1] < gaps[0] / 2 else 0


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


def responses(targets: list[System], u: Array) -> Array:
    """The J targets' states side by side, of shape (n, T, J·D)."""
    return run(concatenate(targets), u)
