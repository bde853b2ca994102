"""Systems made of systems: side by side (Definition 37) and in a cascade (Definition 42)."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import length_hint

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, count, finite, frozen, require_memory
from .bank import Bank
from .network import Network
from .ridges import RidgeSystem
from .system import Planes, Selection, System, require_system


class Composition(System):
    """A system whose state is made of blocks, each advanced by a smaller system."""

    @abstractmethod
    def _blocks(self) -> Iterator[tuple[System, slice, slice | Array]]:
        """Each block's map, the states that it writes, and the states that it reads or their fixed values."""

    @property
    @abstractmethod
    def H(self) -> int:
        """The number of hidden nodes."""

    def require_in_range(self, x: Array, u: Array) -> None:
        if self._has_range:
            for part, _, reads in self._blocks():
                part.require_in_range(_argument(x, reads), u)

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        gradient = np.zeros((len(x), self.D + self.E))
        for part, writes, reads in self._blocks():
            local = part.pullback(_argument(x, reads), u, cotangent[:, writes])
            gradient[:, self.D :] += local[:, part.D :]
            if isinstance(reads, slice):
                gradient[:, reads] += local[:, : part.D]
        return gradient

    def enclose(self, centre: Array, radius: Array) -> Planes:
        n, D = len(centre), self.D
        whole = Planes(np.empty((n, D)), np.zeros((n, D, D + self.E)), np.empty((n, D)))
        for part, writes, reads in self._blocks():
            reach = radius[:, reads] if isinstance(reads, slice) else np.zeros((n, part.D))
            local = part.enclose(
                np.hstack([_argument(centre, reads), centre[:, D:]]), np.hstack([reach, radius[:, D:]])
            )
            whole.value[:, writes], whole.remainder[:, writes] = local.value, local.remainder
            whole.slope[:, writes, D:] = local.slope[:, :, part.D :]
            if isinstance(reads, slice):
                whole.slope[:, writes, reads] = local.slope[:, :, : part.D]
        return whole

    @property
    def floats_to_write_out(self) -> int:
        return 3 * self.H * (2 * self.D + self.E + 1)

    def dense(self) -> Network:
        """The same map as one `Network`, with the block matrices written out."""
        D, H = self.D, self.H
        require_memory(f"The dense network of {D:,} states and {H:,} hidden nodes", self.floats_to_write_out)
        A, B, C, d, e = np.zeros((D, H)), np.zeros((H, D)), np.empty((H, self.E)), np.empty(H), np.empty(D)
        end, activations = 0, {}
        for part, writes, reads in self._blocks():
            f = _with_hidden_layer(part).dense()
            nodes = slice(end, end := end + f.H)
            A[writes, nodes], C[nodes], d[nodes], e[writes] = f.A, f.C, f.d, f.e
            if isinstance(reads, slice):
                B[nodes, reads] = f.B
            else:
                d[nodes] += f.B @ reads
            activations[f.kind] = f.activation
        if len(activations) > 1:
            raise ValueError("One network has one activation, but these components have different ones.")
        return Network(A, B, C, d, e, *activations.values())

    def as_ridges(self) -> RidgeSystem | None:
        try:
            return self.dense()
        except ValueError:
            return None


def _argument(x: Array, reads: slice | Array) -> Array:
    return x[:, reads] if isinstance(reads, slice) else np.broadcast_to(reads, (len(x), len(reads)))


def _width(x_init: ArrayLike) -> int:
    return np.atleast_1d(finite("x_init", x_init)).shape[-1]


def _repeated(states: Array, times: int) -> Array:
    require_memory("The initial states", states.size * times)
    return np.tile(states, times)


def _with_hidden_layer(system: System) -> Network | Composition:
    if not isinstance(system, Network | Composition):
        raise ValueError(f"Only a composition of networks is a network, and this one holds a {type(system).__name__}.")
    return system


class Concatenation(Composition):
    """Components that share an input and do not interact. Made by `concatenate`.

    Parameters
    ----------
    components : sequence of System
        As in `concatenate`, which checks them.
    """

    components: tuple[System, ...]
    _edges: tuple[int, ...]

    def __init__(self, components: Sequence[System]) -> None:
        edges = np.cumsum([0, *(f.D for f in components)]).tolist()
        self._set(components=tuple(components), _edges=tuple(edges), D=edges[-1], E=components[0].E)
        self._set(_has_range=any(f._has_range for f in components))

    @property
    def H(self) -> int:
        return sum(_with_hidden_layer(f).H for f in self.components)

    def _blocks(self) -> Iterator[tuple[System, slice, slice]]:
        for f, start in zip(self.components, self._edges, strict=False):
            yield f, slice(start, start + f.D), slice(start, start + f.D)

    @cached_property
    def _groups(self) -> list[tuple[list[System], slice]]:
        """Neighbours of one shape, which run together as a bank, and their states."""
        groups, end = [], 0
        for shape, neighbours in groupby(self.components, _shape):
            for members in [list(neighbours)] if shape else [[f] for f in neighbours]:
                groups.append((members, slice(end, end := end + len(members) * members[0].D)))
        return groups

    @cached_property
    def _runs(self) -> list[tuple[Bank | System, slice]]:
        runs: list[tuple[Bank | System, slice]] = []
        for members, states in self._groups:
            if layers := [f for f in members if isinstance(f, RidgeSystem) and _shape(f)]:
                nodes, e = np.stack([f.nodes for f in layers]), np.stack([f.e for f in layers])
                runs.append((Bank(nodes, e, layers[0].kind), states))
            else:
                runs.append((members[0], states))
        return runs

    def floats_to_run(self, n: int, T: int) -> int:
        parts = sum(len(members) * members[0].floats_to_run(n, T) for members, _ in self._groups)
        return parts + n * T * self.D * (len(self._groups) > 1)

    def trajectory(self, u: Array, x_init: Array) -> Array:
        parts = [
            (part.run if isinstance(part, Bank) else part.trajectory)(u, np.ascontiguousarray(x_init[:, states]))
            for part, states in self._runs
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def step(self, x: Array, u: Array) -> Array:
        return self.trajectory(np.ascontiguousarray(u[:, None]), x)[:, 0]

    def start(self, x_init: ArrayLike | None) -> Array:
        """As `System.start`; one component's state is repeated for all, as in Theorem 38."""
        if x_init is not None and {f.D for f in self.components} == {_width(x_init)}:
            x_init = _repeated(self.components[0].start(x_init), len(self.components))
        return super().start(x_init)

    def select(self, readout: ArrayLike) -> Selection:
        matrix = super().select(readout).readout
        used = np.logical_or.reduceat(matrix.any(axis=0), self._edges[:-1])
        if used.all() or not used.any():
            return Selection(self, np.arange(self.D), matrix)
        chosen = [self.components[j] for j in np.flatnonzero(used)]
        kept = np.flatnonzero(np.repeat(used, np.diff(self._edges)))
        return Selection(chosen[0] if len(chosen) == 1 else Concatenation(chosen), kept, matrix[:, kept])


def _shape(f: System) -> tuple[int, int, int] | None:
    return (f.D, f.H, f.kind) if isinstance(f, RidgeSystem) and not f._runs_by_tables else None


class Cascade(Composition):
    """`order` copies of a system, each fed the previous copy's last state. Made by `cascade`.

    Parameters
    ----------
    system, x_init, order
        As in `cascade`, which checks them.
    """

    system: System
    x_init: Array
    order: int

    def __init__(self, system: System, x_init: Array, order: int) -> None:
        self._set(system=system, x_init=frozen("x_init", x_init, D=system.D), order=order)
        self._set(D=order * system.D, E=system.E, _has_range=system._has_range)
        require_memory(f"The state of a cascade of order {order:,}", self.D)

    @property
    def H(self) -> int:
        return self.order * _with_hidden_layer(self.system).H

    def _blocks(self) -> Iterator[tuple[System, slice, slice | Array]]:
        size = self.system.D
        for start in range(0, self.D, size):
            yield self.system, slice(start, start + size), slice(start - size, start) if start else self.x_init

    def trajectory(self, u: Array, x_init: Array) -> Array:
        # No stage reads itself, so each takes all time steps in one batch.
        (n, T, E), size = u.shape, self.system.D
        states, before = np.empty((n, T + 1, self.D)), np.empty((n, T, size))
        states[:, 0] = x_init
        for system, writes, reads in self._blocks():
            before[...] = states[:, :-1, reads] if isinstance(reads, slice) else reads
            states[:, 1:, writes] = system.step(before.reshape(n * T, size), u.reshape(n * T, E)).reshape(n, T, size)
        return np.ascontiguousarray(states[:, 1:])

    def backpropagate(self, u: Array, x_init: Array, states: Array, cotangent: Array) -> Array:
        (n, T, E), size = u.shape, self.system.D
        gradient, before, pull = np.zeros((n, T, E)), np.empty((n, T, size)), np.zeros((n, T, size))
        for system, writes, reads in reversed(list(self._blocks())):
            if isinstance(reads, slice):
                before[:, :1], before[:, 1:] = x_init[:, None, reads], states[:, :-1, reads]
            else:
                before[...] = reads
            flat = (array.reshape(n * T, array.shape[2]) for array in (before, u, pull + cotangent[:, :, writes]))
            local = system.pullback(*flat).reshape(n, T, size + E)
            gradient += local[:, :, size:]
            pull[:, :-1] = local[:, 1:, :size]
        return gradient

    def floats_to_run(self, n: int, T: int) -> int:
        return n * (T + 1 + T * (n > 1)) * self.D + n * T * self.system.D + self.system.floats_to_run(n * T, 1)

    def step(self, x: Array, u: Array) -> Array:
        return self.trajectory(u[:, None], x)[:, 0]

    def start(self, x_init: ArrayLike | None) -> Array:
        """As `System.start`; one stage's state is repeated for all."""
        if x_init is not None and _width(x_init) < self.D:
            x_init = _repeated(self.system.start(x_init), self.order)
        return super().start(x_init)

    def last_stage(self, readout: ArrayLike | None = None) -> Array:
        """The readout [0, W] that applies W to the last stage: equation (10). W is the identity by default."""
        size = self.system.D
        W = None if readout is None else frozen("readout", readout, outputs=None, states=size)
        require_memory("The readout", (size if W is None else len(W)) * self.D)
        return np.eye(size, self.D, self.D - size) if W is None else np.pad(W, ((0, 0), (self.D - size, 0)))

    def select(self, readout: ArrayLike) -> Selection:
        matrix, size = super().select(readout).readout, self.system.D
        inner = self.system.select(matrix.reshape(-1, size))
        kept = (size * np.arange(self.order)[:, None] + inner.kept).ravel()
        return Selection(Cascade(inner.system, self.x_init[inner.kept], self.order), kept, matrix[:, kept])


def concatenate(systems: Iterable[System]) -> Concatenation:
    """Definition 37: F(s, u) = [f₁(s₁, u); …; f_J(s_J, u)], kept and run as blocks.

    Parameters
    ----------
    systems : iterable of System
        One or more.

    Returns
    -------
    Concatenation
        Its state lists theirs in order.

    Raises
    ------
    ValueError
        If their input dimensions differ.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> f = ru.Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0])
    >>> ru.concatenate([f, f, f]).dense().B.shape
    (3, 3)
    """
    require_memory("This concatenation", 8 * length_hint(systems))
    components = list(systems)
    if not components:
        raise ValueError("A concatenation needs at least one system, but the list is empty.")
    for f in components:
        require_system("Each component", f)
    if len(inputs := {f.E for f in components}) > 1:
        raise ValueError(f"The components share one input, but their input dimensions E are {sorted(inputs)}.")
    return Concatenation(components)


def cascade(system: System, x_init: ArrayLike | None, order: int) -> Cascade:
    """Definition 42: stage 1 is g(x_init, u), and stage i is g(the previous state of stage i − 1, u).

    The state lists the stages from first to last. After `order` steps it depends only on the latest
    `order` inputs, whatever it started from.

    Parameters
    ----------
    system : System
        The map g.
    x_init : array_like or None
        A state (D,), or None for the system's default.
    order : int
        The number of stages.

    Returns
    -------
    Cascade
        With order·D states. `Cascade.last_stage` gives its readout.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> f = ru.Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0])
    >>> ru.cascade(f, [0.0], order=3)([4.0, 2.0, 9.0], [1.0])
    array([1., 3., 2.])
    """
    require_system("system", system)
    order = count("order", order)
    if x_init is not None and finite("x_init", x_init).ndim > 1:
        raise ValueError(f"x_init must be one state, of shape (D,), but its shape is {np.shape(x_init)}.")
    return Cascade(system, system.start(x_init)[0], order)
