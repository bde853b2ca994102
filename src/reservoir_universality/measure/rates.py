"""Power laws fitted to measurements."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import entries, finite, require_memory


class Rate(NamedTuple):
    """A slope on logarithmic axes, and its 95% confidence interval.

    Parameters
    ----------
    slope, low, high : float
        The estimate, and the two ends of the interval.
    """

    slope: float
    low: float
    high: float

    @property
    def is_resolved(self) -> bool:
        """Whether the interval is narrow enough, 1/2 at most, to tell the paper's rate from no decay at all."""
        return self.high - self.low <= 0.5


def fit_rate(sizes: ArrayLike, errors: ArrayLike) -> Rate:
    """Fit error ∝ size^slope by least squares.

    Parameters
    ----------
    sizes : array_like
        Two or more, of shape (n,).
    errors : array_like
        Positive errors (n,), or (n, draws) with a row of independent draws for each size.

    Returns
    -------
    Rate
        The slope and its interval.

    Raises
    ------
    ValueError
        If there are too few, or one is not positive.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> round(ru.fit_rate([1, 4, 16], [1.0, 0.5, 0.25]).slope, 6)
    -0.5
    """
    from scipy import stats  # It takes most of a second to import.

    require_memory("This fit", 5 * entries(errors))
    x, y = finite("sizes", sizes), finite("errors", errors)
    if x.ndim != 1 or y.shape[:1] != x.shape or len(np.unique(x)) < 2 or y.size < 3 or min(x.min(), y.min()) <= 0:
        raise ValueError("A rate needs two or more sizes, a row of errors for each, and three or more positive errors.")
    fit = stats.linregress(np.log(np.repeat(x, y.size // x.size)), np.log(y.ravel()))
    half = fit.stderr * stats.t.ppf(0.975, y.size - 2)
    return Rate(float(fit.slope), float(fit.slope - half), float(fit.slope + half))
