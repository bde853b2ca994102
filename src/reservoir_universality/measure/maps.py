"""The supremum distance between two maps, by branch and bound."""

from typing import Any

import numpy as np

from ..systems.arguments import count, nonnegative, require_kind, require_memory
from ..systems.domain import Domain
from ..systems.linear import constant_map
from ..systems.ridges import RidgeSystem
from ..systems.system import System, require_system
from .branching import Search
from .difference import Difference, Formula, layout
from .directionwise import directionwise_bound
from .distance import Distance, subject_of

_DEFAULT_BOXES = 2_000_000
_DEFAULT_TERMS = 50_000_000  # Bounds the time when each box has many undecided nodes.


def sup_distance(
    g: System,
    f: System,
    domain: Domain,
    rtol: float = 0.01,
    *,
    atol: float = 0.0,
    max_boxes: int | None = None,
    threshold: float | None = None,
) -> Distance:
    """Enclose sup ‖g(x, u) − f(x, u)‖ₚ over the domain. The witness is a pair (x, u).

    The search stops when upper − lower ≤ max(atol, rtol·lower), or when only rounding separates the two.

    Parameters
    ----------
    g, f : System
        Maps with the domain's D and E.
    domain : Domain
        The balls of states and inputs.
    rtol, atol : float
        The relative and the absolute width to reach.
    max_boxes : int, optional
        The budget. It is two million boxes by default, and fewer where each box is costly. They are examined
        sixteen at a time.
    threshold : float, optional
        Stop instead as soon as upper ≤ threshold or lower > threshold.

    Returns
    -------
    Distance
        If the budget ran out first, the wider enclosure that has been proved, with `converged` false.

    Raises
    ------
    ValueError
        If a map does not fit the domain, or cannot be enclosed.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> g, f = (ru.SinusoidSystem(ru.Domain(), [[a]], [[1.0, 2.0]], [0.0]) for a in (0.5, 0.3))
    >>> gap = ru.sup_distance(g, f, ru.Domain())
    >>> gap.lower <= 0.2 <= gap.upper <= 1.01 * gap.lower
    True
    """
    for name, system in (("g", g), ("f", f)):
        require_on_domain(name, system, domain)
    rtol, atol = nonnegative("rtol", rtol), nonnegative("atol", atol)
    threshold = None if threshold is None else nonnegative("threshold", threshold)
    budget = (_DEFAULT_BOXES, _DEFAULT_TERMS) if max_boxes is None else (count("max_boxes", max_boxes), np.inf)
    forms, search = forms_to_enclose(g, f, domain), Search(g, f, domain)
    tolerance = max(atol, rtol * search.best) / 8

    def enclosure(lower: float, upper: float, converged: bool) -> Distance:
        witness = search.witness[: domain.D], search.witness[domain.D :]
        return Distance(lower, upper, converged, witness, search.boxes, subject_of(g, f, domain))

    if threshold is not None and (upper := directionwise_bound(*forms, domain, tolerance)) <= threshold:
        return enclosure(Formula(*forms, domain).at(search.witness), upper, True)
    while True:
        difference = Difference(*forms, domain, tolerance)
        lower, upper, converged = search.enclose(difference, rtol, atol, threshold, *budget)
        # A threshold inside the tables' slack needs finer tables.
        undecided = threshold is not None and lower <= threshold < upper
        if not (undecided and converged and difference.allowance > 2 * difference.rounding):
            return enclosure(lower, upper, converged and not undecided)
        tolerance = float(np.clip(((threshold or 0.0) - lower) / 16, tolerance / 100, tolerance / 4))


def sup_norm(g: System, domain: Domain, rtol: float = 0.01, *, max_boxes: int | None = None) -> Distance:
    """Enclose sup ‖g(x, u)‖ₚ over the domain: `sup_distance` from the zero map.

    Parameters
    ----------
    g : System
        A map with the domain's D and E.
    domain : Domain
        The balls of states and inputs.
    rtol, max_boxes
        As in `sup_distance`.

    Returns
    -------
    Distance
        The enclosure.

    Raises
    ------
    ValueError
        If the map does not fit the domain, or cannot be enclosed.
    """
    require_on_domain("g", g, domain)
    require_memory("The enclosure", floats_to_enclose(domain, 0, 0))
    return sup_distance(g, constant_map(domain), domain, rtol, max_boxes=max_boxes)


def forms_to_enclose(g: System, f: System, domain: Domain) -> tuple[System, System]:
    """The two maps as `Difference` bounds them best, if there is room for that."""
    forms = g.as_ridges() or g, f.as_ridges() or f
    layers = [form for form in forms if isinstance(form, RidgeSystem)]
    entries = sum(int(np.count_nonzero(h.A)) for h in layers)
    require_memory("The enclosure", floats_to_enclose(domain, sum(h.H for h in layers), entries))
    return forms


def floats_to_enclose(domain: Domain, nodes: int, entries: int) -> int:
    """What `sup_distance` holds for so many hidden nodes and non-zero outgoing weights. Its open boxes have a cap."""
    mix, (searches, rows) = layout(domain)
    loose = entries * (3 * domain.Q + 24) if mix is None else 32 * nodes * searches
    return max(loose, nodes * (8 + 16 * rows)) + (12 * searches + 48 * rows) * domain.Q


def require_on_domain(name: str, system: Any, domain: Domain) -> None:
    require_system(name, system)
    require_kind("domain", domain, Domain)
    if (system.D, system.E) != (domain.D, domain.E):
        raise ValueError(f"The domain has (D, E) = {domain.D, domain.E}, but {name} has {system.D, system.E}.")
    if system._has_range:
        system.require_in_range(*domain._extremes())
