"""Branch and bound: split the boxes with the largest bounds, until none is above the level sought."""

from functools import lru_cache

import numpy as np

from ..systems.arguments import Array
from ..systems.domain import Domain, into_ball
from ..systems.system import System
from .boxes import CENTRE, CHILDREN, HALVINGS, HOPE, UPPER
from .difference import Difference

_MAX_HELD = 2**25  # Numbers kept for the open boxes, which bounds the memory.
# A round splits a third of the open boxes, or a few if that is more. Rounds grow slowly, so that a dive gets deep
# before the budget is spent. They leave the boxes whose excess is small beside the largest, which may yet close.
_SHARE, _BATCH, _GROWTH, _PROMISE = 3, 24, 1.4, 0.1
_BATCH_TERMS = 2**21
_DIVE, _PROBES = 2, 64
_SMALLEST_RADIUS = 2.0**-46


@lru_cache(maxsize=32)
def _first_guesses(domain: Domain) -> Array:
    """Fixed points inside the domain and on its edge. They set the scale; no bound rests on them."""
    return np.vstack([np.hstack(domain.sample(32, rng=edge, surface=bool(edge))) for edge in (0, 1)])


class Search:
    """`witness` is the point with the `best` distance between g and f so far, as they evaluate themselves."""

    def __init__(self, g: System, f: System, domain: Domain) -> None:
        self._g, self._f, self._domain, self.best, self.boxes = g, f, domain, -1.0, 0
        self._upper = np.inf
        self._try(_first_guesses(domain))

    def _try(self, points: Array) -> None:
        domain, D = self._domain, self._domain.D
        x, u = into_ball(points[:, :D], domain.S, domain.p), into_ball(points[:, D:], domain.I, domain.p)
        with np.errstate(invalid="ignore"):
            sizes = domain.norm(self._g.step(x, u) - self._f.step(x, u))
        if not sizes[best := sizes.argmax()] < np.inf:
            raise ValueError("g − f overflows on the domain, so its size cannot be bounded. Scale the weights down.")
        if sizes[best] > self.best:
            self.best, self.witness = float(sizes[best]), np.concatenate([x[best], u[best]])

    def enclose(
        self,
        difference: Difference,
        rtol: float,
        atol: float,
        threshold: float | None,
        max_boxes: float,
        max_terms: float,
    ) -> tuple[float, float, bool]:
        """The two ends, from this and earlier calls, and whether they are as close as was asked for."""
        Q, closed, terms, most = self._domain.Q, 0.0, 0.0, float(_BATCH)
        # The tables are fine enough for the tolerances, but a threshold can lie within their slack.
        floor = difference.rounding if threshold is None else difference.allowance

        def aims() -> tuple[float, float]:
            lower = max(self.best - 2 * difference.rounding, 0.0)
            level = lower + max(atol, rtol * lower) if threshold is None else threshold
            return lower, max(level, lower + 3 * (difference.rounding + floor))

        parents, halvings, (lower, level) = difference.roots(), 0, aims()
        waiting = parents[:0]
        while True:
            self.boxes, terms = self.boxes + len(parents) * 2**halvings, terms + difference.cost(parents)
            children, bound = difference.split(parents, waiting, halvings, level)
            leaders = np.concatenate([_largest(children[:, column], _PROBES) for column in (UPPER, HOPE)])
            if len(children):
                self._try(children[leaders, CENTRE + 3 * Q : CENTRE + 4 * Q] * difference.radii)
                lower, level = aims()

            boxes = np.concatenate([waiting, children])
            uppers = boxes[:, UPPER].copy()
            is_open = uppers > level
            closed = uppers.max(initial=max(closed, bound), where=~is_open)
            remaining = int(np.count_nonzero(is_open))
            if converged := not remaining or (threshold is not None and lower > threshold):
                break
            promising = int(np.count_nonzero(uppers - level >= _PROMISE * (uppers.max() - level)))
            affordable = min(
                (max_boxes - self.boxes) // CHILDREN, 1 + _BATCH_TERMS * len(boxes) // (difference.cost(boxes) + 1)
            )
            most = min(most * _GROWTH, max(_BATCH, remaining / _SHARE))
            batch = min(promising, int(most), int(affordable))
            if batch < 1 or terms > max_terms or difference.held + remaining * boxes.shape[1] > _MAX_HELD:
                break

            chosen = is_open
            if batch < remaining:
                if batch > _DIVE:  # Diving, into the smallest of the best new boxes, is what finds a narrow spike.
                    sizes = np.einsum("nq->n", children[:, CENTRE + Q : CENTRE + 2 * Q])
                    dive = len(waiting) + _largest(children[:, UPPER] * (1 - 1e-6 * sizes), _DIVE)
                    uppers[dive[is_open[dive]]] = np.inf
                chosen = np.zeros_like(is_open)
                chosen[_largest(uppers, batch)] = True
            waiting, parents, halvings = boxes.compress(is_open & ~chosen, 0), boxes.compress(chosen, 0), HALVINGS
            if parents[:, CENTRE + Q : CENTRE + 2 * Q].min() < _SMALLEST_RADIUS:
                break

        lower, self._upper = difference.at(self.witness), min(self._upper, float(boxes[:, UPPER].max(initial=closed)))
        return lower, max(lower, self._upper), bool(converged)


def _largest(values: Array, n: int) -> np.ndarray:
    return values.argpartition(-n)[-n:] if len(values) > n else np.arange(len(values))
