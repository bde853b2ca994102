"""Put a reader's system into a class of Assumption 2, and work out how close a component must come to it."""

import math
from typing import NamedTuple

import numpy as np

from ...measure.constants import MAX_SPLIT_DIMENSION, certified_P, largest_slope
from ...measure.filters import filter_error_bound
from ...measure.scaled_norms import slopes_of
from ...systems.digits import UpperBound
from ...systems.domain import Domain
from ...systems.sinusoids import Sinusoids, SinusoidSystem
from ...theory.extension import FittedSystem
from ...theory.probe import Function, flaw
from ..calls import listed
from .continuation import in_larger_ball
from .coordinates import Region
from .ellipsoid import Ellipsoid, easier_to_certify
from .fitting import Fit, fit_on
from .model import Model
from .obstacles import Obstacle, TooFine
from .searches import searched_reach
from .survey import Survey

SEARCHED_POINTS, SEARCHED_FOR_A_FLOW = 2**17, 2**14
_FIT_SHARE, _LARGEST_FIT_SHARE = 1 / 16, 0.7  # Of the error that the maps may have.
_CLOSEST_COMPONENT = 1e-6  # Rounding in a larger network costs more than its nodes gain.
_FOR_ERRORS = 0.75  # The errors may use this share of the room between the runs and the edge of the region.
_EASINGS = 2


class Certificate(NamedTuple):
    """A system's fits on a region, where `L` and the output's slope `gain` are certified.

    `reach` is None if the region is the unit ball, and the fit is proved to send it into itself. Otherwise it is the
    largest ‖z‖ that a search of the runs found, and the target lives on a larger ball. A map within `room` of the
    reader's keeps its states in the region.
    """

    region: Region
    target: FittedSystem
    output: Sinusoids
    output_residual: float
    L: float
    gain: float
    reach: float | None
    room: float

    def error_from(self, map_error: float, T: float) -> float:
        """Lemma 21, in the output's units."""
        return self.gain * filter_error_bound(map_error, self.L, T)

    def allowed_distance(self, epsilon: float, T: float) -> float:
        """Between the target and a component."""
        for_epsilon = (epsilon - self.output_residual) / (self.error_from(1.0, T) or 1e-300)
        return min(self.room, for_epsilon) - self.target.residual


def certify(model: Model, found: Survey, ball: Ellipsoid, epsilon: float, T: float) -> Certificate:
    domain, is_cut = model.domain, np.isfinite(ball.region.limits).any()
    for easings_left in reversed(range(1 + _EASINGS * (domain.Q >= MAX_SPLIT_DIMENSION and not is_cut))):
        model.report("fitting")
        output, gain = _fitted_output(model, ball.region, epsilon)
        fit = _fitted_step(model, ball, (epsilon - output.residual) / (gain or 1e-300), epsilon, T)
        model.report("certifying")
        steps = filter_error_bound(1.0, L := largest_slope(fit.function, domain, ball.region.slabs(domain.E)), T)
        is_close = steps <= 1.5 * filter_error_bound(1.0, ball.L, T)
        if is_close or not easings_left or (matrices := slopes_of(fit.function, domain)) is None:
            break
        ball = easier_to_certify(ball, matrices, found, T)
    if math.isinf(steps):
        raise Obstacle(
            f"Lemma 21 needs a contraction for inputs this long, but the bound that could be proved in the best "
            f"coordinates found is L = {UpperBound(L):.5g}."
        )
    region, g = ball.region, SinusoidSystem(domain, *fit.function)
    if region.room(region.at.to_z(found.states)).min() <= 0:
        raise Obstacle("No ellipsoid was found that holds all runs, and on which the map can be certified (A2-3).")
    outputs = output.function, float(output.residual)
    if not is_cut and (room := 1 - certified_P(g)) > 2 * fit.residual + 0.02 * max(1 - L, 0.0):
        return Certificate(region, FittedSystem(domain, *fit.function, fit.residual), *outputs, L, gain, None, room)
    reach, room = searched_reach(model, found, region, g, L, T)
    # The search's own use of L is for the fit, which may stray from the system on both runs that it compares.
    room = _FOR_ERRORS * room / steps - 2 * fit.residual
    return Certificate(region, in_larger_ball(g, fit.residual), *outputs, L, gain, reach, room)


def _fitted_step(model: Model, ball: Ellipsoid, error_in_z: float, epsilon: float, T: float) -> Fit:
    region, steps = ball.region, filter_error_bound(1.0, ball.L, T)
    if (allowed := min(error_in_z, 0.1) / steps) < _CLOSEST_COMPONENT:
        raise TooFine(ball.L, steps, epsilon, 10 * _CLOSEST_COMPONENT * steps / error_in_z)
    # A small miss in the values can be a larger one in the slopes, and 1 − L has to survive that.
    tolerance = min(_FIT_SHARE * allowed, max(abs(1 - ball.L), 1 / T) / 400)
    function, searched = region.at.state_map(model), SEARCHED_POINTS if model.dt is None else SEARCHED_FOR_A_FLOW
    off = model.box.scaled(np.clip(0.0, *model.box))
    fit = fit_on(region, function, model.domain, tolerance, region.at.axes, searched, off)
    if fit.residual > _LARGEST_FIT_SHARE * allowed:
        cause = _poor_fit("step", function, model.domain, fit, model, region)
        raise Obstacle(cause, epsilon * 3 * fit.residual * steps / error_in_z)
    return fit


def _fitted_output(model: Model, region: Region, epsilon: float) -> tuple[Fit, float]:
    """The output map in z, and a bound for the slope of every output."""
    domain, function = Domain(model.domain.D, 0, p=2), region.at.output_map(model)
    middle, *others = function(region.confined(np.eye(domain.D + 1, domain.D, -1)))
    unit = max(np.abs(others - middle).max(), epsilon)
    searched, tolerance = SEARCHED_POINTS if model.output else 1, min(0.02 * epsilon / unit, 0.001)
    fit = fit_on(
        region, lambda z: (function(z) - middle) / unit, domain, tolerance, np.eye(len(middle)), searched, middle[:0]
    )
    if fit.residual * unit > _LARGEST_FIT_SHARE * epsilon:
        raise Obstacle(_poor_fit("output", function, domain, fit, model, region), 3 * fit.residual * unit)
    A, omega, phases = fit.function
    rows = (Sinusoids(row[None, row != 0], omega[row != 0], phases[row != 0]) for row in A)
    gain = unit * max(largest_slope(row, domain, region.slabs(0)) for row in rows)
    A = unit * A
    A[:, len(A)] += middle  # The term that stands still.
    return Fit(Sinusoids(A, omega, phases), unit * fit.residual, fit.worst), float(gain)


def _poor_fit(name: str, function: Function, domain: Domain, fit: Fit, model: Model, region: Region) -> str:
    kind, point = flaw(lambda y: function(region.confined(y)), domain, fit.worst, fit.residual / 10) or ("", fit.worst)
    _, low, high = slabs = region.slabs(domain.E)
    if not slabs._replace(low=low + 1e-4, high=high - 1e-4).meet(point[None], 0 * point[None]):
        kind, point = "", fit.worst  # The confining made that kink.
    where = f"x = {listed(region.at.to_x(point[: domain.D]))}"
    if domain.E:
        where += f", u = {listed(model.box.unscaled(point[domain.D :]))}"
    if kind:
        return f"{name} is not smooth enough for this error (A2-1, Remark 4): it has a {kind} near {where}."
    return (
        f"No sum of few ridges is close enough to {name} for this error: it is too steep or rough, or varies along too "
        f"many directions. The best fit misses most near {where}."
    )
