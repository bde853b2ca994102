import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st

import reservoir_universality as ru
from references import IN_NUMPY, Arctan, Sudden, iterate, network, seeds, target
from reservoir_universality.systems.bank import Bank
from reservoir_universality.systems.tables import of_relus, through

G = ru.TargetClass(ru.Domain(2, 1), M=2.0, L=0.6, P=0.8)
g = ru.random_members(G, 1, rng=0)[0]
ACTIVATIONS = [ru.ReLU(), ru.Logistic(64.0), ru.Logistic(0.5), ru.NormalCDF(200.0)]


@pytest.fixture
def no_dense_kernel(monkeypatch):
    def refuse(*arguments):
        raise AssertionError("Every node was evaluated.")

    return lambda: [monkeypatch.setattr(Bank, name, refuse) for name in ("run", "backward")]


def gradient_by_formula(f, u, cotangent):
    states, adjoint, gradient = iterate(f, u), 0.0, np.empty_like(u)
    for t in reversed(range(u.shape[1])):
        z = np.hstack([states[:, t - 1] * (t > 0), u[:, t]]) @ f.W.T + f.d
        slope = z > 0 if isinstance(f.activation, ru.ReLU) else np.vectorize(f.activation.slope)(z)
        adjoint, gradient[:, t] = np.split(((adjoint + cotangent[:, t]) @ f.A * slope) @ f.W, [f.D], axis=1)
    return gradient


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_drawn_rounded_and_loaded_networks_run_by_tables(activation, no_dense_kernel, tmp_path):
    rng, R = np.random.default_rng(0), ru.UniversalReservoir(G, 300, 0.05, activation=activation)
    drawn, rounded = ru.approximate(g, 300, G.M, rng, activation=activation), R.component(R.readout(g, rng))
    ru.save(tmp_path / "f.npz", drawn)
    # Inputs of size 30 lie far beyond the last knots.
    u = rng.uniform(-1, 1, (70, 3, 1)) * rng.choice([1, 1, 30], (70, 3, 1))
    no_dense_kernel()
    for f in (drawn, rounded, ru.load(tmp_path / "f.npz")):
        x, cotangent = ru.run(f, u), rng.normal(size=(70, 3, 2))
        np.testing.assert_allclose(x, iterate(f, u), rtol=0, atol=1e-11)
        gradient = f.backpropagate(u, f.start(None), x, cotangent)
        np.testing.assert_allclose(gradient, gradient_by_formula(f, u, cotangent), rtol=0, atol=1e-9)


def test_compositions_run_by_tables(no_dense_kernel):
    rng = np.random.default_rng(1)
    f, other = (ru.approximate(g, 64, rng=rng) for _ in range(2))
    u = rng.uniform(-1, 1, (5, 6, 1))
    no_dense_kernel()
    for system in (ru.cascade(f, [0.1, -0.2], 3), ru.concatenate([f, other, f])):
        x, cotangent = ru.run(system, u), rng.normal(size=(5, 6, 6))
        np.testing.assert_allclose(x, iterate(system.dense(), u), rtol=0, atol=1e-11)
        gradient = system.backpropagate(u, system.start(None), x, cotangent)
        np.testing.assert_allclose(gradient, gradient_by_formula(system.dense(), u, cotangent), rtol=0, atol=1e-10)


def test_a_quarter_of_a_million_ramps_keep_their_digits():
    rng, line = np.random.default_rng(2), ru.SinusoidSystem(ru.Domain(), [[0.8]], [[0.75, 1.75]], [0.3])
    f, z = ru.approximate(line, 2**17, rng=rng), rng.uniform(-1, 1, (6, 2))
    hidden = z.astype(np.longdouble) @ f.W.T + f.d
    np.testing.assert_allclose(f(z[:, :1], z[:, 1:]), np.maximum(hidden, 0) @ f.A.T + f.e, rtol=0, atol=1e-10)
    np.testing.assert_allclose(f.jacobian(z[:, :1], z[:, 1:])[:, 0], ((hidden > 0) * f.A) @ f.W, rtol=0, atol=1e-10)


class Kinked(ru.Sigmoid):
    """Its second derivative jumps, so no polynomial follows it to rounding."""

    lipschitz, curvature = 1.0, 1.0

    @staticmethod
    def value(z):
        return max(1 + z, 0.0) ** 2 / 2 if z < 0 else 1 - max(1 - z, 0.0) ** 2 / 2

    @staticmethod
    def slope(z):
        return max(1 - abs(z), 0.0)


@pytest.mark.parametrize("activation", [Arctan(30.0), Kinked(30.0), ru.Logistic(1e9)])
def test_sigmoids_that_no_table_serves_are_still_exact(activation, monkeypatch):
    monkeypatch.setitem(IN_NUMPY, Kinked, np.vectorize(Kinked.value))
    f, u = ru.approximate(g, 200, rng=0, activation=activation), np.random.default_rng(3).uniform(-1, 1, (4, 2, 1))
    np.testing.assert_allclose(ru.run(f, u), iterate(f, u), rtol=0, atol=1e-11)


def test_networks_with_no_shared_directions_build_no_tables():
    rng = np.random.default_rng(4)
    for f in (network(2, 1, 500, rng), ru.approximate(target("gaussians", G.domain, rng), 200, rng=rng)):
        ru.run(f, np.zeros(3))
        assert "tables" not in vars(f._directions)


@pytest.mark.parametrize("memory", [0.0, 0.6, 0.9, 1.0])
@pytest.mark.parametrize(("n", "T"), [(1, 2**17 + 9), (3, 2100), (2, 1024)])
def test_a_long_run_is_its_steps_to_the_last_bit(memory, n, T):
    """With a memory of 1 the map is an integrator, on which no guessed state is right."""
    rng, sides = np.random.default_rng(5), np.resize([1.0, -1.0], 200)[:, None]
    f = ru.Network(sides.T / 100, memory * sides, 0.1 * sides, rng.normal(0, 1e-3, 100).repeat(2) * sides[:, 0], [0.0])
    u, x = rng.uniform(-1, 1, (n, T, 1)), rng.normal(size=(n, 1))
    states = ru.run(f, u, x)
    assert f._runs_by_tables and np.ptp(states) > 0.1
    assert np.array_equal(states, f(np.concatenate([x[:, None], states[:, :-1]], axis=1), u))


@given(seeds, st.sampled_from(["spread", "whole", "zero", "crowded", "far"]))
def test_a_table_is_the_sum_of_its_relus(seed, kind):
    rng = np.random.default_rng(seed)
    table, scale = np.r_[0, 1, 2, rng.integers(2, size=60)], rng.choice([-2.0, -1.0, 0.5, 1.0], 63)
    spread = rng.normal(size=63)
    knots = {"whole": spread.round(), "zero": 0 * spread, "crowded": spread**9, "far": np.r_[-1e15, spread[1:]]}
    knot = knots.get(kind, spread)
    scale[0] = -abs(scale[0])
    weights, t = rng.normal(size=(63, 2)), np.r_[knot[1:], rng.normal(0, 3, 99)]
    hidden = np.maximum(scale * (t[:, None] - knot), 0)
    expected = np.hstack([(hidden * (table == k)) @ weights for k in range(3)])
    found = of_relus(table, np.array([knot, scale, -scale * knot]), weights).linear_at(np.tile(t[:, None], 3))
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


def test_a_table_through_points_is_their_interpolation():
    rng = np.random.default_rng(6)
    values, t = rng.normal(size=(9, 1)), np.r_[rng.uniform(-2, 9, 200), -np.inf, np.inf, 0, 1, 6]
    expected = [np.interp(t, np.arange(len(part)), part[:, 0]) for part in (values[:2], values[2:])]
    found = through(values, np.array([2, 7])).linear_at(np.tile(t[:, None], 2))
    np.testing.assert_allclose(found.T, expected, atol=1e-14)


def test_the_sine_is_accurate_at_every_size():
    sine = ru.SinusoidSystem(ru.Domain(E=0), [[1.0]], [[1.0]], [0.0])
    near_zeros = np.pi / 2 * np.array([1, 2, 3, 1001, 318_000, 636_000])
    z = np.r_[near_zeros, np.geomspace(1e-300, 1e300, 200), np.linspace(-9, 9, 301), np.geomspace(9, 3e6, 301) * -1]
    for found, exact in ((sine(z[:, None]), mpmath.sin), (sine.jacobian(z[:, None]), mpmath.cos)):
        np.testing.assert_allclose(found.ravel(), [float(exact(x)) for x in z], rtol=1e-15, atol=0)


def line_network(A, W, d, activation=None):
    return ru.Network([A], np.array(W)[:, None], np.empty((len(A), 0)), d, [0.0], activation)


@given(seeds)
def test_a_network_without_biases_has_all_its_knots_at_zero(seed):
    rng, x = np.random.default_rng(seed), np.array([[-1.0], [0.0], [1.0]])
    f = line_network(rng.normal(size=128), rng.choice([-1.0, 1.0], 128), np.zeros(128))
    np.testing.assert_allclose(f(x), np.maximum(x @ f.W.T, 0) @ f.A.T, atol=1e-13)
    np.testing.assert_allclose(f.jacobian(x)[:, 0], ((x @ f.W.T > 0) * f.A) @ f.W, atol=1e-13)
    gap = ru.sup_norm(f, ru.Domain(E=0))
    assert gap.lower <= np.abs(f(x)).max() <= gap.upper


def test_extreme_nodes_cost_no_digits():
    ones, sides = np.ones(128), np.resize([1.0, -1.0], 128)
    dead = line_network(np.linspace(0.1, 1, 128), -ones, np.r_[-1e30 * np.arange(1, 9), ones[8:]])
    assert dead([0.5]) == pytest.approx(dead.A[0, 8:].sum() / 2, rel=1e-14)
    assert line_network(ones / 128, ones, 3e17 * ones, ru.Logistic(1.0))([0.0]) == 1
    assert line_network(sides / 64, ones, 0.02 * sides, Sudden(1.0))([0.0]) == pytest.approx(1)
