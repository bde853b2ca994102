import numpy as np
import pytest
from hypothesis import given, strategies as st

import reservoir_universality as ru
from references import formula, network, seeds


@given(st.integers(0, 2), st.integers(1, 30), seeds)
def test_there_is_one_for_each_change_of_sign_on_a_fine_grid(E, H, seed):
    rng = np.random.default_rng(seed)
    plain, u, x = network(1, E, H, rng), rng.uniform(-1, 1, E), np.linspace(-3, 3, 60_001)[:, None]
    f = ru.Network(H * plain.A, plain.B, plain.C, plain.d, plain.e)
    gaps = (formula(f, x, np.tile(u, (len(x), 1))) - x)[:, 0]
    np.testing.assert_allclose(ru.fixed_points(f, u, S=3), x[:-1, 0][gaps[:-1] * gaps[1:] < 0], atol=1e-4)


def test_two_that_no_grid_would_part_are_both_found():
    tent = ru.Network([[1e9, -2e9, 1e9]], np.ones((3, 1)), np.ones((3, 1)), np.array([1e-9, 0, -1e-9]) - 0.5, [0.0])
    np.testing.assert_allclose(ru.fixed_points(tent, 0.0), [0, 0.5 - 5e-10, 0.5 + 5e-10], atol=1e-6)


@pytest.mark.parametrize(
    "f", [network(2, 1, 3, np.random.default_rng(0)), ru.LinearSystem(ru.Domain(), [[0.5]], [[0.1]])]
)
def test_other_systems_are_refused(f):
    with pytest.raises(ValueError, match=r"ReLU networks with D = 1|must be a Network"):
        ru.fixed_points(f, 0.0)
