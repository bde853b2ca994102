"""Drive a system with input sequences."""

import math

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

    A network whose nodes share a few directions, as those of `approximate` do, runs by tables that its first call
    builds. A designed reservoir or a fitted target refuses inputs outside the ball that it was made for.

    Parameters
    ----------
    system : System
        The map g.
    u : array_like
        The inputs. With E = 1 they may be a plain sequence (T,).
    x_init : array_like, optional
        A state (D,), or (n, D) with a row for each sequence. It is 0 by default.
    readout : array_like, optional
        A matrix W (outputs, D). Components that it ignores are not run.

    Returns
    -------
    ndarray
        The states, or Wx(t) with a readout.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.run(ru.Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0]), [1.0, 0.0, 0.0]).ravel()
    array([1.  , 0.5 , 0.25])
    """
    require_system("system", system)
    inputs, start = as_inputs(u, system.E), system.start(x_init)
    shape, n = inputs.shape[:-1], math.prod(inputs.shape[:-2])
    if len(start) not in (1, n):
        raise ValueError(f"x_init has {len(start)} rows, but there are {n} input sequences.")
    selection, floats = None, 0 if inputs.flags.c_contiguous else inputs.size
    if readout is not None:
        selection = system.select(readout)
        system, start = selection.system, np.ascontiguousarray(start[:, selection.kept])
        floats += n * shape[-1] * len(selection.readout)
    require_memory("The trajectory", floats + system.floats_to_run(n, shape[-1]))
    system.require_in_range(start, inputs)
    states = system.trajectory(np.ascontiguousarray(inputs).reshape(n, shape[-1], system.E), start)
    states = states.reshape(*shape, system.D)
    return selection.read(states) if selection else states
