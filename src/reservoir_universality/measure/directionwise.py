"""A bound for ‖g − f‖ that needs no boxes, and so serves in any dimension."""

import math

import numpy as np

from ..systems.domain import Domain
from ..systems.ridges import RidgeSystem
from ..systems.system import System
from .terms import EPSILON, Terms


def directionwise_bound(g: System, f: System, domain: Domain, tolerance: float) -> float:
    """Each output of g − f is a sum of functions of one variable, one for each direction. Add up their ranges.

    It is close where the directions are few, since then they can all be at their worst at once. For other maps it is
    not worth its cost, and is infinite.
    """
    if not (isinstance(g, RidgeSystem) and isinstance(f, RidgeSystem) and (g._runs_by_tables or f._runs_by_tables)):
        return math.inf
    D, Q = domain.D, domain.Q
    terms = Terms([(1.0, g), (-1.0, f)], domain.radii, None, (D, 1), tolerance / D ** (1 / domain.p), tabulate_all=True)
    if terms.loose or terms.tables is None:
        return math.inf
    direction, output = np.divmod(terms.names, D)
    reach = domain.dual_norm(terms.directions / domain.radii)[direction] * (1 + 4 * Q * EPSILON)

    # A piecewise-linear function is at its extremes on a knot, or at an end of its range.
    starts, (knots, levels, slopes) = terms.tables.starts, terms.tables.pieces[:-2].T
    edges, at_ends = reach.repeat(np.diff(starts)), terms.tables.linear_at(np.array([-reach, reach]))
    at_knots = np.where(np.abs(knots) <= edges, levels + slopes * np.clip(knots, -1.0, 1.0), np.nan)
    lowest, highest = (
        np.bincount(output, extreme(extreme.reduceat(at_knots, starts[:-1]), extreme(*at_ends)), D)
        for extreme in (np.fmin, np.fmax)
    )
    offset = terms.constant[:, 0] + g.e - f.e
    allowance = terms.slack + terms.rounding(Q) + 4 * EPSILON * (np.abs(g.e) + np.abs(f.e))
    bound = float(domain.norm(np.maximum(offset + highest, -offset - lowest) + allowance))
    return bound if np.isfinite(levels + slopes).all() and bound >= 0 else math.inf
