import numba
import numpy as np
import pytest
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru
from references import TARGET_KINDS, iterate, network, target

# Between them these reach every kernel, with ragged tiles and panels.
SHAPES = [
    (1, 1, 1, 8, 1, 16),
    (3, 2, 3, 9, 19, 4),
    (1, 2, 1, 301, 1, 400),
    (1, 2, 1, 301, 77, 90),
    (150, 1, 1, 19, 15, 40),
    (70, 2, 1, 37, 1, 40),
    (2, 21, 3, 45, 19, 5),
    (1, 2, 0, 5, 3, 4),
]


@pytest.mark.parametrize("activation", [ru.ReLU(), ru.Logistic(1.0), ru.NormalCDF(1.0)])
@pytest.mark.parametrize(("J", "D", "E", "H", "n", "T"), SHAPES)
def test_run_is_the_formula(J, D, E, H, n, T, activation):
    rng = np.random.default_rng(0)
    parts, u = [network(D, E, H, rng, activation) for _ in range(J)], rng.uniform(-1, 1, (n, T, E))
    starts = rng.uniform(-1, 1, (J, n, D))
    expected = np.concatenate([iterate(f, u, x) for f, x in zip(parts, starts, strict=True)], axis=2)
    np.testing.assert_allclose(ru.run(ru.concatenate(parts), u, np.hstack(starts)), expected, atol=1e-13)


@pytest.mark.parametrize("kind", TARGET_KINDS)
def test_targets_run_as_their_formula(kind):
    rng = np.random.default_rng(1)
    g, u = target(kind, ru.Domain(2, 1), rng), rng.uniform(-1, 1, (40, 30, 1))
    np.testing.assert_allclose(ru.run(g, u), iterate(g, u), atol=1e-12)


def test_run_agrees_with_reservoirpy():
    rng = np.random.default_rng(2)
    f, u = network(3, 2, 40, rng), rng.uniform(-1, 1, (50, 2))
    hidden = Reservoir(W=f.B @ f.A, Win=np.array(f.C), bias=f.d + f.B @ f.e, lr=1.0, activation="relu").run(u)
    np.testing.assert_allclose(ru.run(f, u, x_init=f.e), hidden @ f.A.T + f.e, atol=1e-12)


@pytest.mark.parametrize(("J", "D", "H", "n"), [(1, 2, 900, 200), (300, 1, 40, 3), (1, 21, 200, 30)])
def test_threads_do_not_change_a_bit(J, D, H, n):
    rng = np.random.default_rng(3)
    F, u = ru.concatenate(network(D, 1, H, rng) for _ in range(J)), rng.uniform(-1, 1, (n, 60, 1))
    everything, threads = ru.run(F, u), numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        assert np.array_equal(ru.run(F, u), everything)
    finally:
        numba.set_num_threads(threads)


@pytest.mark.parametrize(("H", "n"), [(3, 1), (67, 1), (67, 40)])
@pytest.mark.parametrize("last_weight", [8.0, -1.0])
def test_overflow_gives_what_numpy_gives(H, n, last_weight):
    f = ru.Network([[8.0] * (H - 1) + [last_weight]], np.ones((H, 1)), np.ones((H, 1)), np.ones(H), [1.0])
    u = np.ones((n, 400, 1))
    with np.errstate(all="ignore"):
        expected = iterate(f, u)[:, -1]
    assert not np.isfinite(expected).any()
    np.testing.assert_array_equal(ru.run(f, u)[:, -1], expected)


def test_logistic_is_accurate_over_its_whole_range():
    f = ru.Network([[1.0]], [[1.0]], np.empty((1, 0)), [0.0], [0.0], ru.Logistic(1.0))
    z = np.r_[np.linspace(-700, 700, 4001), -1e9, 1e9][:, None]
    np.testing.assert_allclose(f(z), iterate(f, np.empty((len(z), 1, 0)), z)[:, 0], rtol=1e-14)


def test_shapes():
    f = network(2, 1, 4, np.random.default_rng(4))
    assert [
        ru.run(f, np.zeros(shape)).shape for shape in [(5,), (5, 1), (3, 5, 1), (2, 3, 5, 1), (0, 1), (0, 5, 1)]
    ] == [
        (5, 2),
        (5, 2),
        (3, 5, 2),
        (2, 3, 5, 2),
        (0, 2),
        (0, 5, 2),
    ]
    assert f(np.zeros((4, 1, 2)), np.zeros((3, 1))).shape == (4, 3, 2)


def test_objects_are_immutable_and_own_their_arrays():
    A = np.ones((1, 1))
    f = ru.Network(A, A, A, [0.0], [0.0])
    A[0, 0] = 5.0
    assert f(1.0, 1.0) == 2.0
    with pytest.raises(AttributeError):
        f.A = A
    with pytest.raises(ValueError, match="read-only"):
        f.A[0, 0] = 2.0
