"""A chain of stages, each of which holds the law of a random word of recent inputs.

Stage j's words are `start`, and each of lag j's letters in front of each word of stage j + 1. They are in lexicographic
order, and the stage has a state Prob(word ≥ w) for each w but `start`. Stage 0 comes first.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...systems.arguments import Array, Indices
from ...systems.network import Network
from .bound import RAMP
from .sizing import stage_sizes

_BLOCK = 2**16  # Numbers in the states that a target is given at a time.


class Table(NamedTuple):
    """One stage's values[i, w] = g(states[w], first + i·gap), of shape (letters, words, D).

    The words w are those of the next stage, whose lags have `older_letters` letters.
    """

    states: Array
    first: float
    gap: float
    values: Array
    older_letters: Indices


class Chain(NamedTuple):
    """Lag k has the letters first[k] + i·gap[k], for i < letters[k].

    An input between two letters is rounded up with a chance that rises from 0 to 1 over the middle `ramp` of the gap.
    """

    letters: Indices
    first: Array
    gap: Array
    ramp: float

    @property
    def sizes(self) -> list[int]:
        """Each stage's states, and a 0 for the stage that has only `start`."""
        return [*reversed([*stage_sizes(self.letters.tolist())]), 0]

    def tables(self, step: Callable[[Array, Array], Array], x_init: Array, oldest: Array) -> Iterator[Table]:
        """Φ(letter, word) = g(Φ(word), letter) on the words of each stage, with stage 0 last.

        A word that does not fill the window starts from `x_init`, and one that does from `oldest`.
        """
        older, block = oldest[None], 1 + _BLOCK // len(x_init)
        for lag in reversed(range(len(self.letters))):
            n, first, gap = self.letters[lag], self.first[lag], self.gap[lag]
            values = np.empty((1 + n * len(older), len(x_init)))
            values[0] = x_init
            for low in range(0, len(values) - 1, block):
                letter, word = np.divmod(np.arange(low, min(low + block, len(values) - 1)), len(older))
                values[1 + low : 1 + low + block] = step(older[word], (first + gap * letter)[:, None])
            yield Table(older, first, gap, values[1:].reshape(n, *older.shape), self.letters[lag + 1 :])
            older = values

    def write(self, A: Array, B: Array, C: Array, d: Array, e: Array) -> None:
        """Fill in the zeroed weights of equation (5).

        With Qᵢ = Prob(letter ≥ i), the monotone coupling has J[i, w] = min(Qᵢ, R_w) = ρ(zᵢ) − ρ(zᵢ − R_w), and the new
        state of (i, w) is Qᵢ₊₁ + J[i, w] − J[i + 1, w].
        """
        state, node, sizes = 0, 0, self.sizes
        for n, first, gap, m in zip(self.letters, self.first, self.gap, sizes[1:], strict=True):
            new, old = state + np.arange(n * (m + 1)).reshape(n, m + 1), state + n * (m + 1) + np.arange(m)
            copies = node + np.arange(m)  # ρ(R_w), which is J[0, w]
            rows = node + m + np.arange((n - 1) * (m + 2)).reshape(n - 1, m + 2)  # ρ(zᵢ), ρ(zᵢ − 1), ρ(zᵢ − R_w)
            C[rows] = 1 / (gap * self.ramp)
            d[rows] = 0.5 - (first / gap + np.arange(0.5, n - 1)[:, None]) / self.ramp
            d[rows[:, 1]] -= 1
            B[copies, old], B[rows[:, 2:], old] = 1, -1
            e[new[0, 0]], A[new[0, 1:], copies] = 1, 1
            A[new[1:], rows[:, :1]], A[new[1:], rows[:, 1:]] = 1, -1
            A[new[:-1, 1:], rows[:, 2:]], A[new[:-1, 1:], rows[:, 1:2]] = 1, -1
            state, node = state + new.size, node + m + rows.size


def hidden_nodes(letters: tuple[int, ...]) -> int:
    older = [0, *stage_sizes(letters)]
    return sum((n - 1) * (m + 2) + m for n, m in zip(reversed(letters), older, strict=False))


def chains(letters: tuple[int, ...], I: float, is_staggered: bool) -> list[Chain]:
    """One with the centres of equal cells, or two that take turns on 2n points from −I to I."""
    n = np.array(letters)
    if not is_staggered:
        return [Chain(n, I / n - I, 2 * I / n, 1.0)]
    gap = 2 * I / (n - 0.5)
    return [Chain(n, share * gap - I, gap, RAMP) for share in (0.0, 0.5)]


def side_by_side(parts: list[Chain], states: int, nodes: int) -> Network:
    A, B, C, d, e = (np.zeros(shape) for shape in ((states, nodes), (nodes, states), nodes, nodes, states))
    for i, chain in enumerate(parts):
        rows, columns = (slice(i * (size // len(parts)), None) for size in (states, nodes))
        chain.write(A[rows, columns], B[columns, rows], C[columns], d[columns], e[rows])
    return Network(A, B, C[:, None], d, e)
