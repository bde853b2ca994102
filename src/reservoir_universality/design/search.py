"""Search for the target and the input on which a reservoir does worst."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..measure.worst_input import Race, worst_inputs
from ..systems.arguments import Array, Seed, count, require_memory
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.simulation import run
from ..systems.system import System
from .families import TargetFamily
from .features import Features
from .minimax import ridge_penalty
from .readouts import GAIN, fit_arrays, require_room_to_fit
from .samples import as_targets, require_reservoir, responses, rows, steps_for, training_inputs

_SCREENING_STEPS, _SCREENED_AT_ONCE, _POPULATION = 2000, 128, 64
_EFFORT, _KEPT = 1 / 16, 10  # The search for each finalist's worst input, and how many of its finds are returned.


@dataclass(frozen=True, eq=False)
class WorstCase(Immutable):
    """The worst that a search found. Made by `worst_case`.

    Parameters
    ----------
    error : float
        By how much the reservoir misses.
    target : System
        The target that it misses.
    readout, input : ndarray
        That target's readout (D, states), and the input (T, E).
    targets : tuple of System
        The hardest that were met, for `design_reservoir` to learn from.
    inputs : ndarray
        The worst inputs (n, T, E), likewise.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> f, g = ru.sinusoid_family("F1").sample(2, rng=0)
    >>> ru.worst_case(ru.concatenate([f]), [f, g], T=5, samples=500).target is g
    True
    """

    error: float
    target: System
    readout: Array = field(repr=False)
    input: Array = field(repr=False)
    targets: tuple[System, ...] = field(repr=False)
    inputs: Array = field(repr=False)


class Screen:
    """Ranks targets cheaply, by the largest residual of a least-squares readout of the `states` that u produced."""

    def __init__(self, u: Array, states: Array) -> None:
        features = Features(states.reshape(-1, states.shape[-1]))
        # With the default readout's penalty. Without it, reservoirs would win on weights that no readout gets.
        penalty = ridge_penalty(len(features.centred), GAIN)
        self.u, self.whitened = u, features.times(features.whitening(penalty))

    def misses(self, Y: Array) -> Array:
        """The largest residual in each column of Y."""
        return np.abs(self.whitened @ (self.whitened.T @ Y) - Y).max(axis=0)

    def __call__(self, targets: list[System]) -> Array:
        batches = (targets[first : first + _SCREENED_AT_ONCE] for first in range(0, len(targets), _SCREENED_AT_ONCE))
        misses = np.concatenate([self.misses(rows(responses(batch, self.u))) for batch in batches])
        return misses.reshape(len(targets), -1).max(axis=1)


def require_room_to_screen(steps: int, states: int, outputs: int) -> None:
    what = f"Ranking {outputs:,} outputs with {states:,} states on {steps:,} steps"
    require_memory(what, steps * (2 * states + 3 * outputs + 5) + 4 * states**2)


def worst_case(
    reservoir: System,
    targets: TargetFamily | Iterable[System],
    T: int = 40,
    rng: Seed = 0,
    *,
    finalists: int = 4,
    generations: int = 15,
    samples: int = 16_000,
    domain: Domain | None = None,
) -> WorstCase:
    """max over g and u of ‖x_g(t) − W_g s(t)‖ₚ, searched: a lower bound on the error with minimax readouts W_g.

    To learn from the result, call ``design_reservoir([*targets, *found.targets], inputs=found.inputs)``.

    Parameters
    ----------
    reservoir : System
        It is run from 0.
    targets : list of System, or TargetFamily
        Least squares ranks them. A family's cube is explored by differential evolution.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    finalists : int
        How many of the hardest targets get a minimax readout, and a search for their worst input.
    generations : int
        Of the differential evolution.
    samples : int
        The steps of input for each readout.
    domain : Domain, optional
        The ball of inputs, and the norm. It is the targets' own by default. For systems that have none, it is
        ``Domain(D, E)``, whose inputs lie in [−1, 1].

    Returns
    -------
    WorstCase
        The error, with its target and input.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> forgetful, g = ru.LinearSystem(ru.Domain(), [[0.0]], [[1.0]]), ru.LinearSystem(ru.Domain(), [[0.5]], [[0.4]])
    >>> round(ru.worst_case(forgetful, [g], T=3, samples=500).error, 2)  # 0.4 · (0.5 + 0.25)
    0.3
    """
    T, finalists, rng = count("T", T), count("finalists", finalists), np.random.default_rng(rng)
    members, domain = as_targets(targets.sample(1, rng) if isinstance(targets, TargetFamily) else targets, domain)
    require_reservoir(reservoir, domain)
    screening, generations = max(_SCREENING_STEPS, 8 * reservoir.D), count("generations", generations)
    if isinstance(targets, TargetFamily):
        targets.require_room(tried := _POPULATION * (generations + 1))
    else:
        tried = len(members)
    require_room_to_fit(steps_for(samples, T), reservoir.D, min(finalists, tried) * domain.D)
    require_room_to_screen(steps_for(screening, T), reservoir.D, min(tried, _SCREENED_AT_ONCE) * domain.D)
    u = training_inputs(domain, screening, T, rng)
    screen = Screen(u, run(reservoir, u))
    if isinstance(targets, TargetFamily):
        members, misses = _evolve(targets, screen, generations, rng)
    else:
        misses = screen(members)
    hardest = [members[j] for j in np.argsort(-misses, kind="stable")[: max(finalists, len(members) // 4)]]

    u = training_inputs(domain, samples, T, rng)
    readouts = fit_arrays(run(reservoir, u), responses(hardest[:finalists], u)).reshape(-1, domain.D, reservoir.D)
    searches = []
    for g, W in zip(hardest, readouts, strict=False):
        selection = reservoir.select(W)
        race = Race(g, selection, g.start(None), selection.system.start(None), domain)
        searches.append(worst_inputs(race, T, _EFFORT, None, rng))
    errors, finds = (np.array(part)[:, :_KEPT] for part in zip(*searches, strict=True))
    j = int(errors[:, 0].argmax())
    return WorstCase(float(errors[j, 0]), hardest[j], readouts[j], finds[j, 0], tuple(hardest), np.concatenate(finds))


def _evolve(
    family: TargetFamily, screen: Screen, generations: int, rng: np.random.Generator
) -> tuple[list[System], Array]:
    """Every member that the evolution tried, and its miss."""
    from scipy.optimize import differential_evolution

    members: list[System] = []
    misses: list[float] = []

    def ease(thetas: Array) -> Array:
        batch: list[System] = [family.member(theta) for theta in thetas.T.clip(-1, 1)]
        members.extend(batch)
        misses.extend(found := screen(batch))
        return -found

    # The hardest members tend to lie on the cube's faces, which clipping from a larger cube reaches.
    start = rng.uniform(-1.25, 1.25, (_POPULATION, family.parameters))
    bounds = [(-1.25, 1.25)] * family.parameters
    options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0}
    differential_evolution(ease, bounds, strategy="randtobest1bin", maxiter=generations, init=start, rng=rng, **options)
    return members, np.array(misses)
