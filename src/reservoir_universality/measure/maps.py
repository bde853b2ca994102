"""The supremum distance between two maps, by branch and bound."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..systems.arguments import Array, count, nonnegative, require_kind, require_memory
from ..systems.domain import Domain
from ..systems.linear import LinearSystem
from ..systems.ridges import RidgeSystem
from ..systems.system import System, require_system
from .boxes import AXIS, CENTRE, LENGTH, LOWER, UPPER
from .difference import Difference
from .distance import Distance, subject_of

_DEFAULT_BOXES = 2_000_000
_DEFAULT_TERMS = 200_000_000  # Bounds the time when each box has many undecided nodes.
_MAX_HELD = 2**25  # Numbers kept for the open boxes, which bounds the memory.
_BATCH, _BATCH_TERMS = 128, 2**23
_DIVE = 8
_SMALLEST_RADIUS = 2.0**-50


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
        The budget. It is two million boxes by default, and fewer where each box is costly.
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
    forms = g.as_ridges() or g, f.as_ridges() or f
    entries = sum(int(np.count_nonzero(form.A)) for form in forms if isinstance(form, RidgeSystem))
    require_memory("The enclosure", floats_to_enclose(domain, entries))

    x, u = _first_guesses(domain)
    with np.errstate(invalid="ignore"):
        guesses = domain.norm(g.step(x, u) - f.step(x, u))
    if not np.isfinite(guesses).all():
        raise ValueError("g − f overflows on the domain, so its size cannot be bounded. Scale the weights down.")
    best = int(guesses.argmax())
    tolerance = max(atol, rtol * guesses[best]) / 8
    witness, boxes = np.concatenate([x[best], u[best]]), 0
    while True:
        difference = Difference(*forms, domain, tolerance)
        gap = _branch_and_bound(difference, witness, rtol, atol, threshold, budget[0] - boxes, budget[1])
        witness, boxes = np.concatenate(gap.witness), boxes + gap.boxes
        # A threshold inside the tables' slack needs finer tables.
        undecided = threshold is not None and gap.lower <= threshold < gap.upper
        if not (undecided and gap.converged and difference.allowance > 2 * difference.rounding):
            converged = gap.converged and not undecided
            return Distance(gap.lower, gap.upper, converged, gap.witness, boxes, subject_of(g, f, domain))
        tolerance /= 100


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
    require_memory("The enclosure", floats_to_enclose(domain, 0))
    zero = LinearSystem(domain, *(np.broadcast_to(0.0, (domain.D, columns)) for columns in (domain.D, domain.E)))
    return sup_distance(g, zero, domain, rtol, max_boxes=max_boxes)


def floats_to_enclose(domain: Domain, entries: int) -> int:
    """What `sup_distance` holds for maps with this many non-zero outgoing weights. Its open boxes have a cap."""
    return entries * (3 * domain.Q + 18) + 12 * domain.D * domain.Q


def require_on_domain(name: str, system: Any, domain: Domain) -> None:
    require_system(name, system)
    require_kind("domain", domain, Domain)
    if (system.D, system.E) != (domain.D, domain.E):
        raise ValueError(f"The domain has (D, E) = {domain.D, domain.E}, but {name} has {system.D, system.E}.")
    if system._has_range:
        system.require_in_range(*domain._extremes())


@lru_cache(maxsize=32)
def _first_guesses(domain: Domain) -> tuple[Array, Array]:
    """Fixed points inside the domain and on its edge. They set the scale; no bound rests on them."""
    inside, edge = domain.sample(16, rng=0), domain.sample(16, rng=1, surface=True)
    return np.vstack([inside[0], edge[0]]), np.vstack([inside[1], edge[1]])


def _branch_and_bound(
    difference: Difference,
    witness: Array,
    rtol: float,
    atol: float,
    threshold: float | None,
    max_boxes: float,
    max_terms: float,
) -> Distance:
    """Split the boxes with the largest bounds, a batch at a time, until none is above the level sought."""
    domain, Q = difference.domain, difference.domain.Q
    lower, closed, examined, terms = difference.at(witness), 0.0, 0, 0.0
    children = difference.roots()
    waiting = children[:0]
    while True:
        examined, terms = examined + len(children), terms + children[:, LENGTH].sum()
        children, probes = difference.bound(children, waiting)
        if len(children) and children[best := children[:, LOWER].argmax(), LOWER] > lower:
            lower, witness = children[best, LOWER], probes[best] * difference.radii
        level = lower + max(atol, rtol * lower) if threshold is None else threshold
        level = max(level, lower + 4 * (difference.rounding if threshold is None else difference.allowance))

        boxes = np.concatenate([waiting, children])
        uppers = boxes[:, UPPER].copy()
        is_open = uppers > level
        closed = uppers.max(initial=closed, where=~is_open)
        remaining = int(np.count_nonzero(is_open))
        converged = not remaining or (threshold is not None and lower > threshold)
        if converged:
            break
        held = boxes[:, LENGTH].sum(where=is_open)
        affordable = min((max_boxes - examined) // 2, 1 + _BATCH_TERMS * remaining // (held + 1))
        batch = int(min(remaining, max(_BATCH, remaining // 3), affordable))
        if batch < 1 or terms > max_terms or held + remaining * boxes.shape[1] > _MAX_HELD:
            break

        chosen = is_open
        if batch < remaining:
            # The best of the newest boxes go first too: diving is what finds a narrow spike.
            if len(children) > _DIVE and batch > _DIVE:
                dive = len(waiting) + np.argpartition(uppers[len(waiting) :], -_DIVE)[-_DIVE:]
                uppers[dive[is_open[dive]]] = np.inf
            chosen = np.zeros_like(is_open)
            chosen[np.argpartition(uppers, -batch)[-batch:]] = True
        waiting, children = boxes[is_open & ~chosen], boxes.repeat(2 * chosen, axis=0)
        flat = children.reshape(-1)
        centres = np.arange(CENTRE, children.size, children.shape[1]) + children[:, AXIS].astype(np.int64)
        flat[centres + Q] = shift = flat[centres + Q] / 2
        if shift.min() < _SMALLEST_RADIUS:
            break
        shift[::2] *= -1
        flat[centres] += shift

    lower = max(difference.at(witness), 0.0)
    upper = max(lower, boxes[:, UPPER].max(initial=closed))
    return Distance(lower, float(upper), bool(converged), (witness[: domain.D], witness[domain.D :]), examined)
