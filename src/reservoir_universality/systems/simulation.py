"""Drive a system with input sequences."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, Indices, require_memory
from .records import as_sequences
from .system import System, require_system

_STRETCH = 2**22  # About how many numbers a run in stretches holds at a time.


def run(
    system: System,
    u: ArrayLike,
    x_init: ArrayLike | None = None,
    *,
    readout: ArrayLike | None = None,
    last: bool = False,
) -> Any:
    """The states x(t) = g(x(t−1), u(t)): Definition 6's filter, from inputs (..., T, E) to states (..., T, D).

    A network whose nodes share a few directions, as those of `approximate` do, runs by tables that its first call
    builds. A designed reservoir or a fitted target refuses inputs outside the ball that it was made for.

    Parameters
    ----------
    system : System
        The map g.
    u : array_like
        The inputs (..., T, E). Nested lists of numbers mean the same as their array. With E = 1 a sequence may be
        plain, of shape (T,). A list of arrays holds one record in each, and records may differ in length.
    x_init : array_like, optional
        A state (D,), or (n, D) with a row for each sequence. It is 0 by default.
    readout : array_like, optional
        A matrix W (outputs, D). Components that it ignores are not run.
    last : bool
        Whether to return the last state alone, of shape (..., D). The others are then not kept.

    Returns
    -------
    ndarray or list of ndarray
        The states, or Wx(t) with a readout. Records that differ in length give a list, with an array for each.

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
    inputs, start = as_sequences(u, system.E), system.start(x_init)
    records = []
    if isinstance(inputs, list):
        records = inputs
        require_memory("The records", sum(record.size for record in records))
        inputs = np.concatenate(records)
    batch = (len(records),) if records else inputs.shape[:-2]
    n, steps = math.prod(batch), math.prod(inputs.shape[:-1])
    if len(start) not in (1, n):
        raise ValueError(f"x_init has {len(start)} rows, but there are {n} input sequences.")
    selection, floats = None, 0 if inputs.flags.c_contiguous else inputs.size
    if readout is not None:
        selection = system.select(readout)
        system, start = selection.system, np.ascontiguousarray(start[:, selection.kept])
        floats += (n if last else steps) * len(selection.readout)
    if records or last:
        floats += (n if last else steps) * system.D + n * (system.E + 6) + system.floats_to_run(n, 1)
    else:
        floats += system.floats_to_run(n, inputs.shape[-2])
    require_memory("The trajectory", floats)
    system.require_in_range(start, inputs)
    inputs, read = np.ascontiguousarray(inputs), selection.read if selection else np.asarray
    if not (records or last):
        states = system.trajectory(inputs.reshape(n, *inputs.shape[-2:]), start)
        return read(states.reshape(*inputs.shape[:-1], system.D))
    lengths = np.array([*map(len, records)]) if records else np.full(n, inputs.shape[-2])
    x, states = np.array(np.broadcast_to(start, (n, system.D))), np.empty((0 if last else steps, system.D))
    for rows, stretch in _in_stretches(system, inputs.reshape(steps, system.E), lengths, x):
        if not last:
            states[rows] = stretch
    return read(x.reshape(*batch, system.D)) if last else np.split(read(states), lengths.cumsum()[:-1])


def _in_stretches(system: System, inputs: Array, lengths: Indices, x: Array) -> Iterator[tuple[Indices, Array]]:
    """Advance the states x through records that lie end to end in `inputs`. Yield each stretch's rows and states.

    All records that have not ended run side by side.
    """
    firsts, done, going = lengths.cumsum() - lengths, 0, np.flatnonzero(lengths)
    while len(going):
        most = 1 + _STRETCH // (len(going) * (system.D + system.E + 1))
        rows = firsts[going, None] + np.arange(done, done := min(lengths[going].min(), done + most))
        stretch = system.trajectory(inputs.take(rows, axis=0), x[going])
        x[going], going = stretch[:, -1], going[lengths[going] > done]
        yield rows, stretch
