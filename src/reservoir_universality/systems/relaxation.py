"""Enclose an activation, and a sum of them, between two parallel planes.

Each of `RELAXATIONS` gives (value, slope, remainder) such that |φ(middle + s) − value − slope·s| ≤ remainder for
|s| ≤ half, in every lane. A ReLU stops rising at `cap`, which makes it a ramp.
"""

from functools import cache
from typing import Any

import numpy as np

from .arguments import Array
from .compiled import compiled, inlined
from .curves import ADDRESSED, CURVATURE, LINEAR, LOGISTIC, RELU, SINE, SLOPE, VALUE, ask
from .lane_curves import SLOPES, VALUES, ask_lanes
from .lanes import LANES, bits_less, clip, fma, load, magnitude, splat, store, where_less

_CHUNK = 2**16  # Entries of the largest table of boxes by nodes.
_sine, _times_cosine, _logistic = VALUES[SINE], SLOPES[SINE], VALUES[LOGISTIC]


@inlined
def _ramp(address: int, middle: Any, half: Any, cap: float) -> tuple:
    """Around the chord, whose slope cancels against those of other ramps. A range would not."""
    left, right = middle - half, middle + half
    low, high = clip(left, 0.0, cap), clip(right, 0.0, cap)
    slope = where_less(left, right, (high - low) / (right - left), 0.0)
    below, above = slope * (clip(0.0, left, right) - left), slope * (right - clip(cap, left, right))
    return (low + high + above - below) * 0.5, slope, (above + below) * 0.5


@inlined
def _around_parabola(value: Any, curvature: Any, third: Any, half: Any) -> tuple:
    """The value and remainder of a tangent, from φ″ at the middle and a bound for |φ‴|. It is moved half way up."""
    bend = curvature * half * half * 0.25
    return value + bend, fma(third * half, half * half * (1 / 6), magnitude(bend))


@inlined
def _tangent_or_range(value: Any, slope: Any, remainder: Any, low: Any, high: Any) -> tuple:
    spread = (high - low) * 0.5
    value = where_less(remainder, spread, value, (low + high) * 0.5)
    return value, where_less(remainder, spread, slope, 0.0), where_less(remainder, spread, remainder, spread)


@inlined
def _sinusoid(address: int, middle: Any, half: Any, cap: float) -> tuple:
    sine, one = _sine(address, middle), splat(1.0)
    value, remainder = _around_parabola(sine, sine * -1.0, one, half)
    return _tangent_or_range(value, _times_cosine(address, middle, one), remainder, splat(-1.0), one)


@inlined
def _logistic_step(address: int, middle: Any, half: Any, cap: float) -> tuple:
    value = _logistic(address, middle)
    slope = value * (1.0 - value)
    # |σ‴| ≤ min(⅛, σ′), and σ′ grows by a factor of at most exp(half), which is below 1 + half + 1.1·half² up to 2.
    growth = fma(fma(half, 1.1, 1.0), half, 1.0)
    third = where_less(2.0, half, 0.125, clip(slope * growth, 0.0, 0.125))
    value, remainder = _around_parabola(value, slope * fma(value, -2.0, 1.0), third, half)
    if not bits_less(2.0, half):
        return value, slope, remainder
    low, high = _logistic(address, middle - half), _logistic(address, middle + half)
    return _tangent_or_range(value, slope, remainder, low, high)


@inlined
def _addressed_step(address: int, middle: Any, half: Any, cap: float) -> tuple:
    value, slope = ask_lanes(address, VALUE, middle), ask_lanes(address, SLOPE, middle)
    low, high = ask_lanes(address, VALUE, middle - half), ask_lanes(address, VALUE, middle + half)
    return _tangent_or_range(value, slope, half * half * (ask(address, CURVATURE, 0.0) / 2), low, high)


RELAXATIONS = {
    RELU: _ramp,
    SINE: _sinusoid,
    LINEAR: inlined(lambda address, middle, half, cap: (middle, splat(1.0), splat(0.0))),
    LOGISTIC: _logistic_step,
    ADDRESSED: _addressed_step,
}


@cache
def _relax_each(kind: int) -> Any:
    relax = RELAXATIONS[kind]

    def relax_each(address: int, rows: Array) -> None:
        """Turn three rows, of which the first two are middles and halves, into values, slopes and remainders."""
        n = rows.shape[1]
        for i in range(0, n, LANES):
            value, slope, remainder = relax(address, load(rows, i), load(rows, n + i), np.inf)
            store(rows, i, value)
            store(rows, n + i, slope)
            store(rows, 2 * n + i, remainder)

    return compiled(relax_each, kind, LANES)


def enclose_ridges(A: Array, W: Array, d: Array, kind: int, centre: Array, radius: Array) -> tuple[Array, Array, Array]:
    """`System.enclose` for Aφ(Wz + d)."""
    (n, Q), (D, H), height = centre.shape, A.shape, 1 + _CHUNK // A.size
    values, slopes, remainders = np.empty((n, D)), np.empty((n, D, Q)), np.empty((n, D))
    W_sizes, A_sizes = np.abs(W).T, np.abs(A).T
    for first in range(0, n, height):
        some = slice(first, first + height)
        middle, half = centre[some] @ W.T + d, radius[some] @ W_sizes
        rows = np.zeros((3, -(-middle.size // LANES) * LANES))
        rows[:2, : middle.size] = middle.ravel(), half.ravel()
        _relax_each(min(kind, ADDRESSED))(kind, rows)
        value, slope, remainder = rows[:, : middle.size].reshape(3, -1, H)
        sizes = np.abs(centre[some]) @ W_sizes + np.abs(d) + half + (kind >= LOGISTIC)
        values[some], slopes[some] = value @ A.T, (slope[:, None] * A) @ W
        remainders[some] = (remainder + (H + Q + 8) * 2.0**-52 * sizes) @ A_sizes
    return values, slopes, remainders
