import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru
from references import activations, domains, formula, p_norm, points, seeds, target
from reservoir_universality.theory.sizing import nodes_bound_start

G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
g = ru.extreme_members(G)["one sine"]


@settings(max_examples=100)
@given(domains, activations, st.sampled_from([1, 7]), st.sampled_from([1e-3, 0.3, 90.0]), seeds)
def test_the_located_network_is_in_the_family_and_within_gamma(domain, activation, N, Gamma, seed):
    rng = np.random.default_rng(seed)
    h = target("sinusoids", domain, rng)
    f, cover = (
        ru.approximate(h, N, rng=rng, activation=activation),
        ru.Covering(domain, h.M, N, Gamma, activation=activation),
    )
    address, (x, u) = cover.locate(f), points(domain, rng, 200)
    near = cover[address]
    assert address.dtype == np.int64 and len(address) == f.H * (domain.Q + 2) + domain.D
    assert near in cover.family and cover[cover.random_address(rng)] in cover.family
    assert (
        p_norm(formula(f, x, u) - formula(near, x, u), domain.p).max()
        <= cover.family.perturbation_bound(f, near)
        <= Gamma
    )
    assert np.array_equal(cover.locate(near), address)
    if activation == ru.ReLU() or all(grid.is_cube for grid in cover.grids):  # A sigmoid's lattice can be larger.
        assert cover.log10_size <= cover.log10_size_bound


def test_the_radii_and_the_counts_are_the_papers():
    cover, root = ru.Covering(ru.Domain(2, 1, S=2.0, I=0.5, p=2), M=3.0, N=5, Gamma=0.1), np.sqrt(3.0)
    gamma = 0.1 / (20 * 5 * np.sqrt(2))
    radii = [gamma / (4 * root), gamma / (4 * root), gamma / root, gamma / (2 * root), 0.1 / (5 * np.sqrt(2))]
    assert [grid.radius for grid in cover.grids] == pytest.approx(radii)
    assert cover.grid_size_bounds[:4] == pytest.approx(
        [24 / gamma + 1, (12 / gamma + 1) ** 2, 12 / gamma + 1, 12 / gamma + 1]
    )
    assert cover.log10_size_bound == pytest.approx((4 * 2 * 5 * 5 + 2) * np.log10(24 / gamma + 1))


def test_a_tiny_covering_lists_each_network_once():
    cover = ru.Covering(ru.Domain(), M=1.0, N=1, Gamma=60.0)
    assert len({f.nodes.tobytes() for f in cover}) == len(cover) == (3 * 2) ** 4


def test_a_reservoir_costs_nothing_to_make():
    tracemalloc.start()
    R = ru.UniversalReservoir(G, N=10**15, Gamma=1e-9, order=50)
    assert R.covering.log10_size > 1e17 and tracemalloc.get_traced_memory()[1] < 100_000
    tracemalloc.stop()


def test_the_reservoirs_bounds_are_theorems_38_and_44():
    p = 3.6 * np.sqrt(2) * 2 / 64 + 0.02
    assert ru.UniversalReservoir(G, 4096, 0.02).error_bound(T=20) == pytest.approx(p * (1 - 0.6**20) / 0.4)
    assert ru.UniversalReservoir(G, 4096, 0.02, order=8).error_bound() == pytest.approx(
        2 * 0.6**8 + p * (1 - 0.6**8) / 0.4
    )


@pytest.mark.parametrize("order", [None, 3])
def test_the_output_is_that_of_the_addressed_component(order):
    R = ru.UniversalReservoir(G, 64, 0.1, order, x_init=[0.4])
    W, u = R.readout(g, rng=0), ru.probe_inputs(G.domain, 4, 9, rng=0)
    x = np.full((4, 1), 0.4)
    for t in range(9 - (order or 9), 9):
        x = formula(R.covering[W.address], x, u[:, t])
    np.testing.assert_allclose(R.run(u, W)[:, -1], x, atol=1e-10)
    error = ru.filter_distance(g, R, G.domain, 2, rng=0, readout=W)
    assert error.lower == pytest.approx(np.abs(R.run(error.witness, W) - ru.run(g, error.witness, [0.4])).max())


def test_a_draw_that_misses_is_replaced_and_a_spent_budget_is_admitted(monkeypatch):
    monkeypatch.setattr("reservoir_universality.theory.bounds.KAPPA", 0.45)
    R = ru.UniversalReservoir(G, 256, 1e-4)
    readouts = [R.readout(g, rng=seed, max_draws=500) for seed in range(8)]
    assert max(W.draws for W in readouts) > 1
    assert all(
        W.certified and ru.sup_distance(g, R.component(W), G.domain).lower <= R.map_error_bound for W in readouts
    )
    monkeypatch.setattr("reservoir_universality.theory.bounds.KAPPA", 0.01)
    W = R.readout(g, rng=0, max_draws=3)
    assert (W.certified, W.draws) == (False, 3)


@pytest.mark.parametrize("sigmoid", [False, True, ru.NormalCDF])
@pytest.mark.parametrize("T", [None, 1, 30])
@pytest.mark.parametrize("epsilon", [5.0, 0.3, 1e-4])
def test_a_sized_reservoir_meets_epsilon(epsilon, T, sigmoid):
    assert ru.reservoir_for(G, epsilon, T, sigmoid=sigmoid).error_bound(T) <= epsilon


@given(st.integers(1, 8), st.integers(1, 8), st.sampled_from([1, 2, np.inf]), st.floats(-3, 3), st.floats(0, 0.999))
def test_proposition_45s_order_needs_no_constant_from_its_start_on(D, E, p, log_M, L):
    wide = ru.TargetClass(ru.Domain(D, E, p=p), 10**log_M, L, 0.5)
    start = nodes_bound_start(wide, 0.1)
    for N in (start, start + 1, 7 * start):
        assert ru.balanced_cascade(wide, N, 0.1).log10_hidden_nodes <= ru.log10_nodes_bound(wide, N)
