"""The compiled table look-up behind `SplineReservoir`."""

import numpy as np

from ..systems.arguments import Array, Indices
from ..systems.compiled import compiled


@compiled(nogil=True)
def interpolate(z: Array, knots: Indices, table: Array) -> Array:
    """Two splines of each column of z (n, m), side by side in (n, 2m).

    Column k has its knots at 0, 1, …, knots[k] − 1, and their values in the next knots[k] rows of `table`.
    The splines are constant outside the knots.
    """
    n, m = z.shape
    out = np.empty((n, 2 * m))
    for row in range(n):
        first = 0
        for k in range(m):
            last = knots[k] - 1
            place = min(z[row, k], last) if z[row, k] > 0 else 0.0
            below = min(int(place), last - 1)
            i, share = np.uint64(first + below), place - below
            j = i + np.uint64(1)
            out[row, 2 * k] = table[i, 0] + share * (table[j, 0] - table[i, 0])
            out[row, 2 * k + 1] = table[i, 1] + share * (table[j, 1] - table[i, 1])
            first += knots[k]
    return out
