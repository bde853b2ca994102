"""Where the gap between a reservoir's bound and its real error comes from."""

import math
from functools import partial

import numpy as np

from ..measure.filters import filter_distance, filter_error_bound
from ..measure.maps import sup_distance
from ..systems.arguments import Seed
from ..systems.composition import cascade
from ..systems.digits import UpperBound
from ..systems.targets import Target
from .barron import approximate
from .bounds import memory_error_bound
from .universal import UniversalReservoir

_RTOL, _BOXES = 0.03, 300_000


def gap_causes(R: UniversalReservoir, g: Target, T: int, rng: Seed = None) -> dict[str, float]:
    """R's bound, and what is left of it as each estimate in its proof gives way to a measurement on g.

    Parameters
    ----------
    R : UniversalReservoir
        The reservoir.
    g : Target
        A member of its class.
    T : int
        The length of the inputs. A cascade is measured on inputs of every length instead.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    dict of float
        By what was replaced. The last entry is the worst error found, and the one before it the least that was proved.
        The true error lies between those two, which are within 3% unless the budget of boxes runs out.

    Raises
    ------
    HypothesisError
        If g is outside the class, or R breaks its theorem's hypothesis.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> causes = ru.gap_causes(ru.UniversalReservoir(G, 4096, 0.02), ru.extreme_members(G)["one sine"], T=5, rng=0)
    >>> round(causes["the bound"], 2), causes["reachable errors, not Lemma 21"] <= 1.03 * causes["worst input found"]
    (0.41, True)
    """
    R.G.require(g)
    rng, domain, L, steps = np.random.default_rng(rng), g.domain, R.G.L, R.order or T
    causes = {"the bound": R.error_bound(T)}
    drawn = approximate(g, R.N, R.G.M, rng, activation=R.activation)
    rounded = R.covering[R.covering.locate(drawn)]
    memory = memory_error_bound(domain.S, L, R.order) if R.order else 0.0
    before, after = (sup_distance(g, f, domain) for f in (drawn, rounded))
    enclose = partial(filter_distance, domain=domain, rng=rng, rtol=_RTOL, x_init=R.x_init, max_boxes=_BOXES)
    error = enclose(g, rounded, T=steps, map_distance=after)
    causes["measured draw, not κ"] = UpperBound(memory + filter_error_bound(before.upper + R.Gamma, L, steps))
    causes["measured rounding, not Γ"] = UpperBound(memory + filter_error_bound(after.upper, L, steps))
    causes["reachable errors, not Lemma 21"] = proved = UpperBound(memory + error.upper)
    if R.order:
        stages = cascade(rounded, R.x_init, R.order)
        error = enclose(g, stages, T=math.inf, readout=stages.last_stage())
        causes["every past, not Lemma 43"] = min(error.upper, proved)
    return causes | {"worst input found": error.lower}
