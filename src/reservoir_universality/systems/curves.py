"""The functions of a hidden node, as compiled code knows them: by a whole number, their kind.

Four kinds are written into the kernels. Any other sigmoid's kind is the address of a compiled function, so that it
needs no kernels of its own, and none of its code enters the cache.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from .arguments import Array
from .compiled import IS_COMPILED, compiled

RELU, SINE, LINEAR, LOGISTIC, ADDRESSED = range(5)  # From LOGISTIC on, all kinds are sigmoids.
VALUE, SLOPE, CURVATURE = range(3)  # What an addressed function is asked for.
LOGISTIC_CURVATURE = 0.0963  # max |σ″| = 1 / (6√3), rounded up
TAIL = float(np.exp(-24.0))


class Bend(NamedTuple):
    """Beyond ±`reach` a sigmoid is within TAIL of 0 or 1. `total` adds up the largest |σ″| of each unit bin."""

    reach: float
    total: float
    lipschitz: float


BENDS = {LOGISTIC: Bend(24.0, 0.84, 0.25)}  # From |σ″(y)| ≤ min(0.0963, exp(−|y|)).
_FUNCTIONS: dict[int, Any] = {}


def _ask(typing_context: Any, address: Any, question: Any, z: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.IntType(64), ir.DoubleType()])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return numba.float64(numba.int64, numba.int64, numba.float64), generate


ask: Any = intrinsic(_ask) if IS_COMPILED else lambda kind, question, z: _FUNCTIONS[kind](question, z)


@compiled
def _ask_in_place(kind: int, question: int, z: Array) -> None:
    for i in range(len(z)):
        z[i] = ask(kind, question, z[i])


def _ask_each(kind: int, question: int, z: Array) -> Array:
    _ask_in_place(kind, question, answers := z.flatten())
    return answers.reshape(z.shape)


_IN_NUMPY: dict[int, Callable[[Array], Array]] = {
    RELU: lambda z: np.maximum(z, 0.0),
    SINE: np.sin,
    LINEAR: np.positive,
    LOGISTIC: lambda z: (1 + np.tanh(z / 2)) / 2,
}


def evaluate(kind: int, z: Array) -> Array:
    return _IN_NUMPY[kind](z) if kind in _IN_NUMPY else _ask_each(kind, VALUE, z)


@cache
def register(name: str, value: Any, slope: Any, lipschitz: float, curvature: float) -> int:
    """The kind of this sigmoid. It is refused if a grid shows that it is not what it claims to be."""
    value, slope, curvature = *(numba.njit(f, error_model="numpy") for f in (value, slope)), float(curvature)

    def answer(question: int, z: float) -> float:
        return value(z) if question == VALUE else slope(z) if question == SLOPE else curvature

    try:
        function: Any = numba.cfunc("f8(i8, f8)")(answer) if IS_COMPILED else answer
    except numba.TypingError as error:
        raise ValueError(
            f"Numba cannot compile {name}'s value and slope. Make each a @staticmethod of z, without `self`, "
            "that calls nothing but `math`."
        ) from error
    _FUNCTIONS[kind := function.address if IS_COMPILED else id(function)] = function

    z = np.sinh(np.linspace(-32, 32, 6401)) / 4
    values, slopes = (_ask_each(kind, question, z) for question in (VALUE, SLOPE))
    if not (is_finite := np.isfinite(values + slopes)).all():
        at = min(z[~is_finite], key=abs)
        raise ValueError(f"{name}'s value or slope overflows at z = {at:.3g}. Write it with exp(−|z|) or tanh.")
    steps, rises, slack = np.diff(z), np.diff(values), 1e-13
    claims = {
        "rise from 0 to 1": (rises >= -slack).all() and 0 <= values[0] < 1e-3 and 0 <= 1 - values[-1] < 1e-3,
        f"keep to lipschitz = {lipschitz:g}": slopes.max() <= lipschitz + slack,
        f"keep to curvature = {curvature:g}": (np.abs(np.diff(slopes)) <= curvature * steps + slack).all(),
        "have its `slope` as derivative": (
            np.abs(rises - slopes[1:] * steps) <= curvature * steps**2 / 2 + slack
        ).all(),
    }
    if broken := [claim for claim, holds in claims.items() if not holds]:
        raise ValueError(f"The sigmoid {name} does not {', or '.join(broken)}.")
    reach = float(np.min(z[(z > 0) & (1 - values <= TAIL) & (values[::-1] <= TAIL)], initial=np.inf))
    BENDS[kind] = Bend(reach, curvature * (2 * reach + 2), lipschitz)
    return kind
