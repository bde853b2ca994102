"""Put a reader's own system through the theorems."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...systems.arguments import HypothesisError, Seed, TooLargeError, count, frozen, positive, real
from ...theory.universal import Readout, UniversalReservoir
from ..calls import Checked, listed, progress_bar
from .advice import advice_for
from .imitation import Imitation
from .model import Box, Model
from .obstacles import Obstacle
from .plan import Plan, make_plan
from .searches import hardest_inputs
from .survey import simulate

MAX_DIMENSION, MAX_OUTPUTS = 24, 100
_SLOW_WEIGHTS = 1e7
_KEPT_STATES = 4000


def imitate(
    step: Callable[..., Any],
    inputs: ArrayLike,
    x_init: ArrayLike,
    epsilon: float | None = None,
    rng: Seed = None,
    *,
    dt: float | None = None,
    output: Callable[..., Any] | None = None,
    vectorized: bool = False,
    T: float | None = None,
) -> Imitation:
    """The paper's reservoir and readout for your own system, with a guarantee in your units.

    It finds coordinates in which Assumption 2 holds, fits and certifies the map there, makes Theorem 38's reservoir for
    that class, and selects a component with stratified draws. On a terminal or in a notebook, work that takes over two
    seconds shows its progress.

    Parameters
    ----------
    step : callable
        ``step(x, u)`` takes one state and one input, as 1-D arrays, and returns the next state.
    inputs : array_like
        A pair (low, high) for each input. `step` is never called with others.
    x_init : array_like
        The start.
    epsilon : float, optional
        The error to guarantee. It is 5% of the widest output's range by default.
    rng : int or Generator, optional
        The source of randomness, for the component and the search for its error.
    dt : float, optional
        Then `step` returns dx/dt, and each input is held for this time.
    output : callable, optional
        ``output(x)`` is what is measured. It is the whole state by default.
    vectorized : bool
        Whether `step` and `output` take batches, of shapes (n, D) and (n, E).
    T : int, optional
        A finite horizon, for a system that does not forget. Without it, inputs may have any length.

    Returns
    -------
    Imitation
        With `run`, `guarantee` and `error`.

    Raises
    ------
    HypothesisError
        If the system diverges, does not forget, is too rough, or needs too large a network. The message gives the
        evidence, and any advice in it has been tried.
    ValueError
        If a function raises, returns NaN or another shape, changes its arguments, or is random.
    TooLargeError
        If there are more than 24 states and inputs, or more than 100 outputs.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> def narma(x, u):
    ...     return [0.4 * x[0] + 0.4 * x[0] * x[1] + 0.6 * u[0] ** 3 + 0.1, x[0]]
    ...
    >>> m = ru.imitate(narma, inputs=[(0.0, 0.5)], x_init=[0.0, 0.0], epsilon=0.01, rng=0)
    >>> m.error <= m.guarantee <= 0.01, m.run([0.5, 0.0, 0.0]).shape
    (True, (3, 2))
    """
    box, start = Box.of(inputs), frozen("x_init", np.atleast_1d(real("x_init", x_init)), D=None)
    if (Q := count("The number of states in x_init", len(start)) + len(box.low)) > MAX_DIMENSION:
        raise TooLargeError(f"A system may have {MAX_DIMENSION} states and inputs in all, but this one has {Q}.")
    epsilon, dt = (None if x is None else positive(name, x) for name, x in (("epsilon", epsilon), ("dt", dt)))
    horizon, rng = math.inf if T is None or math.inf == T else count("T", T), np.random.default_rng(rng)
    with progress_bar() as progress:
        measure = None if output is None else Checked("output", output, None, vectorized, progress)
        model = Model(Checked("step", step, len(start), vectorized, progress), measure, box, start, dt, progress)
        if (outputs := model.measure(start[None]).shape[1]) > MAX_OUTPUTS:
            raise TooLargeError(f"A system may have {MAX_OUTPUTS} outputs, but this one has {outputs:,}.")
        try:
            plan = make_plan(model, epsilon, horizon)
            if plan.least_N * plan.weights_per_step > _SLOW_WEIGHTS:
                progress.delay = progress.mininterval = 0
            model.report("selecting a component")
            R, W = plan.carried_out(rng)
        except Obstacle as obstacle:
            raise HypothesisError(f"{obstacle}{advice_for(obstacle, model, epsilon, horizon)}") from obstacle.__cause__
        model.report("searching for the worst input")
        return _tested(model, plan, R, W, rng)


def _tested(model: Model, plan: Plan, R: UniversalReservoir, W: Readout, rng: np.random.Generator) -> Imitation:
    found, certificate = plan.survey, plan.certificate
    finalists = hardest_inputs(certificate.target, R.component(W), R.x_init, found.inputs.shape[1], rng)
    v, states = np.concatenate([found.inputs, finalists]), np.vstack([found.states[1:], *simulate(model, finalists)])
    misses = np.abs(certificate.output(R.run(v, W)).reshape(len(states), -1) - model.measure(states))
    run, last = np.divmod(misses.max(axis=1).argmax(), v.shape[1])
    worst, some = model.box.unscaled(v[run, : last + 1]), states[:: 1 + len(states) // _KEPT_STATES]
    T = None if math.isinf(plan.T) else int(plan.T)
    m = Imitation(
        certificate, R, W, np.column_stack(model.box), T, plan.epsilon, float(misses.max()), worst, found.ranges, some
    )
    if m.error > m.guarantee:
        raise HypothesisError(
            f"An input gives the error {m.error:.3g}, but the fit allows {m.guarantee:.3g}. So step or output is "
            f"rarely random, or has a narrow feature that the search for the fit's residual missed, on the way to x = "
            f"{listed(states[misses.max(axis=1).argmax()])}."
        )
    return m
