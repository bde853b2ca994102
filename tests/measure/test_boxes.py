"""Every box's bound, and not only the largest, against the formulas."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru
from references import TARGET_KINDS, Sudden, activations, domains, formula, network, p_norm, seeds, target
from reservoir_universality.measure import loose_bounds
from reservoir_universality.measure.boxes import CENTRE, HALVINGS, SEARCH, UPPER
from reservoir_universality.measure.difference import Difference


def descend(g, f, domain, tolerance, rng, depth=7):
    """Follow random boxes down. Return how far the last ones' bounds lie above the values in them."""
    difference, Q = Difference(g, f, domain, tolerance), domain.Q
    boxes = difference.roots()
    for halvings in [0] + [HALVINGS] * depth:
        boxes = difference.split(boxes, boxes[:0], halvings, -1.0)[0]
        centre, radius = boxes[:, CENTRE : CENTRE + Q], boxes[:, CENTRE + Q : CENTRE + 2 * Q]
        z = (centre + radius * rng.uniform(-1.4, 1.4, (12, *centre.shape)).clip(-1, 1)) * domain.radii
        x, u = np.split(z, [domain.D], axis=-1)
        gaps = formula(g, x, u) - formula(f, x, u)
        searched = np.array([difference._searched(some.T) for some in gaps])
        sizes = p_norm(searched[:, boxes[:, SEARCH].astype(int), :, np.arange(len(boxes))], domain.p).max(axis=1)
        assert (sizes <= boxes[:, UPPER]).all()
        excess, inside = boxes[:, UPPER] - sizes, (p_norm(x, domain.p) < domain.S) & (p_norm(u, domain.p) < domain.I)
        boxes = boxes[rng.permutation(np.flatnonzero(inside.any(axis=0)))[:4]]
        if not len(boxes):
            return 0.0  # The path has left the domain.
    return excess.max()


@settings(max_examples=100)
@given(domains, st.sampled_from(TARGET_KINDS), activations, st.sampled_from([2, 30, 400]), st.booleans(), seeds)
def test_each_box_encloses_a_drawn_network(domain, kind, activation, N, rounded, seed):
    rng = np.random.default_rng(seed)
    g = target(kind, domain, rng)
    f = ru.approximate(g, N, rng=rng, activation=activation)
    cover = ru.Covering(domain, g.M, N, 0.05, activation=activation)
    descend(g, cover[cover.locate(f)] if rounded else f, domain, rng.choice([0, 1e-5, 1e-2]), rng)


@settings(max_examples=40)
@given(domains, activations, activations, seeds)
def test_each_box_encloses_two_arbitrary_networks(domain, first, second, seed):
    rng = np.random.default_rng(seed)
    f, other = (network(domain.D, domain.E, 25, rng, activation) for activation in (first, second))
    excess = descend(f, other, domain, 1e-6, rng, depth=14)
    assert excess < 0.1


def test_turning_a_steep_sigmoid_is_charged_at_its_own_slope():
    f, turned = (ru.Network([[1.0]], [[1.0 - tilt]], [[tilt]], [0.0], [0.0], Sudden(1.0)) for tilt in (0.0, 1e-5))
    gap = ru.sup_distance(f, turned, ru.Domain(), atol=0.02)
    assert gap.upper >= abs(f(0.0, 1.0) - turned(0.0, 1.0))[0] > 0.004


@pytest.mark.parametrize("activation", [ru.ReLU(), ru.Logistic(64.0)])
def test_a_full_pool_changes_nothing(activation, monkeypatch):
    g = target("gaussians", ru.Domain(), np.random.default_rng(0))
    f = ru.approximate(g, 300, rng=0, activation=activation)
    roomy = ru.sup_distance(g, f, g.domain)
    monkeypatch.setattr(loose_bounds, "_SPARE_ROOM", 0)
    cramped = ru.sup_distance(g, f, g.domain)
    assert roomy.converged and (roomy.lower, roomy.upper, roomy.boxes) == (cramped.lower, cramped.upper, cramped.boxes)
