"""The function of a hidden node and its slope, in every lane at once.

The C library's exp and sin take one number at a time, which is about ten times slower than these series.
Each function takes `address`, the kind of an addressed sigmoid, so that all of those share one compilation.
"""

import math
from typing import Any

from . import lanes
from .compiled import inlined
from .curves import ADDRESSED, LINEAR, LOGISTIC, RELU, SINE, SLOPE, VALUE, ask
from .lanes import LANES, bits_less, clip, fma, load, magnitude, registers, splat, store, where_less

_EXP_SERIES = tuple((1 / math.factorial(k), 1 / math.factorial(k + 1)) for k in range(12, 0, -2))
_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))
# Constants in parts that are short enough for their products with a whole number to be exact.
_LN2 = 0.693147180369123816490, 1.90821492927058770002e-10
_PI = 3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21
_LARGEST_ANGLE = 1e6
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves no bits for a fraction.


@inlined
def _logistic(address: int, z: Any) -> Any:
    y = clip(z * -1.0, -708.0, 708.0)
    k = y * (1 / math.log(2)) + _ROUNDER - _ROUNDER
    r, series = fma(k, -_LN2[1], fma(k, -_LN2[0], y)), splat(0.0)
    for even, odd in _EXP_SERIES:  # Two terms at a time halve the chain of operations that wait for each other.
        series = fma(series, r * r, fma(odd, r, even))
    series = fma(series, r * r, r) + 1.0
    return where_less(z, -708.0, 0.0, 1.0 / fma(series, lanes.power_of_two(k), 1.0))


@inlined
def _shifted_sine(z: Any, half_turns: float) -> Any:
    """sin(z + π·half_turns), for 0 or ½."""
    k = fma(z, 1 / math.pi, half_turns) + _ROUNDER - _ROUNDER
    turned = half_turns - k
    r = fma(turned, _PI[2], fma(turned, _PI[1], fma(turned, _PI[0], z)))
    square, series = r * r, splat(0.0)
    for coefficient in _SINE_SERIES:
        series = fma(series, square, coefficient)
    is_odd = magnitude(fma(k * 0.5 + _ROUNDER - _ROUNDER, -2.0, k))
    value, far = fma(series * square, r, r) * fma(is_odd, -2.0, 1.0), bits_less(_LARGEST_ANGLE, magnitude(z))
    if not far:
        return value
    room, lane = registers(2), 0
    store(room, 0, value)
    store(room, LANES, z)
    while far >> lane:
        if far >> lane & 1:
            room[lane] = math.cos(room[LANES + lane]) if half_turns else math.sin(room[LANES + lane])
        lane += 1
    return load(room, 0)


@inlined
def ask_lanes(address: int, question: int, z: Any) -> Any:
    room = registers(1)
    store(room, 0, z)
    for lane in range(LANES):
        room[lane] = ask(address, question, room[lane])
    return load(room, 0)


@inlined
def _logistic_slope(address: int, z: Any, factor: Any) -> Any:
    value = _logistic(address, z)
    return value * (1.0 - value) * factor


# By kind: φ(z), and φ′(z) times a factor. A kernel compiles only the one that it takes.
VALUES = {
    RELU: inlined(lambda address, z: where_less(z, 0.0, 0.0, z)),
    SINE: inlined(lambda address, z: _shifted_sine(z, 0.0)),
    LINEAR: inlined(lambda address, z: z),
    LOGISTIC: _logistic,
    ADDRESSED: inlined(lambda address, z: ask_lanes(address, VALUE, z)),
}
SLOPES = {
    RELU: inlined(lambda address, z, factor: where_less(0.0, z, factor, 0.0)),
    SINE: inlined(lambda address, z, factor: _shifted_sine(z, 0.5) * factor),
    LINEAR: inlined(lambda address, z, factor: factor),
    LOGISTIC: _logistic_slope,
    ADDRESSED: inlined(lambda address, z, factor: ask_lanes(address, SLOPE, z) * factor),
}
