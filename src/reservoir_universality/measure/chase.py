"""Send real trajectories through the boxes that an enclosure finds worst."""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.domain import Domain, into_ball
from ..systems.system import System
from .cells import Cells, take_in
from .sides import sides_of
from .sweeps import Sweep
from .worst_input import Race

_TRIES, _MOST_TRIALS = 8, 2**21  # For each box in a step, and in all.
_FINALISTS = 8


def chase(race: Race, f: System, sweep: Sweep, priorities: Array, rng: np.random.Generator) -> Array:
    """Inputs (n, length, E) with large errors. Each cell keeps the trajectory that is furthest out on each side."""
    graph, leg, domain, steps = sweep.graph, sweep.leg, race.domain, len(sweep.reached)
    width, first, stop = min(1 + _MOST_TRIALS // steps, 64 + len(graph) // 8), 0, len(leg.pasts)
    (x, s), parents = np.empty((2, stop + steps * width, domain.D)), np.full(stop + steps * width, -1)
    inputs, s[:stop] = np.empty((len(x), domain.E)), leg.start
    x[:stop] = [race.states_of_g(u)[-1] for u in leg.pasts]
    for t in range(steps):
        if t <= leg.skipped:
            (errors, holders), counted = graph.cells.empty(2 * domain.D), stop
        new = slice(first, stop)
        take_in(sides_of(s[new] - x[new]), *graph.cells.holding(s[new] / graph.window), 0.0, first, errors, holders)
        box, side, goal = _tries(sweep, t, priorities, width, rng)
        parent = _parents(graph.cells, graph.cells.share(errors, holders)[1], graph.boxes.cell[box], side, rng)
        if not t:  # All share one cell, and the worst need not be one that is furthest out.
            parent[::2] = rng.integers(stop, size=len(parent[::2]))
        box, goal, parent = (column[parent >= 0] for column in (box, goal, parent))
        if not len(box):
            break
        u, aimed = graph.inputs(box, rng), np.flatnonzero(goal * (rng.random(len(box)) < 0.5))
        if len(aimed):
            misses = graph.cells.centres[goal[aimed]] * graph.window - f.step(s[parent[aimed]], u[aimed])
            u[aimed] = _steered(u[aimed], graph.boxes.slope[box[aimed], :, domain.D :], misses, domain)
        new = slice(first := stop, stop := stop + len(box))
        parents[new], inputs[new], x[new], s[new] = parent, u, race.g.step(x[parent], u), f.step(s[parent], u)

    found = [leg.pasts[0]]
    for end in counted + np.argsort(-domain.norm(s[counted:stop] - x[counted:stop]))[:_FINALISTS]:
        lineage = [end]
        while parents[lineage[-1]] >= 0:
            lineage.append(parents[lineage[-1]])
        found.append(np.vstack([leg.pasts[lineage.pop()], inputs[lineage[::-1]]]))
    length = max(race.washout + 1, *map(len, found))
    return np.array([np.pad(u, [(0, length - len(u)), (0, 0)]) for u in found])


def _tries(sweep: Sweep, t: int, priorities: Array, width: int, rng: np.random.Generator) -> list[Indices]:
    """Random ones of the sweep's leaders. Half are on the way to an error that is too large."""
    leaders = sweep.leaders(t)
    n, blamed = min(_TRIES * len(leaders[0]), width), np.flatnonzero(priorities[leaders[0]])
    picks = rng.integers(len(leaders[0]) or 1, size=n)
    if len(blamed):
        picks[::2] = rng.choice(blamed, len(picks[::2]))
    return [column[picks] for column in leaders]


def _parents(cells: Cells, holders: Indices, cell: Indices, side: Indices, rng: np.random.Generator) -> Indices:
    """The trajectories that these cells hold, or −1. Where the enclosure overreaches, only neighbours hold any."""
    parents = holders[cell, side]
    moved = np.flatnonzero((parents < 0) | (rng.random(len(cell)) < 0.2))
    jumps = rng.standard_normal((len(moved), cells.radii.shape[1])) * 2 ** rng.uniform(0, 4, (len(moved), 1))
    starts, found = cells.holding((cells.centres[cell[moved]] + cells.radii[cell[moved]] * jumps).clip(-1, 1))
    parents[moved] = holders[found[starts[:-1]], side[moved]]
    return parents


def _steered(u: Array, slopes: Array, misses: Array, domain: Domain) -> Array:
    """The inputs, after a step of steepest descent on how far their new states miss a goal, which can be narrow."""
    way = np.einsum("nde,nd->ne", slopes, misses)
    moves = np.einsum("nde,ne->nd", slopes, way)
    lengths = np.einsum("ne,ne->n", way, way) / (np.einsum("nd,nd->n", moves, moves) + 1e-300)
    return into_ball(u + lengths[:, None] * way, domain.I, domain.p)
