"""Drive a system with input sequences."""

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, finite, require_memory
from .system import System, require_system


def as_inputs(u: ArrayLike, E: int) -> Array:
    """`u` as an array (..., T, E). A 1-D array is one sequence, when E = 1."""
    inputs = finite("u", u)
    if inputs.ndim == 1 and E == 1:
        return inputs[:, None]
    if inputs.ndim < 2 or inputs.shape[-1] != E:
        raise ValueError(
            f"u must have shape (T, E) or (n, T, E) with E = {E}, but its shape is {inputs.shape}. "
            "Time is the second-last axis."
        )
    return inputs


def run(system: System, u: ArrayLike, x_init: ArrayLike | None = None, *, readout: ArrayLike | None = None) -> Array:
    """The states x(t) = g(x(t−1), u(t)): Definition 6's filter, from inputs (..., T, E) to states (..., T, D).

    `x_init` is (D,), or (n, D) with a row for each sequence, and is 0 by default. With a `readout` W of
    shape (outputs, D) the result is Wx(t), and components that W ignores are not run.

    >>> from reservoir_universality import Network
    >>> run(Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0]), [1.0, 0.0, 0.0]).ravel()
    array([1.  , 0.5 , 0.25])
    """
    require_system("system", system)
    inputs, start = as_inputs(u, system.E), system.start(x_init)
    if readout is not None:
        selection = system.select(readout)
        return selection.read(run(selection.system, inputs, start[:, selection.kept]))
    shape, n = inputs.shape[:-1], 1
    for length in shape[:-1]:
        n *= length
    if len(start) not in (1, n):
        raise ValueError(f"x_init has {len(start)} rows, but there are {n} input sequences.")
    require_memory("The trajectory", n * shape[-1] * system.D)
    states = system.trajectory(np.ascontiguousarray(inputs).reshape(n, shape[-1], system.E), start)
    return states.reshape(*shape, system.D)
