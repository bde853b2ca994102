"""Enclose an activation, and a sum of them, between two parallel planes."""

import numpy as np

from .arguments import Array
from .compiled import compiled
from .curves import CURVATURE, LINEAR, LOGISTIC, LOGISTIC_CURVATURE, RELU, SINE, SLOPE, activate, ask


@compiled(nogil=True)
def relax(kind: int, middle: float, half: float) -> tuple[float, float, float]:
    """(value, slope, remainder) such that |φ(middle + s) − value − slope·s| ≤ remainder for |s| ≤ half."""
    if kind == LINEAR or (kind == RELU and middle >= half):
        return middle, 1.0, 0.0
    if kind == RELU:
        if middle <= -half:
            return 0.0, 0.0, 0.0
        slope = (middle + half) / (2 * half)
        gap = slope * (half - middle) / 2
        return slope * middle + gap, slope, gap
    value = activate(kind, middle)
    if kind == SINE:
        remainder = min(1.0, abs(value) + half / 3) * half * half / 2
        return (value, np.cos(middle), remainder) if remainder < 1 else (0.0, 0.0, 1.0)
    if kind == LOGISTIC and half < 1:
        curvature = min(LOGISTIC_CURVATURE, np.exp(half - abs(middle)))
        return value, value * (1 - value), curvature * half * half / 2
    low, high = activate(kind, middle - half), activate(kind, middle + half)
    if kind != LOGISTIC:
        remainder = ask(kind, CURVATURE, middle) * half * half / 2
        if remainder < (high - low) / 2:
            return value, ask(kind, SLOPE, middle), remainder
    return (low + high) / 2, 0.0, (high - low) / 2


@compiled(nogil=True)
def enclose_ridges(nodes: Array, kind: int, centre: Array, radius: Array) -> tuple[Array, Array, Array]:
    """`System.enclose` for Aφ(Wz + d), with `nodes` as (H, Q + 1 + D)."""
    n, Q = centre.shape
    D = nodes.shape[1] - Q - 1
    values, slopes, remainders = np.zeros((n, D)), np.zeros((n, D, Q)), np.zeros((n, D))
    for box in range(n):
        for node in nodes:
            middle, half, size = node[Q], 0.0, abs(node[Q])
            for i in range(Q):
                middle += node[i] * centre[box, i]
                half += abs(node[i]) * radius[box, i]
                size += abs(node[i] * centre[box, i])
            value, slope, remainder = relax(kind, middle, half)
            rounding = (len(nodes) + Q + 8) * 2.0**-52 * ((kind >= LOGISTIC) + size + half)
            for k in range(D):
                weight = node[Q + 1 + k]
                values[box, k] += weight * value
                remainders[box, k] += abs(weight) * (remainder + rounding)
                for i in range(Q):
                    slopes[box, k, i] += weight * slope * node[i]
    return values, slopes, remainders
