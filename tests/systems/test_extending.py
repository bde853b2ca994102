"""A reader's own sigmoid and a reader's own system, written in the natural way."""

import copy
import math
import pickle
from dataclasses import dataclass

import mpmath
import numpy as np
import pytest
from reservoirpy.nodes import Reservoir
from scipy.special import ndtr

import reservoir_universality as ru
from references import Arctan, formula, iterate, network

G = ru.TargetClass(ru.Domain(), M=1.0, L=0.5, P=0.5)
g = ru.extreme_members(G)["one sine"]


@pytest.mark.parametrize("Lambda", [1e-4, 1.0, 64.0, 1e7])
def test_delta_is_its_integral(Lambda):
    tail = mpmath.quad(lambda z: mpmath.ncdf(-z), [0, min(Lambda, 40)])
    assert ru.NormalCDF(Lambda).delta == pytest.approx(float(2 * tail / Lambda), rel=1e-9)
    exact = 1 - 2 / math.pi * (math.atan(Lambda) - math.log1p(Lambda**2) / (2 * Lambda))
    assert Arctan(Lambda).delta == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("sigmoid", [ru.NormalCDF(64.0), Arctan(500.0)])
def test_a_sigmoid_goes_through_theorem_38(sigmoid):
    R = ru.UniversalReservoir(G, 512, 0.02, activation=sigmoid)
    W = R.readout(g, 0)
    error = ru.filter_distance(g, R, G.domain, 5, 0, readout=W, effort=0.1)
    u, f = error.witness[None], pickle.loads(pickle.dumps(R.component(W)))
    assert W.certified and error.lower <= error.upper < 0.4 < R.error_bound(5)
    assert error.lower == pytest.approx(np.abs(iterate(g, u) - iterate(f, u)).max())


def test_its_gradient_and_its_export():
    f, z, h = network(2, 1, 9, np.random.default_rng(0), Arctan(1.0)), np.array([0.1, -0.4, 0.7]), 1e-6 * np.eye(3)
    differences = (formula(f, *np.split(z + h, [2], 1)) - formula(f, *np.split(z - h, [2], 1))).T / 2e-6
    np.testing.assert_allclose(f.jacobian(z[:2], z[2:]), differences, atol=1e-8)
    (arguments, A), u = ru.reservoirpy_arguments(f), np.linspace(-1, 1, 9)[:, None]
    np.testing.assert_allclose(Reservoir(**arguments).run(u) @ A.T, ru.run(f, u), atol=1e-12)


def test_two_sigmoids_in_one_distance():
    line, z = ru.Domain(E=0), np.linspace(-1, 1, 20_001)[:, None]
    wave = ru.SinusoidSystem(line, [[0.5]], [[3.0]], [0.3])
    f, other = (ru.approximate(wave, 64, rng=0, activation=kind(20.0)) for kind in (ru.Logistic, ru.NormalCDF))
    gap, scan = ru.sup_distance(f, other, line, 1e-3), np.abs(formula(f, z, z[:, :0]) - formula(other, z, z[:, :0]))
    assert 0.998 * gap.upper <= scan.max() <= gap.upper


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lipschitz": 0.3}, "lipschitz"),
        ({"curvature": 0.2}, "curvature"),
        ({"value": staticmethod(lambda z: math.tanh(z))}, "rise from 0 to 1"),
        ({"slope": staticmethod(lambda z: 0.3 / (1 + z * z))}, "derivative"),
        ({"value": staticmethod(lambda z: ndtr(z))}, "`math`"),
        ({"value": lambda self, z: 0.5 + math.atan(z) / math.pi}, "without `self`"),
        ({"slope": staticmethod(lambda z: math.exp(-z) / (1 + math.exp(-z)) ** 2)}, "overflows at z = -7"),
        ({"curvature": None}, "Mine.curvature"),
    ],
)
def test_a_sigmoid_that_is_not_what_it_claims_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        type("Mine", (Arctan,), change)(1.0)(0.0)


class Leaky(ru.System):
    def __init__(self, W, leak):
        super().__init__()
        self.D, self.E = len(W), 1
        self.W = W
        self.leak = 0.0
        self.leak += leak

    def step(self, x, u):
        return (1 - self.leak) * x + self.leak * np.tanh(x @ self.W.T + u)


@dataclass
class Shifted(ru.System):
    shift: float
    D: int = 1
    E: int = 1

    def step(self, x, u):
        return 0.5 * x + 0.3 * u + self.shift


def test_a_subclass_runs_and_is_immutable():
    W = np.array([[0.2]])
    mine = Leaky(W, 0.5)
    W[0, 0] = 9.0
    for system in (mine, copy.deepcopy(mine)):
        first = np.tanh(1) / 2
        np.testing.assert_allclose(ru.run(system, [1.0, 0.0]).ravel(), [first, (first + np.tanh(0.2 * first)) / 2])
        with pytest.raises(AttributeError, match="immutable"):
            system.leak = 1.0
        with pytest.raises(ValueError, match="read-only"):
            system.W[0, 0] = 9.0


def test_filter_distance_searches_any_system():
    linear = ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]])
    for pair in [(linear, Shifted(0.01)), (Shifted(0.01), linear), (Shifted(0.0), Shifted(0.01))]:
        error = ru.filter_distance(*pair, linear.domain, 3, 0)
        assert (error.lower, error.upper) == (pytest.approx(0.0175), math.inf)
    rival = ru.SigSAS(l=1, j=1, lam=0.3)  # It forgets all but the last two of four inputs.
    error = ru.filter_distance(linear, rival, linear.domain, 4, 0, readout=ru.volterra_readout(rival, linear))
    assert error.lower == pytest.approx(0.3 * (0.5**2 + 0.5**3))
    features = ru.PolynomialFeatures(2, lag_cost=1.5)  # 1 and u(t)
    assert ru.worst_case(features, [linear], T=3, samples=500).error == pytest.approx(0.3 * 0.75, rel=0.03)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"D": 1, "E": 1, "step": lambda self, x, u: x[0] / 2 + u[0] / 4}, r"must return \(n, D\) = \(2, 1\)"),
        ({"step": lambda self, x, u: x / 2 + u}, "must set D and E"),
    ],
)
def test_a_subclass_with_a_common_slip_is_refused(members, cause):
    with pytest.raises(ValueError, match=cause):
        ru.run(type("Mine", (ru.System,), members)(), [[[1.0]], [[-1.0]]])
