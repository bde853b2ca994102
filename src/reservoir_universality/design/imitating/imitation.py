"""A reservoir that imitates a reader's system, and what is known of its error."""

import html
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...systems.arguments import Array, HypothesisError, require_memory
from ...systems.digits import UpperBound
from ...systems.immutable import Immutable
from ...systems.records import as_sequences, for_each
from ...systems.simulation import run
from ...theory.extension import FittedSystem
from ...theory.sizing import reservoir_for
from ...theory.universal import Readout, UniversalReservoir
from ..calls import listed
from .certificate import Certificate
from .model import Box

_SHOWN_STATES, _CHUNK = 3, 2**14


@dataclass(frozen=True, eq=False, repr=False)
class Imitation(Immutable):
    """What `imitate` makes. It prints as a summary, and `save` keeps it without your function.

    Parameters
    ----------
    certificate : tuple
        The coordinates, the fits and their certified constants, which the properties below give.
    reservoir : UniversalReservoir
        Theorem 38's, for the class of the fitted map. It works in the coordinates z, with inputs scaled to [−1, 1].
    readout : Readout
        The selected component, with its certified `distance` from the fitted map.
    inputs : ndarray
        The box, of shape (E, 2).
    T : int or None
        The horizon, or None for inputs of any length.
    epsilon : float
        The error that was asked for.
    error : float
        The largest that a search found against your function.
    worst_input : ndarray
        The input (T, E) at whose last step it occurs.
    ranges : ndarray
        The least and the largest value that each output was seen to take, of shape (outputs, 2).
    states : ndarray
        Some states that your system reached, of shape (n, D).
    """

    certificate: Certificate
    reservoir: UniversalReservoir
    readout: Readout
    inputs: Array
    T: int | None
    epsilon: float
    error: float
    worst_input: Array
    ranges: Array
    states: Array

    @property
    def guarantee(self) -> float:
        """The largest error of any output, at any step of any input in the box. It is at most `epsilon`."""
        return UpperBound(self.certificate.error_from(self.readout.distance.upper, self._horizon) + self.searched_part)

    @property
    def searched_part(self) -> float:
        """The part of `guarantee` that comes from the fits' residuals, which are searched and not certified.

        The rest is certified, but rests on them too, and on `reach` if there is one, to keep the states in the ball.
        """
        return self.certificate.error_from(self.target.residual, self._horizon) + self.certificate.output_residual

    @property
    def class_guarantee(self) -> float:
        """Theorem 38's bound for the whole class, turned into your units by the same factor as `guarantee`.

        It is infinite if p(N, Γ) > S − P.
        """
        with suppress(HypothesisError):
            return UpperBound(self.certificate.gain * self.reservoir.error_bound(self._horizon))  # type: ignore[arg-type]
        return math.inf

    @property
    def class_N(self) -> float:
        """The N that `reservoir_for` needs to bring that bound down to `epsilon`. It is infinite if none does."""
        with suppress(ValueError):
            error = self.epsilon / (self.certificate.gain or 1e-100)
            return UpperBound(reservoir_for(self.reservoir.G, error, self._horizon).N)  # type: ignore[arg-type]
        return math.inf

    @property
    def target(self) -> FittedSystem:
        """The fitted map in z. With `reach`, its `residual` holds only on the unit ball, within `limits`."""
        return self.certificate.target

    @property
    def centre(self) -> Array:
        """The c of the coordinates x = c + axes·z."""
        return self.certificate.region.at.centre

    @property
    def axes(self) -> Array:
        """Their matrix (D, D). The unit ball of z is the ellipsoid that holds your system's states."""
        return self.certificate.region.at.axes

    @property
    def limits(self) -> Array:
        """The least and the largest value (D, 2) of each state on which the guarantee counts. They may be infinite."""
        return self.certificate.region.limits.T

    @property
    def reach(self) -> float | None:
        """None if the fit is proved to keep the unit ball. Otherwise the largest ‖z‖ that a search found."""
        return self.certificate.reach

    @property
    def M(self) -> float:
        """The class's Barron constant."""
        return UpperBound(self.reservoir.G.M)

    @property
    def L(self) -> float:
        """The Lipschitz constant on the unit ball within `limits`, which `guarantee` uses."""
        return UpperBound(self.certificate.L)

    @property
    def P(self) -> float:
        """The class's bound for the values."""
        return UpperBound(self.reservoir.G.P)

    @property
    def N(self) -> int:
        """The reservoir's N."""
        return self.reservoir.N

    @property
    def Gamma(self) -> float:
        """The reservoir's Γ."""
        return self.reservoir.Gamma

    @property
    def _horizon(self) -> float:
        return math.inf if self.T is None else self.T

    def run(self, u: ArrayLike, *, last: bool = False) -> Any:
        """The reservoir's outputs in your units, from `x_init`. As in `run`, u may be a list of unequal records.

        Parameters
        ----------
        u : array_like
            Inputs (..., T, E) in the box. With one input they may be a plain sequence, or a single number.
        last : bool
            Whether to return the outputs of the last step alone.

        Returns
        -------
        ndarray or list of ndarray
            Of shape (..., T, outputs), or (..., outputs) with `last`.

        Raises
        ------
        HypothesisError
            If an input is outside the box, or longer than the horizon.
        """
        scaled = for_each(self._scaled, as_sequences(u, len(self.inputs)))
        z = run(self.reservoir.component(self.readout), scaled, self.reservoir.x_init, last=last)
        return for_each(self._measured, z)

    def _scaled(self, u: Array) -> Array:
        if u.shape[-2] > self._horizon:
            raise HypothesisError(f"The guarantee holds for T = {self.T} steps, but u has {u.shape[-2]}. Shorten it.")
        require_memory(
            "The outputs", math.prod(u.shape[:-1]) * (4 * len(self.inputs) + len(self.centre) + len(self.ranges))
        )
        return Box(*self.inputs.T).scaled(u)

    def _measured(self, z: Array) -> Array:
        rows, y = z.reshape(-1, z.shape[-1]), np.empty((*z.shape[:-1], len(self.ranges)))
        for first in range(0, len(rows), _CHUNK):
            y.reshape(len(rows), -1)[first : first + _CHUNK] = self.certificate.output(rows[first : first + _CHUNK])
        return y

    def _summary(self) -> dict[str, str]:
        G, R, widest = self.reservoir.G, self.reservoir, np.ptp(self.ranges, axis=1).max()
        steps = "at every step" if self.T is None else f"for {self.T} steps"
        share = f", {UpperBound(self.guarantee / widest):.1%} of the output's range" if widest else ""
        whole = (
            f"promises {self.class_guarantee:.2g}" if self.class_guarantee < math.inf else "promises nothing at this N"
        )
        needs = f"; for ε = {self.epsilon:.3g} it needs N = {self.class_N:.2g}" if self.class_N < math.inf else ""
        formula = f"{listed(self.centre)} + [{', '.join(map(listed, self.axes))}]·z"
        held = (
            "the fit keeps ‖z‖ ≤ 1 (certified)"
            if self.reach is None
            else f"the guarantee rests on how far the runs go, ‖z‖ ≤ {self.reach:.2f} (searched)"
        )
        certified_part = UpperBound(self.guarantee - self.searched_part)
        inner = "" if self.reach is None else f"; L = {self.L:.5g} around the runs"
        return {
            "Guarantee": f"{self.guarantee:.3g}{share}, {steps} of every input in {Box(*self.inputs.T)}",
            "Made of": f"{certified_part:.3g} from the component's distance (certified), "
            f"{self.searched_part:.2g} from the fit's residual (searched)",
            "Error": f"{self.error:.2g} against your function (searched)",
            "Whole class": f"Theorem 38 {whole}{needs}",
            "Coordinates": f"x = {formula if G.domain.D <= _SHOWN_STATES else 'centre + axes·z'}; {held}",
            "Class": f"M = {self.M:.4g}, L = {UpperBound(G.L):.5g}, P = {self.P:.5g}, S = {G.domain.S:.4g}, "
            f"p = 2{inner}",
            "Reservoir": f"N = {R.N:,}, Γ = {R.Gamma:.2g}: 10^{R.covering.log10_size:,.0f} components of "
            f"{G.domain.D * R.covering.family.nodes:,} hidden nodes",
        }

    def __repr__(self) -> str:
        return "\n".join(f"{name:<12} {text}" for name, text in self._summary().items())

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = (
            f"<tr><th {left}>{name}</th><td {left}>{html.escape(text)}</td></tr>"
            for name, text in self._summary().items()
        )
        return f'<table class="table">{"".join(rows)}</table>'
