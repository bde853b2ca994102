"""Planes around the tables of g − f, on the children of a batch of boxes."""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled, indices
from ..systems.lanes import LANES, load, registers, store
from ..systems.tables import BLOCK, Tables, locate
from ..systems.threads import spread, threads_for
from .boxes import CHILDREN, SEARCH, add_blame, add_plane, project
from .terms import Terms

_WINDOWS = 4  # Of 1, 4, 16 and 64 knots.
_CYCLES = 100  # For a table on a child.


class TableBounds:
    """A table lies around its chord where that spans few knots and is tight, and otherwise within its exact range."""

    def __init__(self, terms: Terms, tables: Tables) -> None:
        direction, search = np.divmod(terms.names[terms.crowded], terms.searches)
        order, rows = search.argsort(kind="stable"), terms.rows
        firsts = search[order].searchsorted(np.arange(terms.searches + 1))
        # The largest value and negated value of each output, over the windows of knots that start at each piece.
        pieces, windows = tables.pieces.T, np.empty((_WINDOWS, 2, rows, len(tables.pieces)))
        with np.errstate(invalid="ignore"):
            windows[0, 0] = pieces[1 : 1 + rows] + pieces[1 + rows :] * pieces[0]
        np.negative(windows[0, 0], out=windows[0, 1])
        flat = windows.reshape(_WINDOWS, -1)
        for level in range(1, _WINDOWS):
            pairs = np.maximum(flat[level - 1, : -(step := 4 ** (level - 1))], flat[level - 1, step:])
            np.maximum(pairs[: -2 * step], pairs[2 * step :], out=flat[level, : -3 * step])
        self._arrays = (*tables, windows, terms.crowded[order], terms.directions[direction[order]], firsts)
        self.terms_for_a_box = len(order) / terms.searches

    def add(self, parents: Array, centres: Array, radii: Array, sums: Array) -> None:
        threads = threads_for(_CYCLES * CHILDREN * len(parents) * self.terms_for_a_box)
        spread(_add_tables, (*self._arrays, parents, centres, radii, sums), len(parents), threads)


@compiled
def _add_tables(
    pieces: Array, starts: Indices, spans: Array, buckets: np.ndarray,
    windows: Array, which: Indices, directions: Array, firsts: Indices,
    parents: Array, centres: Array, radii: Array, sums: Array, start: int, stop: int,
) -> None:  # fmt: skip
    rows, Q, room = sums.shape[1], radii.shape[1], registers(5)
    END, VALUE, SLOPE, REMAINDER, found = 0, 2 * LANES, 3 * LANES, 4 * LANES, indices(BLOCK)
    for task in range(start * CHILDREN, stop * CHILDREN, LANES):
        b, child = task // CHILDREN, task % CHILDREN
        for k in range(firsts[int(parents[b, SEARCH])], firsts[int(parents[b, SEARCH]) + 1]):
            middle, half = project(directions, k, centres, radii, b, child)
            store(room, END, middle - half)
            store(room, END + LANES, middle + half)
            locate(pieces, starts, spans, buckets, which[k], room, found, 2 * LANES)
            per_length = 0.5 / half if half > 0.0 else 0.0
            for row in range(rows):
                LEVELS, SLOPES = np.uint64(1 + row), np.uint64(1 + rows + row)
                for lane in range(LANES):
                    i, j, t = found[lane], found[LANES + lane], room[END + lane]
                    left = pieces[np.uint64(i), LEVELS] + pieces[np.uint64(i), SLOPES] * t
                    right = pieces[np.uint64(j), LEVELS] + pieces[np.uint64(j), SLOPES] * room[END + LANES + lane]
                    high, low = max(left, right), -min(left, right)
                    level = int(j - i > 4) + int(j - i > 16) + int(j - i > 64)
                    width, chord, above, below = 1 << 2 * level, (right - left) * per_length, 0.0, 0.0
                    for step in range(4):  # A window that is looked at twice costs less than a branch.
                        at = np.uint64(min(i + 1 + step * width, j + 1 - width))
                        high, low = max(high, windows[level, 0, row, at]), max(low, windows[level, 1, row, at])
                        excess = windows[0, 0, row, at] - left - chord * (pieces[at, 0] - t)
                        above, below = max(above, excess), min(below, excess)
                    for first in range(i + 257, j + 1, 64):
                        at = np.uint64(min(first, j - 63))
                        high, low = max(high, windows[level, 0, row, at]), max(low, windows[level, 1, row, at])
                    above, below = (above, below) if i < j else (0.0, 0.0)
                    is_chord = (i == j) | (level == 0) & (above - below <= 0.6 * (high + low))
                    room[VALUE + lane] = (left + right + below + above if is_chord else high - low) / 2
                    room[SLOPE + lane] = chord if is_chord else 0.0
                    room[REMAINDER + lane] = (above - below if is_chord else high + low) / 2
                place, slope = (b * rows + row) * sums.shape[2] * CHILDREN + child, load(room, SLOPE)
                remainder = load(room, REMAINDER)
                add_plane(sums, place, directions, k, Q, load(room, VALUE) - slope * middle, slope, remainder)
                add_blame(sums, place, directions, k, Q, remainder * (2.0 * per_length))
