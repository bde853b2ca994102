"""`filter_distance` with `rtol`, against exhaustive search, closed forms and spikes. Lemma 21 is kept out of it."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru
from references import TARGET_KINDS, activations, domains, iterate, network, p_norm, seeds, target
from reservoir_universality.measure.cells import Cells
from reservoir_universality.measure.hulls import hull_of_states

enclose = partial(ru.filter_distance, rng=0, rtol=0.1, lemma_21=False)
line = ru.Domain()
G = ru.TargetClass(line, 2.0, 0.6, 0.8)


def all_inputs(domain, T, most=20_000):
    """Every sequence of T points from an even grid, with those outside the ball moved to its edge."""
    n = max(2, int(most ** (1 / max(T * domain.E, 1))))
    axes = [np.linspace(-domain.I, domain.I, n)] * (T * domain.E)
    u = np.array(list(itertools.product(*axes)))
    u = u.reshape(len(u), T, domain.E)
    return u / np.maximum(p_norm(u, domain.p) / domain.I, 1)[..., None]


def windows(f, u, start, order):
    """A cascade's last stage, by its definition."""
    return np.stack([iterate(f, u[:, max(t - order, 0) : t], start)[:, -1] for t in range(1, u.shape[1] + 1)], axis=1)


@settings(max_examples=60)
@given(domains, st.sampled_from(TARGET_KINDS), activations, st.integers(1, 4), st.integers(0, 3), seeds)
def test_no_short_input_passes_the_upper_end(domain, kind, activation, T, order, seed):
    rng = np.random.default_rng(seed)
    g, start, washout = target(kind, domain, rng), domain.sample(1, rng)[0][0], int(rng.integers(T))
    f = ru.approximate(g, 40, rng=rng, activation=activation) if seed % 3 else network(g.D, g.E, 5, rng, activation)
    F = ru.cascade(f, start, order) if order else f
    options = {"readout": F.last_stage() if order else None, "x_init": start, "washout": washout}
    error = enclose(g, F, domain, T, rtol=0.02, max_boxes=4000, effort=0.1, **options)

    def worst(u):
        return p_norm(iterate(g, u, start) - windows(f, u, start, order or T), domain.p)[:, washout:].max()

    assert worst(all_inputs(domain, T, 3000)) <= error.upper < np.inf
    assert error.witness.shape == (T, domain.E) and p_norm(error.witness, domain.p).max() <= domain.I * (1 + 1e-12)
    assert error.lower == pytest.approx(worst(error.witness[None]), abs=1e-12)
    assert error.converged == (error.upper <= 1.02 * error.lower)


@pytest.mark.parametrize("name", ["one sine", "alternating", "bump"])
def test_both_ends_close_in_on_an_exhaustive_search(name):
    g = ru.extreme_members(G)[name]
    f, u = ru.approximate(g, 8, G.M, rng=1), all_inputs(line, 2, 160_000)
    error, worst = enclose(g, f, line, 2, rtol=0.002), np.abs(iterate(g, u) - iterate(f, u)).max()
    assert error.converged and 0.998 * worst <= error.lower <= error.upper <= 1.02 * worst and worst <= error.upper


@pytest.mark.parametrize(
    ("a", "b", "T"), [(0.5, 0.4, 6), (-0.9, 0.7, 12), (1.0, 0.9, 8), (1.4, 1.3, 6), (0.8, -0.5, math.inf)]
)
def test_two_linear_filters_differ_by_the_sum_of_their_impulse_responses(a, b, T):
    domain, lags = ru.Domain(S=2.0, I=0.5), np.arange(min(T, 400))
    g, f = ru.LinearSystem(domain, [[a]], [[0.3]]), ru.LinearSystem(domain, [[b]], [[0.2]])
    error, exact = enclose(g, f, domain, T, rtol=0.01), domain.I * np.abs(0.3 * a**lags - 0.2 * b**lags).sum()
    assert error.converged and error.lower <= exact * (1 + 1e-12) and exact <= error.upper


@pytest.mark.parametrize("L", [0.5, 0.99])
def test_inputs_of_every_length_have_a_finite_witness(L):
    g, f = (ru.LinearSystem(line, [[L]], [[0.005]], [shift]) for shift in (0.0, 0.001))
    error = enclose(g, f, line, math.inf, rtol=0.01)
    assert error.converged and error.lower <= 0.001 / (1 - L) <= error.upper
    assert error.lower == pytest.approx(np.abs(ru.run(g, error.witness) - ru.run(f, error.witness)).max())


def test_an_error_that_grows_for_ever_has_no_finite_bound():
    g, f = (ru.LinearSystem(line, [[slope]], [[0.1]]) for slope in (0.5, 1.01))
    error = enclose(g, f, line, math.inf, max_boxes=2000)
    assert error.upper == math.inf and not error.converged


@pytest.mark.parametrize(("order", "start"), [(1, 0.0), (3, 0.0), (5, -0.9)])
def test_a_linear_cascade_forgets_by_the_power_of_its_slope(order, start):
    g = ru.LinearSystem(line, [[0.7]], [[0.24]])
    stages = ru.cascade(g, [start], order)
    error = enclose(g, stages, line, math.inf, rtol=0.02, readout=stages.last_stage(), x_init=[start])
    assert error.converged and error.lower <= 0.7**order * (0.8 + abs(start)) * (1 + 1e-12) <= error.upper


def with_a_spike(at, width):
    """x/2 + 0.4u as a network, plus a tent of height 0.3 over x = `at`."""
    a = [1.0, 0.3 / width, -0.6 / width, 0.3 / width]
    return ru.Network([a], [[0.5], [1], [1], [1]], [[0.4], [0], [0], [0]], [8, width - at, -at, -width - at], [-8.0])


@pytest.mark.parametrize(("T", "exact"), [(6, 0.3), (7, 0.45), (math.inf, 0.6)])
def test_a_spike_that_only_a_rare_input_reaches_is_found(T, exact):
    """It takes five steps to get there. From then on an input can hit it at every step."""
    g, f = ru.LinearSystem(line, [[0.5]], [[0.4]]), with_a_spike(0.7701, 1e-8)
    u = ru.probe_inputs(line, 10_000, 7, rng=0)
    assert np.abs(ru.run(g, u) - ru.run(f, u)).max() < 1e-6
    error = enclose(g, f, line, T)
    assert error.converged and error.lower <= exact * (1 + 1e-6) and exact <= error.upper


@pytest.mark.parametrize(("at", "T"), [(0.7701, 5), (0.81, math.inf)])
def test_a_spike_that_no_input_reaches_is_not_charged(at, T):
    g, f = ru.LinearSystem(line, [[0.5]], [[0.4]], [0.001]), with_a_spike(at, 1e-6)
    error = enclose(g, f, line, T)
    assert error.converged and error.upper < 0.0023 and ru.sup_distance(g, f, line).lower > 0.29


@pytest.mark.parametrize(
    ("L", "T", "order"), [(0.6, 20, None), (0.9, math.inf, None), (1.2, 6, None), (0.6, math.inf, 6)]
)
def test_a_readout_of_the_papers_reservoir_is_enclosed_to_a_tenth(L, T, order):
    domain = ru.Domain(S=2.0, I=0.5)
    R = ru.UniversalReservoir(wide := ru.TargetClass(domain, 4.0, L, 1.6), 4096, 0.04, order, x_init=[-1.5])
    for g in ru.random_members(wide, 2, rng=5):
        W = R.readout(g, 5)
        error = enclose(g, R, domain, T, readout=W)
        assert error.converged and error.upper <= 1.1 * error.lower
        assert error.lower == pytest.approx(np.abs(R.run(error.witness, W) - ru.run(g, error.witness, [-1.5])).max())


def test_the_steps_of_a_washout_are_refined_too():
    g = ru.LinearSystem(line, [[0.3]], [[0.2]])
    assert enclose(g, ru.approximate(g, 16384, 2.0, rng=0), line, 20, x_init=[0.9], washout=1, max_boxes=5000).converged


def test_a_target_that_bends_only_far_from_the_other_state_is_enclosed():
    g, f = ru.GaussianSystem(line, [[0.7]], [[0, 0]], [0.1]), ru.LinearSystem(line, [[0.5]], [[0.3]])
    assert enclose(g, f, line, 5, max_boxes=20_000).converged


def test_a_readers_own_planes_may_be_a_plain_tuple():
    class Halving(ru.System):
        D, E, step = 1, 1, lambda self, x, u: (x + u) / 2

        def enclose(self, centre, radius):
            return centre.mean(axis=1, keepdims=True), np.full((len(centre), 1, 2), 0.5), 0 * radius[:, :1]

    error = enclose(Halving(), ru.LinearSystem(line, [[0.5]], [[0.4]]), line, math.inf)
    assert error.converged and error.lower <= 0.2 <= error.upper


def test_the_callers_later_draws_do_not_depend_on_how_long_it_worked():
    g = ru.extreme_members(G)["one sine"]
    f, (first, second) = ru.approximate(g, 64, rng=0), (np.random.default_rng(0) for _ in range(2))
    assert enclose(g, f, line, 5, rng=first, max_boxes=8).boxes < enclose(g, f, line, 5, rng=second).boxes
    assert first.random() == second.random()


def test_a_spent_budget_leaves_a_true_enclosure_that_is_no_worse_than_lemma_21():
    g = ru.extreme_members(ru.TargetClass(plane := ru.Domain(D=2), 2.0, 0.6, 0.8))["one sine"]
    f = ru.approximate(g, 1024, rng=0)
    fine, coarse = (enclose(g, f, plane, 10, max_boxes=boxes) for boxes in (None, 300))
    assert fine.converged and not coarse.converged and coarse.boxes <= 300 and fine.lower <= coarse.upper
    plain, best = (ru.filter_distance(g, f, plane, 10, 0, rtol=rtol, max_boxes=300) for rtol in (None, 0.1))
    assert fine.upper < best.upper <= plain.upper and best.lower >= plain.lower * (1 - 1e-12)


def test_what_cannot_be_enclosed_is_searched():
    class Leaky(ru.System):
        D, E, step = 1, 1, lambda self, x, u: np.tanh(x / 2 + u)

    g = ru.LinearSystem(line, [[0.5]], [[0.3]])
    for f, readout in ((Leaky(), None), (ru.concatenate([g, g]), [[0.2, 0.3]])):
        with pytest.warns(UserWarning, match="cannot be met"):
            error = enclose(g, f, line, 5, readout=readout)
        assert error.upper == math.inf and not error.converged
        assert error.lower == pytest.approx(ru.filter_distance(g, f, line, 5, 0, readout=readout, lemma_21=False).lower)


def test_it_does_not_rest_on_the_targets_lipschitz_constant():
    class Boastful(ru.LinearSystem):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self._set(L=0.1)

    g, f = (Boastful(line, [[0.5]], [[0.3]], [shift]) for shift in (0.0, 0.01))
    assert 0.02 <= enclose(g, f, line, math.inf).upper <= 0.022


@given(domains, st.sampled_from(TARGET_KINDS), st.integers(0, 3), seeds)
def test_the_hull_holds_the_states_of_its_steps(domain, kind, first, seed):
    rng = np.random.default_rng(seed)
    g, start = target(kind, domain, rng), domain.sample(1, rng)[0][0]
    states = np.concatenate([np.tile(start, (200, 1, 1)), iterate(g, ru.probe_inputs(domain, 200, 6, rng), start)], 1)
    assert (np.concatenate([states, -states], 2)[:, first:] <= hull_of_states(g, domain, start, first, 6)).all()


@given(st.integers(1, 3), seeds)
def test_a_value_that_lands_in_a_box_reaches_every_cell_that_meets_it(D, seed):
    rng, cells = np.random.default_rng(seed), Cells(D)
    radii = 2.0 ** -rng.integers(0, 5, (20, D))
    cells.around((2 * rng.integers(1 / radii) + 1) * radii - 1, radii, np.zeros(20, np.int64))
    centre, radius, (values, causes) = rng.uniform(-1, 1, (1, D)), rng.random((1, D)) ** 3, cells.empty(1)
    values[cells.covering(centre, radius)[1]] = 1.0
    meets = (np.abs(cells.centres - centre) < cells.radii + radius).all(axis=1)
    is_far = (
        (np.abs(cells.centres - centre) > 1 + radius).any(axis=1) & (cells.halves == 0) & (cells.radii < 0.1).all(1)
    )
    shared = cells.share(values, causes)[0][:, 0]
    assert (shared[meets] == 1).all() and (shared[is_far] == -np.inf).all()


def test_an_infinite_upper_end_comes_with_its_reason():
    g = ru.extreme_members(G)["one sine"]
    f, window = ru.concatenate([ru.approximate(g, 64, rng=seed) for seed in (0, 1)]), ru.WindowReservoir(G, 0.448)
    for reservoir, W, advice in [
        (f, [[0.5, 0.5]], "blends several states.*`.lower`"),
        (window, window.readout(g), r"`R.error_bound\(\)` of a WindowReservoir"),
        (ru.EchoStateNetwork(1, rng=0), None, "`enclose` method"),
    ]:
        with pytest.warns(UserWarning, match=advice):
            error = enclose(g, reservoir, line, 3, readout=W, effort=0.1)
        assert 0 < error.lower < error.upper == math.inf and error.reason and error.reason in repr(error)
    stages = ru.cascade(f.components[0], None, 2)
    assert "pass rtol" in ru.filter_distance(g, stages, line, 3, 0, readout=stages.last_stage(), effort=0.1).reason
    error = enclose(g, stages, line, 3, readout=stages.last_stage(), effort=0.1)
    assert error.upper < math.inf and "reason" not in repr(error)
