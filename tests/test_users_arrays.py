"""Arrays as people really bring them: masked, from pandas, or in single precision."""

import numpy as np
import pandas as pd
import pytest

import reservoir_universality as ru

domain = ru.Domain(S=0.3, I=0.1)
g = ru.LinearSystem(domain, [[0.5]], [[0.4]])
R = ru.UniversalReservoir(ru.TargetClass.of(g), 16, 0.01)
U = np.linspace(-0.1, 0.1, 8)[:, None]


def with_a_gap(array):
    array = np.array(array)
    gap = np.arange(array.size).reshape(array.shape) == array.size - 1
    masked, table = np.ma.array(array, mask=gap), pd.DataFrame(array, dtype="Float64").mask(gap)
    return [masked, list(masked), table, *([table[0], table[0].array] if array.shape[1] == 1 else [])]


USES = {
    "u": (U, lambda u: ru.run(g, u)),
    "a batch": (U, lambda u: ru.run(g, [u, u]) if np.ndim(u) == 2 else ru.run(g, u)),
    "y": (U, lambda y: ru.fit_readout(g, (U, y))),
    "features": (U, lambda x: ru.fit_readout(x, U)),
    "X": (np.eye(3), lambda X: ru.error_floor(X, 1).value),
    "x_init": ([[0.1]], lambda x: ru.run(ru.concatenate([g, g]), U, x)),
    "readout": ([[1.0]], lambda W: ru.filter_distance(g, g, domain, 2, 0, readout=W, effort=0.1).lower),
    "weights": ([[0.5]], lambda A: ru.LinearSystem(domain, A, [[0.1]]).L),
    "points": (U, lambda points: ru.covering_radius(U[:1], points, 2)),
    "vectors": (U, domain.norm),
}


@pytest.mark.parametrize("name", USES)
def test_a_missing_entry_is_never_taken_for_data(name):
    array, use = USES[name]
    for value in with_a_gap(array)[: 2 if name == "vectors" else None]:  # A norm passes a NaN on.
        with pytest.raises(ValueError, match=r"masked|missing|NaN"):
            use(value)


@pytest.mark.parametrize("name", USES)
def test_without_gaps_these_types_are_plain_arrays(name):
    array, use = USES[name]
    table = pd.DataFrame(array, dtype="Float64")
    for value in (np.ma.array(array, mask=False), table, table.astype(object)):
        np.testing.assert_array_equal(use(value), use(array))


def test_a_masked_result_is_not_fitted():
    with pytest.raises(ValueError, match="masked"):
        ru.fit_target(lambda x, u: 0.1 * np.ma.sqrt(x), ru.Domain(E=0))


def test_the_documented_way_to_fit_around_gaps():
    y = np.ma.masked_greater(3 * ru.run(g, U), 0.05)
    known = ~y.mask[:, 0]
    assert not known.all() and ru.fit_readout(ru.run(g, U)[known], y[known]) == pytest.approx(3)


def test_single_precision_on_the_edge_of_the_ball():
    W, edge = R.readout(g, 0), np.array([0.1, -0.1, 0.0])
    assert float(np.float32(0.1)) > domain.I and float(np.float32(0.3)) > domain.S
    for u in (edge.astype(np.float32), edge.astype(np.float32).tolist()):
        np.testing.assert_array_equal(R.run(u, W), R.run(edge, W))
    assert domain.initial_state(np.float32(0.3)) == 0.3
    on_sphere = np.random.default_rng(0).standard_normal((5000, 3), dtype=np.float32)
    on_sphere /= np.linalg.norm(on_sphere, axis=1, keepdims=True)
    assert np.linalg.norm(ru.Domain(E=3, p=2).require_inputs(on_sphere.astype(float)), axis=1).max() <= 1 + 1e-15
    for u in (np.float32([0.10001]), [0.1 + 1e-9]):
        with pytest.raises(ru.HypothesisError, match="outside"):
            R.run(u, W)
