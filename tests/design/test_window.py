import itertools
import math
import re

import numpy as np
import pytest
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru
from reservoir_universality.design.window.hypotheses import _neighbours

G = ru.TargetClass(ru.Domain(), 2.0, 0.6, 0.8)
SINE = ru.extreme_members(G)["one sine"]
BOTH = pytest.mark.parametrize("refined", [False, True])


def with_letters(G, letters, **options):
    return ru.WindowReservoir(G, 1e9, letters=letters, **options)


def plain_states(f, u):
    s, states = np.zeros(f.D), []
    for u_t in u:
        states.append(s := f.A @ np.maximum(f.B @ s + f.C @ u_t + f.d, 0) + f.e)
    return np.array(states)


def random_class(rng, L=0.9):
    S, I = 10 ** rng.uniform(-2, 2, 2)
    domain = ru.Domain(int(rng.integers(1, 4)), 1, S, I, rng.choice([1, 2, 3, math.inf]))
    G = ru.TargetClass(domain, S * rng.uniform(0.2, 3), rng.uniform(0, L), S * rng.uniform(0.1, 0.99))
    return G, domain.sample(1, rng)[0][0] * rng.integers(2)


@pytest.mark.parametrize(
    ("epsilon", "letters", "states"),
    [(0.448, (25, 15), 415), (0.35, (66, 38), 2612), (0.3, (47, 27, 18), 24_689), (0.2, (223, 130, 80), 2_359_023)],
)
def test_the_sizes_for_the_usual_class(epsilon, letters, states):
    R = ru.WindowReservoir(G, epsilon)
    assert (R.letters, R.states) == (letters, states)
    formula = 2 * sum(0.6**k / n for k, n in enumerate(letters)) + 0.8 * 0.6 ** len(letters)
    assert R.error_bound() == pytest.approx(formula, rel=1e-12) and R.error_bound() <= epsilon
    assert 2.5 * ru.WindowReservoir(G, epsilon, refined=True).states < states


def choices_below(states, older=(), top=0):
    for n in range(1, (states - 1) // (top + 1) + 1):
        yield (n, *older)
        yield from choices_below(states - n * (top + 1), (n, *older), n * (top + 1))


@BOTH
def test_no_smaller_choice_of_letters_meets_the_bound(refined):
    rng, tried = np.random.default_rng(0), 0
    while tried < 12:
        T = [None, 1, 2, 3][rng.integers(4)]
        G, x_init = random_class(rng, 1.4 if T else 0.9)
        R = ru.WindowReservoir(G, G.P * rng.uniform(0.3, 2), T, x_init=x_init, refined=refined)
        if 10 < R.states / (1 + refined) < 120:
            rivals = choices_below(R.states // (1 + refined))
            assert min(map(R._bound.error, rivals)) > R.epsilon >= R.error_bound()
            tried += 1


def test_no_nearby_choice_is_smaller_at_five_lags():
    R = ru.WindowReservoir(G, 0.1)
    n = np.array(R.letters) + np.array([*itertools.product(range(-4, 5), repeat=5)])
    n = n[(2 * 0.6 ** np.arange(5) / n).sum(axis=1) + 0.8 * 0.6**5 <= 0.1]
    assert R.states == sum(n[:, j:].cumprod(axis=1).sum(axis=1) for j in range(5)).min() < 8.2e9


@BOTH
@pytest.mark.parametrize(("L", "epsilon"), [(0.6, 0.01), (0.6, 1e-100), (0.99, 1e-3), (0.0, 1e-20)])
def test_the_size_is_known_where_nothing_can_be_built(L, epsilon, refined):
    R = ru.WindowReservoir(ru.TargetClass(G.domain, 2.0, L, 0.8), epsilon, refined=refined)
    assert 0.999 * epsilon < R.error_bound() <= epsilon and "10^" in repr(R)
    assert R.log10_states == pytest.approx(math.log10(R.states)) and R.hidden_nodes > R.states > 1e15
    for request in (R.dense, lambda: R.readout(ru.LinearSystem(G.domain, [[0.0]], [[0.1]]))):
        with pytest.raises(ru.TooLargeError, match="the limit is 8 GiB"):
            request()


@BOTH
@pytest.mark.parametrize("letters", [(1,), (2,), (1, 1, 1), (7, 1, 3), (1, 4), (5, 4, 3, 2), (25, 15)])
def test_run_is_equation_5_for_any_readout(letters, refined):
    R, rng = (
        with_letters(ru.TargetClass(ru.Domain(I=3.0), 2, 0.6, 0.8), letters, refined=refined),
        np.random.default_rng(0),
    )
    f, W = R.dense(), rng.standard_normal((2, R.states))
    assert (f.D, f.H, f.activation) == (R.states, R.hidden_nodes, ru.ReLU())
    ties = rng.choice(np.linspace(-3, 3, 4 * letters[0] - 1), 100)  # On the letters of a pair, and on its ramps.
    u = np.r_[rng.uniform(-3, 3, 100), ties, (ties + rng.normal(0, 0.005, 100)).clip(-3, 3), 3, 3, -3, 0, 0][:, None]
    states = plain_states(f, u)
    assert states.min() > -1e-9 and states.max() < 1 + 1e-9
    np.testing.assert_allclose(R.run(u, W), states @ W.T, atol=1e-9)
    selection = R.select(W)
    stepped = ru.System.trajectory(selection.system, u[None], selection.system.start(None))
    np.testing.assert_allclose(selection.read(stepped)[0], states @ W.T, atol=1e-9)


def test_reservoirpy_runs_it():
    R, u = ru.WindowReservoir(G, 0.448), np.random.default_rng(0).uniform(-1, 1, (50, 1))
    (arguments, A), W = ru.reservoirpy_arguments(R.dense()), R.readout(SINE)
    assert (R.hidden_nodes, W.shape) == (451, (1, 415))
    np.testing.assert_allclose(Reservoir(**arguments).run(u) @ A.T @ W.T, R.run(u, W), atol=1e-11)


def test_on_its_letters_it_is_the_target_on_a_window():
    g, rng = ru.random_members(ru.TargetClass(ru.Domain(2), 2, 0.6, 0.8), 1, rng=0)[0], np.random.default_rng(0)
    R = with_letters(ru.TargetClass.of(g), (15, 5, 5), x_init=[0.3, -1])
    u = rng.choice([-0.8, -0.4, 0, 0.4, 0.8], 30)
    expected = [ru.run(g, u[max(t - 2, 0) : t + 1], [0.3, -1])[-1] for t in range(30)]
    np.testing.assert_allclose(R.run(u, R.readout(g)), expected, atol=1e-12)


@BOTH
def test_it_forgets_any_start_in_exactly_K_steps(refined):
    f, rng = with_letters(G, (4, 3, 3), refined=refined).dense(), np.random.default_rng(0)
    runs = ru.run(f, np.tile(rng.uniform(-1, 1, (6, 1)), (20, 1, 1)), rng.normal(0, 3, (20, f.D)))
    spread = np.ptp(runs, axis=0).max(axis=1)
    assert spread[1] > 0.1 and spread[2:].max() < 1e-12


@BOTH
def test_the_bound_holds_all_over_its_range_and_is_nearly_met(refined):
    rng, shares = np.random.default_rng(1), []
    for _ in range(60):
        T = [None, None, 2, 4][rng.integers(4)]
        G, x_init = random_class(rng, 1.4 if T else 0.9)
        letters = rng.integers(1, 20, rng.integers(1, min(T or 3, 3) + 1))
        R = with_letters(G, letters, T=T, x_init=x_init, refined=refined)
        u = ru.probe_inputs(G.domain, 200, T or 12, rng)
        for g in [*ru.extreme_members(G).values(), *ru.random_members(G, 2, rng)]:
            shares.append(G.domain.norm(R.run(u, R.readout(g)) - ru.run(g, u, x_init)).max() / R.error_bound())
    assert 0.9 < max(shares) <= 1 + 1e-9


@pytest.mark.parametrize(("refined", "mean"), [(False, 1 / 6), (True, 1.01 / 11)])
def test_a_zigzag_attains_the_mean_distance_of_rounding(refined, mean):
    R, u = with_letters(ru.TargetClass(G.domain, 0.4, 0.0, 0.8), [6], refined=refined), np.linspace(-1, 1, 2201)
    distances = [R.run([at], R._differences(lambda x, c, at=at: 0.4 * abs(c - at)))[0, 0] for at in u[::2]]
    assert max(distances) == pytest.approx(0.4 * mean, rel=1e-3) == R.error_bound()


def test_the_refined_bound_shares_M_only_where_the_letters_are_close():
    R = ru.WindowReservoir(G, 0.448, refined=True)
    (n, m), unknown = R.letters, 0.8 * 0.6**2
    assert R.error_bound() == pytest.approx(unknown + 1.4 * 1.01 * (1 / (2 * n - 1) + 0.6 / (2 * m - 1)))
    coarse = with_letters(G, (n, 1), refined=True)  # Its oldest input is too rough to share.
    assert coarse.error_bound() == pytest.approx(unknown + 2 * 1.01 * (1 / (2 * n - 1) + 0.6))


def test_a_horizon_serves_a_class_that_does_not_contract():
    wild = ru.TargetClass(G.domain, 2.0, 1.3, 0.8)
    R, g = ru.WindowReservoir(wild, 0.3, T=3), ru.extreme_members(wild)["one sine"]
    assert R.error_bound() == pytest.approx(2 * sum(1.3**k / n for k, n in enumerate(R.letters)))
    W = R.readout(g)
    assert 0.01 < ru.filter_distance(g, R, G.domain, 3, 0, readout=W, effort=0.1).lower <= 0.3
    with pytest.raises(ru.HypothesisError, match="T = 3 steps, and not for 4"):
        R.run(np.zeros(4), W)
    assert ru.WindowReservoir(G, 0.448, T=1000).states == 415 > ru.WindowReservoir(G, 0.448, T=2).states


@BOTH
@pytest.mark.parametrize(("M", "epsilon", "T"), [(0.6, 0.173, 3), (0.6, 0.038, 6), (1.0, 0.06, 6), (2.0, 0.3, 3)])
def test_a_horizon_never_costs_states(M, epsilon, T, refined):
    smooth = ru.TargetClass(G.domain, M, 0.6, 0.8)
    endless, finite = (ru.WindowReservoir(smooth, epsilon, horizon, refined=refined) for horizon in (None, T))
    assert finite.states <= endless.states


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_a_steep_direction_is_found_among_fifty(p):
    R = with_letters(ru.TargetClass(ru.Domain(50, p=p), 2.0, 0.6, 0.8), (3, 2))
    with pytest.raises(ru.HypothesisError, match="steep in the state"):
        R.readout(lambda x, u: np.full(50, 0.7 * np.tanh(x.mean())))


@pytest.mark.parametrize(
    "g", [lambda x, u: 0.7 * np.sin(x + u), ru.SinusoidSystem(G.domain, [[0.7]], [[1 + 1e-7, 1]], [0])]
)
def test_the_constant_that_a_refusal_advises_serves(g):
    with pytest.raises(ru.HypothesisError) as refusal:
        with_letters(G, (3, 2)).readout(g)
    advised = float(re.search(r"with L [=≥] ([\d.]+\d)", str(refusal.value))[1])
    assert with_letters(ru.TargetClass(G.domain, 2.0, advised, 0.8), (3, 2)).readout(g).any() and advised < 0.72


def test_filter_distance_starts_the_target_where_the_reservoir_does():
    R = ru.WindowReservoir(G, 0.5, x_init=[-0.9], refined=True)
    error = ru.filter_distance(SINE, R, G.domain, math.inf, 0, readout=(W := R.readout(SINE)), effort=0.1)
    again = np.abs(R.run(error.witness, W) - ru.run(SINE, error.witness, [-0.9])).max()
    assert error.lower == pytest.approx(again) and 0.25 < again <= 0.5


def test_inputs_come_in_the_shapes_of_run():
    R, u = ru.WindowReservoir(G, 0.448), np.random.default_rng(0).uniform(-1, 1, (2, 3, 9000, 1))
    whole = R.run(u, W := R.readout(SINE))
    assert whole.shape == u.shape and R.run(np.zeros((0, 1)), W).shape == (0, 1)
    for part, (i, j, T) in zip(R.run([u[0, 1, :7, 0], u[1, 2, :, 0]], W), [(0, 1, 7), (1, 2, 9000)], strict=True):
        np.testing.assert_array_equal(part, whole[i, j, :T])


class Clipped(ru.System):
    D = E = 1

    def step(self, x, u):
        return np.clip(0.6 * np.abs(x) - 1.4 * u, -0.8, 0.8)


@BOTH
def test_it_serves_a_function_with_kinks(refined):
    R, u = ru.WindowReservoir(G, 0.35, refined=refined), ru.probe_inputs(G.domain, 400, 20, 0)
    W = R.readout(lambda x, u: min(max(0.6 * abs(x[0]) - 1.4 * u[0], -0.8), 0.8))
    np.testing.assert_array_equal(W, R.readout(Clipped()))
    np.testing.assert_array_equal(W, R.readout(Clipped().step, vectorized=True))
    assert 0.28 < np.abs(R.run(u, W) - ru.run(Clipped(), u)).max() <= 0.35


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, u: 0.81 * np.tanh(9 * u) + 0 * x, "P = 0.8, but"),
        (lambda x, u: 0.5 * np.sin(1.22 * x + u), r"steep in the state.* L ≥ 0\.6(09|1)"),
        (lambda x, u: 0.01 * np.tanh(300 * (u - 0.123)) + 0 * x, "steep in u / I.* M ≥"),
        (lambda x, u: 0.1 * np.sign(u) + 0 * x, "steep in u / I"),
        (lambda x, u: 0.5 * np.sin(x + 3.6 * u), "together, as refined=True needs"),
        (lambda x, u: np.sqrt(x) / 9, "NaN at x"),
        (lambda x, u: np.hstack([x, u]), "must return the shape"),
        (ru.SinusoidSystem(G.domain, [[0.8]], [[0.9, 1.0]], [0.0]), "A2-2 allows L = 0.6"),
        (ru.EchoStateNetwork(2, rng=0), r"\(D, E\)"),
        (3.0, "must be a function"),
    ],
)
def test_a_function_that_breaks_its_constants_is_refused(function, cause):
    with pytest.raises(ValueError, match=cause):
        ru.WindowReservoir(G, 0.448, refined=True).readout(function, vectorized=True)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (lambda R: ru.WindowReservoir(ru.TargetClass(ru.Domain(E=2), 2, 0.6, 0.8), 0.4), "E = 2.* second layer"),
        (lambda R: ru.WindowReservoir(ru.TargetClass(G.domain, 2, 1.0, 0.8), 0.4), "L = 1. Give a finite horizon"),
        (lambda R: ru.WindowReservoir(ru.TargetClass(G.domain, 2, 1 - 1e-9, 0.8), 0.4), "more than 20,000 inputs"),
        (lambda R: ru.WindowReservoir(ru.TargetClass(G.domain, 2, 3.0, 0.8), 0.4, 5000), "shorten T"),
        (lambda R: ru.WindowReservoir(G, 0), "epsilon must be"),
        (lambda R: ru.WindowReservoir(G, 0.4, x_init=[2.0]), "x_init is outside"),
        (lambda R: ru.WindowReservoir(G, 0.4, letters=(25, 15)), "promise only 0.448"),
        (lambda R: ru.WindowReservoir(G, 0.4, letters=()), "at least one"),
        (lambda R: R.run([1.5], np.zeros((1, 415))), "outside"),
        (lambda R: R.run([0.5], np.zeros((1, 414))), "states = 415"),
        (lambda R: R.run([0.5], np.where(np.arange(415) == 40, np.nan, 0)[None]), r"NaN.*\(0, 40\)"),
        (lambda R: ru.fit_readout(R, SINE), r"R.run\(u, W\)"),
        (lambda R: ru.error_floor(G, 2, domain=ru.Domain(I=0.1)), "its own domain"),
        (lambda R: ru.error_floor(G, R.states), "up to D = 24 and 128 states"),
        (lambda R: ru.run(R, [0.5]), r"R.run\(u, W\)"),
    ],
)
def test_a_bad_request_names_its_cause(request_, cause):
    with pytest.raises(ValueError, match=cause):
        request_(ru.WindowReservoir(G, 0.448))


def test_a_saved_reservoir_keeps_its_letters_and_serves_its_saved_readout(tmp_path):
    R = ru.WindowReservoir(G, 0.448, letters=(30, 14))
    ru.save(tmp_path / "window.npz", [R, W := R.readout(SINE)])
    back, weights = ru.load(tmp_path / "window.npz")
    np.testing.assert_array_equal(back.run([0.3, -0.2, 1.0], weights), R.run([0.3, -0.2, 1.0], W))


@pytest.mark.parametrize(
    ("g", "cause"),
    [
        (lambda x, u: 0.8 * (u[0] == 0), "in u / I"),
        (lambda x, u: 0.8 * np.isclose(u[0], 0.08, rtol=1e-9), r"in u / I.* M ≥ 9.99"),  # A letter of the newest lag.
        (lambda x, u: 0.8 * np.isclose(u[0], 2 / 15, rtol=1e-9), "in u / I"),  # One of the lag before it.
        (lambda x, u: 0.5 * u[0] + 0.3 * np.isclose(x[0], 0.2, rtol=1e-9), r"in the state.* L ≥ 1.49"),
    ],
)
def test_a_jump_that_the_table_shows_is_refused(g, cause):
    with pytest.raises(ru.HypothesisError, match=cause):
        ru.WindowReservoir(G, 0.448).readout(g)


def test_a_special_case_at_zero_is_refused_although_no_letter_is_zero():
    with pytest.raises(ru.HypothesisError, match="in u / I"):
        with_letters(G, (4, 2)).readout(lambda x, u: 0.8 * (u[0] == 0))


def test_neighbouring_words_are_those_that_differ_in_one_letter():
    letters = (2, 1, 3)

    def words(letters):
        return [(), *((i, *word) for i in range(letters[0]) for word in words(letters[1:]))] if letters else [()]

    listed, found = words(letters), set()
    for pair in _neighbours(np.arange(len(listed))[:, None], np.array(letters)):
        found |= {frozenset((listed[i], listed[j])) for i, j in np.broadcast(*pair)}
    expected = {
        frozenset((a, b))
        for a, b in itertools.permutations(listed, 2)
        if a == b[:-1] or (len(a) == len(b) and np.abs(np.subtract(a, b)).sum() == 1)
    }
    assert found == expected


@BOTH
def test_a_function_that_is_exactly_as_steep_as_promised_is_accepted(refined):
    def g(x, u):
        return np.clip(0.6 * x + (1.4 if refined else 2.0) * u, -0.8, 0.8)

    R, u = with_letters(G, (9, 5, 3), refined=refined), np.full(9, 0.5)
    assert R.run(u, R.readout(g, vectorized=True))[-1, 0] == pytest.approx(0.8)
