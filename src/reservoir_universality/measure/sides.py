"""A box in D dimensions as its 2D *sides*: the upper ends, and then the lower ends negated.

The box around several is then their maximum, an intersection their minimum, and a sum of boxes their sum.
"""

import numpy as np

from ..systems.arguments import Array


def sides_of(middle: Array, half: Array | float = 0.0) -> Array:
    return np.concatenate([half + middle, half - middle], axis=-1)


def middle_and_half(sides: Array) -> tuple[Array, Array]:
    """The half is negative where the box is empty."""
    upper, lower = sides[..., : (D := sides.shape[-1] // 2)] / 2, sides[..., D:] / 2
    return upper - lower, upper + lower


def opposite(sides: Array) -> Array:
    """The sides of the negated box."""
    return np.roll(sides, sides.shape[-1] // 2, axis=-1)


def in_pieces(sides: Array, pieces: int) -> Array:
    """Each of n boxes, cut across its longest side."""
    (n, D), rows = (len(sides), sides.shape[1] // 2), np.arange(len(sides))
    axis, parts = middle_and_half(sides)[1].argmax(axis=1), sides[:, None].repeat(pieces, axis=1)
    cuts = np.linspace(-sides[rows, D + axis], sides[rows, axis], pieces + 1, axis=1)
    parts[rows, :, axis], parts[rows, :, D + axis] = cuts[:, 1:], -cuts[:, :-1]
    return parts.reshape(n * pieces, 2 * D)
