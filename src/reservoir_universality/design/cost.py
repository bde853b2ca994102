"""What one step of a reservoir costs."""

from typing import NamedTuple

import numpy as np

from ..systems.composition import Cascade, Concatenation
from ..systems.ridges import RidgeSystem
from ..systems.system import System
from .esn import EchoStateNetwork
from .polynomials import PolynomialFeatures
from .splines import SplineReservoir


class Cost(NamedTuple):
    """Numbers stored, nonlinear units, and multiplications in one step. Made by `step_cost`.

    Parameters
    ----------
    states, hidden_nodes, arithmetic : int
        The three counts.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.step_cost(ru.PolynomialFeatures(10)).states
    10
    """

    states: int
    hidden_nodes: int
    arithmetic: int


def step_cost(system: System) -> Cost:
    """The states, the hidden nodes and the multiply-adds of a step, without zero weights or the readout.

    An activation counts as free. A `SplineReservoir` is counted as it runs, by table look-up; its `dense()`
    gives the count for equation (5) as written. A polynomial feature counts as a node and E multiplications.

    Parameters
    ----------
    system : System
        A network, a composition of networks, or one of the baselines.

    Returns
    -------
    Cost
        The three counts.

    Raises
    ------
    ValueError
        If the system is of another kind.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.step_cost(ru.Network([[1.0, 2.0]], [[0.5], [0.0]], [[1.0], [1.0]], [0.0, 0.0], [0.0]))
    Cost(states=1, hidden_nodes=2, arithmetic=5)
    """
    if isinstance(system, SplineReservoir):
        splines = system.splines
        return Cost(system.D, system.H, splines.directions.size + 2 * len(splines.knots) + system.weights.size)
    if isinstance(system, RidgeSystem):
        return Cost(system.D, system.H, int(np.count_nonzero(system.A) + np.count_nonzero(system.W)))
    if isinstance(system, Concatenation):
        return Cost(*map(sum, zip(*map(step_cost, system.components), strict=True)))
    if isinstance(system, Cascade):
        return Cost(*(system.order * part for part in step_cost(system.system)))
    if isinstance(system, EchoStateNetwork):
        return Cost(system.D, system.D, int(system.W.size + system.W_in.size + 2 * system.D * (system.leak < 1)))
    if isinstance(system, PolynomialFeatures):
        return Cost(system.D, system.D, system.D * system.E)
    raise ValueError(f"The cost of a {type(system).__name__} is not known: it is not a network or a baseline.")
