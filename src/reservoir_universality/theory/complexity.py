"""Section 7.4: shattering, counted on finite tables of hypotheses."""

import itertools

import numpy as np

from ..systems.arguments import Array, TooLargeError, finite

_MAX_CASES = 5_000_000


def sign_patterns(values: Array, thresholds: Array | float) -> int:
    """How many sign patterns the hypotheses give on K inputs, where `values` is (hypotheses, K).

    They shatter the inputs (Definition 49) when the count is 2^K.

    >>> sign_patterns(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), thresholds=0.5)
    4
    """
    return len(np.unique(finite("values", values) >= thresholds, axis=0))


def largest_shattered(values: Array) -> int:
    """The pseudo-dimension (Definition 50) of a table (hypotheses, inputs), by trying every subset and threshold.

    >>> largest_shattered(np.array([[0, 0], [1, 1], [2, 2], [3, 3]]))
    1
    """
    values = finite("values", values)
    splits = [values[:, k] >= np.unique(values[:, k])[1:, None] for k in range(values.shape[1])]
    # Each survivor is a shattered set's last input, and the labels that it gives the hypotheses.
    survivors, size = [(-1, np.zeros((1, len(values)), dtype=np.int64))], 0
    while True:
        if sum(len(labels) for _, labels in survivors) * values.size > _MAX_CASES:
            raise TooLargeError(f"A table of shape {values.shape} is too large to search in full. Use fewer entries.")
        grown = []
        for (last, labels), k in itertools.product(survivors, range(len(splits))):
            if k > last:
                finer = (2 * labels[:, None] + splits[k]).reshape(-1, len(values))
                distinct = 1 + np.count_nonzero(np.diff(np.sort(finer, axis=1), axis=1), axis=1)
                if (whole := distinct == 2 ** (size + 1)).any():
                    grown.append((k, finer[whole]))
        if not grown:
            return size
        survivors, size = grown, size + 1
