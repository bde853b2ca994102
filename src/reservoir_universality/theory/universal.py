"""The paper's one reservoir for a whole class: Theorems 38 and 44."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..measure.distance import Distance
from ..measure.filters import filter_error_bound
from ..measure.maps import floats_to_enclose, sup_distance
from ..systems.activations import Activation
from ..systems.arguments import Array, HypothesisError, Indices, Seed, count, require_kind, require_memory
from ..systems.composition import cascade
from ..systems.digits import UpperBound
from ..systems.domain import ROUNDING
from ..systems.immutable import Immutable
from ..systems.network import Network
from ..systems.records import as_sequences, for_each
from ..systems.simulation import run
from ..systems.system import Reservoir, Selection, System
from ..systems.targets import Target, TargetClass
from .barron import approximate, floats_to_draw
from .bounds import map_error_bound, memory_error_bound, smallest_N
from .covering import Covering


@dataclass(frozen=True, eq=False)
class Readout(Immutable):
    """The matrix that passes one component's state and ignores all others, stored as that component's `address`.

    Parameters
    ----------
    address : ndarray
        Of the component, in the covering.
    certified : bool
        Whether the component is proved to lie within p(N, Γ) of the target.
    draws : int
        How many networks were tried.
    distance : Distance
        The enclosure that settled it.
    covering, G
        It serves only reservoirs with this `Covering` and this `TargetClass`, of any order.
    """

    address: Indices = field(repr=False)
    certified: bool
    draws: int
    distance: Distance = field(repr=False)
    covering: Covering = field(repr=False)
    G: TargetClass | None = field(default=None, repr=False)

    @cached_property
    def _network(self) -> Network:
        return self.covering[self.address]


class UniversalReservoir(Reservoir):
    """Every network of a `Covering`, side by side: Theorem 38's reservoir, fixed before any target is seen.

    Components do not interact, so running the one that a readout selects gives exactly the output of the whole. Any N
    and Γ make a reservoir; `error_bound` checks that they meet the theorem's hypothesis.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    Gamma : float
        The radius Γ of the covering.
    order : int, optional
        Makes it Theorem 44's cascade of that reservoir, with this many stages.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.
    x_init : array_like, optional
        Every component's start (D,), in the ball. It is 0 by default.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> R = ru.UniversalReservoir(G, N=4096, Gamma=0.02)
    >>> W = R.readout(ru.SinusoidSystem(G.domain, [[0.8]], [[0.75, 1.75]], [0.0]), rng=0)
    >>> W.certified, R.run(np.zeros((20, 1)), W).shape, round(R.error_bound(T=20), 3)
    (True, (20, 1), 0.448)
    """

    G: TargetClass
    covering: Covering
    N: int
    Gamma: float
    order: int | None
    activation: Activation
    x_init: Array

    def __init__(
        self,
        G: TargetClass,
        N: int,
        Gamma: float,
        order: int | None = None,
        *,
        activation: Activation | None = None,
        x_init: ArrayLike | None = None,
    ) -> None:
        require_kind("G", G, TargetClass)
        covering = Covering(G.domain, G.M, N, Gamma, activation=activation)
        self._set(G=G, covering=covering, N=covering.N, Gamma=covering.Gamma, activation=covering.activation)
        self._set(order=None if order is None else count("order", order), x_init=G.domain.initial_state(x_init))

    @property
    def map_error_bound(self) -> float:
        """Lemma 35's p(N, Γ): every target is this close to some component."""
        return UpperBound(map_error_bound(self.G.domain, self.G.M, self.N, self.activation) + self.Gamma)

    @property
    def log10_hidden_nodes(self) -> float:
        """The logarithm of the number of hidden nodes, over all components and stages."""
        return self.covering.log10_size + math.log10(self.G.domain.D * self.covering.family.nodes * (self.order or 1))

    def error_bound(self, T: int | None = None) -> float:
        """The worst error over the class: Theorem 38's for T steps, or Theorem 44's for a cascade.

        Parameters
        ----------
        T : int, optional
            The length of the inputs. A cascade needs none: its bound holds from step `order` on, for any length.

        Returns
        -------
        float
            The bound.

        Raises
        ------
        HypothesisError
            If p(N, Γ) > S − P, or L ≥ 1 for a cascade.
        """
        G, p = self.G, self.map_error_bound
        theorem = "Theorem 38" if self.order is None else "Theorem 44"
        if self.order is not None:
            G.require_contraction(theorem)
        if p > G.margin * (1 + ROUNDING):
            mend = f"Take Γ below {G.margin:.3g}."
            if self.Gamma < G.margin:
                N = smallest_N(G.domain, G.M, G.margin - self.Gamma, self.activation)
                mend = f"With Γ = {self.Gamma:g}, take N ≥ {N}."
            raise HypothesisError(
                f"{theorem} needs p(N, Γ) ≤ S − P, but p = {p:.3g} and S − P = {G.margin:.3g}. {mend}"
            )
        if self.order is not None:
            return UpperBound(memory_error_bound(G.domain.S, G.L, self.order) + filter_error_bound(p, G.L, self.order))
        if T is None:
            raise ValueError("Theorem 38's bound needs the input length T. For all lengths at once, give an `order`.")
        return filter_error_bound(p, G.L, T)

    def readout(
        self,
        g: Target,
        rng: Seed = None,
        *,
        stratified: bool = False,
        max_draws: int = 20,
        max_boxes: int | None = None,
    ) -> Readout:
        """The readout-choosing rule: draw Lemma 18's network for g, and select its nearest component.

        A draw that is proved further than p(N, Γ) from g is replaced.

        Parameters
        ----------
        g : Target
            A member of the class.
        rng : int or Generator, optional
            The source of randomness.
        stratified : bool
            As in `approximate`. It selects a closer component of the same reservoir.
        max_draws, max_boxes : int
            The budgets of draws, and of boxes for each.

        Returns
        -------
        Readout
            With `certified` false if a budget ran out before a draw was proved close enough.

        Raises
        ------
        HypothesisError
            If g is outside the class.
        """
        self.G.require(g)
        rng, p, draws, max_draws = np.random.default_rng(rng), self.map_error_bound, 0, count("max_draws", max_draws)
        family = self.covering.family
        floats = family.floats_to_build // 2 + floats_to_enclose(g.domain, *[g.D * family.nodes] * 2)
        require_memory(f"A readout for N = {self.N:,}", max(floats, floats_to_draw(g, family)))
        while True:
            address = self.covering.locate(
                approximate(g, self.N, self.G.M, rng, activation=self.activation, stratified=stratified)
            )
            gap = sup_distance(g, f := self.covering[address], self.G.domain, threshold=p, max_boxes=max_boxes)
            draws += 1
            if gap.lower <= p or draws == max_draws:
                W = Readout(address, gap.upper <= p, draws, gap, self.covering, self.G)
                W._set(_network=f)  # With the tables that it has built.
                return W

    def component(self, W: Readout) -> Network:
        """The network that W selects."""
        if not isinstance(W, Readout):
            raise ValueError(f"The readout must come from `R.readout(g)`, but it is a {type(W).__name__}.")
        if (W.covering.family, W.covering.Gamma) != (self.covering.family, self.Gamma):
            raise ValueError(f"This readout belongs to another reservoir: its address is in {W.covering}.")
        if W.G not in (None, self.G):
            raise ValueError(
                f"This readout belongs to another reservoir: it was certified for the class {W.G}, and this one's "
                f"bounds are for {self.G}. Call this reservoir's `readout`."
            )
        return W._network

    def selected(self, W: Readout) -> tuple[System, Array]:
        """All of the reservoir that W's output depends on, and W as a matrix on those states."""
        if self.order is None:
            return self.component(W), np.eye(self.G.domain.D)
        stages = cascade(self.component(W), self.x_init, self.order)
        return stages, stages.last_stage()

    def select(self, readout: Readout) -> Selection:
        system, matrix = self.selected(readout)
        return Selection(system, np.arange(system.D), matrix, self.x_init)

    def run(self, u: ArrayLike, W: Readout) -> Any:
        """The outputs (..., T, D) for inputs (..., T, E) in the ball, with every component started at `x_init`.

        As in `run`, u may be a plain sequence, or a list of records that differ in length, which gives a list.
        """
        domain = self.G.domain
        inputs = for_each(domain.require_inputs, as_sequences(u, domain.E))
        system, _ = self.selected(W)
        return for_each(lambda states: states[..., -domain.D :], run(system, inputs, self.x_init))

    def __repr__(self) -> str:
        stages = "" if self.order is None else f", order={self.order}"
        size = f"10^{self.covering.log10_size:,.0f} components"
        return f"UniversalReservoir(N={self.N}, Gamma={self.Gamma:.3g}{stages}; {size})"
