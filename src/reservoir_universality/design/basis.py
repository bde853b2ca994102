"""Choose the states: the few combinations of the targets' responses from which all are read best."""

import math

import numpy as np

from ..systems.arguments import Array, finite, require_memory
from ..systems.system import System
from .samples import responses, rows
from .subspace import first_mix, refine, residuals, reweigh, uniform

_RESOLUTION = 1e-9  # A singular value below this share of the largest carries more rounding than signal.


class Basis:
    """The responses X of some targets to inputs u, with weights w on the steps and v on the targets' states.

    X is in multiples of `unit`. `rank` counts the dimensions that X supports, up to `states`, and `error` is the
    worst residual over max |X|.
    """

    def __init__(self, targets: list[System], u: Array, states: int, rng: np.random.Generator) -> None:
        require_memory("The targets' responses", 2 * len(rows(u)) * len(targets) * targets[0].D)
        self.targets, self.u, self.states = targets, u, states
        self.X = finite("The targets' states", rows(responses(targets, u)))
        # Squares of squares would overflow or vanish at other scales. A power of two divides exactly.
        self.unit = 2.0 ** np.frexp(max(self.X.max(), -self.X.min()))[1]
        self.X /= self.unit
        self.w, self.v = uniform(len(self.X)), uniform(self.X.shape[1])
        self.mix = first_mix(self.X, states, rng)

    def improve(self, steps: int) -> None:
        """Lawson's iteration on rows and columns at once. It is damped, or it would fit these samples only."""
        for step in range(steps + 1):
            subspace = refine(self.X, self.w, self.v, self.mix)
            self.mix, rank = subspace.mix, int(np.sum(subspace.values > _RESOLUTION * subspace.values[0]))
            left = residuals(self.X, self.w, self.v, subspace, self.states)
            if step == steps or rank <= self.states:
                break
            self.v = reweigh(self.v, left.column_peaks, power=0.3, floor=0.02)
            self.w = reweigh(self.w, left.row_means, power=0.3, floor=0.05)
        self.rank = min(rank, self.states)
        self.error = math.sqrt(left.column_peaks.max()) / max(self.X.max(), -self.X.min(), 1e-300)

    def learn(self, targets: list[System], u: Array) -> None:
        """Take in more targets and more inputs, each with the mean weight."""
        self.u, self.X = np.concatenate([self.u, u]), np.vstack([self.X, rows(responses(self.targets, u)) / self.unit])
        if new := [g for g in targets if g not in self.targets]:
            self.targets, self.X = self.targets + new, np.hstack([self.X, rows(responses(new, self.u)) / self.unit])
        self.mix = np.pad(self.mix, ((0, self.X.shape[1] - len(self.mix)), (0, 0)))
        w, v = (np.pad(a, (0, n - len(a)), mode="mean") for a, n in zip((self.w, self.v), self.X.shape, strict=True))
        self.w, self.v = w / w.sum(), v / v.sum()

    def coordinates(self) -> Array:
        """The states (samples, rank), each with a peak of 1, so that noise in any is equally harmless."""
        S = self.X @ self.mix[:, : self.rank]
        # The SVD leaves the signs open. The largest entry cannot fix them, since a symmetric family has two.
        return S * np.copysign(1 / np.abs(S).max(axis=0), np.cos(np.arange(len(S)) ** 2.0) @ S)
