"""A reservoir's states as the features of a linear fit, in a form that does not depend on their units.

A fit works with the Gram matrix XᵀX, which keeps only half the digits of X. A column in small units, or a small
variation on top of a large offset, would be lost in its rounding. So each column is divided by its spread, and its mean
is kept apart: for the scaled columns Z = C + mean, with C centred, ZᵀZ = CᵀC + samples·meanᵀmean. That only changes how
the fit is computed. A readout still has no constant term.
"""

import math

import numpy as np

from ..systems.arguments import Array

_LEAST_SPREAD = 1e-8  # Of a column's largest entry. Magnifying a smaller variation would magnify rounding.
_REGULARISATION = 1e-14  # Of the Gram matrix's trace. It covers the rounding of that matrix.


class Features:
    """The columns of X (samples, n), as X / `scales` = `centred` + `mean`. No scale is below `least_scale`."""

    def __init__(self, X: Array, least_scale: float = 0.0) -> None:
        lowest, highest = X.min(axis=0), X.max(axis=0)
        sizes, spreads = np.maximum(highest, -lowest), highest / 2 - lowest / 2
        self.scales = np.where(spreads > 0, np.maximum(spreads, _LEAST_SPREAD * sizes), sizes)
        self.scales = np.maximum(self.scales, least_scale)
        self.scales[self.scales == 0] = 1.0
        self.centred = X / self.scales
        self.mean = self.centred.mean(axis=0)
        self.centred -= self.mean

    def times(self, weights: Array) -> Array:
        """(X / `scales`) @ weights."""
        product = self.centred @ weights
        product += self.mean @ weights
        return product

    def centred_factor(self, penalties: Array | float = 0.0) -> Array:
        """The upper triangular R with RᵀR = CᵀC + diag(penalties), for the centred columns C."""
        gram = self.centred.T @ self.centred
        gram[np.diag_indices_from(gram)] += penalties + _REGULARISATION * max(np.trace(gram), 1.0)
        # NumPy's and not SciPy's, which has a thread pool of its own that would then spin beside the products.
        return np.linalg.cholesky(gram, upper=True)

    def whitening(self, penalty: Array | float = 0.0) -> Array:
        """Weights (n, n) that `times` turns into orthonormal columns Q, or into short ones where X lacks rank.

        QQᵀy is the least-squares fit to y with this ridge penalty.
        """
        rows = np.vstack([math.sqrt(len(self.centred)) * self.mean, self.centred_factor(penalty)])
        return np.linalg.inv(np.linalg.qr(rows, mode="r"))
