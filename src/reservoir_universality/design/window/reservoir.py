"""One reservoir for a whole class, small enough to list."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...systems.arguments import (
    Array,
    HypothesisError,
    Seed,
    count,
    positive,
    real,
    require_kind,
    require_memory,
)
from ...systems.digits import UpperBound
from ...systems.domain import ROUNDING
from ...systems.network import Network
from ...systems.records import as_sequences, for_each
from ...systems.system import Reservoir, Selection, System
from ...systems.targets import Target, TargetClass
from ..calls import Checked, progress_bar
from .bound import Bound
from .chain import Chain, chains, hidden_nodes, side_by_side
from .hypotheses import require_bounded, require_constants, require_slopes
from .outputs import Outputs, Windowed
from .sizing import least_letters, log10_states, total_states


class WindowReservoir(Reservoir):
    """A ReLU network of equation (5) that serves every target of a class, to within ε, on inputs of any length.

    It rounds the input of each lag k < K at random to one of nₖ letters, and its state is the law of that word. At
    every step its error is at most D^(1/p)·M·Σ Lᵏ/nₖ + (P + ‖x_init‖)·Lᴷ. This is the book's addition to the paper.

    Making one builds nothing, so `states`, `hidden_nodes`, `log10_states` and `error_bound` are known for any ε, up to
    a window of 20,000 inputs.

    Parameters
    ----------
    G : TargetClass
        The class of targets, with E = 1.
    epsilon : float
        The error ε to guarantee.
    T : int, optional
        The length of the inputs. With it L may be 1 or more. Leave it out for inputs of any length.
    x_init : array_like, optional
        Where the targets start (D,), in the ball. It is 0 by default. The reservoir itself always starts from 0.
    refined : bool
        Whether to average two staggered copies, and bound their error with sharper constants. The guarantee is the
        same, and a window of two or more inputs mostly needs far fewer states.
    letters : sequence of int, optional
        The numbers nₖ, from the newest input on. By default they give the fewest states that the bound allows: exactly
        up to 10¹⁰ states, and nearly beyond.

    Raises
    ------
    HypothesisError
        If E ≠ 1, if L ≥ 1 and there is no T, or if the given `letters` do not reach ε.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> R = ru.WindowReservoir(G, epsilon=0.448)
    >>> R.letters, R.states, R.hidden_nodes
    ((25, 15), 415, 451)
    >>> W = R.readout(ru.LinearSystem(G.domain, [[0.5]], [[0.3]]))
    >>> R.run([0.5, 0.0, 0.0], W).round(3).ravel()  # It remembers two inputs.
    array([0.15 , 0.075, 0.   ])
    """

    G: TargetClass
    epsilon: float
    T: int | None
    x_init: Array
    refined: bool
    letters: tuple[int, ...]

    def __init__(
        self,
        G: TargetClass,
        epsilon: float,
        T: int | None = None,
        *,
        x_init: ArrayLike | None = None,
        refined: bool = False,
        letters: Sequence[int] | None = None,
    ) -> None:
        require_kind("G", G, TargetClass)
        require_kind("refined", refined, bool)
        self._set(G=G, epsilon=positive("epsilon", epsilon), T=None if T in (None, math.inf) else count("T", T))
        self._set(x_init=G.domain.initial_state(x_init), refined=refined)
        if G.domain.E != 1:
            raise HypothesisError(
                f"The window reservoir needs one input, but E = {G.domain.E}. A stage joins one new letter to a word "
                "by a minimum of two numbers, which one hidden layer can form. Each further input adds a number to "
                "that minimum, and it then needs a second layer. UniversalReservoir takes any E."
            )
        if self.T is None and G.L >= 1:
            raise HypothesisError(
                f"For inputs of any length the window reservoir needs a contraction, L < 1, but L = {G.L:.4g}. "
                "Give a finite horizon T, or lower L."
            )
        self.letters = least_letters(self._bound, self.epsilon) if letters is None else self._checked(letters)

    def _checked(self, letters: Sequence[int]) -> tuple[int, ...]:
        if np.ndim(letters) != 1 or not len(letters):
            raise ValueError(f"letters must list a number for each lag, at least one, not {letters!r}.")
        given = tuple(count("letters", n) for n in letters)
        if (error := self._bound.error(given)) > self.epsilon * (1 + ROUNDING):
            raise HypothesisError(
                f"These letters promise only {UpperBound(error):.6g}, and epsilon = {self.epsilon:g}. Raise epsilon, "
                "or leave the letters out."
            )
        return given

    @property
    def _bound(self) -> Bound:
        return Bound(self.G, float(self.G.domain.norm(self.x_init)), self.T, *[self.refined] * 3)

    @property
    def _chains(self) -> list[Chain]:
        return chains(self.letters, self.G.domain.I, self.refined)

    @cached_property
    def states(self) -> int:
        """The dimension of the state."""
        return (1 + self.refined) * total_states(self.letters)

    @property
    def log10_states(self) -> float:
        """Its logarithm, for sizes with too many digits to print."""
        return math.log10(1 + self.refined) + log10_states(self.letters)

    @cached_property
    def hidden_nodes(self) -> int:
        """Those of `dense`. A single letter needs none, but a `Network` has at least one."""
        return max((1 + self.refined) * hidden_nodes(self.letters), 1)

    def error_bound(self, T: int | None = None) -> float:
        """A bound for every target's error, at every step of every input. It is at most ε, up to rounding.

        It is the same for every length T that the reservoir was made for.
        """
        self._require_horizon(T or 0)
        return UpperBound(min(self._bound.error(self.letters), self.epsilon))

    def readout(self, g: System | Callable[..., Any], rng: Seed = 0, *, vectorized: bool = False) -> Array:
        """The readout-choosing rule: the differences of g's outputs on neighbouring words.

        Parameters
        ----------
        g : Target, System or callable
            A member of the class, or your own map ``g(x, u)`` of one state (D,) and one input (1,). Yours needs no
            Barron constant: it must be bounded by P, L-Lipschitz in x, and D^(1/p)·M-Lipschitz in u / I. If the
            reservoir is `refined`, that last constant must hold for max(‖Δx‖ / S, ‖Δu‖ / I). These are your promise.
            They are tested between all neighbouring words, and by a search. That can refute them, and not prove them.
        rng : int or Generator, optional
            For that search. The readout does not depend on it.
        vectorized : bool
            Whether your function takes batches (n, D) and (n, 1).

        Returns
        -------
        ndarray
            W, of shape (D, states).

        Raises
        ------
        HypothesisError
            If g is outside the class, or is found to break its constants.
        TooLargeError
            If it needs more than 8 GiB.
        """
        D = self.G.domain.D
        self._require_room("A readout", 2 * D if isinstance(g, Target) else 4 * D)
        if isinstance(g, Target):
            self.G.require(g)
            return self._differences(g.step)
        if isinstance(g, System) and (g.D, g.E) != (D, 1):
            raise ValueError(f"The class has (D, E) = {D, 1}, but g has {g.D, g.E}.")
        with progress_bar("readout") as progress:
            step, rng = Checked("g", g, D, vectorized or isinstance(g, System), progress), np.random.default_rng(rng)
            step.require_repeatable(*self.G.domain.sample(16, rng))
            require_constants(step, bound := self._bound, rng)
            return self._differences(lambda x, u: require_bounded(step(x, u), x, u, bound), test_slopes=True)

    def _differences(self, step: Callable[[Array, Array], Array], test_slopes: bool = False) -> Array:
        parts, W = self._chains, np.zeros((self.G.domain.D, self.states))
        is_cut_off = len(self.letters) != self.T
        for chain, weights in zip(parts, np.split(W, len(parts), axis=1), strict=True):
            for table in chain.tables(step, self.x_init, self.x_init * (not (self.refined and is_cut_off))):
                if test_slopes:
                    require_slopes(table, self._bound)
            values = table.values.reshape(-1, len(W)).T
            values /= len(parts)
            weights[:, 0] = values[:, 0]
            np.subtract(values[:, 1:], values[:, :-1], out=weights[:, 1 : values.shape[1]])
            del table, values
        return W

    def run(self, u: ArrayLike, W: ArrayLike) -> Any:
        """The outputs W·s(t), as `ru.run(R.dense(), u) @ W.T` gives them.

        A call passes over W once. After that a step touches only the K + 1 words that have mass.

        Parameters
        ----------
        u : array_like
            Inputs (..., T, 1) in the ball, a plain sequence, or a list of records that differ in length.
        W : array_like
            Any matrix (outputs, states), such as `readout` gives.

        Returns
        -------
        ndarray or list of ndarray
            Of shape (..., T, outputs), or one array for each record.

        Raises
        ------
        HypothesisError
            If an input is outside the ball, or longer than T.
        """
        outputs, inputs = self._outputs(W), as_sequences(u, 1)
        steps = sum(map(len, inputs)) if isinstance(inputs, list) else inputs.size
        require_memory("The outputs", steps * (outputs.width + 1))
        return for_each(lambda batch: self._run(self.G.domain.require_inputs(batch), outputs), inputs)

    def _run(self, u: Array, outputs: Outputs) -> Array:
        n, T = math.prod(u.shape[:-2]), u.shape[-2]
        self._require_horizon(T)
        return outputs(u.reshape(n, T), np.zeros(n, np.int64), T).reshape(*u.shape[:-1], outputs.width)

    def _require_horizon(self, T: int) -> None:
        if (self.T or T) < T:
            raise HypothesisError(f"The bound holds for T = {self.T} steps, and not for {T}. Make it with a larger T.")

    def select(self, readout: ArrayLike) -> Selection:
        system = Windowed(outputs := self._outputs(readout))
        return Selection(system, np.arange(system.D), np.eye(outputs.width, system.D), self.x_init)

    def _outputs(self, W: ArrayLike) -> Outputs:
        if (matrix := real("The readout W", W)).ndim != 2 or matrix.shape[1] != self.states:
            raise ValueError(
                f"The readout W must have shape (outputs, states = {self._size}), but its shape is {matrix.shape}. "
                "Take it from this reservoir's `readout`."
            )
        return Outputs(self._chains, matrix)

    def dense(self) -> Network:
        """The reservoir as a plain `Network`, whose matrices are written out. It takes up to some 15,000 states."""
        self._require_room("The written-out network", 4 * self.hidden_nodes)
        return side_by_side(self._chains, self.states, self.hidden_nodes)

    def _require_room(self, what: str, floats_per_state: int) -> None:
        require_memory(f"{what} for {self._size} states", floats_per_state * self.states)

    @property
    def _size(self) -> str:
        return f"{self.states:,}" if self.log10_states < 15 else f"10^{self.log10_states:,.1f}"

    def __repr__(self) -> str:
        options = f", T={self.T}" * (self.T is not None) + ", refined=True" * self.refined
        return f"WindowReservoir(epsilon={self.epsilon:g}{options}; {len(self.letters)} lags, {self._size} states)"
