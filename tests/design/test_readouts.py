import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import reservoir_universality as ru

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
