"""g − f, prepared for branch and bound."""

import math

import numpy as np

from ..systems.arguments import Array
from ..systems.curves import LOGISTIC, RELU, evaluate
from ..systems.domain import Domain, norm
from ..systems.ridges import RidgeSystem
from ..systems.system import System
from ..systems.threads import spread, threads_for
from .boxes import CENTRE, LENGTH, LOWER, OUTPUT, START, UPPER, bound_boxes, range_tree, repack
from .tables import Nodes, magnitudes, normalise, tabulate

_EPSILON = 2.0**-52
_PLANES = 2**19  # Entries of the largest table of planes that is formed at a time.


class Difference:
    """Bounds ‖g − f‖ₚ on boxes of the scaled domain [−1, 1]^Q.

    Each `RidgeSystem` becomes tables, to within `tolerance`. Any other map encloses itself.
    """

    def __init__(self, g: System, f: System, domain: Domain, tolerance: float) -> None:
        self.domain, self.radii, D, Q = domain, domain.radii, domain.D, domain.Q
        forms = [(1.0, g), (-1.0, f)]
        self._layers = [(sign, form) for sign, form in forms if isinstance(form, RidgeSystem)]
        self._others = [(sign, form) for sign, form in forms if not isinstance(form, RidgeSystem)]
        parts = [normalise(sign * h.A, h.W, h.d, h.kind, self.radii) for sign, h in self._layers]
        parts = parts or [normalise(np.zeros((D, 0)), np.zeros((0, Q)), np.zeros(0), RELU, self.radii)]
        nodes = Nodes._make(np.concatenate(columns) for columns in zip(*parts, strict=True))
        self._constant = sum((sign * h.e for sign, h in self._layers), np.zeros(D))
        self._tables, self._smooth = tabulate(nodes, tolerance / D ** (1 / domain.p))
        self._tree = range_tree(self._tables.values)
        self._outputs = np.concatenate([self._tables.output, self._smooth.output])

        # ReLU tables use compensated sums. Every other term adds one rounding to a plain sum.
        sizes = np.bincount(nodes.output, magnitudes(nodes), D) + sum(np.abs(h.e) for _, h in self._layers)
        additions = np.bincount(self._outputs, minlength=D) + np.bincount(nodes.output, nodes.kind != RELU, D)
        self._rounding = _EPSILON * (additions + 4 * Q + 512) * sizes
        self._allowance = self._rounding + np.bincount(self._tables.output, self._tables.slack, D)
        sigmoids = np.bincount(self._smooth.output, np.abs(self._smooth.weight) * (self._smooth.kind >= LOGISTIC), D)
        self._flat = min(1e-2, max(tolerance / (sigmoids.sum() or 1.0), _EPSILON))
        self._allowance += sigmoids * self._flat
        self.rounding = float(domain.norm(self._rounding))
        self.allowance = float(domain.norm(self._allowance))

        # In the maximum norm the outputs can be searched one at a time.
        self._rows = 1 if domain.p == math.inf else D
        self._pool = np.argsort(self._outputs, kind="stable").astype(np.int32)
        self._used = len(self._pool)
        self._has_corners = domain.p < math.inf and max(D, domain.E) > 1

    def roots(self) -> Array:
        """The whole box, once for each search."""
        Q, searches = self.domain.Q, self.domain.D // self._rows
        boxes = np.zeros((searches, CENTRE + 2 * Q + self._rows * (Q + 1)))
        lengths = np.bincount(self._outputs // self._rows, minlength=searches)
        boxes[:, UPPER], boxes[:, OUTPUT] = np.inf, np.arange(searches)
        boxes[:, START], boxes[:, LENGTH] = np.cumsum(lengths) - lengths, lengths
        boxes[:, CENTRE + Q : CENTRE + 2 * Q] = 1.0
        boxes[:, CENTRE + 3 * Q :: Q + 1] = self._constant.reshape(searches, self._rows)
        return boxes

    def bound(self, boxes: Array, waiting: Array) -> tuple[Array, Array]:
        """The boxes that meet the domain, with their bounds filled in, and a point of the domain in each.

        `waiting` are the other open boxes, whose lists must outlive a repacking of the pool.
        """
        Q = self.domain.Q
        probes = boxes[:, CENTRE : CENTRE + Q].copy()
        if self._has_corners:
            nearest = np.sign(probes) * np.maximum(np.abs(probes) - boxes[:, CENTRE + Q : CENTRE + 2 * Q], 0.0)
            meets = np.ones(len(boxes), dtype=bool)
            for ball in (slice(0, self.domain.D), slice(self.domain.D, Q)):
                inner, outer = norm(nearest[:, ball], self.domain.p), norm(probes[:, ball], self.domain.p)
                meets &= inner <= 1
                # The norm is convex, so this share of the way to the centre is still in the ball.
                share = np.divide(1 - inner, outer - inner, out=np.ones(len(boxes)), where=outer > np.maximum(inner, 1))
                probes[:, ball] = nearest[:, ball] + (share * (1 - 1e-15))[:, None] * (probes - nearest)[:, ball]
            boxes, probes = boxes[meets], probes[meets]

        lengths = boxes[:, LENGTH].astype(np.int64)
        work = int(lengths.sum())
        if self._used + work > len(self._pool):
            fresh = np.empty(2 * (2 * work + int(waiting[:, LENGTH].sum())) + 2**16, np.int32)
            self._used = repack(boxes, self._pool, fresh, repack(waiting, self._pool, fresh, 0))
            self._pool = fresh
        offsets, self._used = np.cumsum(lengths) - lengths + self._used, self._used + work

        ends = np.empty((len(boxes), self._rows, 2))
        terms = (self._tables, self._tree, self._smooth, self._enclose_others(boxes, probes), self._allowance)
        spread(
            bound_boxes,
            (boxes, probes, self._pool, offsets, *terms, self._flat, ends),
            len(boxes),
            threads_for(80 * work),
        )
        sizes = ends[:, 0] if self._rows == 1 else self.domain.norm(ends.swapaxes(1, 2))
        # A parent's bound holds for its children too. It also replaces a NaN from overflow.
        boxes[:, UPPER], boxes[:, LOWER] = np.fmin(boxes[:, UPPER], sizes[:, 0]), sizes[:, 1]
        return boxes, probes

    def _enclose_others(self, boxes: Array, probes: Array) -> Array:
        D, Q = self.domain.D, self.domain.Q
        if not self._others:
            return np.empty((0, 1, Q + 3))
        if len(boxes) > max(1, _PLANES // (D * Q)):
            halves = zip(np.array_split(boxes, 2), np.array_split(probes, 2), strict=True)
            return np.concatenate([self._enclose_others(*half) for half in halves])
        # Scaling rounds the boxes, and must leave no gaps between them.
        centre = boxes[:, CENTRE : CENTRE + Q] * self.radii
        radius = (boxes[:, CENTRE + Q : CENTRE + 2 * Q] + 2 * _EPSILON) * self.radii
        x, u = np.split(probes * self.radii, [D], axis=1)
        others = np.zeros((len(boxes), D, Q + 3))
        for sign, system in self._others:
            planes = system.enclose(centre, radius)
            others[..., :Q] += sign * planes.slope * self.radii
            others[..., Q] += sign * planes.value
            others[..., Q + 1] += planes.remainder + 64 * _EPSILON * np.abs(planes.value)
            others[..., Q + 2] += sign * system.step(x, u)
        return others if self._rows == D else others[np.arange(len(boxes)), boxes[:, OUTPUT].astype(int), None]

    def at(self, point: Array) -> float:
        """A lower bound for ‖g − f‖ₚ at one point [x; u], from the maps themselves and not from the tables."""
        x, u = point[None, : self.domain.D], point[None, self.domain.D :]
        total, rounding = self._constant.copy(), 0.0 * self._constant
        for sign, h in self._layers:
            hidden = evaluate(h.kind, np.einsum("hq,q->h", h.W, point) + h.d)
            total += sign * np.multiply(h.A, hidden, order="C").sum(axis=1)  # NumPy sums a row pairwise.
        for sign, system in self._others:
            value, blur = system.step(x, u)[0], system.enclose(point[None], 0 * point[None]).remainder[0]
            total, rounding = total + sign * value, rounding + blur + 512 * _EPSILON * np.abs(value)
        return float(self.domain.norm(np.maximum(np.abs(total) - self._rounding - rounding, 0.0)))
