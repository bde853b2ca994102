"""Section 7.4: shattering, counted on finite tables of hypotheses."""

import itertools

import numpy as np

from ..systems.arguments import Array, TooLargeError, finite, require_memory, shaped

_MAX_CASES, _MAX_PROGRAMMED = 5_000_000, 12


def sign_patterns(values: Array, thresholds: Array | float) -> int:
    """How many sign patterns the hypotheses give on K inputs.

    Parameters
    ----------
    values : array_like
        Of shape (hypotheses, K).
    thresholds : float or array_like
        One, or one for each input.

    Returns
    -------
    int
        The hypotheses shatter the inputs (Definition 49) when this is 2^K.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.sign_patterns(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), thresholds=0.5)
    4
    """
    values, thresholds = shaped("values", values, hypotheses=None, K=None), finite("thresholds", thresholds)
    if thresholds.shape not in ((), (1,), values.shape[1:]):
        raise ValueError(f"Give one threshold, or one for each of {values.shape[1]} inputs, not {thresholds.shape}.")
    packed = np.ascontiguousarray(np.packbits(values >= thresholds, axis=1))
    return len(np.unique(packed.view(f"V{packed.shape[1]}")))


def linear_sign_patterns(states: Array) -> int:
    """How many strict sign patterns all linear readouts give on K inputs. Each pattern is a linear programme.

    Parameters
    ----------
    states : array_like
        The state that each input leads to, of shape (K, states).

    Returns
    -------
    int
        At most 2^K.

    Raises
    ------
    TooLargeError
        If K is above 12.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.linear_sign_patterns(np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]))
    6
    """
    from scipy.optimize import linprog

    states = shaped("states", states, K=None, states=None)
    K = len(states)
    if K > _MAX_PROGRAMMED:
        raise TooLargeError(f"The 2^{K} patterns are too many to try. Use at most {_MAX_PROGRAMMED} inputs.")
    require_memory("The linear programme", 5 * states.size)
    # The solver's tolerances are absolute. Scaling an input changes no sign, and nor does another basis of states.
    for axis in (0, 1):
        sizes = np.abs(states).max(axis=axis, keepdims=True)
        states = states / np.where(sizes > 0, sizes, 1.0)
    basis, strengths, _ = np.linalg.svd(states, full_matrices=False)
    states = basis * (strengths > K * np.finfo(float).eps * strengths[0])
    patterns = (np.array(signs)[:, None] for signs in itertools.product((-1, 1), repeat=K))
    return sum(
        linprog(np.zeros(len(strengths)), -signs * states, -np.ones(K), bounds=(None, None)).success
        for signs in patterns
    )


def largest_shattered(values: Array) -> int:
    """The pseudo-dimension (Definition 50) of a table (hypotheses, inputs), by trying every subset and threshold.

    Parameters
    ----------
    values : array_like
        Each hypothesis's value on each input.

    Returns
    -------
    int
        The size of the largest shattered set of inputs.

    Raises
    ------
    TooLargeError
        If the table is too large to search in full.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.largest_shattered(np.array([[0, 0], [1, 1], [2, 2], [3, 3]]))
    1
    """
    values = shaped("values", values, hypotheses=None, inputs=None)
    require_memory(f"The search of a table of shape {values.shape}", 3 * len(values) * values.size)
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
