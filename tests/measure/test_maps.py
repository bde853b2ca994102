import mpmath
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru
from references import TARGET_KINDS, activations, domains, formula, network, p_norm, points, seeds, target
from reservoir_universality.measure import terms


def assert_encloses(g, f, domain, rng, **options):
    gap, (x, u) = ru.sup_distance(g, f, domain, **options), points(domain, rng)
    assert p_norm(formula(g, x, u) - formula(f, x, u), domain.p).max() <= gap.upper
    x, u = gap.witness
    assert p_norm(x, domain.p) <= domain.S * (1 + 1e-12) and p_norm(u, domain.p) <= domain.I * (1 + 1e-12)
    assert gap.lower <= p_norm(formula(g, x, u) - formula(f, x, u), domain.p) <= gap.lower + 1e-7
    return gap


@settings(max_examples=120)
@given(domains, st.sampled_from(TARGET_KINDS), activations, st.sampled_from([1, 5, 40]), st.booleans(), seeds)
def test_drawn_networks_are_enclosed(domain, kind, activation, N, rounded, seed):
    rng = np.random.default_rng(seed)
    g = target(kind, domain, rng)
    f, cover = (
        ru.approximate(g, N, rng=rng, activation=activation),
        ru.Covering(domain, g.M, N, 0.05, activation=activation),
    )
    gap = assert_encloses(g, cover[cover.locate(f)] if rounded else f, domain, rng, max_boxes=20_000)
    assert not gap.converged or gap.upper <= 1.01 * gap.lower + 1e-9


@settings(max_examples=60)
@given(domains, activations, st.sampled_from([1, 30, 20_000]), seeds)
def test_arbitrary_networks_are_enclosed_on_any_budget(domain, activation, max_boxes, seed):
    rng = np.random.default_rng(seed)
    f, other = network(domain.D, domain.E, 12, rng, activation), network(domain.D, domain.E, 5, rng)
    assert_encloses(f, other, domain, rng, max_boxes=max_boxes)


@given(activations, seeds)
def test_awkward_nodes_on_a_line_match_a_fine_scan(activation, seed):
    """Whole-number weights give constant nodes, repeated knots, and knots on and beyond the edge."""
    rng, line, x = np.random.default_rng(seed), ru.Domain(E=0), np.linspace(-1, 1, 24_001)[:, None]
    f = ru.Network(
        rng.normal(size=(1, 40)),
        rng.integers(-3, 4, (40, 1)),
        np.empty((40, 0)),
        rng.integers(-4, 5, 40),
        [0.0],
        activation,
    )
    g = target("sinusoids", line, rng)
    gap, scanned = (
        ru.sup_distance(g, f, line, rtol=1e-6),
        np.abs(formula(g, x, x[:, :0]) - formula(f, x, x[:, :0])).max(),
    )
    assert gap.converged and scanned <= gap.upper <= scanned * (1 + 1e-5)


def test_the_witness_holds_in_fifty_digits():
    g = ru.SinusoidSystem(ru.Domain(), [[0.8]], [[0.75, 1.75]], [0.3])
    f = ru.approximate(g, 1024, rng=0)
    gap = ru.sup_distance(g, f, g.domain)
    with mpmath.workdps(50):
        x, u = (mpmath.mpf(part[0]) for part in gap.witness)
        hidden = (max(x * b + u * c + d, 0) for b, c, d in zip(f.B[:, 0], f.C[:, 0], f.d, strict=True))
        exact = abs(0.8 * mpmath.sin(0.75 * x + 1.75 * u + 0.3) - mpmath.fdot(f.A[0], hidden) - f.e[0])
    assert gap.converged and gap.lower <= exact <= gap.upper <= 1.01 * gap.lower


@pytest.mark.parametrize("direction", [(1.0, 0.0), (1.0, 1.0), (0.7, -0.31)])
def test_a_ridge_1e_5_wide_is_found(direction):
    B, C = (np.full((3, 1), 2e5 * weight) for weight in direction)
    spike = ru.Network([[1.0, -2.0, 1.0]], B, C, np.array([1, 0, -1]) - 2e5 * 0.3137, [0.0])
    gap = ru.sup_norm(spike, ru.Domain())
    assert gap.converged and 0.99 <= gap.lower <= 1 <= gap.upper


def test_a_bump_1e_5_wide_is_found():
    gap = ru.sup_norm(ru.GaussianSystem(ru.Domain(), [[1.0]], [[0.3137, -0.61]], [1e-5]), ru.Domain())
    assert gap.converged and 0.99 <= gap.lower <= 1 <= gap.upper


def test_a_spent_budget_is_reported():
    rng, domain = np.random.default_rng(0), ru.Domain(2, 8)
    gap = assert_encloses(network(2, 8, 200, rng), network(2, 8, 200, rng), domain, rng, max_boxes=500)
    assert not gap.converged and gap.boxes <= 500 and gap.upper > 1.01 * gap.lower


@pytest.mark.parametrize("factor", [0.3, 0.9999, 1.0001, 3.0])
def test_a_threshold_is_settled_on_the_right_side(factor):
    g = target("sinusoids", ru.Domain(), np.random.default_rng(1))
    f = ru.approximate(g, 256, rng=0)
    tight = ru.sup_distance(g, f, g.domain, rtol=1e-6)
    gap = ru.sup_distance(g, f, g.domain, threshold=factor * tight.lower)
    assert gap.converged and (gap.upper <= factor * tight.lower if factor > 1 else gap.lower > factor * tight.lower)


def test_a_map_is_at_no_distance_from_itself():
    rng = np.random.default_rng(2)
    for f in (target("sinusoids", ru.Domain(), rng), network(1, 1, 30, rng), network(1, 1, 30, rng, ru.Logistic(1.0))):
        gap = ru.sup_distance(f, f, ru.Domain())
        assert gap.converged and gap.lower == 0 and gap.upper < 1e-10


def test_the_linear_graft_is_three_quarters_of_its_radius_away():
    half = ru.LinearSystem(ru.Domain(), [[0.5]], [[0.0]])
    gap = ru.sup_distance(half, ru.Graft(half, 0.01, smooth=False), half.domain)
    assert gap.converged and gap.lower <= 0.0075 <= gap.upper


def test_terms_that_cancel_do_not_raise_the_lower_end():
    g = ru.GaussianSystem(ru.Domain(E=0), [[1e6, 1e-10, -1e6]], [[0.0]] * 3, [1.0] * 3)
    gap = ru.sup_norm(g, g.domain, max_boxes=100)
    assert gap.lower <= 1e-10 <= gap.upper


@pytest.mark.parametrize(
    "rows",
    [[[0.3, 0.2, 0.1, 0.02, 0.03], [0.3, 0.2, 0.2, -0.1, -0.1]], [[0.1] * 3 + [0.02] * 2, [0.1] * 3 + [-0.05] * 2]],
)
def test_a_constant_output_does_not_keep_the_others_from_cancelling(rows):
    W, domain = np.vstack([np.zeros(5), rows]), ru.Domain(3, 2, I=5.0)
    g = ru.LinearSystem(domain, W[:, :3], W[:, 3:])
    assert assert_encloses(g, ru.approximate(g, 1000, rng=0), domain, np.random.default_rng(0)).converged


def test_the_idle_nodes_of_a_monotone_target_are_summed_once(monkeypatch):
    G, summed, sums_at = ru.TargetClass(ru.Domain(), 2.0, 0.6, 0.8), [], terms.sums_at
    g, cover = ru.extreme_members(G)["one cosine"], ru.Covering(G.domain, 2.0, 999, 0.02, activation=ru.Logistic(30))
    f = cover[cover.locate(ru.approximate(g, 999, 2.0, rng=0, activation=cover.activation))]
    monkeypatch.setattr(terms, "sums_at", lambda *given: summed.append(len(given[2])) or sums_at(*given))
    assert assert_encloses(g, f, G.domain, np.random.default_rng(0)).converged and 900 < max(summed) <= 1000
