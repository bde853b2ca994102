"""Products of past inputs, the terms of a Volterra series, as a baseline."""

import heapq
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..systems.arguments import Array, Indices, count, positive, require_memory
from ..systems.system import System

Term: TypeAlias = tuple[tuple[int, ...], ...]  # The exponents of u(t), u(t−1), …


class PolynomialFeatures(System):
    """The `states` products u(t)^a₀ u(t−1)^a₁ … u(t−k)^aₖ with the least degree + `lag_cost`·k.

    Each is a power of u(t) times another's previous value, so they form a reservoir. A product is 0 until step
    k + 1, even if aₖ = 0, which lets a readout follow the targets' first steps. `terms` lists the exponents.

    Parameters
    ----------
    states, E : int
        The number of products, and the dimension of the input.
    lag_cost : float
        How many degrees one more step of memory counts as.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> features = ru.PolynomialFeatures(states=5, lag_cost=1.5)
    >>> features.terms
    (((0,),), ((1,),), ((0,), (0,)), ((2,),), ((0,), (1,)))
    >>> ru.run(features, [2.0, 3.0])
    array([[1., 2., 0., 4., 0.],
           [1., 3., 1., 9., 2.]])
    """

    lag_cost: float
    _exponents: Indices
    _parents: Indices
    echo_state_proved = True  # Its memory is finite.

    def __init__(self, states: int, E: int = 1, *, lag_cost: float = 1.0) -> None:
        D, E, lag_cost = count("states", states), count("E", E, 0), positive("lag_cost", lag_cost)
        require_memory(f"A set of {D:,} polynomial features", floats_to_list_terms(D, E, lag_cost))
        zero = (0,) * E
        places: dict[Term, int] = {}
        queue: list[tuple[float, Term]] = [(0.0, (zero,))]
        while len(places) < D:
            term = heapq.heappop(queue)[1]
            if term in places:
                continue
            places[term] = len(places)
            raised = [(tuple(a + (i == k) for i, a in enumerate(term[0])), *term[1:]) for k in range(E)]
            for child in (*raised, (zero, *term)):
                heapq.heappush(queue, (sum(map(sum, child)) + lag_cost * (len(child) - 1), child))
        exponents = np.array([term[0] for term in places], dtype=np.int64)
        parents = np.array([places.get(term[1:], -1) for term in places])
        self._set(D=D, E=E, lag_cost=lag_cost, _exponents=exponents, _parents=parents)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        terms: list[Term] = []
        for exponents, parent in zip(self._exponents.tolist(), self._parents.tolist(), strict=True):
            terms.append((tuple(exponents), *(terms[parent] if parent >= 0 else ())))
        return tuple(terms)

    def step(self, x: Array, u: Array) -> Array:
        products = np.where(self._parents < 0, 1.0, x[:, self._parents])
        for values, exponents in zip(u.T, self._exponents.T, strict=True):
            products *= np.vander(values, exponents.max() + 1, increasing=True)[:, exponents]
        return products


def floats_to_list_terms(states: int, E: int, lag_cost: float) -> int:
    """Each term waits in a queue with up to E + 1 children, and each of those lists all its lags."""
    from scipy.special import comb

    longest = 1
    while longest < min(states, 10**6):
        lags = np.arange(longest + 1)
        degrees, inputs = np.floor(lag_cost * (longest - lags)), E * (lags + 1)
        if comb(degrees + inputs, inputs).sum() >= states:
            break
        longest += 1 + longest // 8
    return states * ((E + 1) * (longest * 2 // 3 + 16) + E**2)
