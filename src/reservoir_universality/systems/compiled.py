"""Compile with Numba."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from .compile_cache import cache_on_disk

IS_COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

# Callers allocate every array, so there are no references to count. That makes code quicker to compile and to run.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def inlined(function: Callable[..., Any]) -> Any:
    """A part of compiled functions, which Python cannot call."""
    return numba.njit(function, forceinline=True, **_OPTIONS, no_cpython_wrapper=True)  # type: ignore[call-overload]


def compiled(function: Callable[..., Any], *constants: int) -> Any:
    """`numba.njit`, at the first call, without the GIL, and cached on disk. A closure names its `constants`."""
    if not IS_COMPILED:
        return np.errstate(all="ignore")(function)  # Compiled code overflows without a warning.
    function.__qualname__ = "_".join([function.__name__, *map(str, constants)])  # A cache file for each closure.
    dispatcher: Any = numba.njit(function, nogil=True, **_OPTIONS)
    cache_on_disk(dispatcher)
    return dispatcher


def on_stack(kind: Any, unit: int = 1) -> Any:
    """Makes room for a constant number of units of such numbers, which LLVM keeps in registers where they fit."""
    if not IS_COMPILED:
        return lambda length: np.zeros(length * unit, kind.name)

    def room_for(typing_context: Any, length: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            room = cgutils.alloca_once(builder, context.get_data_type(kind), length.literal_value * unit)
            room.align = 64
            return room

        return numba.types.CPointer(kind)(length), generate

    return intrinsic(prefer_literal=True)(room_for)


floats, indices = on_stack(numba.float64), on_stack(numba.int64)


def reading(ndim: int) -> Any:
    """The type of an array that may be read-only."""
    return numba.types.Array(numba.float64, ndim, "C", readonly=True)


def compiled_for(signature: tuple[Any, ...], function: Callable[..., Any], *constants: int) -> Any:
    """As `compiled`, at once. Read-only arrays and others then share one compilation."""
    dispatcher = compiled(function, *constants)
    if IS_COMPILED:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher
