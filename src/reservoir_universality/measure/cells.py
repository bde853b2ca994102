"""A tree of cells over the states, which is fine only where that is needed."""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled, indices

_DEEPEST = 1024  # Bounds the stack of a walk down the tree.
_GRAIN = 0.25  # A box does not look into cells that are smaller than this share of it.


class Cells:
    """Cell 0 is [−1, 1]^D. A cell's halves, across its longest side, are `halves[cell]` and the next; 0 is none."""

    def __init__(self, D: int) -> None:
        self.centres, self.radii, self.halves = np.zeros((1, D)), np.ones((1, D)), np.zeros(1, np.int64)

    def __len__(self) -> int:
        return len(self.halves)

    def around(self, centres: Array, radii: Array, within: Indices) -> Indices:
        """The smallest cell around each box, which halving made out of the cell `within`. The tree grows to fit."""
        cells, open_ = within.copy(), np.arange(len(within))
        while True:
            axes = self.radii[cells[open_]].argmax(axis=1)
            fits = radii[open_, axes] < self.radii[cells[open_], axes]
            if not fits.any():
                return cells
            open_, axes = open_[fits], axes[fits]
            at = cells[open_]
            self._halve(np.unique(at[self.halves[at] == 0]))
            cells[open_] = self.halves[at] + (centres[open_, axes] > self.centres[at, axes])

    def _halve(self, leaves: Indices) -> None:
        radii = self.radii[leaves]
        steps = radii / 2 * (np.arange(radii.shape[1]) == radii.argmax(axis=1)[:, None])
        centres = np.stack([self.centres[leaves] - steps, self.centres[leaves] + steps], axis=1)
        self.halves[leaves] = len(self) + 2 * np.arange(len(leaves))
        self.centres = np.concatenate([self.centres, centres.reshape(-1, radii.shape[1])])
        self.radii = np.concatenate([self.radii, (radii - steps).repeat(2, axis=0)])
        self.halves = np.concatenate([self.halves, np.zeros(2 * len(leaves), np.int64)])

    def covering(self, centres: Array, radii: Array) -> tuple[Indices, Indices]:
        """Cells that cover each box's part of cell 0: those of box b are `cells[starts[b] : starts[b + 1]]`."""
        starts, cells = np.zeros(len(centres) + 1, np.int64), np.empty(8 * len(centres), np.int64)
        arguments = self.centres, self.radii, self.halves, np.ascontiguousarray(centres), np.ascontiguousarray(radii)
        _cover(*arguments, starts, cells)
        if starts[-1] > len(cells):
            _cover(*arguments, starts, cells := np.empty(starts[-1], np.int64))
        return starts, cells[: starts[-1]]

    def holding(self, points: Array) -> tuple[Indices, Indices]:
        """The same for points."""
        return self.covering(points, np.full(points.shape, 2.0**-50))

    def empty(self, columns: int) -> tuple[Array, Indices]:
        """Values that are −∞ in every cell, and their causes, which are −1."""
        return np.full((len(self), columns), -np.inf), np.full((len(self), columns), -1)

    def share(self, values: Array, causes: Indices) -> tuple[Array, Indices]:
        """For each cell, the largest of the `values` (cells, columns) of all cells that overlap it, and its cause.

        The arguments change too: each cell takes on what the cells around it have.
        """
        shared = np.empty_like(values), np.empty_like(causes)
        _share(self.halves, values, causes, *shared)
        return shared


@compiled
def _cover(
    middles: Array, sides: Array, halves: Indices, centres: Array, radii: Array, starts: Indices, cells: Indices
) -> None:
    """It only counts those that do not fit in `cells`."""
    waiting, found, D = indices(_DEEPEST), 0, centres.shape[1]
    for b in range(len(centres)):
        grain = 0.0
        for i in range(D):
            grain = max(grain, _GRAIN * radii[b, i])
        waiting[0], held = 0, 1
        while held:
            held -= 1
            cell, meets, is_inside, side = waiting[held], True, True, 0.0
            for i in range(D):
                apart = abs(middles[cell, i] - centres[b, i])
                meets &= apart <= radii[b, i] + sides[cell, i]
                is_inside &= apart <= radii[b, i] - sides[cell, i]
                side = max(side, sides[cell, i])
            if meets and halves[cell] and not is_inside and side > grain and held + 2 <= _DEEPEST:
                waiting[held], waiting[held + 1] = halves[cell], halves[cell] + 1
                held += 2
            elif meets:
                if found < len(cells):
                    cells[found] = cell
                found += 1
        starts[b + 1] = found


@compiled
def take_in(
    new: Array, starts: Indices, cells: Indices, pad: float, first: int, values: Array, causes: Indices
) -> bool:
    """Raise the values of each box's cells to `pad` above its `new` ones, if those are larger. Did any grow?

    The cause is then the box's number, counted from `first`.
    """
    grew = False
    for b in range(len(new)):
        for k in range(new.shape[1]):
            for place in range(starts[b], starts[b + 1]):
                cell = np.uint64(cells[np.uint64(place)])
                if new[b, k] > values[cell, k]:
                    values[cell, k], causes[cell, k], grew = new[b, k] + pad, first + b, True
    return grew


@compiled
def _share(halves: Indices, values: Array, causes: Indices, shared: Array, shared_causes: Indices) -> None:
    """A cell comes before its halves, so one pass goes down the tree and another up."""
    for cell in range(len(halves)):
        for half in range(halves[cell], halves[cell] + 2 * (halves[cell] > 0)):
            for k in range(values.shape[1]):
                if values[cell, k] > values[half, k]:
                    values[half, k], causes[half, k] = values[cell, k], causes[cell, k]
    for cell in range(len(halves) - 1, -1, -1):
        half = halves[cell]
        for k in range(values.shape[1]):
            if half:
                larger = half + (shared[half + 1, k] > shared[half, k])
                shared[cell, k], shared_causes[cell, k] = shared[larger, k], shared_causes[larger, k]
            else:
                shared[cell, k], shared_causes[cell, k] = values[cell, k], causes[cell, k]
