"""Planes around the loose terms of g − f, on the children of a batch of boxes.

A term that is all but linear on a box joins a plane that the box hands down. The others stay on a list. Siblings share
their list, whose entries have a bit for each of them, so only a child that is split pays for a list of its own.
"""

from functools import cache
from typing import Any

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled
from ..systems.curves import ADDRESSED, RELU
from ..systems.lanes import LANES, add_to, bits_less, fma, splat, where_less
from ..systems.relaxation import RELAXATIONS
from ..systems.threads import spread, threads_for
from .boxes import CHILDREN, ORIGIN, REMAINDER, SLOPES, add_blame, add_plane, project
from .terms import Terms

# A box's columns: where its shared list starts, that list's length, its own bit and count of terms, and its plane.
_START, _LENGTH, _BIT, _COUNT, _PLANE = range(5)
_WEIGHT, _SCALE, _OFFSET, _CAP, _ROW = range(-5, 0)  # A term's columns, after its direction.
_SPARE_ROOM = 2**18
_CYCLES = 60  # For a term on all children of a box.


class LooseBounds:
    """The loose terms of one kind, which keep their state in the boxes' columns from `first` on.

    The terms that count as linear on a box miss that by `tolerance` at most, in all.
    """

    def __init__(self, terms: Terms, kind: int, first: int, tolerance: float) -> None:
        nodes, caps = terms.loose[kind]
        node, row = np.divmod(np.flatnonzero(nodes.weights != 0), terms.rows)
        direction, search = np.divmod(nodes.table[node], terms.searches)
        shapes = nodes.weights[node, row], *nodes.shapes[1:].take(node, axis=1), caps[node], row
        self._terms = np.column_stack([terms.directions.take(direction, axis=0), *shapes])
        self._counts = np.bincount(search, minlength=terms.searches)
        self._pool, self._used = search.argsort(kind="stable") << CHILDREN | 1, len(node)
        self._kind, self._tolerance = kind, tolerance
        self._plane = terms.rows, SLOPES + terms.directions.shape[1]
        self.columns = slice(first, first + _PLANE + self._plane[0] * self._plane[1])

    def start(self, roots: Array) -> None:
        own = roots[:, self.columns]
        own[:, _START], own[:, _LENGTH], own[:, _COUNT] = self._counts.cumsum() - self._counts, *[self._counts] * 2

    def counts(self, boxes: Array) -> Array:
        """How many terms each box has left."""
        return boxes[:, self.columns.start + _COUNT]

    @property
    def held(self) -> int:
        return self._used

    def make_room(self, parents: Array, waiting: Array) -> None:
        """For the lists of these parents. It drops the lists that no open box needs, if the pool is full."""
        needed = int(self.counts(parents).sum()) + len(parents)
        if self._used + needed <= len(self._pool):
            return
        lists = np.concatenate([boxes[:, self.columns][:, [_START, _LENGTH]] for boxes in (parents, waiting)])
        starts, first, place = np.unique(lists[:, 0] + (lists[:, 1] == 0) / 2, return_index=True, return_inverse=True)
        lengths = lists[first, 1].astype(np.int64)
        moved, self._used = lengths.cumsum() - lengths, int(lengths.sum())
        pool = np.empty(2 * (self._used + 2 * needed) + _SPARE_ROOM, np.int64)
        pool[: self._used] = self._pool[np.arange(self._used) + (starts.astype(np.int64) - moved).repeat(lengths)]
        self._pool, column = pool, self.columns.start + _START
        parents[:, column], waiting[:, column] = np.split(moved[place], [len(parents)])

    def add(self, parents: Array, centres: Array, radii: Array, sums: Array) -> None:
        lists = parents[:, self.columns.start : self.columns.start + _PLANE].astype(np.int64)
        ends = (lists[:, _COUNT] + 1).cumsum() + self._used
        self._lists = np.column_stack([ends - lists[:, _COUNT] - 1, ends])
        self._planes = parents[:, self.columns][:, _PLANE:].reshape(len(parents), *self._plane, 1).repeat(CHILDREN, 3)
        self._left = np.zeros((len(parents), CHILDREN))
        threads = threads_for(_CYCLES * (ends[-1] - self._used) * (1 if self._kind == RELU else 2))
        state = (self._pool, lists, self._lists, self._left, self._planes)
        arguments = (self._kind, self._terms, self._tolerance, *state, centres, radii, sums)
        spread(_adder(min(self._kind, ADDRESSED)), arguments, len(parents), threads)
        sums[:, :, : self._plane[1]] += self._planes
        self._used = int(ends[-1])

    def hand_down(self, children: Array) -> None:
        """To those children of the last batch that stay open."""
        own, (parent, child) = children[:, self.columns], np.divmod(children[:, ORIGIN].astype(np.int64), CHILDREN)
        own[:, [_START, _LENGTH]], own[:, _BIT], own[:, _COUNT] = self._lists[parent], child, self._left[parent, child]
        own[:, _PLANE:] = self._planes[parent, :, :, child].reshape(len(own), own.shape[1] - _PLANE)


@cache
def _adder(kind: int) -> Any:
    relax = RELAXATIONS[kind]

    def add_loose(
        address: int, terms: Array, tolerance: float,
        pool: Indices, lists: Indices, new_lists: Indices, left: Array, planes: Array,
        centres: Array, radii: Array, sums: Array, start: int, stop: int,
    ) -> None:  # fmt: skip
        """Each parent's new list begins at `new_lists[parent, 0]`, and its length goes beside that."""
        rows, Q = sums.shape[1], radii.shape[1]
        for b in range(start, stop):
            end = kept = new_lists[b, 0]
            for place in range(lists[b, _START], lists[b, _START] + lists[b, _LENGTH]):
                pool[np.uint64(end)] = entry = pool[np.uint64(place)]
                end += entry >> lists[b, _BIT] & 1
            spent = 0.0
            for row in range(rows):
                spent = planes[b, row, REMAINDER, 0] if planes[b, row, REMAINDER, 0] > spent else spent
            flat = (tolerance - spent) / (end - kept) if spent < tolerance else 0.0
            for place in range(kept, end):
                k, bits = np.uint64(pool[np.uint64(place)] >> CHILDREN), 0
                weight, scale, row = terms[k, _WEIGHT], terms[k, _SCALE], b * rows + int(terms[k, _ROW])
                for child in range(0, CHILDREN, LANES):
                    middle, half = project(terms, k, centres, radii, b, child)
                    argument = fma(scale, middle, terms[k, _OFFSET])
                    value, slope, remainder = relax(address, argument, splat(abs(scale) * half), terms[k, _CAP])
                    slope, remainder = slope * (weight * scale), remainder * abs(weight)
                    level, bends = value * weight - slope * middle, where_less(flat, remainder, 1.0, 0.0)
                    at, rests = row * sums.shape[2] * CHILDREN + child, 1.0 - bends
                    add_plane(sums, at, terms, k, Q, level * bends, slope * bends, remainder * bends)
                    add_blame(sums, at, terms, k, Q, remainder * (1.0 / half if half > 0.0 else 0.0))
                    at = row * planes.shape[2] * CHILDREN + child
                    add_plane(planes, at, terms, k, Q, level * rests, slope * rests, remainder * rests)
                    add_to(left, b * CHILDREN + child, bends)
                    bits |= bits_less(flat, remainder) << child
                pool[np.uint64(kept)] = np.int64(k) << CHILDREN | bits
                kept += bits != 0
            new_lists[b, 1] = kept - new_lists[b, 0]

    return compiled(add_loose, kind, LANES)
