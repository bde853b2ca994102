"""Enclose a filter's error by the pairs of states that can occur. Lemma 21 has no part in it.

Each round sweeps the errors through the boxes, chases the worst with real inputs, and splits the boxes to blame.
"""

from functools import reduce

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.system import System
from .chase import chase
from .hulls import hull_of_states
from .legs import Leg, legs_of, repeated_map
from .sweeps import Sweep
from .transitions import PIECES, Transitions
from .worst_input import Race

_DEFAULT_BOXES = 2_000_000
_DEFAULT_WORK, _STEP = 3e8, 2000  # In units of one box in one step of a sweep. The second is any step's overhead.
_MAX_HELD = 2**25  # Numbers in the boxes, and as many in the sweeps, which bounds the memory.
_MOST_STEPS, _MOST_ROUNDS = 2**15, 256
_AIM, _SHARE = 0.35, 0.2  # A round aims at this power of the ratio that is left, and splits down to this priority.
_FEWEST_TO_CHASE, _GROWTH, _PATIENCE = 170, 1.5, 4  # A chase is due when the boxes have grown so, or after such rounds.
_NEGLIGIBLE, _LARGEST = 1e-10, 1e100  # As a share of S, and as it stands.


class Reach:
    """Brings `upper` within `rtol` of `lower`, which is the error on `witness`. It starts from those that are known."""

    def __init__(
        self, race: Race, lower: float, upper: float, witness: Array, rtol: float, rng: np.random.Generator
    ) -> None:
        self._race, self._rtol, self._rng, self._rounds = race, rtol, rng, 0
        self.lower, self.upper, self.witness, self.boxes = lower, upper, witness, 0

    @property
    def _level(self) -> float:
        return (1 + self._rtol) * self.lower

    @property
    def _is_open(self) -> bool:
        return self.upper > max(self._level, _NEGLIGIBLE * self._race.domain.S)

    def _improve(self, u: Array) -> None:
        """Take the best of these inputs (n, length, E) as the witness, if it is better."""
        u, errors = self._race.ascend(u, 2)
        if errors.max() > self.lower:
            self.lower, self.witness = float(errors.max()), u[errors.argmax()]

    def enclose(self, T: float, max_boxes: int | None) -> None:
        """As far as the budget allows. It raises `Unsupported` if the systems or the readout cannot be enclosed.

        f stays within a window while no error passes `room`. A sweep in which none does has proved that too.
        """
        race, self._max_boxes = self._race, max_boxes or _DEFAULT_BOXES
        self._work_left = _DEFAULT_WORK * max(self._max_boxes / _DEFAULT_BOXES, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            f, hull = repeated_map(race), hull_of_states(race.g, race.domain, race.g_init[0], 0, T)
            legs, room = legs_of(race, f, T, len(self.witness), self._rng), -1.0
            while self._is_open and self.lower > room / 2:
                room = 2 * hull.max() + 4 * self.lower + np.max([leg.errors for leg in legs]) or race.domain.S
                if not room < _LARGEST:
                    return
                graph = Transitions(race.g, f, race.domain, hull, hull.max() + room, self._tolerance(f))
                self._narrow(graph, f, legs, room)
                self.boxes, self._work_left = self.boxes + graph.made, self._work_left - graph.work

    def _tolerance(self, f: System) -> float:
        """What the tables may miss. It is charged at every step, so it goes with the error of one step."""
        race, u = self._race, self.witness
        states = race.states_of_g(u)[:-1]
        return self._rtol * min(self.lower, race.domain.norm(race.g.step(states, u) - f.step(states, u)).max()) / 16

    def _narrow(self, graph: Transitions, f: System, legs: list[Leg], room: float) -> None:
        chased, waited = _FEWEST_TO_CHASE, 0
        while (sweeps := self._sweep(graph, legs, room)) and self._is_open:
            upper, level = max(sweep.upper for sweep in sweeps), min(self._level, room)
            aim = upper * max(level / upper, 0.01) ** _AIM if upper > 1.02 * level else level
            priorities = np.max([sweep.priorities(aim, _SHARE) for sweep in sweeps], axis=0)
            chosen, waited = self._affordable(graph, priorities), waited + 1
            if not len(chosen) or graph.made >= chased * (_GROWTH if waited < _PATIENCE else 1):
                chased, waited = graph.made, 0
                for sweep in sweeps:
                    if self._is_open and sweep.upper > self._level:
                        self._improve(chase(self._race, f, sweep, priorities, self._rng))
            if not (len(chosen) and self._is_open and self.lower <= room / 2):
                return
            graph.refine(chosen, reduce(np.maximum, (errors for sweep in sweeps for errors in sweep.reached)))

    def _sweep(self, graph: Transitions, legs: list[Leg], room: float) -> list[Sweep]:
        """Lower the upper end. The list is empty if the sweeps would take too many steps."""
        landings, (D, p) = graph.landings(), (self._race.domain.D, self._race.domain.p)
        most = min(_MOST_STEPS, 1 + _MAX_HELD // (4 * D * len(legs) * len(graph.cells)))
        sweeps = [Sweep(graph, landings, leg, p, self._rtol / 64, most) for leg in legs]
        if not all(sweep.is_complete for sweep in sweeps):
            return []
        if max(sweep.widest for sweep in sweeps) <= room:
            self.upper = min(self.upper, max(sweep.upper for sweep in sweeps))
        steps, self._links = sum(len(sweep.reached) for sweep in sweeps), len(landings[1])
        self._work_left -= steps * (_STEP + (len(graph.cells) + self._links / 4) * D)
        self._rounds += 1
        return sweeps

    def _affordable(self, graph: Transitions, priorities: Array) -> Indices:
        """The boxes to split next, as many as the budget and the memory allow."""
        chosen = np.flatnonzero(priorities > _SHARE * priorities.max())
        boxes = min(
            self._max_boxes - self.boxes - graph.made, (_MAX_HELD / (graph.held + self._links) - 1) * len(graph)
        )
        has_time = graph.work <= self._work_left and self._rounds < _MOST_ROUNDS
        return chosen[np.argsort(-priorities[chosen])[: max(int(boxes // PIECES), 0) * has_time]]
