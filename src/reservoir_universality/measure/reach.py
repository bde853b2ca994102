"""Enclose a filter's error by the pairs of states that can occur. Lemma 21 has no part in it.

Each round sweeps the errors through the boxes, chases the worst with real inputs, and splits the boxes to blame.
"""

from contextlib import suppress
from functools import reduce

import numpy as np

from ..systems.arguments import Array
from ..systems.composition import Cascade
from ..systems.linear import LinearSystem
from ..systems.system import System, Unsupported
from .chase import chase
from .hulls import hull_of_states
from .sides import opposite, sides_of
from .sweeps import Leg, Sweep
from .transitions import PIECES, Transitions
from .worst_input import Race, probe_inputs, worst_inputs

_DEFAULT_BOXES = 2_000_000
_DEFAULT_WORK, _STEP = 3e8, 2000  # In units of one box in one step of a sweep. The second is any step's overhead.
_MAX_HELD = 2**25  # Numbers in the boxes, and as many in the sweeps, which bounds the memory.
_MOST_STEPS, _MOST_ROUNDS = 2**15, 256
_PASTS = 64
_AIM, _SHARE = 0.35, 0.2  # A round aims at this power of the ratio that is left, and splits down to this priority.
_FEWEST_TO_CHASE, _GROWTH, _PATIENCE = 256, 1.5, 4  # boxes, boxes and rounds between two chases


def _repeated_map(race: Race) -> System:
    """The map on g's state space that makes f's outputs."""
    system, readout, D = race.f.system, race.f.readout, race.domain.D
    if isinstance(system, Cascade) and system.system.D == D and np.array_equal(readout, system.last_stage()):
        return system.system
    if np.array_equal(readout, np.eye(D)):
        return system
    raise Unsupported("A readout that blends states cannot be enclosed.")


def _pasts(race: Race, shortest: int, longest: int, rng: np.random.Generator) -> list[Array]:
    """Inputs that take g to many states, and far out along each axis: away from a constant on the other side."""
    domain, D = race.domain, race.domain.D
    probes = probe_inputs(domain, _PASTS, min(longest, shortest + 8), rng)
    pasts = [probes[0, :shortest], *(u[: rng.integers(shortest, len(u) + 1)] for u in probes)]
    for far in 1e3 * domain.S * np.vstack([np.eye(D), -np.eye(D)]) if longest else ():
        beacon = LinearSystem(domain, np.zeros((D, D)), np.zeros((D, domain.E)), far).select(np.eye(D))
        away = Race(race.g, beacon, race.g_init, far[None], domain, max(shortest - 1, 0))
        u = worst_inputs(away, longest, 0.1, None, rng)[1][:1]
        pasts.append(u[0, : away.peaks(u)[0] + 1])
    return pasts


def _legs(race: Race, f: System, T: float, horizon: int, rng: np.random.Generator) -> list[Leg]:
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


class Reach:
    """It starts from a search's `witness`, whose error is `lower`, and from any `upper` end that is known."""

    def __init__(self, race: Race, lower: float, upper: float, witness: Array, rng: np.random.Generator) -> None:
        self._race, self._rng, self._work, self._rounds = race, rng, 0.0, 0
        self.lower, self.upper, self.witness, self.boxes = lower, upper, witness, 0

    def enclose(self, T: float, rtol: float, max_boxes: int | None) -> None:
        """Bring the ends within `rtol` of each other, as far as the systems and the budget allow."""
        race, domain = self._race, self._race.domain
        self._rtol, self._max_boxes = rtol, max_boxes or _DEFAULT_BOXES
        self._max_work = _DEFAULT_WORK * max(self._max_boxes / _DEFAULT_BOXES, 1)
        with suppress(Unsupported), np.errstate(over="ignore", invalid="ignore"):
            self._f = f = _repeated_map(race)
            hull = hull_of_states(race.g, domain, race.g_init[0], 0, T)
            legs = _legs(race, f, T, len(self.witness), self._rng)
            while self._is_open and (room := 2 * hull.max() + 4 * self.lower + _widest(legs) or domain.S) < 1e100:
                states = np.vstack([race.g_init, race.g.trajectory(self.witness[None], race.g_init)[0, :-1]])
                step = domain.norm(race.g.step(states, self.witness) - f.step(states, self.witness)).max()
                graph = Transitions(race.g, f, domain, hull, hull.max() + room, rtol * min(self.lower, step) / 16)
                self._narrow(graph, legs, room)
                self.boxes, self._work = self.boxes + graph.made, self._work + graph.work
                if self.lower <= room / 2:
                    break

    @property
    def _level(self) -> float:
        return (1 + self._rtol) * self.lower

    @property
    def _is_open(self) -> bool:
        return self.upper > max(self._level, 1e-10 * self._race.domain.S)

    def _narrow(self, graph: Transitions, legs: list[Leg], room: float) -> None:
        """f stays in the graph's window while no error passes `room`. Finding a larger one calls for a new graph."""
        p, chased, waited = self._race.domain.p, _FEWEST_TO_CHASE / _GROWTH, 0
        while True:
            landings, columns = graph.landings(), 2 * len(legs) * len(legs[0].errors)
            most = min(_MOST_STEPS, 1 + _MAX_HELD // (columns * len(graph.cells)))
            sweeps = [Sweep(graph, landings, leg, p, self._rtol / 64, most) for leg in legs]
            if not all(sweep.is_complete for sweep in sweeps):
                return
            steps, upper = sum(len(sweep.reached) for sweep in sweeps), max(sweep.upper for sweep in sweeps)
            self._work += steps * (_STEP + (len(graph.cells) + len(landings[1]) / 4) * len(legs[0].start))
            if max(sweep.widest for sweep in sweeps) <= room:
                self.upper = min(self.upper, upper)
            if not self._is_open:
                return

            level = min(self._level, room)
            aim = upper * max(level / upper, 0.01) ** _AIM if upper > 1.02 * level else level
            priorities = np.max([sweep.priorities(aim, _SHARE) for sweep in sweeps], axis=0)
            chosen, held = np.flatnonzero(priorities > _SHARE * priorities.max()), graph.held + len(landings[1])
            affordable = min(self._max_boxes - self.boxes - graph.made, (_MAX_HELD / held - 1) * len(graph)) // PIECES
            chosen = chosen[np.argsort(-priorities[chosen])[: max(int(affordable), 0)]]
            self._rounds, waited = self._rounds + 1, waited + 1
            is_last = not len(chosen) or self._work + graph.work > self._max_work or self._rounds >= _MOST_ROUNDS
            if is_last or graph.made >= _GROWTH * chased or (waited >= _PATIENCE and graph.made >= chased):
                chased, waited = graph.made, 0
                for sweep in sweeps:
                    if self._is_open and sweep.upper > self._level:
                        self.improve(chase(self._race, self._f, sweep, priorities, self._rng))
            if is_last or not self._is_open or self.lower > room / 2:
                return
            graph.refine(chosen, reduce(np.maximum, (errors for sweep in sweeps for errors in sweep.reached)))

    def improve(self, u: Array) -> None:
        """Take the best of these inputs (n, length, E) as the witness, if it is better."""
        u, errors = self._race.ascend(u, 2)
        if errors.max() > self.lower:
            self.lower, self.witness = float(errors.max()), u[errors.argmax()]


def _widest(legs: list[Leg]) -> float:
    return float(np.max([leg.errors for leg in legs]))
