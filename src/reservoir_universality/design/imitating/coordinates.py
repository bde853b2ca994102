"""Section 2.3.2's change of coordinates, and a reader's system as seen through it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...measure.constants import Slabs
from ...systems.arguments import Array
from ...systems.domain import norm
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


class Region(NamedTuple):
    """The unit ball of z, cut by `limits` on the reader's states, times the box of inputs. It is convex."""

    at: Coordinates
    limits: Array  # (2, D): the least and the largest values, which may be infinite

    def confined(self, points: Array) -> Array:
        """Points [z; v], or z alone, with those beyond a limit moved onto it."""
        z, v = np.split(points, [len(self.at.centre)], axis=1)
        x = self.at.to_x(z)
        return np.hstack([z + (x.clip(*self.limits) - x) @ np.linalg.inv(self.at.axes).T, v.clip(-1, 1)])

    def slabs(self, E: int) -> Slabs:
        lengths = norm(self.at.axes, 2)
        low, high = (self.limits - self.at.centre) / lengths
        return Slabs(block_diag(self.at.axes / lengths[:, None], np.eye(E)), np.r_[low, [-1] * E], np.r_[high, [1] * E])

    def room(self, z: Array) -> Array:
        """The distance of states (..., D) from the edge."""
        normals, low, high = self.slabs(0)
        return np.minimum(1 - norm(z, 2), np.minimum(z @ normals.T - low, high - z @ normals.T).min(axis=-1))
