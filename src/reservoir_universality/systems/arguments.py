"""The library's errors, and the checks that every public function applies to its arguments."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Seed: TypeAlias = int | np.random.Generator | None

MAX_BYTES = 8 * 2**30


class HypothesisError(ValueError):
    """The arguments are well formed, but break a hypothesis of the result that was asked for."""


class TooLargeError(ValueError):
    """The request needs more than 8 GiB, or lists a set that is too large to list."""


def require_memory(what: str, floats: float) -> None:
    """Refuse a job whose peak of new memory, counted in float64 numbers, passes the limit."""
    if 8 * floats > MAX_BYTES:
        exponent = math.log10(8 * floats) - 30 * math.log10(2)
        size = f"{10**exponent:,.1f}" if exponent < 9 else f"10^{exponent:.0f}"
        limit = f"{MAX_BYTES / 2**30:g} GiB"
        raise TooLargeError(f"{what} is too large: it needs about {size} GiB of memory, and the limit is {limit}.")


def require_kind(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, but it is a {type(value).__name__}.")


def count(name: str, value: Any, minimum: int = 1) -> int:
    """`value` as an int. A whole float such as 1e6 is welcome."""
    whole = isinstance(value, Integral) or (_is_finite(value) and value % 1 == 0)
    if isinstance(value, bool) or not whole or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, but {name} = {value!r}.")
    return int(value)


def nonnegative(name: str, value: Any) -> float:
    if not (_is_finite(value) and value >= 0):
        raise ValueError(f"{name} must be a finite number of at least 0, but {name} = {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not (_is_finite(value) and value > 0):
        raise ValueError(f"{name} must be a finite, positive number, but {name} = {value!r}.")
    return float(value)


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def real(name: str, value: ArrayLike) -> Array:
    """`value` as a float64 array; no copy if it is one already. A masked or missing entry is refused."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    require_memory(f"{name}, as an array,", entries(value))
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array, but its rows differ in length.") from error
    if (where := _first_masked(value, array.ndim)) is not None:
        raise ValueError(f"{name} has a masked entry at index {where}. Fill in the gaps, or leave those steps out.")
    if array.dtype == object:  # What pandas makes of a table with nullable columns.
        for where, entry in np.ndenumerate(array):
            if not isinstance(entry, Real):
                raise ValueError(f"{name} must hold real numbers, with none missing, but has {entry!r:.60} at {where}.")
    elif array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, but its type is {array.dtype}.")
    return array.astype(np.float64, copy=False)


def entries(value: Any) -> int:
    """How many numbers an array or a nested list holds, without a look at each."""
    if isinstance(value, list | tuple | range):
        return len(value) and len(value) * entries(value[0])
    return math.prod(getattr(value, "shape", ()))


def _first_masked(value: Any, ndim: int) -> tuple[int, ...] | None:
    """`np.asarray` drops a mask, also from the rows of a list, and leaves the fill values."""
    if isinstance(value, Sequence) and ndim > 1:
        found = ((i, _first_masked(row, ndim - 1)) for i, row in enumerate(value))
        return next(((i, *where) for i, where in found if where is not None), None)
    return tuple(np.argwhere(np.ma.getmask(value))[0].tolist()) if np.ma.is_masked(value) else None


def finite(name: str, value: ArrayLike) -> Array:
    """As `real`, and without NaN or infinity."""
    array = real(name, value)
    require_memory(name, array.size // 8)
    is_finite = np.isfinite(array)
    if np.count_nonzero(is_finite) != array.size:
        where = tuple(np.argwhere(~is_finite)[0].tolist()) if array.ndim else ()
        raise ValueError(f"{name} must be finite, but holds NaN or infinity: {array[where]} at index {where}.")
    return array


def shaped(name: str, value: ArrayLike, **axes: int | None) -> Array:
    """As `finite`, with one keyword for each axis: its length, or None for any."""
    array, lengths = finite(name, value), list(axes.values())
    if array.ndim != len(axes) or any(n not in (None, m) for n, m in zip(lengths, array.shape, strict=True)):
        wanted = ", ".join(axis if n is None else f"{axis} = {n}" for axis, n in axes.items())
        raise ValueError(f"{name} must have shape ({wanted}), but its shape is {array.shape}.")
    return array


def frozen(name: str, value: ArrayLike, **axes: int | None) -> Array:
    """As `shaped`, and a read-only copy."""
    array = shaped(name, value, **axes)
    require_memory(f"A copy of {name}", array.size)
    array = np.array(array, order="C")
    array.flags.writeable = False
    return array
