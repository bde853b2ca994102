"""One step of two systems, enclosed on boxes of f's state s, the input u and the error e = s − x.

The step is (s, e) → (f(s, u), f(s, u) − g(s − e, u)). Only the smooth g sees e, so the new error is nearly linear in
the old. f enters as g minus the difference, whose small values a range of f alone would drown.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.domain import ROUNDING, Domain, into_ball, norm
from ..systems.system import Planes, System, Unsupported
from .boxes import CENTRE
from .cells import Cells
from .difference import Difference
from .maps import forms_to_enclose
from .sides import in_pieces, middle_and_half, opposite, sides_of
from .terms import EPSILON

_HALVINGS = 2
PIECES = 2**_HALVINGS  # Of a box that is split.
_SMALLEST_RADIUS = 2.0**-40
_NEW_BOX, _TERM = 60, 2  # The work for a box, and for each term on it, in units of one box in one sweep.


class Boxes(NamedTuple):
    """Boxes of (s, u), with a plane around f on each."""

    rows: Array  # As `Difference` has them.
    cell: Indices  # Around the box's states.
    value: Array  # (n, D)
    slope: Array  # (n, D, Q)
    remainder: Array  # (n, D)
    bend: Array  # (n,): the part of the remainders that g's own plane adds


class Steps(NamedTuple):
    """On a box whose errors are within `limits`, the new error is within `offset` + `gain`·e, and within `cap`."""

    limits: Array  # (n, 2D), as sides
    offset: Array
    cap: Array
    gain: Array  # (n, D, D)
    landing: Array  # (n, D): how far the new state can be from f's `value`
    looseness: Array  # (n, 2): of the new error, from the width in (s, u) and from that in e


_Table = TypeVar("_Table", Boxes, Steps, Planes)


def _rows_of(table: _Table, which: Indices) -> _Table:
    return type(table)(*(column.take(which, axis=0) for column in table))  # type: ignore[arg-type]


def _stacked(tables: Sequence[_Table]) -> _Table:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


class Transitions:
    """Boxes that hold every step that can occur while g's state is within `hull`, and f's within ±`window`.

    `made` counts the boxes so far, and `work` their cost.
    """

    def __init__(self, g: System, f: System, domain: Domain, hull: Array, window: float, tolerance: float) -> None:
        self._g, self._domain, self._hull, self.window = g, domain, hull, window
        around = Domain(domain.D, domain.E, window, domain.I, p=2)
        self._difference = Difference(*forms_to_enclose(g, f, around), around, tolerance)
        self._scales, self._blur = around.radii, (64 + 8 * domain.Q) * EPSILON
        self.cells, self.made, self.work = Cells(domain.D), 0, 0.0
        root, limits = self._difference.roots(), np.full((1, 2 * domain.D), np.inf)
        self.boxes, self.steps = self._children(root, root[:0], np.zeros(1, np.int64), limits, 0)

    def __len__(self) -> int:
        return len(self.boxes.rows)

    @property
    def held(self) -> int:
        """How many numbers it holds."""
        return sum(column.size for column in (*self.boxes, *self.steps)) + self._difference.held

    @property
    def sizes(self) -> Array:
        """What each box leaves open about the new state and the new error. It is 0 if the box cannot be split."""
        radii = self.boxes.rows[:, CENTRE + self._domain.Q : CENTRE + 2 * self._domain.Q]
        sizes = np.einsum("nd->n", self.steps.landing) + np.einsum("nk->n", self.steps.looseness)
        return sizes * (np.asfortranarray(radii).min(axis=1) > _SMALLEST_RADIUS)

    def landings(self) -> tuple[Indices, Indices]:
        """The cells that each box can step into, as `Cells.covering` lists them."""
        return self.cells.covering(self.boxes.value / self.window, self.steps.landing / self.window)

    def inputs(self, which: Indices, rng: np.random.Generator) -> Array:
        """A random input in each of these boxes, often on its edge, and moved into the ball."""
        domain = self._domain
        centres, radii = (part[:, domain.D :] for part in self._extents(self.boxes.rows.take(which, axis=0)))
        return into_ball(centres + radii * rng.uniform(-1.5, 1.5, radii.shape).clip(-1, 1), domain.I, domain.p)

    def refine(self, chosen: Indices, reached: Array) -> None:
        """Split the chosen boxes. Drop all that lies outside `reached`, the errors that can occur in each cell."""
        boxes, steps = self.boxes, self.steps
        limits = np.minimum(steps.limits, reached.take(boxes.cell, axis=0))
        is_kept, chosen = _are_boxes(limits), chosen[_are_boxes(limits[chosen])]
        is_kept[chosen] = False
        kept = np.flatnonzero(is_kept)
        # A plane's remainder goes with the square of the width.
        widths, radii = limits[chosen].sum(axis=1), self._extents(boxes.rows[chosen])[1]
        narrowing = widths / (steps.limits[chosen].sum(axis=1) + 1e-300)
        is_wide = steps.looseness[chosen, 1] * narrowing**2 > steps.looseness[chosen, 0]
        is_wide &= widths > 2 * radii[:, : self._domain.D].sum(axis=1)
        wide, coarse = chosen[is_wide], chosen[~is_wide]

        staying, parts = _rows_of(boxes, np.concatenate([kept, wide.repeat(PIECES)])), [_rows_of(steps, kept)]
        if len(wide):
            parts.append(self._steps(_rows_of(boxes, wide.repeat(PIECES)), in_pieces(limits[wide], PIECES)))
        if len(coarse):
            born = self._children(boxes.rows[coarse], staying.rows, boxes.cell[coarse], limits[coarse], _HALVINGS)
            staying, parts = _stacked([staying, born[0]]), [*parts, born[1]]
        self.boxes, self.steps, self.made = staying, _stacked(parts), self.made + PIECES * len(chosen)

    def _extents(self, rows: Array) -> tuple[Array, Array]:
        """The centres and radii in (s, u). Scaling rounds the boxes, and must leave no gaps between them."""
        Q = self._domain.Q
        radii = rows[:, CENTRE + Q : CENTRE + 2 * Q] + 2 * EPSILON
        return rows[:, CENTRE : CENTRE + Q] * self._scales, radii * self._scales

    def _around_g(self, centres: Array, radii: Array) -> Planes:
        self.work += len(centres) * (_NEW_BOX + self._g.floats_to_run(1, 1) / 8)
        D, Q = self._domain.D, self._domain.Q
        empty = Planes(np.zeros((0, D)), np.zeros((0, D, Q)), np.zeros((0, D)))
        return Planes(*self._g.enclose(centres, radii)) if len(centres) else empty

    def _children(
        self, parents: Array, waiting: Array, cells: Indices, limits: Array, halvings: int
    ) -> tuple[Boxes, Steps]:
        domain, D, Q = self._domain, self._domain.D, self._domain.Q
        self.work += _TERM * self._difference.cost(parents)
        rows, gap = self._difference.enclose_children(parents, waiting, halvings)
        centres, radii = self._extents(rows)
        possible = sides_of(centres[:, :D], radii[:, :D] + self._blur * self.window) + opposite(self._hull)
        limits = np.minimum(limits.repeat(2**halvings, axis=0), possible)
        nearest = norm(np.maximum(np.abs(centres[:, D:]) - radii[:, D:], 0.0), domain.p)
        met = np.flatnonzero(_are_boxes(limits) & (nearest <= domain.I * (1 + ROUNDING)))
        rows, gap, centres, radii = rows[met], _rows_of(gap, met), centres[met], radii[met]

        own, scaled = self._around_g(centres, radii), rows[:, CENTRE + Q : CENTRE + 2 * Q]
        cell = self.cells.around(rows[:, CENTRE : CENTRE + D], scaled[:, :D], cells[met >> halvings])
        sizes = np.abs(own.value) + np.abs(gap.value) + own.spread(radii) + gap.spread(radii) + self.window
        remainder = own.remainder + gap.remainder + self._blur * sizes
        boxes = Boxes(rows, cell, own.value - gap.value, own.slope - gap.slope, remainder, own.remainder.sum(axis=1))
        steps, blame = self._steps(boxes, limits[met]), rows[:, CENTRE + 2 * Q : CENTRE + 3 * Q]
        # g counts both at s and at s − e.
        bends = boxes.bend + steps.looseness[:, 1]
        blame += np.abs(own.slope).sum(axis=1) * self._scales + (bends / scaled.sum(axis=1))[:, None]
        in_state = np.maximum(blame[:, :D], np.abs(steps.gain).sum(axis=1) * self.window)
        blame[:, :D] = in_state.max(axis=1, keepdims=True)  # So that the states are halved as the cells are.
        return boxes, steps

    def _steps(self, boxes: Boxes, limits: Array) -> Steps:
        D, (centres, radii), (middle, half) = self._domain.D, self._extents(boxes.rows), middle_and_half(limits)
        landing, reach = Planes(boxes.value, boxes.slope, boxes.remainder).spread(radii), radii.copy()
        centres[:, :D] -= middle
        reach[:, :D] += half + self._blur * self.window
        own = self._around_g(centres, reach)
        gain, spread = np.ascontiguousarray(own.slope[:, :, :D]), own.spread(reach)
        blur = self._blur * (np.abs(own.value) + spread + np.abs(gain).sum(axis=2) * self.window)
        slack = Planes(boxes.value, boxes.slope - own.slope, boxes.remainder + own.remainder + blur).spread(radii)
        offset = sides_of(boxes.value - own.value - np.einsum("nij,nj->ni", gain, middle), slack)
        if not np.isfinite(offset).all():
            raise Unsupported("The systems overflow on the states that may be reached. Take a shorter T.")
        cap = sides_of(boxes.value, landing) + np.minimum(sides_of(-own.value, spread + blur), opposite(self._hull))
        from_errors = np.maximum(own.remainder.sum(axis=1) - boxes.bend, 0.0)
        looseness = np.column_stack([slack.sum(axis=1) - from_errors, from_errors])
        return Steps(limits, offset, cap, gain, landing, looseness)


def _are_boxes(sides: Array) -> np.ndarray:
    return np.asfortranarray(middle_and_half(sides)[1]).min(axis=1) >= 0
