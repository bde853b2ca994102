"""The fixed points of a ReLU network with one state. Two of them rule out the echo state property."""

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, frozen, positive, require_kind, require_memory
from ..systems.curves import RELU
from ..systems.network import Network


def fixed_points(f: Network, u: ArrayLike, S: float = 1.0) -> Array:
    """All states x in [−S, S] with f(x, u) = x. None is missed, since f is linear between its kinks.

    Parameters
    ----------
    f : Network
        Of ReLUs, with D = 1.
    u : array_like
        The constant input (E,).
    S : float
        The radius of the states' ball.

    Returns
    -------
    ndarray
        In rising order. Of a whole interval of fixed points it has the ends, and any kinks within.

    Raises
    ------
    ValueError
        If f is of another kind, or an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ramp = ru.Network([[2.0, -2.0]], [[1.0], [1.0]], [[1.0], [1.0]], [0.25, -0.25], [-0.5])
    >>> ru.fixed_points(ramp, u=0.0), ru.fixed_points(ramp, u=0.5)
    (array([-0.5,  0. ,  0.5]), array([0.5]))
    """
    require_kind("f", f, Network)
    if (f.D, f.kind) != (1, RELU):
        raise ValueError(f"Fixed points are listed for ReLU networks with D = 1, but f is {f}.")
    require_memory("The kinks", 6 * f.H + f.floats_to_run(f.H, 1))
    u, S = frozen("u", np.atleast_1d(u), E=f.E), positive("S", S)
    with np.errstate(all="ignore"):
        kinks = -(f.C @ u + f.d) / f.B[:, 0]
    x = np.unique(np.r_[-S, kinks[np.abs(kinks) < S], S])
    gaps = f(x[:, None], u)[:, 0] - x
    left = np.flatnonzero(np.sign(gaps[:-1]) * np.sign(gaps[1:]) < 0)
    crossings = x[left] + (x[left + 1] - x[left]) * gaps[left] / (gaps[left] - gaps[left + 1])
    return np.sort(np.r_[x[gaps == 0], crossings])
