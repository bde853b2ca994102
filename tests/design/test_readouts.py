import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import reservoir_universality as ru
from reservoir_universality.design.search import Screen

F1 = ru.sinusoid_family("F1")


def least_peak(X, y):
    ones = np.ones((len(X), 1))
    cost = np.append(np.zeros(X.shape[1]), 1.0)
    return linprog(cost, np.block([[X, -ones], [-X, -ones]]), np.concatenate([y, -y]), bounds=(None, None)).fun


def problem(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 12))
    if kind == "reservoir":
        u = ru.probe_inputs(ru.Domain(), 40, 40, rng)
        return ru.run(ru.EchoStateNetwork(24, rng=rng), u).reshape(-1, 24), ru.run(F1.sample(1, rng)[0], u).ravel()
    if kind == "repeated rows":
        X[300:] = X[0]
    if kind == "repeated columns":
        X[:, 6:] = X[:, :6]
    return X, rng.standard_cauchy(1500) if kind == "outliers" else np.sin(X[:, 0] * X[:, 1]) + X[:, 2]


@pytest.mark.parametrize("kind", ["plain", "reservoir", "repeated rows", "repeated columns", "outliers"])
def test_meets_the_linear_programme(kind):
    X, y = problem(kind)
    assert np.abs(y - X @ ru.fit_readout(X, y)[0]).max() <= 1.02 * least_peak(X, y)


@pytest.mark.parametrize("bound", [0.05, 0.5, 2.0])
def test_meets_the_optimum_within_a_norm(bound):
    t = np.linspace(-1, 1, 80)
    X, y = np.vander(t, 8), np.sin(4 * t) + 0.3
    limits = {
        "type": "ineq",
        "fun": lambda z: np.r_[z[-1] - (r := y - X @ z[:-1]), z[-1] + r, bound**2 - z[:-1] @ z[:-1]],
    }
    best = minimize(lambda z: z[-1], np.r_[np.zeros(8), 2.0], constraints=limits, method="SLSQP")
    w = ru.fit_readout(X, y, max_norm=bound)[0]
    assert np.linalg.norm(w) <= bound * (1 + 1e-9)
    assert np.abs(y - X @ w).max() == pytest.approx(best.fun, rel=0.02)
    assert np.linalg.norm(ru.fit_readout(X, y, max_norm=bound, method="ridge")) <= bound


@pytest.mark.parametrize("method", ["minimax", "ridge"])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e-9, 1e9), (1e9, 1e-9), (1, 0)])
def test_recovers_an_exact_readout_in_any_units(method, x_unit, y_unit):
    rng = np.random.default_rng(1)
    X, W = x_unit * rng.standard_normal((5, 30, 6)), y_unit / x_unit * rng.standard_normal((2, 6))
    np.testing.assert_allclose(ru.fit_readout(X, X @ W.T, method=method), W, rtol=1e-5)


def test_records_features_and_lists_agree():
    esn, targets = ru.EchoStateNetwork(10, rng=0), ru.sinusoid_family("coupled").sample(3, rng=0)
    u = ru.probe_inputs(ru.Domain(), 20, 15, rng=0)
    y = ru.run(targets[0], u)
    np.testing.assert_array_equal(ru.fit_readout(esn, (u, y)), ru.fit_readout(ru.run(esn, u), y))
    together = ru.fit_readout(esn, targets, samples=1000)
    assert together.shape == (3, 2, 10)
    np.testing.assert_allclose(together[2], ru.fit_readout(esn, targets[2], samples=1000), atol=1e-5)


def test_first_steps_count_unless_washed_out():
    X, y = np.ones((2, 5, 1)), np.tile([4.0, 0, 0, 0, 0], (2, 1))
    assert ru.fit_readout(X, y).item() == pytest.approx(2.0, rel=0.01)
    assert ru.fit_readout(X, y, washout=1).item() == 0


def test_component_readout_selects_the_target_itself():
    members = ru.sinusoid_family("coupled").sample(4, rng=0)
    W = ru.fit_readout(ru.concatenate(members), members[2], method="component", samples=500)
    np.testing.assert_array_equal(W, np.eye(8)[4:6])


@pytest.mark.parametrize(
    ("g", "options", "cause"),
    [
        ((np.ones(9), np.full(9, np.nan)), {}, "outputs y must be finite"),
        ((np.full(9, np.nan), np.ones(9)), {}, "u must be finite"),
        ((np.ones(9), np.ones(8)), {}, "same steps"),
        ((np.ones(3), np.ones(3)), {}, "more than 3 samples can support"),
        ((np.ones(9), np.ones(9)), {"washout": 9}, "washout must be below T"),
        ((np.ones(9), np.ones(9)), {"max_norm": 0}, "max_norm"),
        ((np.ones(9), np.ones(9)), {"method": "lasso"}, "method"),
        (np.ones(9), {}, "pair"),
        ([], {}, "empty"),
        (ru.LinearSystem(ru.Domain(E=2), [[0.5]], [[0.1, 0.1]]), {}, "E = 2"),
    ],
)
def test_names_the_cause_of_bad_input(g, options, cause):
    with pytest.raises(ValueError, match=cause):
        ru.fit_readout(ru.PolynomialFeatures(4), g, **options)


def recorded(states=50):
    """An echo state network's states and a target's, on an input to fit and on one to test."""
    u = np.random.default_rng(0).uniform(-1, 1, (2, 3000, 1))
    return ru.run(ru.EchoStateNetwork(states, rng=0), u), ru.run(F1.sample(1, 0)[0], u)


@pytest.mark.parametrize("method", ["minimax", "ridge"])
@pytest.mark.parametrize("units", [np.r_[1e6, np.ones(49)], np.r_[-1e-9, np.ones(49)], np.logspace(-12, 12, 50)])
def test_the_default_fit_does_not_depend_on_the_units_of_a_state(method, units):
    X, y = recorded()
    plain, scaled = (Z[1] @ ru.fit_readout(Z[0], y[0], method=method).T for Z in (X, X * units))
    assert np.abs(plain - y[1]).mean() < 0.02 * np.abs(y).mean()
    np.testing.assert_allclose(scaled, plain, atol=1e-5)


@pytest.mark.parametrize("offset", [1e3, 1e6, np.linspace(-300, 5000, 50)])
def test_states_with_an_offset_are_fitted_as_well_as_by_lstsq(offset):
    X, y = (part[0] for part in recorded())
    X = X + offset
    best = y - X @ np.linalg.lstsq(X, y)[0]
    assert np.linalg.norm(y - X @ ru.fit_readout(X, y, method="ridge").T) <= 1.01 * np.linalg.norm(best)
    assert np.abs(y - X @ ru.fit_readout(X, y).T).max() <= 0.7 * np.abs(best).max()


@pytest.mark.parametrize("method", ["minimax", "ridge"])
def test_a_constant_state_is_a_constant_term_and_a_dead_one_does_no_harm(method):
    x = np.linspace(-1, 1, 50)
    W = ru.fit_readout(np.c_[x, np.full(50, 1e-7), np.zeros(50)], 2 * x + 3, method=method)
    np.testing.assert_allclose(W[0, :2], [2, 3e7], rtol=1e-6)
    assert abs(W[0, 2]) < 1e-6


def test_max_norm_is_in_the_states_own_units():
    x = np.linspace(-1, 1, 50)
    X, y = np.c_[1e6 * x, 1e-3 * x**3], x + x**3
    W = ru.fit_readout(X, y, max_norm=500)  # The cubic term needs a weight of 1000, and gets half of it.
    assert W[0, 1] == pytest.approx(500) and np.abs(y - X @ W[0]).max() == pytest.approx(0.5 / 4, rel=0.02)


@pytest.mark.parametrize(("method", "error"), [("minimax", 1e-4), ("ridge", 0.01)])
@pytest.mark.parametrize("width", [3, 6])
def test_columns_that_are_all_but_zero_do_not_spoil_a_fit_within_a_norm(method, error, width):
    u = np.linspace(-1, 1, 1000)
    X, y = np.exp(-(((u[:, None] - np.linspace(-width, width, 60)) / 0.25) ** 2)), np.sin(3 * u)
    assert np.abs(y - X @ ru.fit_readout(X, y, max_norm=100, method=method)[0]).max() < error


def test_pairs_of_plain_lists_are_records_also_if_their_lengths_agree():
    f, u = ru.LinearSystem(ru.Domain(), [[0.5]], [[0.1]]), np.random.default_rng(0).uniform(-1, 1, (3, 20))
    pairs = [(row.tolist(), (2 * ru.run(f, row)[:, 0]).tolist()) for row in u]
    assert ru.fit_readout(f, pairs).item() == pytest.approx(2)


def test_reservoirs_are_ranked_alike_in_any_units():
    good, poor = (ru.EchoStateNetwork(states, rng=0) for states in (20, 3))
    loud = ru.LinearSystem(ru.Domain(), [[0.0]], [[1e9]])
    mixed = ru.concatenate([good, loud])
    assert ru.best_reservoir([poor, mixed], F1.sample(5, 0), T=10) is mixed


def test_score_leaves_the_washout_out_of_the_test_too():
    # From 0 the target rises as 0.5·(1 − 0.5ᵗ), and the reservoir is at its constant from the first step on.
    g, constant = (ru.LinearSystem(ru.Domain(), [[pole]], [[0.0]], [0.25]) for pole in (0.5, 0.0))
    assert ru.score(constant, [g], T=30, samples=500) == pytest.approx(0.5**2 / 2, rel=0.02)
    assert ru.score(constant, [g], T=30, samples=500, washout=10) == pytest.approx(0.5**12 / 2, rel=0.02)
    with pytest.raises(ValueError, match="below test_T"):
        ru.score(constant, [g], test_T=10, washout=10)


def test_reservoirs_are_ranked_by_the_residual_of_the_default_ridge_readout():
    u = np.random.default_rng(0).uniform(-1, 1, (1, 2000, 1))
    X, y = ru.run(ru.EchoStateNetwork(50, input_scale=0.1, rng=0), u), ru.run(F1.sample(1, 0)[0], u)
    residual = y - X @ ru.fit_readout(X, y, method="ridge").T
    assert Screen(u, X).misses(y[0]).item() == pytest.approx(np.abs(residual).max(), rel=1e-4)
