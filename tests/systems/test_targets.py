import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.integrate import quad

import reservoir_universality as ru
from references import TARGET_KINDS, domains, formula, p_norm, points, seeds, target


@given(domains, st.sampled_from(TARGET_KINDS), seeds)
def test_constants_bound_what_sampling_sees(domain, kind, seed):
    rng = np.random.default_rng(seed)
    g, (x, u) = target(kind, domain, rng), points(domain, rng)
    near, values = 0.999 * x + 0.001 * rng.permutation(x), formula(g, x, u)
    assert p_norm(values, domain.p).max() <= g.P + 1e-12
    assert (p_norm(values - formula(g, near, u), domain.p) <= g.L * p_norm(x - near, domain.p) + 1e-12).all()
    assert np.abs(values - formula(g, 0 * x, 0 * u)).max() <= g.M + 1e-12


@given(domains, seeds)
def test_sinusoids_are_no_looser_than_the_triangle_inequality(domain, seed):
    g = target("sinusoids", domain, np.random.default_rng(seed))
    in_state, in_input = (p_norm(part, domain.q) for part in np.split(g.frequencies, [domain.D], axis=1))
    sizes = np.abs(g.amplitudes)
    assert max((sizes @ (domain.S * in_state + domain.I * in_input)).max(), np.abs(g.at_origin).max()) == pytest.approx(
        g.M
    )
    assert p_norm(sizes @ in_state, domain.p) + 1e-12 >= g.L
    assert p_norm(sizes.sum(axis=1), domain.p) + 1e-12 >= g.P


def test_a_bumps_barron_constant_is_its_integral():
    integral = quad(lambda w: 2 * w * 0.5 / np.sqrt(2 * np.pi) * np.exp(-((0.5 * w) ** 2) / 2), 0, np.inf)[0]
    assert pytest.approx(integral) == ru.GaussianSystem(ru.Domain(E=0), [[1.0]], [[0.2]], [0.5]).M


@given(domains, seeds)
def test_members_are_in_their_class(domain, seed):
    G = ru.TargetClass(domain, M=2.0, L=0.6, P=0.8 * domain.S)
    assert all(g in G for g in [*ru.random_members(G, 3, seed), *ru.extreme_members(G).values()])


@pytest.mark.parametrize(
    ("assumption", "constants"), [("A2-1", (1.9, 0.6, 0.8)), ("A2-2", (2, 0.59, 0.8)), ("A2-3", (2, 0.6, 0.79))]
)
def test_a_class_names_the_assumption_that_a_target_breaks(assumption, constants):
    g, G = ru.SinusoidSystem(ru.Domain(), [[0.8]], [[0.75, 1.75]], [0.0]), ru.TargetClass(ru.Domain(), *constants)
    assert g not in G
    with pytest.raises(ru.HypothesisError, match=assumption):
        ru.UniversalReservoir(G, 4096, 0.02).readout(g)


@pytest.mark.parametrize(("M", "P"), [(0.5, 0.8), (2.0, 0.5)])
def test_members_feel_their_input_even_if_the_state_could_use_all_of_M_or_P(M, P):
    G = ru.TargetClass(ru.Domain(), M, 0.6, P)
    extremes = ru.extreme_members(G)
    for g in [extremes["one sine"], extremes["linear"], *ru.random_members(G, 5, 0)]:
        assert g in G and abs(g([0.0], [1.0]) - g([0.0], [-1.0])) > 1e-4


@given(domains, st.sampled_from(TARGET_KINDS), seeds)
def test_the_barron_constant_alone_limits_the_stretching(domain, kind, seed):
    rng = np.random.default_rng(seed)
    g, (x, u) = target(kind, domain, rng), points(domain, rng)
    near = 0.999 * x + 0.001 * rng.permutation(x)
    allowed = domain.D ** (1 / domain.p) * g.M / domain.S * p_norm(x - near, domain.p)
    assert (p_norm(formula(g, x, u) - formula(g, near, u), domain.p) <= allowed + 1e-12).all()
