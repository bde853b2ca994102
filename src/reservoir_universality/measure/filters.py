"""The distance between two filters: searched from below, and bounded by Lemma 21 or by reachability from above."""

import math
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Seed, count, nonnegative, positive, require_memory
from ..systems.composition import Cascade, Composition
from ..systems.digits import LowerBound, UpperBound
from ..systems.domain import ROUNDING, Domain
from ..systems.system import Reservoir, System, Unsupported
from ..systems.targets import Target, stays_in_ball
from .distance import Distance, subject_of
from .maps import require_on_domain, sup_distance
from .reach import Reach
from .worst_input import Race, floats_to_search, worst_inputs

_RUN_ROUNDING = 1e-9  # How far a run in float64 may pass a bound that is attained.
_LONGEST_MEMORY = 5000
_NO_LEMMA_21 = (
    "Without rtol, only Lemma 21 gives an upper end. It needs lemma_21=True, a target g, and a single map f within "
    "S − P of g. For a cascade or a map that is further away, pass rtol=0.1. A readout that blends states, such as a "
    "WindowReservoir's, gets no upper end either way."
)
_OUT_OF_BUDGET = "No bounded set of errors was found within the budget of boxes. Raise max_boxes, or take a shorter T."


def _length(T: Any) -> float:
    return T if math.inf == T else count("T", T)


def filter_error_bound(map_error: float, L: float, T: float) -> float:
    """Lemma 21: ‖V_g − V_f‖ ≤ ‖g − f‖ · (1 + L + … + L^(T−1)), where T may be infinite.

    It holds when `map_error` ≤ S − P, which by Lemma 20 keeps f's states inside the ball.

    Parameters
    ----------
    map_error : float
        A bound for ‖g − f‖.
    L : float
        The Lipschitz constant of g in the state.
    T : int or inf
        The length of the inputs.

    Returns
    -------
    float
        The right-hand side.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.filter_error_bound(0.1, L=1.0, T=5)
    0.5
    """
    map_error, L, T = nonnegative("map_error", map_error), nonnegative("L", L), _length(T)
    if map_error == 0 or L == 0:
        return UpperBound(map_error)
    if L == 1:
        return UpperBound(map_error * T)
    with np.errstate(over="ignore"):
        return UpperBound(map_error * float(np.expm1(T * np.log(L)) / (L - 1)))


def filter_distance(
    g: System,
    f: Reservoir,
    domain: Domain,
    T: float,
    rng: Seed = None,
    *,
    rtol: float | None = None,
    x_init: ArrayLike | None = None,
    readout: Any = None,
    washout: int = 0,
    effort: float = 1.0,
    map_distance: Distance | None = None,
    max_boxes: int | None = None,
    lemma_21: bool = True,
) -> Distance:
    """Definition 9's error between g's states and f's outputs, over all inputs of length T.

    A search gives the lower end, and Lemma 21 the upper. With `rtol`, it also follows all pairs of states that the two
    systems can reach together, on ever finer boxes, until upper ≤ (1 + rtol)·lower.

    Parameters
    ----------
    g : System
        The system to imitate.
    f : System, UniversalReservoir or WindowReservoir
        Anything with a readout, or a map on the same domain.
    domain : Domain
        The balls of states and inputs.
    T : int or inf
        The length of the inputs. With `math.inf` the upper end holds for every length.
    rng : int or Generator, optional
        The source of randomness.
    rtol : float, optional
        The relative width to reach. It needs systems that can be enclosed, and outputs that are the states of one map
        or of a cascade's last stage, as those of a `UniversalReservoir` are. Otherwise it warns, and only searches.
    x_init : array_like, optional
        Where both start. An f that is not made of copies of g's state space starts from its own default.
    readout : array_like or Readout, optional
        A matrix (D, states of f), or what `UniversalReservoir.readout` gave.
    washout : int
        How many first steps are not counted.
    effort : float
        Scales the search. With `rtol` a small one serves, since the enclosure guides a search of its own.
    map_distance : Distance, optional
        Saves repeating `sup_distance` for these very maps.
    max_boxes : int, optional
        The budget for `rtol`. It is two million boxes by default. Fewer are made where they are costly.
    lemma_21 : bool
        Whether that lemma may give the upper end. Turn it off to test a bound that rests on it.

    Returns
    -------
    Distance
        `lower` is the error on `witness`, the worst input (T, E) that was found; for T = inf it has some finite length.
        `upper` is the least that was proved, and is infinite if nothing was; `reason` then says why. Lemma 21 needs a
        target g, and a single map f within S − P of it. `converged` says whether the ends are within `rtol`, or within
        1% if there is none.

    Notes
    -----
    With `rtol`, each cell of f's states keeps a box of errors. At D = 1 that loses nothing, and the ends close in on
    each other. In more dimensions they often do, but a map that turns the error round, as a rotation does, makes the
    boxes grow. The budget then runs out, after some seconds. An error of 0 cannot be enclosed to a relative width.

    Raises
    ------
    ValueError
        If the dimensions do not agree, or `map_distance` is for other maps.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> g, f = (ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]], [offset]) for offset in (0.0, 0.01))
    >>> error = ru.filter_distance(g, f, ru.Domain(), T=3, rng=0)
    >>> round(error.lower, 6), round(error.upper, 6)
    (0.0175, 0.0175)
    >>> import math
    >>> f = ru.approximate(g, N=256, rng=0)
    >>> error = ru.filter_distance(g, f, ru.Domain(), T=math.inf, rng=0, rtol=0.1)
    >>> error.converged, error.upper <= 1.1 * error.lower
    (True, True)
    """
    require_on_domain("g", g, domain)
    T, washout, effort = _length(T), count("washout", washout, 0), positive("effort", effort)
    rtol = None if rtol is None else positive("rtol", rtol)
    max_boxes = None if max_boxes is None else count("max_boxes", max_boxes)
    if washout >= T:
        raise ValueError(f"washout must be below T, but washout = {washout} and T = {T}.")
    if readout is None and isinstance(f, Reservoir) and getattr(f, "D", None) != domain.D:
        raise ValueError(
            f"f needs a readout, since its states are not the domain's D = {domain.D}. Pass `readout=R.readout(g)` "
            "for a UniversalReservoir or WindowReservoir, `readout=f.last_stage()` for a cascade, or a matrix "
            "(D, states of f)."
        )
    if readout is None or not isinstance(f, Reservoir):
        require_on_domain("f (with no readout)" if readout is None else "f", f, domain)
    require_memory(f"A readout of {domain.D:,} outputs", 3 * domain.D**2)
    selection = f.select(np.eye(domain.D) if readout is None else readout)
    system, x_init = selection.system, selection.x_init if x_init is None else x_init
    start = domain.initial_state(x_init)
    if (found := (len(selection.readout), system.E)) != (domain.D, domain.E):
        raise ValueError(f"The domain has (D, E) = {domain.D, domain.E}, but f with its readout has {found}.")
    horizon = int(T) if math.isfinite(T) else _long_enough(g, system, washout)
    floats = floats_to_search(g, system, horizon, effort)
    require_memory(f"The search over inputs of length {horizon:,} at effort {effort:g}", floats)
    if map_distance is not None and getattr(map_distance, "subject", None) != subject_of(g, system, domain):
        raise ValueError(
            "map_distance is no Distance between these maps: it is for other maps or another domain. Pass what "
            "`sup_distance` returned for this g and the map that the readout selects, or leave it out."
        )

    shares_start = x_init is not None and (system.D == domain.D or isinstance(system, Composition))
    race = Race(g, selection, start[None].copy(), system.start(start if shares_start else None), domain, washout)
    system.require_in_range(race.f_init, domain._extremes()[1])
    upper, hint = _by_lemma_21(race, T, map_distance) if lemma_21 else (math.inf, None)
    rng, level, boxes = np.random.default_rng(rng), 1 + (rtol or 0.01), 0
    errors, inputs = worst_inputs(race, horizon, effort, hint, rng)
    lower, witness = float(errors[0]), inputs[0]
    reason = _NO_LEMMA_21
    if rtol:
        # How much an enclosure draws depends on rounding, which must not move the caller's later draws.
        reach = Reach(race, lower, upper, witness, rtol, np.random.default_rng(rng.integers(2**63)))
        reason = _OUT_OF_BUDGET
        try:
            reach.enclose(T, max_boxes)
        except Unsupported as obstacle:
            reason = str(obstacle)
            warnings.warn(f"rtol = {rtol:g} cannot be met. {reason}", stacklevel=2)
        witness = np.pad(reach.witness, [(0, max(horizon - len(reach.witness), 0)), (0, 0)])
        lower, upper, boxes = float(race.errors(witness[None])[0]), reach.upper, reach.boxes
    if lower > upper * (1 + _RUN_ROUNDING):
        raise ValueError(
            f"An input gives the error {LowerBound(lower):.6g}, but the proof allows {UpperBound(upper):.6g}. So g's "
            "constants L and P, or the enclosure of g or f, are not true."
        )
    if upper == math.inf:
        return Distance(lower, upper, False, witness, boxes, reason=reason)
    return Distance(min(lower, upper), upper, upper <= level * lower, witness, boxes)


def _long_enough(g: System, f: System, washout: int) -> int:
    """The length to search where any is allowed: until a contraction has forgotten all but a hundredth."""
    L = g.L if isinstance(g, Target) and g.L < 1 else 0.9
    memory = min(max(math.ceil(math.log(0.01) / math.log(max(L, 0.5))), 12), _LONGEST_MEMORY)
    return max(washout, f.order if isinstance(f, Cascade) else 0) + memory


def _by_lemma_21(race: Race, T: float, gap: Distance | None) -> tuple[float, Array | None]:
    """Its bound, if it applies, and the input at which the maps differ most."""
    g, f, domain = race.g, race.f.system, race.domain
    is_plain = np.array_equal(race.f.readout, np.eye(domain.D)) and np.array_equal(race.f_init, race.g_init)
    if is_plain and stays_in_ball(g, domain):
        with suppress(Unsupported):
            gap, margin = gap or sup_distance(g, f, domain), (domain.S - g.P) * (1 + ROUNDING)
            if gap.lower <= margin < gap.upper:
                gap = sup_distance(g, f, domain, threshold=margin)
            return filter_error_bound(gap.upper, g.L, T) if gap.upper <= margin else math.inf, gap.witness[1]
    return math.inf, None
