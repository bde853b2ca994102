"""Follow the errors that can occur in each cell forward in time, and the blame for the largest back."""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled
from ..systems.domain import norm
from .cells import take_in
from .legs import Leg
from .transitions import Transitions

_LEAST_WEIGHT = 0.25  # A box in the past decides which states are reached, even if its error is forgotten.


class Sweep:
    """`reached[t]` has the errors in each cell after t steps. Once steps count, it keeps those of earlier ones too.

    When a step adds nothing, the set is invariant, and serves for all later steps. So that this happens, an error that
    grows is rounded outwards, by a `slack` that is shared among the steps. If it `is_complete` within `most` steps,
    `upper` bounds the norm of each error that counts, and `widest` each coordinate of any error.
    """

    def __init__(
        self, graph: Transitions, landings: tuple[Indices, Indices], leg: Leg, p: float, slack: float, most: int
    ) -> None:
        self.graph, self.leg, self._landings, self._p, D = graph, leg, landings, p, len(leg.start)
        errors, causes = graph.cells.empty(2 * D)
        errors[graph.cells.holding(leg.start[None] / graph.window)[1]] = leg.errors
        self.reached: list[Array] = []
        self._causes: list[Indices] = []
        self._images, self.widest, self._pad, self.is_complete = np.empty_like(graph.steps.limits), 0.0, 0.0, True
        for t in range(most):
            shared = graph.cells.share(errors, causes)
            self.reached.append(shared[0])
            self._causes.append(shared[1])
            self.widest = max(self.widest, widest := self._images_of(t, self._images))
            if t + 1 >= leg.skipped + leg.counted:
                break
            if t < leg.skipped:
                errors, causes = graph.cells.empty(2 * D)
            pad = 0.0 if t < leg.skipped else slack * widest / (t + 1 - leg.skipped)
            if not take_in(self._images, *landings, pad, 0, errors, causes) and t >= leg.skipped:
                break
            self._pad = max(self._pad, pad)
        else:
            self.is_complete = False
        self._ends = np.maximum(np.maximum(self._images[:, :D], self._images[:, D:]), 0.0)
        self._sizes = norm(self._ends, p)
        self.upper = float(self._sizes.max())

    def _images_of(self, t: int, images: Array) -> float:
        steps = self.graph.steps
        return _step(self.reached[t], self.graph.boxes.cell, steps.limits, steps.offset, steps.cap, steps.gain, images)

    def priorities(self, level: float, share: float) -> Array:
        """For each box on the way to an error above `level`, its size times its weight in that error; else 0.

        It looks no further back than could give this `share` of the largest. No bound rests on these.
        """
        graph, sizes, images = self.graph, self.graph.sizes, self._images.copy()
        demands, priorities = np.ones((len(graph), images.shape[1] + 1)), np.zeros(len(graph))
        shares = 1.0 if self._p == np.inf else np.tile((self._ends + 1e-300) / (self._sizes[:, None] + 1e-300), 2)
        demands[:, :-1], boxes = -level * shares, (graph.boxes.cell, graph.steps.limits, graph.steps.gain, sizes)
        t, skipped, inherited = len(self.reached) - 1, self.leg.skipped, graph.cells.empty(demands.shape[1])[0]

        def is_spent(asked: Array) -> bool:
            return bool(max(asked[:, -1].max(), 0.0) * sizes.max() <= share * priorities.max())

        while True:
            asked, causes = graph.cells.empty(demands.shape[1])
            _ask(self.reached[t], *boxes, images, demands, self._pad, priorities, asked)
            if t >= skipped:  # Each of these steps may start from what the skipped ones left.
                np.maximum(inherited, asked, out=inherited)
                if t == skipped or is_spent(asked):
                    t, asked = skipped, inherited
            if not t or is_spent(asked):
                return priorities
            self._images_of(t := t - 1, images)
            _gather(graph.cells.share(asked, causes)[0], *self._landings, demands)

    def leaders(self, t: int) -> tuple[Indices, Indices, Indices]:
        """The boxes that give the largest errors in the step from time t.

        With each come the side of its own cell that it needs, and the cell where it gives them; that is 0 at the end.
        """
        graph, D = self.graph, self._ends.shape[1]
        if t + 1 < len(self.reached):
            goal, side = np.nonzero((self._causes[t + 1] >= 0) & (graph.cells.halves == 0)[:, None])
            box = self._causes[t + 1][goal, side]
        else:
            box = np.argsort(-self._sizes)[: len(graph.cells) // 4 + 1]
            goal, side = np.zeros_like(box), self._images[box].argmax(axis=1)
        pulls = graph.steps.gain[box, side % D] * np.where(side < D, 1.0, -1.0)[:, None]
        return box, np.hstack([pulls, -pulls]).argmax(axis=1), goal


@compiled
def _step(before: Array, cell: Indices, limits: Array, offset: Array, cap: Array, gain: Array, images: Array) -> float:
    """Each box's new errors, which are empty if it is not reached, and the largest of their sides."""
    D, widest = gain.shape[1], 0.0
    for b in range(len(cell)):
        c = np.uint64(cell[b])
        for i in range(D):
            high, low, is_met = offset[b, i], offset[b, D + i], True
            for k in range(D):
                top, bottom = min(before[c, k], limits[b, k]), -min(before[c, D + k], limits[b, D + k])
                is_met &= bottom <= top
                high += max(gain[b, i, k] * top, gain[b, i, k] * bottom)
                low -= min(gain[b, i, k] * top, gain[b, i, k] * bottom)
            images[b, i] = min(high, cap[b, i]) if is_met else -np.inf
            images[b, D + i] = min(low, cap[b, D + i]) if is_met else -np.inf
            widest = max(widest, images[b, i], images[b, D + i])
    return widest


@compiled
def _gather(asked: Array, starts: Indices, cells: Indices, demands: Array) -> None:
    """The most that is asked of the cells where each box lands."""
    for b in range(len(demands)):
        for k in range(demands.shape[1]):
            most = -np.inf
            for place in range(starts[b], starts[b + 1]):
                most = max(most, asked[np.uint64(cells[np.uint64(place)]), k])
            demands[b, k] = most


@compiled
def _ask(
    before: Array, cell: Indices, limits: Array, gain: Array, sizes: Array,
    images: Array, demands: Array, pad: float, priorities: Array, asked: Array,
) -> None:  # fmt: skip
    """A demand is a negated ceiling for each side, and a weight. A box above one asks its own cell for as much."""
    D = gain.shape[1]
    for b in range(len(cell)):
        for side in range(2 * D):
            excess, c, i, steepness = images[b, side] + demands[b, side], cell[b], side % D, 0.0
            if not excess > 0.0:
                continue
            priorities[b] = max(priorities[b], demands[b, 2 * D] * sizes[b])
            for k in range(D):
                steepness += abs(gain[b, i, k])
            for k in range(D):
                end = k + D * ((gain[b, i, k] < 0.0) == (side < D))
                ceiling = min(before[c, end], limits[b, end]) - excess / max(steepness, 1.0) - pad
                asked[c, end] = max(asked[c, end], -ceiling)
            asked[c, 2 * D] = max(asked[c, 2 * D], demands[b, 2 * D] * max(steepness, _LEAST_WEIGHT))
