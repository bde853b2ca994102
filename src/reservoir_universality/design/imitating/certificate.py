"""Put a reader's system into a class of Assumption 2, and work out how close a component must come to it."""

import math
from typing import NamedTuple

import numpy as np

from ...measure.constants import MAX_SPLIT_DIMENSION, largest_slope
from ...measure.filters import filter_error_bound
from ...measure.scaled_norms import slopes_of
from ...systems.domain import Domain, norm
from ...systems.sinusoids import Sinusoids
from ...theory.extension import FittedSystem
from ...theory.probe import Function, flaw
from .calls import listed
from .continuation import in_larger_ball
from .coordinates import Coordinates
from .ellipsoid import Ellipsoid, easier_to_certify
from .fitting import Fit, fit_on_ball
from .model import Model
from .obstacles import Obstacle, TooFine
from .searches import searched_reach
from .survey import Survey

SEARCHED_POINTS, SEARCHED_FOR_A_FLOW = 2**17, 2**14
_FIT_SHARE, _LARGEST_FIT_SHARE = 1 / 16, 0.7  # Of the error that the maps may have.
_CLOSEST_COMPONENT = 1e-6  # Rounding in a larger network costs more than its nodes gain.
_FOR_ERRORS = 0.75  # The errors may use this share of the room between the runs and the edge of the ball.
_EASINGS = 2


class Certificate(NamedTuple):
    """A system's fits in some coordinates. `L`, and the output's slope `gain`, are certified on the unit ball.

    `reach` is None if the fit is proved to send that ball into itself. Otherwise it is the largest ‖z‖ that a search of
    the runs found, and the target lives on a larger ball.
    """

    coordinates: Coordinates
    target: FittedSystem
    output: Sinusoids
    output_residual: float
    L: float
    gain: float
    reach: float | None

    def error_from(self, map_error: float, T: float) -> float:
        """Lemma 21, in the output's units."""
        return self.gain * filter_error_bound(map_error, self.L, T)

    def allowed_distance(self, epsilon: float, T: float) -> float:
        """Between the target and a component. It must meet ε, and keep both systems in the unit ball."""
        steps = filter_error_bound(1.0, self.L, T)
        room = 1 - self.target.P if self.reach is None else _FOR_ERRORS * (1 - self.reach) / steps
        return min(room, (epsilon - self.output_residual) / (self.gain or 1e-300) / steps) - self.target.residual


def certify(model: Model, found: Survey, ball: Ellipsoid, epsilon: float, T: float) -> Certificate:
    domain = model.domain
    for easings_left in reversed(range(1 + _EASINGS * (domain.Q >= MAX_SPLIT_DIMENSION))):
        model.report("fitting")
        output, gain = _fitted_output(model, ball.coordinates, epsilon)
        fit = _fitted_step(model, ball, (epsilon - output.residual) / (gain or 1e-300), epsilon, T)
        model.report("certifying")
        target = FittedSystem(domain, *fit.function, fit.residual)
        is_close = filter_error_bound(1.0, target.L, T) <= 1.5 * filter_error_bound(1.0, ball.L, T)
        if is_close or not easings_left or (matrices := slopes_of(fit.function, domain)) is None:
            break
        ball = easier_to_certify(ball, matrices, found, T)
    at, L, reach = ball.coordinates, target.L, None
    if math.isinf(filter_error_bound(1.0, L, T)):
        raise Obstacle(
            f"Lemma 21 needs a contraction for inputs this long, but the bound that could be proved in the best "
            f"coordinates found is L = {L:.5g}."
        )
    if target.P + 2 * fit.residual > 1 - 0.02 * max(1 - L, 0.0) or norm(at.to_z(model.x_init), 2) > 1:
        reach, target = searched_reach(model, found, at, target, T), in_larger_ball(target)
    return Certificate(at, target, output.function, float(output.residual), L, float(gain), reach)


def _fitted_step(model: Model, ball: Ellipsoid, error_in_z: float, epsilon: float, T: float) -> Fit:
    at, steps = ball.coordinates, filter_error_bound(1.0, ball.L, T)
    if (allowed := min(error_in_z, 0.1) / steps) < _CLOSEST_COMPONENT:
        raise TooFine(ball.L, steps, epsilon, 10 * _CLOSEST_COMPONENT * steps / error_in_z)
    # A small miss in the values can be a larger one in the slopes, and 1 − L has to survive that.
    tolerance = min(_FIT_SHARE * allowed, max(abs(1 - ball.L), 1 / T) / 400)
    searched = SEARCHED_POINTS if model.dt is None else SEARCHED_FOR_A_FLOW
    fit = fit_on_ball(at.state_map(model), model.domain, tolerance, at.axes, at.axes, searched)
    if fit.residual > _LARGEST_FIT_SHARE * allowed:
        cause = _poor_fit("step", at.state_map(model), model.domain, fit, model, at)
        raise Obstacle(cause, epsilon * 3 * fit.residual * steps / error_in_z)
    return fit


def _fitted_output(model: Model, at: Coordinates, epsilon: float) -> tuple[Fit, float]:
    """The output map in z, and a bound for the slope of every output."""
    domain, function = Domain(model.domain.D, 0, p=2), at.output_map(model)
    middle = function(np.zeros((1, domain.D)))[0]
    unit = max(np.abs(function(np.eye(domain.D)) - middle).max(), epsilon)
    searched, tolerance = SEARCHED_POINTS if model.output else 1, min(0.02 * epsilon / unit, 0.001)
    fit = fit_on_ball(
        lambda z: (function(z) - middle) / unit, domain, tolerance, at.axes, np.eye(len(middle)), searched
    )
    if fit.residual * unit > _LARGEST_FIT_SHARE * epsilon:
        raise Obstacle(_poor_fit("output", function, domain, fit, model, at), 3 * fit.residual * unit)
    A, omega, phases = fit.function
    gain = unit * max(largest_slope(Sinusoids(row[None, on := row != 0], omega[on], phases[on]), domain) for row in A)
    A = unit * A
    A[:, len(A)] += middle  # The term that stands still.
    return Fit(Sinusoids(A, omega, phases), unit * fit.residual, fit.worst), gain


def _poor_fit(name: str, function: Function, domain: Domain, fit: Fit, model: Model, at: Coordinates) -> str:
    kind, point = flaw(lambda y: function(y.clip(-1, 1)), domain, fit.worst, fit.residual / 10) or ("", fit.worst)
    if np.abs(point[domain.D :]).max(initial=0.0) >= 0.9999:  # The clipping made that kink.
        kind, point = "", fit.worst
    where = f"x = {listed(at.to_x(point[: domain.D]))}"
    if domain.E:
        where += f", u = {listed(model.box.unscaled(point[domain.D :]))}"
    if kind:
        return f"{name} is not smooth enough for this error (A2-1, Remark 4): it has a {kind} near {where}."
    return (
        f"No sum of few ridges is close enough to {name} for this error: it is too steep, or varies along too many "
        f"directions. The best fit misses most near {where}."
    )
