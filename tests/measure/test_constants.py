"""The bounds for L and P in the 2-norm, and the bound by directions, against brute force."""

import math

import numpy as np
import pytest

import reservoir_universality as ru
from reservoir_universality.measure.constants import Slabs, certified_L, certified_P, largest_slope
from reservoir_universality.measure.directionwise import directionwise_bound
from reservoir_universality.measure.scaled_norms import size_bound, slope_bound
from reservoir_universality.systems.sinusoids import Sinusoids


def ridges(domain, seed):
    """Three directions with two sinusoids each."""
    rng = np.random.default_rng(seed)
    frequencies = np.kron(rng.standard_normal((3, domain.Q)) / domain.radii, [[0.4], [0.9]])
    return ru.SinusoidSystem(domain, rng.standard_normal((domain.D, 6)), frequencies, rng.uniform(0, 7, 6))


def points(domain):
    return (
        np.vstack(part) for part in zip(*(domain.sample(20_000, 0, surface=on) for on in (False, True)), strict=True)
    )


@pytest.mark.parametrize(
    ("D", "E", "S", "I"), [(1, 0, 1, 1), (2, 1, 3, 0.1), (3, 0, 0.2, 1), (2, 2, 1, 5), (8, 1, 2, 1)]
)
def test_the_bounds_hold_and_are_tight_in_few_dimensions(D, E, S, I):
    g = ridges(domain := ru.Domain(D, E, S, I, p=2), D + E)
    x, u = points(domain)
    L, P = np.linalg.svdvals(g.jacobian(x, u)[..., :D]).max(), np.linalg.norm(g(x, u), axis=1).max()
    function, slack = Sinusoids(g.amplitudes, g.frequencies, g.phases), 1.02 if D + E <= 4 else 2.5
    assert L <= certified_L(g) <= min(slack * L, slope_bound(function, domain))
    assert P <= certified_P(g) <= min(slack * P, size_bound(function, domain))


def test_the_slope_is_bounded_within_slabs_alone():
    sine = Sinusoids(np.eye(2)[:, :1], np.array([[2.0, 2.0]]), np.zeros(1))
    within = Slabs(np.array([[1.0, 1.0]]), np.array([0.5]), np.array([0.7]))
    assert 8**0.5 * np.cos(1) <= largest_slope(sine, ru.Domain(2, 0, p=2), within) <= 1.02 * 8**0.5 * np.cos(1)


def test_a_short_time_step_is_certified_close_to_its_true_L():
    def turn(x, u):
        return 0.988 * np.column_stack([0.8 * np.sin(x[:, 0]) - 0.6 * x[:, 1], 0.6 * np.sin(x[:, 0]) + 0.8 * x[:, 1]])

    g = ru.fit_target(turn, ru.Domain(2, 0, p=2), samples=10_000)
    assert 0.98799 < g.L < 0.9885 and 0.98799 < g.P < 0.9885


@pytest.mark.parametrize(("D", "E", "p"), [(1, 1, math.inf), (2, 2, 2), (3, 1, 1), (7, 1, 2)])
@pytest.mark.parametrize("stratified", [False, True])
def test_the_bound_by_directions_holds_and_is_near(D, E, p, stratified):
    g = ridges(domain := ru.Domain(D, E, 2.0, 0.5, p), 0)
    f, (x, u) = ru.approximate(g, 512, rng=0, stratified=stratified), points(domain)
    found = domain.norm(g(x, u) - f(x, u)).max()
    assert found <= directionwise_bound(g, f, domain, 1e-5) <= 6 * found
