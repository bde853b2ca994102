import mpmath
import numpy as np
import pytest

import reservoir_universality as ru
from references import p_norm, points


def test_tanh_is_fitted_with_a_small_barron_constant():
    g = ru.fit_target(lambda x, u: 0.5 * np.tanh(x + u), ru.Domain())
    x, u = points(g.domain, np.random.default_rng(7), 20_000)
    assert np.abs(g(x, u) - 0.5 * np.tanh(x + u)).max() <= 1.1 * g.residual < 1e-6
    assert 1 <= g.M < 1.5 and 0.5 - 1e-5 <= g.L < 0.505 and 0.5 * np.tanh(2) - 1e-6 <= g.P < 0.485
    assert ru.UniversalReservoir(ru.TargetClass.of(g), 512, 0.02).readout(g, rng=0).certified


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_fits_lipschitz_constant_is_its_jacobians_norm(p):
    turn = np.array([[0.3, 0.2], [-0.25, 0.1]])
    g = ru.fit_target(lambda x, u: np.sin(x) @ turn.T, ru.Domain(2, 0, p=p))
    assert np.linalg.norm(turn, p) - 1e-5 <= g.L <= 1.03 * np.linalg.norm(turn, p)
    assert p_norm(g(*points(g.domain, np.random.default_rng(0))), p).max() <= g.P


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, u: 0.5 * np.abs(x), "not smooth enough"),
        (lambda x, u: 0.5 * np.sign(x), "not smooth enough"),
        (lambda x, u: 0.5 * np.sqrt(x), "NaN"),
        (lambda x, u: np.hstack([x, x]), "shape"),
        (lambda x, u: 1.5 * x, "leaves the ball"),
        (lambda x: x, "must accept arrays"),
    ],
)
def test_an_unfit_function_is_told_why(function, cause):
    with pytest.raises(ValueError, match=cause):
        ru.fit_target(function, ru.Domain(E=0))


def test_the_volterra_readout_holds_the_taylor_coefficients():
    g, reservoir = ru.SinusoidSystem(ru.Domain(), [[0.3]], [[0.9, 0.7]], [0.4]), ru.SigSAS(l=1, j=3, lam=0.2)

    def step(x, u):
        return 0.3 * mpmath.sin(0.9 * x + 0.7 * u + 0.4)

    rest = mpmath.findroot(lambda x: step(x, 0) - x, 0)
    coefficients = (ru.volterra_readout(reservoir, g) * reservoir.gains).reshape(4, 4)
    for i, j in np.ndindex(4, 4):
        derivative = mpmath.diff(lambda old, new: step(step(rest, old), new), (0, 0), (i, j))
        expected = derivative / mpmath.factorial(i) / mpmath.factorial(j) if i + j <= 3 else 0
        assert coefficients[i, j] == pytest.approx(float(expected), abs=1e-12)


def test_pseudo_dimensions_of_known_tables():
    assert ru.largest_shattered(np.array(list(np.ndindex(2, 2, 2)))) == 3
    assert ru.largest_shattered(np.outer(np.arange(9), [1, -1, 2])) == 1
    # Cover's count for five points in general position in three dimensions.
    assert ru.linear_sign_patterns(np.vander(np.arange(5.0), 3)) == 2 * (1 + 4 + 6)
