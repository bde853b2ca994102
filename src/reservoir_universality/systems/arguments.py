"""The library's errors, and the checks that every public function applies to its arguments."""

import math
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


def require_memory(what: str, floats: int) -> None:
    if 8 * floats > MAX_BYTES:
        exponent = math.log10(8 * floats) - 30 * math.log10(2)
        size = f"{10**exponent:,.1f}" if exponent < 9 else f"10^{exponent:.0f}"
        raise TooLargeError(f"{what} is too large: it needs {size} GiB of memory, and the limit is 8 GiB.")


def count(name: str, value: Any, minimum: int = 1) -> int:
    """`value` as an int. A whole float such as 1e6 is welcome."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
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


def finite(name: str, value: ArrayLike) -> Array:
    """`value` as a float64 array without NaN or infinity; no copy if it is one already."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array, but its rows differ in length.") from error
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, but its type is {array.dtype}.")
    is_finite = np.isfinite(array)
    if np.count_nonzero(is_finite) != array.size:
        where = tuple(np.argwhere(~is_finite)[0].tolist()) if array.ndim else ()
        raise ValueError(f"{name} must be finite, but holds NaN or infinity: {array[where]} at index {where}.")
    return array.astype(np.float64, copy=False)


def frozen(name: str, value: ArrayLike, **axes: int | None) -> Array:
    """A read-only copy of `value`, with one keyword for each axis: its length, or None for any."""
    array = np.array(finite(name, value), order="C")
    lengths = list(axes.values())
    if array.ndim != len(axes) or any(n not in (None, m) for n, m in zip(lengths, array.shape, strict=True)):
        wanted = ", ".join(axis if n is None else f"{axis} = {n}" for axis, n in axes.items())
        raise ValueError(f"{name} must have shape ({wanted}), but its shape is {array.shape}.")
    array.flags.writeable = False
    return array


class Immutable:
    """Refuses assignment. Constructors call `_set`."""

    def _set(self, **values: object) -> None:
        self.__dict__.update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one in place of setting {name}.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)
