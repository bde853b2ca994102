"""Section 2.3.2's change of coordinates, and a reader's system as seen through it."""

from typing import NamedTuple

import numpy as np

from ...systems.arguments import Array
from ...theory.probe import Function
from .model import Model


class Coordinates(NamedTuple):
    """x = centre + axes·z. The unit ball of z is an ellipsoid of states."""

    centre: Array  # (D,)
    axes: Array  # (D, D)

    def to_z(self, x: Array) -> Array:
        return (x - self.centre) @ np.linalg.inv(self.axes).T

    def to_x(self, z: Array) -> Array:
        return self.centre + z @ self.axes.T

    def moved(self, shift: Array, stretch: Array) -> "Coordinates":
        """The coordinates z′ with z = shift + stretch·z′."""
        return Coordinates(self.to_x(shift), self.axes @ stretch)

    def state_map(self, model: Model) -> Function:
        """On points [z; v]."""
        D = len(self.centre)
        return lambda points: self.to_z(model.advance(self.to_x(points[:, :D]), points[:, D:]))

    def output_map(self, model: Model) -> Function:
        return lambda z: model.measure(self.to_x(z))
