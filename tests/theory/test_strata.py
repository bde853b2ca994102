import numpy as np
import pytest

import reservoir_universality as ru

z = np.linspace(-1, 1, 201)[:, None]
line = ru.SinusoidSystem(ru.Domain(E=0), [[0.5, -0.2, 0.1]], [[1.0], [4.0], [-9.0]], [0.3, 1.0, 2.0])
plane = ru.SinusoidSystem(ru.Domain(), [[0.5, -0.2]], [[1.0, 2.0], [-4.0, 0.5]], [0.3, 1.0])


@pytest.mark.parametrize("g", [line, plane])
def test_every_draw_is_in_the_family_and_within_its_own_bound(g):
    for N in (1, 7, 5000):
        f = ru.approximate(g, N, rng=N, stratified=True)
        assert f in ru.Family(g.domain, g.M, N)
        assert ru.sup_distance(g, f, g.domain, 0.1).upper <= (8 * g.H + 1) * g.M / N
    assert ru.sup_distance(g, ru.approximate(g, N, rng=0), g.domain, 0.1).lower > (8 * g.H + 1) * g.M / N


def test_the_laws_of_the_draws_add_up_to_the_measure():
    rng = np.random.default_rng(0)
    values = np.array([ru.approximate(line, 3, rng=rng, stratified=True, ramp_width=1e-4)(z) for _ in range(800)])
    assert (np.abs(values.mean(axis=0) - line(z)) <= 4.5 * values.std(axis=0) / np.sqrt(800) + 1e-3).all()


def test_sinusoids_of_one_direction_cost_little_more_than_one():
    comb = ru.SinusoidSystem(line.domain, np.full((1, 40), 0.01), np.linspace(1, 5, 40)[:, None], np.arange(40.0))
    assert np.abs(ru.approximate(comb, 8000, rng=0, stratified=True)(z) - comb(z)).max() < 6 * comb.M / 8000


def test_a_readout_selects_a_closer_component_of_the_same_reservoir():
    R = ru.UniversalReservoir(ru.TargetClass.of(plane), 4096, 0.001)
    plain, stratified = (R.component(R.readout(plane, 0, stratified=flag)) for flag in (False, True))
    assert (
        8 * ru.sup_distance(plane, stratified, plane.domain).upper < ru.sup_distance(plane, plain, plane.domain).lower
    )
