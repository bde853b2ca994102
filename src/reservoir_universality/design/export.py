"""Run a network in ReservoirPy."""

from typing import Any

import numpy as np

from ..systems.arguments import Array, require_memory
from ..systems.composition import Composition
from ..systems.network import Network


def reservoirpy_arguments(network: Network | Composition) -> tuple[dict[str, Any], Array]:
    """h(t) = ρ(BA·h(t−1) + Cu(t) + d) and s(t) = A·h(t): equation (5) with its hidden nodes as the state.

    The extra node carries e. It is 0 before the first step and constant after, so that h = 0 stands for s = 0.
    With ReservoirPy installed::

        import numpy as np
        import reservoir_universality as ru
        from reservoirpy.nodes import Reservoir
        network, u = ru.Network([[2.0]], [[0.25]], [[1.0]], [0.0], [0.5]), [1.0, 0.0, -1.0]
        arguments, A = ru.reservoirpy_arguments(network)
        steps = np.reshape(u, (len(u), network.E))  # ReservoirPy needs (T, E), also when E = 1.
        states = Reservoir(**arguments).run(steps) @ A.T  # The same as ru.run(network, u).

    Parameters
    ----------
    network : Network, Concatenation or Cascade
        With H hidden nodes.

    Returns
    -------
    arguments : dict
        Keyword arguments for ``Reservoir``.
    A : ndarray
        The matrix (D, H + 1) that reads s from h.

    Raises
    ------
    ValueError
        If it is not made of networks.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> arguments, A = ru.reservoirpy_arguments(ru.Network([[2.0]], [[0.25]], [[1.0]], [0.0], [0.5]))
    >>> arguments["W"].tolist(), A.tolist()
    ([[0.5, 0.125], [0.0, 0.0]], [[2.0, 0.5]])
    """
    if not isinstance(network, Network | Composition):
        raise ValueError(f"network must be a Network or a composition of them, but it is a {type(network).__name__}.")
    require_memory(f"The matrix BA for {network.H:,} hidden nodes", (network.H + 1) * (network.H + 2 * network.D))
    f = network.dense()
    A = np.column_stack([f.A, f.e / f.activation(1.0)])
    B, C = (np.pad(matrix, ((0, 1), (0, 0))) for matrix in (f.B, f.C))
    return {"W": B @ A, "Win": C, "bias": np.append(f.d, 1.0), "lr": 1.0, "activation": f.activation}, A
