import numpy as np
import pytest
from scipy.linalg import block_diag

import reservoir_universality as ru
from references import formula, iterate, network, points, target


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_dense_concatenation_is_definition_37(rng):
    parts = [network(D, 2, H, rng) for D, H in [(1, 3), (2, 5), (2, 5), (1, 4)]]
    F, u = ru.concatenate(parts), rng.uniform(-1, 1, (3, 6, 2))
    assert np.array_equal(F.dense().A, block_diag(*(f.A for f in parts)))
    assert np.array_equal(F.dense().B, block_diag(*(f.B for f in parts)))
    np.testing.assert_allclose(ru.run(F, u), iterate(F.dense(), u), atol=1e-13)


def test_cascade_is_definition_42(rng):
    f, u, x_init = network(2, 1, 7, rng), rng.uniform(-1, 1, (2, 9, 1)), np.array([0.3, -0.2])
    stages, start = ru.cascade(f, x_init, order=4), rng.uniform(-1, 1, 8)
    states = ru.run(stages, u, start)
    for stage in range(1, 5):
        np.testing.assert_allclose(states[:, -1, 2 * stage - 2 : 2 * stage], iterate(f, u[:, -stage:], x_init)[:, -1])
    np.testing.assert_allclose(states, iterate(stages.dense(), u, start), atol=1e-13)


def test_a_readout_ignores_components_that_overflow(rng):
    wild, tame, u = ru.Network([[8.0]], [[1.0]], [[1.0]], [2.0], [1.0]), network(1, 1, 5, rng), np.ones((1, 400, 1))
    F = ru.concatenate([wild, tame])
    for system in (F, ru.concatenate([F])):
        assert np.isinf(ru.run(system, u)[0, -1, 0])
        np.testing.assert_allclose(ru.run(system, u, readout=[[0, 1]]), iterate(tame, u))
    stages = ru.cascade(F, None, 3)
    expected = ru.run(ru.cascade(tame, None, 3), u)[..., -1:]
    np.testing.assert_allclose(ru.run(stages, u, readout=stages.last_stage([[0, 1]])), expected)


def systems(rng):
    domain = ru.Domain(2, 1, p=2)
    g, small = ru.random_members(ru.TargetClass(domain, 2.0, 0.6, 0.8), 1, rng)[0], network(1, 1, 6, rng)
    return [
        network(2, 1, 9, rng),
        network(2, 1, 9, rng, ru.Logistic(1.0)),
        g,
        target("gaussians", domain, rng),
        ru.Graft(g, 0.6),
        ru.Graft(g, 0.6, smooth=False),
        ru.cascade(small, [0.2], 2),
        ru.concatenate([small, target("sinusoids", ru.Domain(), rng)]),
    ]


@pytest.mark.parametrize("which", range(8))
def test_every_system_differentiates_and_encloses_itself(which, rng):
    f, z = systems(rng)[which], rng.uniform(-0.7, 0.7, (400, 3))

    def at(z):
        return f(z[..., :2], z[..., 2:])

    differences = np.stack([(at(z + h) - at(z - h)) / 2e-7 for h in 1e-7 * np.eye(3)], axis=-1)
    np.testing.assert_allclose(f.jacobian(z[:, :2], z[:, 2:]), differences, atol=1e-6)
    radius = 10 ** rng.uniform(-2, 0.5, z.shape)
    planes, offsets = f.enclose(z, radius), radius * rng.uniform(-1.3, 1.3, (30, *z.shape)).clip(-1, 1)
    misses = at(z + offsets) - planes.value - np.einsum("ndq,mnq->mnd", planes.slope, offsets)
    assert (np.abs(misses) <= planes.remainder + 1e-14).all()


def test_sigsas_holds_the_monomials(rng):
    reservoir, u = ru.SigSAS(l=2, j=2, lam=0.3), rng.uniform(-1, 1, 7)
    for powers, value in zip(np.ndindex(3, 3, 3), ru.run(reservoir, u)[-1], strict=True):
        lag = 2 - np.flatnonzero(powers)[0] if any(powers) else 0
        assert value == pytest.approx(0.3**lag / 0.7 * np.prod(u[-3:] ** np.array(powers)))


def test_a_graft_changes_only_its_patch(rng):
    g = ru.random_members(ru.TargetClass(ru.Domain(2, 1, p=1), 2.0, 0.6, 0.8), 1, rng)[0]
    graft, (x, u) = ru.Graft(g, 0.3, [0.1]), points(g.domain, rng)
    outside = np.abs(x - graft.z).sum(1) + np.abs(u - 0.1).sum(1) >= 0.3
    np.testing.assert_allclose(graft(x, u)[outside], formula(g, x, u)[outside], atol=1e-15)
    np.testing.assert_allclose(graft([graft.x0, graft.z], [0.1]), [graft.x0, graft.z], atol=1e-15)
