"""Search the inputs of the box: for the largest error, and for the furthest state.

The fit is quick, and has gradients, so it stands in for the reader's system. That system then judges the finalists.
"""

import math

import numpy as np

from ...measure.worst_input import Race, worst_inputs
from ...systems.arguments import Array
from ...systems.domain import Domain, norm, norm_gradient
from ...systems.linear import constant_map
from ...systems.system import System
from .coordinates import Region
from .model import Model
from .obstacles import Escape, Obstacle
from .survey import Survey, simulate

_FORGOTTEN, _LONGEST_SEARCH = 0.05, 20_000  # The first is a share of the room around the runs.
_FINALISTS, _PUSHED, _PUSHES = 6, 24, (1.0, 1.0, 1.0, 0.5, 1.0, 0.3, 0.3, 0.1)


def hardest_inputs(g: System, f: System, start: Array, length: int, rng: np.random.Generator) -> Array:
    """Those that open the largest 2-norm between the states of g and f."""
    race = Race(g, f.select(np.eye(g.D)), start[None], start[None], Domain(g.D, g.E), p=2)
    return worst_inputs(race, length, 1 / 8, None, rng)[1][:_FINALISTS]


def searched_reach(model: Model, found: Survey, region: Region, g: System, L: float, T: float) -> tuple[float, float]:
    """Over all runs of up to T steps, the largest ‖z‖ and the least room to the region's edge. g is the fit.

    A run may creep outward for long after it seems to have settled. But by Lemma 43's argument, one that has stayed in
    the region is within 2Lⁿ of the run on its last n inputs alone. So n steps are searched, and that is taken off.
    """
    at, seen = region.at, float(region.room(region.at.to_z(found.states)).min())
    n = int(min(T, math.ceil(math.log(_FORGOTTEN * seen) / math.log(max(L, 0.5))) if L < 1 else T))
    if n > _LONGEST_SEARCH:
        raise Obstacle(
            f"No ball was found that the map sends into itself (A2-3), and with L = {L:.6g} the system forgets too "
            "slowly for a search to tell how far its runs go."
        )
    start, rng = at.to_z(model.x_init), np.random.default_rng(0)
    bred = hardest_inputs(g, constant_map(model.domain), start, min(n, found.inputs.shape[1]), rng)
    held = np.pad(bred, [(0, 0), (0, n - bred.shape[1]), (0, 0)], mode="edge")
    inputs = np.concatenate(
        [held[:2], np.multiply.outer([1, -1], np.ones(held.shape[1:])), _pushed(g, region, start, held, rng)]
    )
    z = at.to_z(np.vstack([found.states, *simulate(model, inputs)]))
    if (room := region.room(z).min() - 2 * L**n * (n < T)) < seen / 2:
        raise Escape(inputs)
    return float(norm(z, 2).max()), float(room)


def _pushed(g: System, region: Region, start: Array, v: Array, rng: np.random.Generator) -> Array:
    """Move each input towards the end of its range that sends the last state out: to each limit, and any way."""
    normals = region.slabs(0).normals
    faces = np.vstack([normals, -normals])[np.isfinite(region.limits[::-1]).ravel()]
    outward = np.vstack([rng.standard_normal((_PUSHED, g.D)), faces])
    v = np.concatenate([v, np.zeros((len(outward) - len(v), *v.shape[1:]))])
    best, least = v.copy(), np.full(len(v), np.inf)
    for step, share in enumerate(_PUSHES):
        z = g.trajectory(v, start[None])
        rooms, pull = np.nan_to_num(region.room(z).min(axis=1), nan=-np.inf), np.zeros_like(z)
        best[rooms < least], least = v[rooms < least], np.minimum(rooms, least)
        outward[:_PUSHED] = norm_gradient(z[:_PUSHED, -1], 2) if step else outward[:_PUSHED]
        pull[:, -1] = outward
        v = v + share * (np.sign(np.nan_to_num(g.backpropagate(v, start[None], z, pull))) - v)
    return best[np.r_[np.argsort(least[:_PUSHED])[:4], _PUSHED : len(v)]]
