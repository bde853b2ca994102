"""g − f, prepared for branch and bound."""

import math
from collections.abc import Iterator

import numpy as np

from ..systems.arguments import Array
from ..systems.curves import LOGISTIC, evaluate
from ..systems.domain import Domain
from ..systems.ridges import RidgeSystem
from ..systems.system import Planes, System
from .boxes import CENTRE, CHILDREN, LEVEL, REMAINDER, SEARCH, SLOPES, UPPER, keep_open, split
from .loose_bounds import LooseBounds
from .table_bounds import TableBounds
from .terms import EPSILON, Terms

_PLANES = 2**19  # Entries of the largest table of planes that is formed at a time.
_FEW_SIGNS = 4  # The largest D at which a 1-norm is quicker to search as the largest of 2^(D − 1) signed sums.


def layout(domain: Domain) -> tuple[Array | None, tuple[int, int]]:
    """A matrix that mixes the outputs, if any, and the searches and the rows in each that the norm calls for.

    Where the norm is the largest of a few sizes, each has a search of its own. Otherwise one search has them all.
    """
    D = domain.D
    if domain.p == 1 and 1 < D <= _FEW_SIGNS:
        return 1.0 - 2 * (np.arange(2 ** (D - 1))[:, None] >> np.arange(D) & 1), (2 ** (D - 1), 1)
    return None, (D, 1) if domain.p == math.inf else (1, D)


class Formula:
    """g − f as the two maps write it, with an allowance for rounding."""

    def __init__(self, g: System, f: System, domain: Domain) -> None:
        self.domain, self.radii, D, Q = domain, domain.radii, domain.D, domain.Q
        forms = [(1.0, g), (-1.0, f)]
        self._layers = [(sign, form) for sign, form in forms if isinstance(form, RidgeSystem)]
        self._others = [(sign, form) for sign, form in forms if not isinstance(form, RidgeSystem)]
        self._offset = sum((sign * h.e for sign, h in self._layers), np.zeros(D))
        # What evaluating each output may lose, with its nodes added pairwise.
        self._blur = EPSILON * (4 * Q + 512) * sum((self._sizes(h) for _, h in self._layers), np.zeros(D))

    def _sizes(self, h: RidgeSystem) -> Array:
        """For each output, a bound for the numbers that arise in evaluating it."""
        sizes = np.einsum("kq,q->k", np.abs(h._directions.rows), self.radii)[h._directions.table] + np.abs(h.d)
        return np.einsum("dh,h->d", np.abs(h.A), sizes + (h.kind >= LOGISTIC)) + np.abs(h.e)

    def at(self, point: Array) -> float:
        """A lower bound for ‖g − f‖ₚ at one point [x; u], from the maps' formulas and not from any table."""
        x, u = point[None, : self.domain.D], point[None, self.domain.D :]
        total, rounding = self._offset.copy(), self._blur
        for sign, h in self._layers:
            hidden = evaluate(h.kind, np.einsum("hq,q->h", h.W, point) + h.d)
            total += sign * np.multiply(h.A, hidden, order="C").sum(axis=1)  # NumPy sums a row pairwise.
        for sign, system in self._others:
            value, blur = system.step(x, u)[0], system.enclose(point[None], 0 * point[None]).remainder[0]
            total, rounding = total + sign * value, rounding + blur + 512 * EPSILON * np.abs(value)
        return float(self.domain.norm(np.maximum(np.abs(total) - rounding, 0.0)))


class Difference(Formula):
    """Bounds ‖g − f‖ₚ on boxes of the scaled domain [−1, 1]^Q.

    Each `RidgeSystem` becomes `Terms`, to within `tolerance`. Any other map encloses itself.
    """

    def __init__(self, g: System, f: System, domain: Domain, tolerance: float) -> None:
        super().__init__(g, f, domain)
        Q, (self._mix, shape) = domain.Q, layout(domain)
        self._shape, gain = shape, shape[1] ** (1 / domain.p)
        terms = Terms(self._layers, self.radii, self._mix, shape, tolerance / gain)

        self._tables = TableBounds(terms, terms.tables) if terms.tables and len(terms.crowded) else None
        self._loose: list[LooseBounds] = []
        self._width = CENTRE + 4 * Q
        for kind in terms.loose:
            self._loose.append(LooseBounds(terms, kind, self._width, tolerance / gain / len(terms.loose)))
            self._width = self._loose[-1].columns.stop

        rounding = terms.rounding(Q) + self._searched(self._blur, True).max(axis=1)
        self._start = np.zeros((*shape, SLOPES + 2 * Q, 1))
        self._start[:, :, LEVEL, 0] = terms.constant + self._searched(self._offset)
        self._start[:, :, REMAINDER, 0] = (rounding + terms.slack)[:, None]
        self.rounding = gain * float(rounding.max())
        self.allowance = gain * float((rounding + terms.slack).max()) + tolerance * bool(self._loose)

    def _searched(self, outputs: Array, are_sizes: bool = False) -> Array:
        """(D, ...) as (searches, rows, ...)."""
        if self._mix is not None:
            outputs = (np.abs(self._mix) if are_sizes else self._mix) @ outputs
        return outputs.reshape(*self._shape, *outputs.shape[1:])

    def roots(self) -> Array:
        """The whole box, once for each search."""
        Q, boxes = self.domain.Q, np.zeros((self._shape[0], self._width))
        boxes[:, UPPER], boxes[:, SEARCH], boxes[:, CENTRE + Q : CENTRE + 2 * Q] = np.inf, np.arange(len(boxes)), 1.0
        for loose in self._loose:
            loose.start(boxes)
        return boxes

    def cost(self, boxes: Array) -> float:
        """How many terms these boxes have to look at, for each child."""
        tables = len(boxes) * self._tables.terms_for_a_box if self._tables else 0
        return tables + sum(loose.counts(boxes).sum() for loose in self._loose)

    @property
    def held(self) -> int:
        """The numbers in the lists of loose terms."""
        return sum(loose.held for loose in self._loose)

    def split(self, parents: Array, waiting: Array, halvings: int, level: float) -> tuple[Array, float]:
        """The children that meet the domain and may pass `level`, and a bound on the other children.

        `waiting` are the other open boxes, whose lists must be kept.
        """
        parts = [self._keep(*planes, self.domain.p, level) for planes in self._planes(parents, waiting, halvings)]
        children, closed = zip(*parts, strict=True)
        return np.concatenate(children) if parts[1:] else children[0], max(closed)

    def enclose_children(self, parents: Array, waiting: Array, halvings: int) -> tuple[Array, Planes]:
        """All children, in order, and planes around g − f on them. One search must have all outputs, as for p = 2."""
        children, parts, (D, Q) = [], [], (self.domain.D, self.domain.Q)
        for some, centres, radii, sums, born in self._planes(parents, waiting, halvings):
            parts.append(np.moveaxis(sums[:, :, : SLOPES + Q, :born], 3, 1).copy().reshape(-1, D, SLOPES + Q))
            children.append(self._keep(some, centres, radii, sums, born, math.inf, -1.0)[0])
        boxes, planes = np.concatenate(children), np.concatenate(parts)
        value = planes[:, :, LEVEL] + np.einsum("ndq,nq->nd", planes[:, :, SLOPES:], boxes[:, CENTRE : CENTRE + Q])
        return boxes, Planes(value, planes[:, :, SLOPES:] / self.radii, planes[:, :, REMAINDER])

    def _planes(
        self, parents: Array, waiting: Array, halvings: int
    ) -> Iterator[tuple[Array, Array, Array, Array, int]]:
        """For a few parents at a time: they, their children's centres, radii and sums, and how many each has."""
        for loose in self._loose:
            loose.make_room(parents, waiting)
        height = 1 + _PLANES // (CHILDREN * self._start[0].size * (self._shape[0] if self._others else 1))
        for first in range(0, len(parents), height):
            some, born = parents[first : first + height], 2**halvings
            centres, radii = np.empty((len(some), self.domain.Q, CHILDREN)), np.empty((len(some), self.domain.Q))
            split(some, halvings, centres, radii)
            search = some[:, SEARCH].astype(np.int64)
            sums = self._start[search].repeat(CHILDREN, 3)
            if self._tables:
                self._tables.add(some, centres, radii, sums)
            for loose in self._loose:
                loose.add(some, centres, radii, sums)
            if self._others:
                self._add_others(search, centres[:, :, :born], radii, sums[..., :born])
            yield some, centres, radii, sums, born

    def _keep(
        self, parents: Array, centres: Array, radii: Array, sums: Array, born: int, p: float, level: float
    ) -> tuple[Array, float]:
        children = np.empty((len(parents) * born, self._width))
        kept, closed = keep_open(parents, centres, radii, sums, born, self.domain.D, p, level, children)
        for loose in self._loose:
            loose.hand_down(children[:kept])
        return children[:kept], closed

    def _add_others(self, search: np.ndarray, centres: Array, radii: Array, sums: Array) -> None:
        n, Q, born = centres.shape
        # Scaling rounds the boxes, and must leave no gaps between them.
        centre = centres.swapaxes(1, 2).reshape(-1, Q) * self.radii
        radius = ((radii + 2 * EPSILON) * self.radii).repeat(born, axis=0)

        def own(outputs: Array, are_sizes: bool = False) -> Array:
            """(D, n·born) as each parent's rows (n, rows, born)."""
            return self._searched(outputs, are_sizes).reshape(*self._shape, n, born)[search, :, np.arange(n)]

        for sign, system in self._others:
            value, slope, remainder = (part.T for part in system.enclose(centre, radius))  # The boxes come last.
            shifts = np.multiply(slope, centre.T[:, None], order="C")
            rounding = (64 + 4 * Q) * EPSILON * (np.abs(value) + np.abs(shifts).sum(axis=0))
            level, remainder = own(sign * (value - shifts.sum(axis=0))), own(remainder + rounding, True)
            sums[:, :, LEVEL] += level
            sums[:, :, REMAINDER] += remainder
            for i in range(Q):
                sums[:, :, SLOPES + i] += own(slope[i] * (sign * self.radii[i]))
            sums[:, :, SLOPES + Q :] += (remainder / radii.sum(axis=1)[:, None, None])[:, :, None]
