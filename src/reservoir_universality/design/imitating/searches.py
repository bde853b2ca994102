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
_FINALISTS, _PUSHED, _LEVELS, _PUSHES = 6, 24, 65, 16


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


def _pushed(g: System, region: Region, start: Array, bred: Array, rng: np.random.Generator) -> Array:
    """Inputs that send the state far out: towards each limit, and the four best of many other ways.

    Each begins as the best of some constant inputs. Then every entry follows the sign of its gradient, with a stride of
    its own that shrinks when the sign turns, since the best input need not lie on the edge of the box.
    """
    normals, (_, n, E) = region.slabs(0).normals, bred.shape
    faces = np.vstack([normals, -normals])[np.isfinite(region.limits[::-1]).ravel()]
    outward = np.vstack([norm_gradient(rng.standard_normal((_PUSHED, g.D)), 2), faces])
    levels = (np.linspace(-1, 1, _LEVELS)[:, None] if E == 1 else rng.uniform(-1, 1, (_LEVELS, E)))[:, None].repeat(
        n, 1
    )
    v = levels[np.nan_to_num(g.trajectory(levels, start[None])[:, -1] @ outward.T).argmax(axis=0)]
    v[: len(bred)] = bred
    best, furthest, strides, before = v.copy(), np.full(len(v), -np.inf), np.ones_like(v), np.zeros_like(v)
    for push in range(_PUSHES):
        z = np.nan_to_num(g.trajectory(v, start[None]))
        heights = np.r_[norm(z[:_PUSHED], 2), np.einsum("ntd,nd->nt", z[_PUSHED:], faces)].max(axis=1)
        best[heights > furthest], furthest = v[heights > furthest], np.maximum(heights, furthest)
        if push > 2:
            outward[:_PUSHED] = norm_gradient(z[:_PUSHED, -1], 2)
        pull = np.zeros_like(z)
        pull[:, -1] = outward
        signs = np.sign(np.nan_to_num(g.backpropagate(v, start[None], z, pull)))
        strides = np.minimum(strides * np.where(signs * before < 0, 0.45, 1.1), 1.0)
        v, before = np.clip(v + strides * signs, -1.0, 1.0), signs
    return best[np.r_[np.argsort(-furthest[:_PUSHED])[:4], _PUSHED : len(v)]]
