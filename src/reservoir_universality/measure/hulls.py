"""A box around all the states that a system can reach."""

import numpy as np

from ..systems.arguments import Array
from ..systems.domain import ROUNDING, Domain, norm
from ..systems.system import Planes, System
from ..systems.targets import stays_in_ball
from .sides import middle_and_half, sides_of

_BOXES = 1024
_MOST_STEPS = 4096
_SLACK = 2e-3


def hull_of_states(g: System, domain: Domain, start: Array, first: int, last: float) -> Array:
    """The sides of a box that holds g's states from step `first` to step `last`. They are infinite if none is found."""
    D, Q = domain.D, domain.Q
    per_axis = int(_BOXES ** (1 / Q) + 1e-9)
    grid = (2 * (np.arange(per_axis**Q)[:, None] // per_axis ** np.arange(Q) % per_axis) + 1) / per_axis - 1
    grid = grid[norm(np.maximum(np.abs(grid[:, D:]) - 1 / per_axis, 0.0), domain.p) <= 1 + ROUNDING]
    limit = g.P * (1 + 10 * ROUNDING) if stays_in_ball(g, domain) else np.inf
    hull, t = sides_of(start), 0
    while t < last:
        if t == _MOST_STEPS or not hull.max() < 1e100:
            return np.maximum(sides_of(start), limit)
        middle, half = middle_and_half(hull)
        scales = np.r_[half, domain.radii[D:]]
        centres = np.r_[middle, np.zeros(domain.E)] + grid * scales
        radii = np.tile(scales / per_axis + 1e-15 * np.abs(centres).max(axis=0), (len(grid), 1))
        planes = Planes(*g.enclose(centres, radii))
        spread = planes.spread(radii) * (1 + ROUNDING) + ROUNDING * np.abs(planes.value)
        image = np.asfortranarray(sides_of(planes.value, spread)).max(axis=0)
        image, t = np.minimum(image, limit), t + 1
        if t > first and (image <= hull).all():
            break
        # Rounding outwards makes the iteration end.
        hull = image if t <= first else np.maximum(hull, np.minimum(image + _SLACK * half.max() / (t - first), limit))
    return hull
