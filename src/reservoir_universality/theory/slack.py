"""Where the gap between a reservoir's bound and its real error comes from."""

import numpy as np

from ..measure.filters import filter_distance, filter_error_bound
from ..measure.maps import sup_distance
from ..measure.worst_input import floats_to_search
from ..systems.arguments import Seed, require_memory
from ..systems.composition import cascade
from ..systems.targets import Target
from .barron import approximate
from .bounds import memory_error_bound
from .universal import UniversalReservoir


def gap_causes(R: UniversalReservoir, g: Target, T: int, rng: Seed = None) -> dict[str, float]:
    """R's bound, and what is left of it as each estimate in its proof gives way to a measurement on g.

    Parameters
    ----------
    R : UniversalReservoir
        The reservoir.
    g : Target
        A member of its class.
    T : int
        The length of the inputs. For a cascade, that of the past which stands in for an infinite one.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    dict of float
        By what was replaced. The last entry is the worst error that a search finds.

    Raises
    ------
    HypothesisError
        If g is outside the class, or R breaks its theorem's hypothesis.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> list(ru.gap_causes(ru.UniversalReservoir(G, 4096, 0.02), ru.extreme_members(G)["one sine"], T=5, rng=0))
    ['the bound', 'measured draw, not κ', 'measured rounding, not Γ', 'search, not Lemma 21']
    """
    R.G.require(g)
    rng, domain, L, steps = np.random.default_rng(rng), g.domain, R.G.L, R.order or T
    stages = cascade(g, R.x_init, R.order) if R.order else g
    require_memory(f"The search over inputs of length {T:,}", floats_to_search(g, stages, T, 0.5 if R.order else 1.0))
    causes = {"the bound": R.error_bound(T)}
    drawn = approximate(g, R.N, R.G.M, rng, activation=R.activation)
    rounded = R.covering[R.covering.locate(drawn)]
    memory = memory_error_bound(domain.S, L, R.order) if R.order else 0.0
    before, after = (sup_distance(g, f, domain) for f in (drawn, rounded))
    search = filter_distance(g, rounded, domain, steps, rng, x_init=R.x_init, map_distance=after)
    causes["measured draw, not κ"] = memory + filter_error_bound(before.upper + R.Gamma, L, steps)
    causes["measured rounding, not Γ"] = memory + filter_error_bound(after.upper, L, steps)
    causes["search, not Lemma 21"] = memory + search.lower
    if R.order:
        f = cascade(rounded, R.x_init, R.order)
        search = filter_distance(g, f, domain, T + 1, rng, readout=f.last_stage(), washout=T, effort=0.5)
        causes["measured cut-off"] = search.lower
    return causes
