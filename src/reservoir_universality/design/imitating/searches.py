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
from ...theory.extension import FittedSystem
from .coordinates import Coordinates
from .model import Model
from .obstacles import Escape, Obstacle
from .survey import Survey, simulate

WIDEST_REACH = 0.975
_FORGOTTEN, _LONGEST_SEARCH = 0.002, 20_000
_FINALISTS, _PUSHED, _PUSHES = 6, 32, (1.0, 1.0, 1.0, 0.5, 1.0, 0.3, 0.3, 0.1)


def hardest_inputs(g: System, f: System, start: Array, length: int, rng: np.random.Generator) -> Array:
    """Those that open the largest 2-norm between the states of g and f."""
    race = Race(g, f.select(np.eye(g.D)), start[None], start[None], Domain(g.D, g.E), p=2)
    return worst_inputs(race, length, 1 / 8, None, rng)[1][:_FINALISTS]


def searched_reach(model: Model, found: Survey, at: Coordinates, g: FittedSystem, T: float) -> float:
    """The largest ‖z‖ of any run of up to T steps.

    A run may creep outward for long after it seems to have settled. But by Lemma 43's argument, one that has stayed in
    the ball is within 2Lⁿ of the run on its last n inputs alone, up to the residual. So n steps are searched.
    """
    n = int(min(T, math.ceil(math.log(_FORGOTTEN) / math.log(max(g.L, 0.5))) if g.L < 1 else T))
    if n > _LONGEST_SEARCH:
        raise Obstacle(
            f"No ball was found that the map sends into itself (A2-3), and with L = {g.L:.6g} the system forgets too "
            "slowly for a search to tell how far its runs go."
        )
    start, rng = at.to_z(model.x_init), np.random.default_rng(0)
    bred = hardest_inputs(g, constant_map(g.domain), start, min(n, found.inputs.shape[1]), rng)
    held = np.pad(bred, [(0, 0), (0, n - bred.shape[1]), (0, 0)], mode="edge")
    inputs = np.concatenate([held[:2], _pushed(g, start, held, rng)])
    reach = max(norm(at.to_z(x), 2).max() for x in (simulate(model, inputs), found.states))
    if n < T:
        reach += 2 * g.L**n + 2 * g.residual / (1 - g.L)
    if reach > WIDEST_REACH:
        raise Escape(inputs)
    return float(reach)


def _pushed(g: System, start: Array, v: Array, rng: np.random.Generator) -> Array:
    """Move each input towards the end of its range that sends the last state further out, at first any way."""
    outward = rng.standard_normal((_PUSHED, g.D))
    v, best = np.concatenate([v, np.zeros((_PUSHED - len(v), *v.shape[1:]))]), []
    for step, share in enumerate(_PUSHES):
        z = g.trajectory(v, start[None])
        sizes, pull = np.nan_to_num(norm(z, 2).max(axis=1), nan=np.inf), np.zeros_like(z)
        best += [(sizes[j], v[j]) for j in np.argsort(-sizes)[:2]]
        pull[:, -1] = norm_gradient(z[:, -1], 2) if step else outward
        v = v + share * (np.sign(np.nan_to_num(g.backpropagate(v, start[None], z, pull))) - v)
    return np.array([each for _, each in sorted(best, key=lambda pair: -pair[0])[:_FINALISTS]])
