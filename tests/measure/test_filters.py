import copy
import itertools

import numpy as np
import pytest
from scipy import stats

import reservoir_universality as ru
from references import iterate, network, p_norm, target
from reservoir_universality.measure.worst_input import Race


@pytest.mark.parametrize("domain", [ru.Domain(), ru.Domain(2, 2, I=0.5, p=2)])
def test_the_search_beats_chance_and_stays_below_lemma_21(domain):
    rng, start = np.random.default_rng(0), np.full(domain.D, 0.3)
    g = ru.random_members(ru.TargetClass(domain, 1.0, 0.6, 0.5), 1, rng)[0]
    f = ru.approximate(g, 64, rng=rng)
    error = ru.filter_distance(g, f, domain, 8, rng, x_init=start)

    def errors(u):
        return p_norm(iterate(g, u, start) - iterate(f, u, start), domain.p).max()

    assert p_norm(error.witness, domain.p).max() <= domain.I * (1 + 1e-12)
    assert error.lower == pytest.approx(errors(error.witness[None]))
    assert errors(domain.sample(40_000, rng)[1].reshape(-1, 8, domain.E)) <= error.lower <= error.upper
    assert error.upper == pytest.approx(ru.sup_distance(g, f, domain).upper * sum(g.L**i for i in range(8)))


def test_the_search_finds_the_one_worst_bang_bang_input():
    g, f = ru.LinearSystem(ru.Domain(), [[-0.9]], [[0.05]]), ru.LinearSystem(ru.Domain(), [[0.7]], [[0.02]])
    corners = np.array(list(itertools.product((-1.0, 1.0), repeat=12)))[..., None]
    worst = np.abs(iterate(g, corners) - iterate(f, corners)).max()
    assert ru.filter_distance(g, f, g.domain, 12, 0).lower == pytest.approx(worst)


def test_the_upper_end_is_infinite_without_lemma_20():
    g, f = (ru.LinearSystem(ru.Domain(), [[0.5]], [[0.4]], [shift]) for shift in (0.0, 0.11))
    assert ru.filter_distance(g, f, g.domain, 5, 0).upper == np.inf


def test_a_selecting_readout_is_its_component():
    g, f = (ru.LinearSystem(ru.Domain(), [[0.5]], [[0.4]], [shift]) for shift in (0.0, 0.05))
    F = ru.concatenate([ru.Network([[1e200]], [[1.0]], [[1.0]], [2.0], [1.0]), f])
    error = ru.filter_distance(g, F, g.domain, 3, 0, readout=[[0.0, 1.0]])
    assert (error.lower, error.upper) == pytest.approx((0.0875, 0.0875))
    assert ru.filter_distance(g, F, g.domain, 3, 0, readout=[[0.0, 0.9]]).upper == np.inf


@pytest.mark.parametrize("kind", ["sinusoids", "gaussians"])
def test_the_gradient_through_time_matches_differences(kind):
    rng, domain = np.random.default_rng(1), ru.Domain(2, 1, p=2)
    f, u = network(3, 1, 20, rng, ru.Logistic(1.0)), rng.uniform(-1, 1, (19, 6, 1))
    race = Race(target(kind, domain, rng), f.select(rng.normal(size=(2, 3))), np.zeros((1, 2)), np.ones((1, 3)), domain)
    differences = [(race.errors(u + h[:, None]) - race.errors(u - h[:, None])) / 2e-6 for h in 1e-6 * np.eye(6)]
    np.testing.assert_allclose(race.gradient(u)[1][..., 0], np.transpose(differences), atol=1e-7)


@pytest.mark.parametrize("L", [0.0, 0.6, 1 - 1e-12, 1.0, 1.4])
def test_lemma_21s_sum(L):
    assert ru.filter_error_bound(0.1, L, 9) == pytest.approx(0.1 * sum(L**i for i in range(9)))


def test_a_rates_interval_has_its_stated_coverage():
    rng, sizes = np.random.default_rng(2), np.array([4, 16, 64])
    rates = [ru.fit_rate(sizes, np.exp(rng.normal(0, 0.3, (3, 4))) / np.sqrt(sizes)[:, None]) for _ in range(400)]
    assert stats.binomtest(sum(rate.low <= -0.5 <= rate.high for rate in rates), 400, 0.95).pvalue > 0.001


def test_a_map_distance_serves_only_the_maps_that_it_measured():
    domain = ru.Domain()
    g, near, far, twin = (ru.LinearSystem(domain, [[0.5]], [[0.3]], [shift]) for shift in (0.0, 0.01, 0.15, 0.15))
    right = ru.sup_distance(g, far, domain)
    for gap in (right, ru.sup_distance(twin, g, domain), copy.deepcopy(right)):
        assert ru.filter_distance(g, far, domain, 3, 0, map_distance=gap).upper == pytest.approx(0.15 * 1.75)
    others = [ru.sup_distance(g, near, domain), ru.sup_distance(g, far, ru.Domain(I=0.5)), ru.sup_norm(far, domain)]
    for gap in [*others, right / 10, ru.Distance(0, 0.1, True, right.witness), ru.filter_distance(g, far, domain, 1)]:
        with pytest.raises(ValueError, match="other maps"):
            ru.filter_distance(g, far, domain, 3, 0, map_distance=gap)


@pytest.mark.parametrize(("lower", "upper"), [(1.126, 0.122), (np.nan, 1.0), (0.0, np.nan)])
def test_no_distance_is_upside_down(lower, upper):
    with pytest.raises(ValueError, match="lower ≤ upper"):
        ru.Distance(lower, upper, True, None)


def test_a_false_constant_is_exposed_and_not_reported_as_a_bound():
    class Boastful(ru.LinearSystem):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self._set(L=0.1)

    g, f = (Boastful(ru.Domain(), [[0.5]], [[0.3]], [shift]) for shift in (0.0, 0.01))
    with pytest.raises(ValueError, match="not true"):
        ru.filter_distance(g, f, g.domain, 5, 0)


def test_sizes_that_are_close_together_resolve_no_rate():
    errors = [[0.011, 0.013, 0.009], [0.006, 0.008, 0.005]]
    assert [ru.fit_rate(sizes, errors).is_resolved for sizes in ([64, 65], [64, 4096])] == [False, True]


def test_two_of_a_readers_systems_are_never_taken_for_each_other():
    def wrapped(f):
        class Mine(ru.System):
            D, E, step, pullback, enclose = 1, 1, f.step, f.pullback, f.enclose

        return Mine()

    g, near, far = (ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]], [shift]) for shift in (0.0, 0.01, 0.15))
    gap = ru.sup_distance(g, mine := wrapped(near), g.domain)
    assert ru.filter_distance(g, mine, g.domain, 1, 0, map_distance=gap).upper == pytest.approx(0.01)
    with pytest.raises(ValueError, match="other maps"):
        ru.filter_distance(g, wrapped(far), g.domain, 1, 0, map_distance=gap)
