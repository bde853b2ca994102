"""A reader's system: a map or a differential equation, its box of inputs, its start and its output."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...systems.arguments import Array, HypothesisError, finite
from ...systems.domain import Domain
from ...systems.progress import ProgressBar
from ..calls import Checked, UndefinedError, listed

_INTEGRATION_ERROR = 1e-7
_MAX_SLOPES = 1000  # For one time step.


class Box(NamedTuple):
    """The inputs low ≤ u ≤ high. Scaled, they are the v in [−1, 1]^E."""

    low: Array
    high: Array

    @classmethod
    def of(cls, inputs: ArrayLike) -> "Box":
        ends = np.atleast_2d(finite("inputs", inputs))
        if ends.ndim != 2 or ends.shape[1] != 2 or not ends.size:
            raise ValueError(
                "inputs must list a pair (low, high) for each input, such as [(0, 0.5)], but its shape is "
                f"{np.shape(inputs)}. For a system with no input, give [(0, 0)]."
            )
        if (ends[:, 0] > ends[:, 1]).any():
            raise ValueError(f"inputs must list pairs (low, high) with low ≤ high, but it is {ends.tolist()}.")
        return cls(*ends.T.copy())

    def unscaled(self, v: Array) -> Array:
        u = (self.low * (1 - v) + self.high * (1 + v)) / 2
        return np.clip(u * (np.abs(u) > 2.0**-50 * (self.high - self.low)), self.low, self.high)  # Zero stays zero.

    def scaled(self, u: Array) -> Array:
        """Refuses inputs outside the box, unless only rounding to float32 put them there."""
        is_single, edge = u == u.astype(np.float32), np.maximum(np.abs(self.low), np.abs(self.high))
        outside = np.maximum(self.low - u, u - self.high) > np.where(is_single, 2.0**-23, 2.0**-50) * edge
        if outside.any():
            where = tuple(np.argwhere(outside)[0].tolist())
            raise HypothesisError(
                f"The guarantee holds for inputs in the box {self}, but u is outside it, with {u[where]:.12g} at index "
                f"{where}. Clip u, or call `imitate` with wider inputs."
            )
        return np.clip((2 * u - self.low - self.high) / np.where(self.high > self.low, self.high - self.low, 1), -1, 1)

    def __str__(self) -> str:
        return f"[{', '.join(f'({low:.12g}, {high:.12g})' for low, high in zip(*self, strict=True))}]"


@dataclass
class Model:
    """Its methods take batches, with states in the reader's units and inputs scaled."""

    step: Checked
    output: Checked | None
    box: Box
    x_init: Array
    dt: float | None
    progress: ProgressBar
    _sizes: Array = field(init=False)  # Of each state, as met so far. They scale the integrator's error.

    def __post_init__(self) -> None:
        self._sizes = np.zeros(len(self.x_init))

    @property
    def domain(self) -> Domain:
        """The unit ball of states, and the ball around the scaled box."""
        E = len(self.box.low)
        return Domain(len(self.x_init), E, I=np.sqrt(E), p=2)

    def advance(self, x: Array, v: Array) -> Array:
        """Beyond the box, where it may have no value, the function is reflected. That keeps its slope."""
        edge = np.clip(v, -1.0, 1.0)
        beyond = np.flatnonzero((edge != v).any(axis=1))
        mirrored = np.clip(2 * edge[beyond] - v[beyond], -1.0, 1.0)
        x, u = np.vstack([x, x[beyond]]), self.box.unscaled(np.vstack([edge, mirrored]))
        states, images = np.split(self.step(x, u) if self.dt is None else self._flow(x, u, self.dt), [len(v)])
        states[beyond] += states[beyond] - images
        return states

    def report(self, stage: str) -> None:
        self.progress.set_description_str(stage, refresh=False)
        self.progress.update(0)

    def measure(self, x: Array) -> Array:
        return x if self.output is None else self.output(x)

    def _flow(self, x: Array, u: Array, dt: float) -> Array:
        """All points as one equation, so that they share the integrator's steps, and their differences are smooth."""
        from scipy.integrate import RK45

        failures: list[UndefinedError] = []

        def slope(time: float, moves: Array) -> Array:
            if np.isfinite(moves).all():
                try:
                    return self.step(x + moves.reshape(x.shape), u).ravel() if time else first.ravel()
                except UndefinedError as error:  # A step that was too long is then tried shorter.
                    failures.append(error)
            return np.full(x.size, np.nan)

        first = self.step(x, u)
        sizes = self._sizes = np.maximum(self._sizes, (1e-3 * np.abs(x) + dt * np.abs(first)).max(axis=0))
        atol = _INTEGRATION_ERROR * np.tile(np.where(sizes > 0, sizes, sizes.max() or 1.0), len(x))
        with np.errstate(all="ignore"):
            solver = RK45(slope, 0.0, np.zeros(x.size), dt, rtol=_INTEGRATION_ERROR, atol=atol, first_step=dt)
            while solver.status == "running" and solver.nfev < _MAX_SLOPES:
                solver.step()
        reached = x + solver.y.reshape(x.shape)
        if solver.status == "finished":
            return reached
        if failures:
            raise failures[-1]
        row = np.abs(solver.f.reshape(x.shape) / atol[: x.shape[1]]).max(axis=1).argmax()
        raise UndefinedError(
            f"The equation cannot be integrated over dt = {dt:g} in {_MAX_SLOPES} calls: it blows up, jumps or is "
            f"stiff near x = {listed(reached[row])}, u = {listed(u[row])}. "
            "Without dt, step may use a solver of your own.",
            reached[row],
        )
