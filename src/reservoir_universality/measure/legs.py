"""Cut a race into legs, along each of which one map is applied again and again."""

from typing import NamedTuple

import numpy as np

from ..systems.arguments import Array
from ..systems.composition import Cascade
from ..systems.linear import constant_map
from ..systems.system import System, Unsupported
from .hulls import hull_of_states
from .sides import opposite, sides_of
from .worst_input import Race, probe_inputs, worst_inputs

_PASTS = 64


class Leg(NamedTuple):
    """From f's state `start` and a box of `errors`, `skipped` steps that do not count, and then `counted` that do.

    `pasts` are inputs (length, E) that take g from its own start to errors in that box.
    """

    start: Array
    errors: Array
    skipped: int
    counted: float
    pasts: list[Array]


def repeated_map(race: Race) -> System:
    """The map on g's state space that makes f's outputs."""
    system, readout, D = race.f.system, race.f.readout, race.domain.D
    if isinstance(system, Cascade) and system.system.D == D and np.array_equal(readout, system.last_stage()):
        return system.system
    if np.array_equal(readout, np.eye(D)):
        return system
    raise Unsupported(
        "The readout blends several states. An error is enclosed only if the outputs are the states of one map, or of "
        "a cascade's last stage. Use `.lower`, the worst error that a search found. For a proved upper end use "
        "`R.error_bound()` of a WindowReservoir, or a UniversalReservoir with its own `readout`."
    )


def _pasts(race: Race, shortest: int, longest: int, rng: np.random.Generator) -> list[Array]:
    """Inputs that take g to many states, and far out along each axis: away from a constant on the other side."""
    domain, D = race.domain, race.domain.D
    probes = probe_inputs(domain, _PASTS, min(longest, shortest + 8), rng)
    pasts = [probes[0, :shortest], *(u[: rng.integers(shortest, len(u) + 1)] for u in probes)]
    for far in 1e3 * domain.S * np.vstack([np.eye(D), -np.eye(D)]) if longest else ():
        beacon = constant_map(domain, far).select(np.eye(D))
        away = Race(race.g, beacon, race.g_init, far[None], domain, max(shortest - 1, 0))
        u = worst_inputs(away, longest, 0.1, None, rng)[1][:1]
        pasts.append(u[0, : away.peaks(u)[0] + 1])
    return pasts


def legs_of(race: Race, f: System, T: float, horizon: int, rng: np.random.Generator) -> list[Leg]:
    """A cascade is f itself until its order. After that it is f from its `x_init`, while g is anywhere it can be."""
    domain, stages, washout = race.domain, race.f.system, race.washout
    x, s = race.g_init[0], race.f_init[0, -domain.D :]
    legs = [Leg(s, sides_of(s - x), washout, T - washout, [np.zeros((0, domain.E))])]
    if isinstance(stages, Cascade) and stages is not f and (order := stages.order) <= T:
        first = max(washout + 1 - order, 0)
        errors = sides_of(stages.x_init) + opposite(hull_of_states(race.g, domain, x, first, T - order))
        window = Leg(stages.x_init, errors, order - 1, 1, _pasts(race, first, horizon - order, rng))
        legs = [legs[0]._replace(counted=order - 1 - washout), window]
    return [leg for leg in legs if leg.counted > 0]
