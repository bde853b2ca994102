"""Systems made of systems: side by side (Definition 37) and in a cascade (Definition 42)."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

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

    def dense(self) -> Network:
        """The same map as one `Network`, with the block matrices written out."""
        D, H = self.D, self.H
        require_memory(f"The dense network of {D:,} states and {H:,} hidden nodes", 4 * H * (2 * D + self.E + 1))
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
            raise ValueError("One network has one activation, but these components mix ReLUs and sigmoids.")
        return Network(A, B, C, d, e, *activations.values())

    def as_ridges(self) -> RidgeSystem | None:
        try:
            return self.dense()
        except ValueError:
            return None


def _argument(x: Array, reads: slice | Array) -> Array:
    return x[:, reads] if isinstance(reads, slice) else np.broadcast_to(reads, (len(x), len(reads)))


def _with_hidden_layer(system: System) -> Network | Composition:
    if not isinstance(system, Network | Composition):
        raise ValueError(f"Only a composition of networks is a network, and this one holds a {type(system).__name__}.")
    return system


class Concatenation(Composition):
    """Components that share an input and do not interact. Made by `concatenate`."""

    components: tuple[System, ...]
    _edges: list[int]

    def __init__(self, components: Sequence[System]) -> None:
        edges = np.cumsum([0, *(f.D for f in components)]).tolist()
        self._set(components=tuple(components), _edges=edges, D=edges[-1], E=components[0].E)

    @property
    def H(self) -> int:
        return sum(_with_hidden_layer(f).H for f in self.components)

    def _blocks(self) -> Iterator[tuple[System, slice, slice]]:
        for f, start in zip(self.components, self._edges, strict=False):
            yield f, slice(start, start + f.D), slice(start, start + f.D)

    @cached_property
    def _runs(self) -> list[tuple[Bank | System, slice]]:
        """Neighbours of one shape run together, as a bank."""
        runs: list[tuple[Bank | System, slice]] = []
        for shape, neighbours in groupby(self._blocks(), lambda block: _shape(block[0])):
            blocks = [(f, states) for f, states, _ in neighbours]
            if shape is None:
                runs += blocks
                continue
            layers = [f for f, _ in blocks if isinstance(f, RidgeSystem)]
            bank = Bank(np.stack([f.nodes for f in layers]), np.stack([f.e for f in layers]), layers[0].kind)
            runs.append((bank, slice(blocks[0][1].start, blocks[-1][1].stop)))
        return runs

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
        if x_init is not None and {f.D for f in self.components} == {np.atleast_1d(x_init).shape[-1]}:
            x_init = np.tile(x_init, len(self.components))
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
    return (f.D, f.H, f.kind) if isinstance(f, RidgeSystem) else None


class Cascade(Composition):
    """`order` copies of a system, each fed the previous copy's last state. Made by `cascade`."""

    system: System
    x_init: Array
    order: int

    def __init__(self, system: System, x_init: Array, order: int) -> None:
        self._set(system=system, x_init=frozen("x_init", x_init, D=system.D), order=order)
        self._set(D=order * system.D, E=system.E)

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

    def step(self, x: Array, u: Array) -> Array:
        return self.trajectory(u[:, None], x)[:, 0]

    def start(self, x_init: ArrayLike | None) -> Array:
        """As `System.start`; one stage's state is repeated for all."""
        if x_init is not None and np.atleast_1d(x_init).shape[-1] < self.D:
            x_init = np.tile(self.system.start(x_init), self.order)
        return super().start(x_init)

    def last_stage(self, readout: ArrayLike | None = None) -> Array:
        """The readout [0, W] that applies W to the last stage: equation (10). W is the identity by default."""
        size = self.system.D
        W = np.eye(size) if readout is None else frozen("readout", readout, outputs=None, states=size)
        return np.hstack([np.zeros((len(W), self.D - size)), W])

    def select(self, readout: ArrayLike) -> Selection:
        matrix, size = super().select(readout).readout, self.system.D
        inner = self.system.select(matrix.reshape(-1, size))
        kept = (size * np.arange(self.order)[:, None] + inner.kept).ravel()
        return Selection(Cascade(inner.system, self.x_init[inner.kept], self.order), kept, matrix[:, kept])


def concatenate(systems: Iterable[System]) -> Concatenation:
    """Definition 37: F(s, u) = [f₁(s₁, u); …; f_J(s_J, u)], kept and run as blocks.

    >>> f = Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0])
    >>> concatenate([f, f, f]).dense().B.shape
    (3, 3)
    """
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

    >>> f = Network([[1.0]], [[0.5]], [[1.0]], [0.0], [0.0])
    >>> cascade(f, [0.0], order=3)([4.0, 2.0, 9.0], [1.0])
    array([1., 3., 2.])
    """
    require_system("system", system)
    order = count("order", order)
    if x_init is not None and finite("x_init", x_init).ndim > 1:
        raise ValueError(f"x_init must be one state, of shape (D,), but its shape is {np.shape(x_init)}.")
    return Cascade(system, system.start(x_init)[0], order)
