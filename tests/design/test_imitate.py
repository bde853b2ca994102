import contextlib
import io
import math
import pickle

import numpy as np
import pytest
from ipykernel.iostream import OutStream

import reservoir_universality as ru
from own_systems import FORGETFUL, REFUSED, require_guarantee
from reservoir_universality.design import calls
from reservoir_universality.design.imitating import imitate


@pytest.fixture(scope="module")
def narma():
    return ru.imitate(**FORGETFUL["NARMA-2"], epsilon=0.01, rng=0)


def test_the_guarantee_holds_and_is_lemma_21_for_the_selected_component(narma):
    require_guarantee(FORGETFUL["NARMA-2"], narma, 100)
    g, f = narma.target, narma.reservoir.component(narma.readout)
    x, u = g.domain.sample(20_000, rng=3)
    distance, gain = narma.readout.distance.upper, np.linalg.norm(narma.axes, axis=1).max()
    assert distance / 4 < np.linalg.norm(g(x, u) - f(x, u), axis=1).max() <= distance
    assert narma.guarantee == pytest.approx(gain * (distance + g.residual) / (1 - narma.L), rel=1e-5)
    assert narma.reach is None and narma.P + distance + g.residual <= 1 and g in narma.reservoir.G
    assert f in ru.Family(g.domain, narma.M, narma.N)


def test_the_class_wide_figure_is_the_theorems(narma):
    gain = np.linalg.norm(narma.axes, axis=1).max()
    R = ru.reservoir_for(narma.reservoir.G, 0.01 / gain, T=10**6)
    assert narma.class_N == pytest.approx(R.N, rel=1e-4) and narma.class_guarantee > narma.guarantee


def test_a_run_that_creeps_away_late_gets_no_guarantee(monkeypatch):
    monkeypatch.setattr(imitate, "advice_for", lambda *_: "")
    with pytest.raises(ru.HypothesisError, match=r"diverges.*constant input u = \[1\]"):
        ru.imitate(lambda x, u: x + 0.1 * (u - x + 0.2505 * x**2), (-1, 1), 0, vectorized=True)
    with pytest.raises(ru.HypothesisError, match="No network within the limits"):
        ru.imitate(lambda x, u: 0.9998 * x + 0.0002 * u, (-1, 1), 0, epsilon=0.005, vectorized=True)


def test_a_slow_approach_to_rest_is_covered():
    m = ru.imitate(lambda x, u: x + 0.02 * (u - x**2), (0.01, 1), 1, rng=0, vectorized=True)
    assert abs(m.run([0.01] * 9000, last=True)[0] - 0.1) <= m.guarantee < 0.05


def test_an_input_of_zero_is_looked_at(monkeypatch):
    monkeypatch.setattr(imitate, "advice_for", lambda *_: "")
    with pytest.raises(ru.HypothesisError, match=r"u = \[0\]"):
        ru.imitate(lambda x, u: 0.5 * x + np.where(u != 0, u + 0.5, 0), (-1, 1.5), 0, vectorized=True)


def test_it_prints_its_figures_and_their_evidence(narma):
    for text in (repr(narma), narma._repr_html_()):
        parts = [f"{narma.guarantee:.3g}", f"N = {narma.N:,}", "M = ", "L = ", "P = ", "Γ = ", "searched", "Theorem 38"]
        assert all(part in text for part in parts) and len(text) < 1500


def test_run_takes_what_people_type_and_refuses_the_rest(narma):
    y = narma.run(np.array([[0.0], [0.5], [0.0]]))
    assert narma.run([0, 0.5, 0]) == pytest.approx(y) and narma.run(0) == pytest.approx(y[:1])
    assert narma.run([[0, 0.5], [0, 0.5, 0]]) == [pytest.approx(y[:2]), pytest.approx(y)]
    assert narma.run([[0, 0.5], [0, 0.5, 0]], last=True) == pytest.approx(y[1:]) and narma.run([]).shape == (0, 2)
    assert narma.run([np.array([0, 0.5])] * 3) == pytest.approx(np.array([y[:2]] * 3))
    with pytest.raises(ru.HypothesisError, match=r"outside it, with 0.5001 at index \(1, 0\)"):
        narma.run([0.2, 0.5001])


def test_it_is_saved_without_the_function(narma, tmp_path):
    ru.save(tmp_path / "m.npz", narma)
    for copy in (ru.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(narma))):
        assert repr(copy) == repr(narma) and (copy.run([0.1, 0.4]) == narma.run([0.1, 0.4])).all()


def test_a_finite_horizon_needs_no_ball_that_maps_into_itself():
    m = ru.imitate(**REFUSED["integrator"], T=30, rng=0, vectorized=True)
    require_guarantee(REFUSED["integrator"], m, 30)
    assert m.reach < 1 < m.target.domain.S and m.P < m.target.domain.S and m.ranges[0] == pytest.approx([-3, 3])
    with pytest.raises(ru.HypothesisError, match="T = 30 steps, but u has 31"):
        m.run(np.zeros(31))


def test_the_furthest_runs_are_found_where_their_inputs_lie_inside_the_box():
    def steer(x, u):
        return x + 0.1 * np.column_stack([np.cos(u[:, 0]), np.sin(u[:, 0])])

    m = ru.imitate(steer, (-2.3, 2.3), [0, 0], rng=0, T=30, output=lambda x: (x**4).sum(axis=1), vectorized=True)
    assert m.limits[1, 1] > 3 and abs(m.run([np.pi / 2] * 30, last=True)[0] - 81) <= m.guarantee < 5


def test_a_double_integrator_has_a_finite_horizon_answer():
    m = ru.imitate(lambda x, u: np.column_stack([x[:, 1], u]), (-1, 1), [0, 0], rng=0, dt=0.1, T=5, vectorized=True)
    assert np.abs(m.run([1] * 5, last=True) - [0.125, 0.5]).max() <= m.guarantee < 0.05


def test_the_function_is_called_only_inside_the_box():
    def step(x, u):
        assert (u >= [1, -3]).all() and (u <= [2, -2]).all()
        return 0.5 * x + u[:, :1] * np.sin(u[:, 1:])

    m = ru.imitate(step, [(1, 2), (-3, -2)], 0, rng=0, vectorized=True)
    assert abs(m.run([[2, -2]] * 40, last=True)[0] - 4 * np.sin(-2)) <= m.guarantee < 0.2


def test_the_units_do_not_matter():
    plain, scaled = (
        ru.imitate(lambda x, u, k=k: k * np.sin(0.5 * x / k + u / k), (0, k), 0, rng=0, vectorized=True)
        for k in (1, 2**-40)
    )
    assert scaled.guarantee == pytest.approx(2**-40 * plain.guarantee, rel=1e-3)


def changes_x(x, u):
    x *= 0.5
    return x + u


@pytest.mark.parametrize(
    ("step", "options", "cause"),
    [
        (lambda x, u: x / 2 + math.log(0.75 - u[0]), {}, r"raises ValueError at x = \[0\], u = \[1\]: math domain"),
        (lambda x, u: x / 2 + u + 0 * np.sqrt(1.2 - x), {}, r"returns NaN at x = \[1.5\]"),
        (lambda x, u: x / 2 + u + 0 * np.sqrt(0.2 - x), {"dt": 0.1}, r"returns NaN at x = \[0.2"),
        (lambda x, u: [x[0], u[0]], {}, r"shape \(1,\), but returns \(2,\) at x = \[0\]"),
        (lambda x, u: None, {}, "real numbers, but returns None at x"),
        (lambda x, u: x[:, 0] + u[:, 0], {}, "batches need vectorized=True"),
        (lambda x, u: x / 2 + u[0], {"vectorized": True}, "mixes the rows of a batch"),
        (changes_x, {}, r"changes its argument x in place, at x = \[1\]"),
        (lambda x, u: x / 2 + u + 1e-9 * np.random.default_rng().random(), {}, "is random"),
        (lambda x, u: x / 2 + u, {"output": lambda x: np.log(x - 1)}, r"output returns NaN at x = \[0\]"),
        (lambda x, u: x / 2, {}, "stays constant"),
        (lambda x, u: x / 2 + u, {"inputs": [(1, 0)]}, "low ≤ high"),
        (lambda x, u: x / 2 + u, {"inputs": [0, 1, 2]}, r"a pair \(low, high\)"),
        (lambda x, u: x / 2 + u, {"x_init": [0] * 24}, "24 states and inputs"),
        (lambda x, u: x / 2 + u, {"T": 2.5}, "T must be a whole number"),
        (np.eye(1), {}, "step must be a function"),
    ],
)
def test_names_the_cause_and_the_point(step, options, cause):
    with pytest.raises(ValueError, match=cause):
        ru.imitate(step, **{"inputs": [(0, 1)], "x_init": [0]} | options)


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = OutStream.__module__


@pytest.mark.parametrize(
    ("stream", "seconds", "shows"),
    [(Terminal, 1e9, False), (Terminal, 0, True), (Notebook, 0, True), (io.StringIO, 0, False)],
)
def test_long_work_shows_progress_where_someone_watches(stream, seconds, shows, monkeypatch):
    monkeypatch.setattr(calls, "_QUIET_SECONDS", seconds)
    with contextlib.redirect_stderr(stream()) as written:
        ru.imitate(lambda x, u: x / 2 + u, (0, 1), 0, vectorized=True)
    assert "calls" in written.getvalue() if shows else not written.getvalue()


def test_calls_are_counted_although_no_bar_is_drawn():
    with calls.progress_bar() as progress:
        progress.update(7)
        assert progress.n == 7
