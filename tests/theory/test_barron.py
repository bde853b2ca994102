import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.integrate import quad
from scipy.special import expit

import reservoir_universality as ru
from references import TARGET_KINDS, activations, domains, formula, p_norm, seeds, target


@settings(max_examples=100)
@given(domains, st.sampled_from(TARGET_KINDS), activations, st.sampled_from([1, 2, 3, 50]), seeds)
def test_every_parameter_bound_holds(domain, kind, activation, N, seed):
    g = target(kind, domain, np.random.default_rng(seed))
    f, M, relu = ru.approximate(g, N, rng=seed, activation=activation), g.M, activation == ru.ReLU()
    a, b, c = (2 * M**0.5, M**0.5, 2 * M**0.5) if relu else (2 * M, activation.Lambda, activation.Lambda)
    assert np.abs(f.A).max() <= a and np.abs(f.d).max() <= c and np.abs(f.e).max() <= M
    assert (domain.S * p_norm(f.B, domain.q) + domain.I * p_norm(f.C, domain.q)).max() <= b
    assert not f.A[np.kron(np.eye(domain.D), np.ones((4 if relu else 2) * N)) == 0].any()


@pytest.mark.parametrize("kind", TARGET_KINDS)
@pytest.mark.parametrize("activation", [ru.ReLU(), ru.Logistic(1e5)])
def test_draws_are_unbiased(kind, activation):
    rng = np.random.default_rng(0)
    g = target(kind, ru.Domain(2, 1, S=1.5, p=3), rng)
    x, u = g.domain.sample(20, rng)
    misses = np.array(
        [ru.approximate(g, 2000, rng=rng, activation=activation)(x, u) - formula(g, x, u) for _ in range(40)]
    )
    assert (np.abs(misses.mean(axis=0)) <= 5 * misses.std(axis=0) / np.sqrt(40) + g.M / 4000).all()


@pytest.mark.parametrize("E", [0, 1, 3])
def test_the_error_falls_like_one_over_root_N(E):
    rng, sizes = np.random.default_rng(1), [64, 256, 1024, 4096]
    g = target("sinusoids", ru.Domain(1, E), rng)
    errors = [[ru.sup_distance(g, ru.approximate(g, N, rng=rng), g.domain).upper for _ in range(12)] for N in sizes]
    assert ru.fit_rate(sizes, errors).slope == pytest.approx(-0.5, abs=0.1)
    assert (np.mean(errors, axis=1) <= 3.6 * g.M * np.sqrt((1 + E) / np.array(sizes))).all()


@pytest.mark.parametrize("amplitude", [0.0, 0.4])
def test_a_constant_is_matched_exactly(amplitude):
    g = ru.SinusoidSystem(ru.Domain(), [[amplitude]], [[0.0, 0.0]], [1.0])
    assert ru.sup_distance(g, ru.approximate(g, 3, rng=0), g.domain).upper < 1e-12


@pytest.mark.parametrize("Lambda", [1e-3, 3.0, 900.0])
def test_delta_is_its_integral(Lambda):
    assert ru.Logistic(Lambda).delta == pytest.approx(2 * quad(lambda x: expit(-Lambda * x), 0, 1, points=[0.01])[0])


def test_the_bounds_are_the_papers():
    domain, sigmoid = ru.Domain(3, 2, p=2), ru.Logistic(50.0)
    assert ru.map_error_bound(domain, 2.0, 100) == pytest.approx(3**0.5 * 3.6 * 5**0.5 * 2 / 10)
    assert ru.map_error_bound(domain, 2.0, 100, sigmoid) == pytest.approx(
        3**0.5 * 2 * (4 * sigmoid.delta + 0.36 * 5**0.5)
    )
    N = ru.smallest_N(domain, 2.0, 0.5, sigmoid)
    assert ru.map_error_bound(domain, 2.0, N, sigmoid) <= 0.5 < ru.map_error_bound(domain, 2.0, N - 1, sigmoid)


@pytest.mark.parametrize("kind", [ru.Logistic, ru.NormalCDF])
@pytest.mark.parametrize("error", [9.0, 0.3, 1e-4])
def test_the_least_N_for_a_sigmoid_that_steepens_with_it(kind, error):
    domain = ru.Domain(2, 1, p=2)
    N = ru.smallest_N(domain, 2.0, error, kind)
    short, enough = (ru.map_error_bound(domain, 2.0, n, kind(n**0.5)) for n in (N - 1, N))
    assert enough <= error * (1 + 1e-13) and error < short
