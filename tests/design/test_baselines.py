import numpy as np
import pytest
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru


@pytest.mark.parametrize("links", [None, 3])
def test_esn_is_reservoirpys(links):
    esn, u = ru.EchoStateNetwork(15, 2, leak=0.7, links=links, rng=0), np.random.default_rng(0).normal(size=(20, 2))
    node = Reservoir(W=esn.W, Win=esn.W_in, bias=esn.bias, lr=0.7)
    np.testing.assert_allclose(ru.run(esn, u), node.run(u), atol=1e-12)
    z, h = np.linspace(-0.5, 0.5, 17), 1e-6 * np.eye(17)
    differences = (esn(*np.split(z + h, [15], 1)) - esn(*np.split(z - h, [15], 1))).T / 2e-6
    np.testing.assert_allclose(esn.jacobian(z[:15], z[15:]), differences, atol=1e-8)


@pytest.mark.parametrize("links", [None, 3])
@pytest.mark.parametrize("radius", [0.2, 0.45, 0.9])
def test_esn_proof_is_the_norm_condition(radius, links):
    esn = ru.EchoStateNetwork(30, radius=radius, links=links, rng=0)
    assert esn.echo_state_proved == (np.linalg.norm(esn.W @ np.eye(30), 2) < 1)


@pytest.mark.parametrize(("states", "links"), [(1, None), (20, None), (20, 3), (450, None), (450, 1), (450, 8)])
def test_radius_is_the_spectral_radius(states, links):
    for seed in range(3):
        W = ru.EchoStateNetwork(states, radius=0.99, links=links, rng=seed).W @ np.eye(states)
        assert np.abs(np.linalg.eigvals(W)).max() == pytest.approx(0.99, rel=1e-8)


def test_polynomial_features_are_their_terms():
    features, u = ru.PolynomialFeatures(40, 2, lag_cost=0.8), np.random.default_rng(0).uniform(-1, 1, (9, 2))
    expected = [
        [np.prod(u[t::-1][: len(term)] ** np.array(term)) if len(term) <= t + 1 else 0 for term in features.terms]
        for t in range(9)
    ]
    np.testing.assert_allclose(ru.run(features, u), expected)
    assert len(set(features.terms)) == 40


def test_tuning_prefers_the_reservoir_that_holds_the_targets():
    targets = ru.sinusoid_family("F2").sample(4, rng=0)
    candidates = [ru.EchoStateNetwork(8, rng=0), ru.concatenate(targets), ru.PolynomialFeatures(8)]
    for finalists in (1, 3):
        assert ru.best_reservoir(candidates, targets, finalists=finalists) is candidates[1]
    assert ru.tuned_esn(targets, 300, T=5, trials=2, links=4).D == 300


def test_score_of_a_memoryless_reservoir_has_a_closed_form():
    g = ru.LinearSystem(ru.Domain(), [[0.5]], [[0.4]])
    forgetful = ru.LinearSystem(ru.Domain(), [[0.0]], [[1.0]])
    assert ru.score(forgetful, [g], T=3, samples=600) == pytest.approx(0.4 * (0.5 + 0.25), rel=0.02)
    assert ru.score(forgetful, [g], T=3, test_T=60, samples=600) == pytest.approx(0.4, rel=0.02)
    assert 3e-3 < ru.score(g, [g], noise=1e-3) < 7e-3  # The peak of 10,000 normals of deviation 1.15e-3.


def test_noise_is_fed_back():
    x = ru.run_with_noise(ru.LinearSystem(ru.Domain(), [[0.8]], [[0.1]]), np.zeros((4000, 30, 1)), 0.06, rng=0)
    np.testing.assert_allclose(x[:, [0, -1], 0].std(axis=0), [0.06, 0.1], rtol=0.05)


def test_costs_count_the_weights_that_are_used():
    f = ru.Network(np.ones((2, 5)), np.ones((5, 2)), np.ones((5, 1)), np.ones(5), np.ones(2))
    assert ru.step_cost(ru.concatenate([f] * 3)) == ru.step_cost(ru.concatenate([f] * 3).dense()) == (6, 15, 75)
    assert ru.step_cost(ru.cascade(f, None, 2)) == (4, 10, 50)
    assert ru.step_cost(ru.EchoStateNetwork(10, rng=0)) == (10, 10, 110)
    assert ru.step_cost(ru.EchoStateNetwork(1000, links=4, rng=0)).arithmetic == pytest.approx(5000, rel=0.01)


@pytest.mark.parametrize(("name", "L"), [("F1", 0.6), ("F2", 0.6), ("two tones", 0.6), ("slow", 0.9), ("coupled", 0.6)])
def test_families_reach_their_stated_constants_and_no_further(name, L):
    family = ru.sinusoid_family(name)
    G = ru.TargetClass.of(family.member(np.ones(family.parameters)), *family.sample(100, rng=0))
    assert pytest.approx((L, 0.8)) == (G.L, G.P)
