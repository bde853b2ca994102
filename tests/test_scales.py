"""Proved constants and bounds at scales far from 1, against mpmath or against the same problem in unit size."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru

pytestmark = pytest.mark.filterwarnings("error")
powers = st.integers(-30, 30).map(lambda k: 1.37 * 10.0**k)
SCALES = [1e-200, 1e-9, 1e9, 1e200]


@settings(max_examples=200)
@given(powers, powers, st.sampled_from([0.0, 1e-20, 1.0, np.pi / 2, np.pi, -3 * np.pi, 1e6, 1e17]))
def test_a_sinusoids_P_is_its_supremum(amplitude, frequency, phase):
    g = ru.SinusoidSystem(ru.Domain(E=0), [[amplitude]], [[frequency]], [phase])
    with mpmath.workdps(120):
        ends = [mpmath.mpf(phase) + side * mpmath.mpf(frequency) for side in (-1, 1)]
        has_crest = len({mpmath.floor(end / mpmath.pi - 0.5) for end in ends}) > 1
        true = amplitude * (1 if has_crest else max(abs(mpmath.sin(end)) for end in ends))
    assert pytest.approx(float(true), rel=1e-13, abs=0) == g.P


@pytest.mark.parametrize("frequency", [1e-7, 1e-12, 1e-16, 1e-100])
def test_a_slow_sinusoid_is_certified_and_drawn_as_the_line_that_it_is(frequency):
    domain = ru.Domain(E=0)
    g, line = (
        ru.SinusoidSystem(domain, [[1.5 / frequency]], [[frequency]], [0.0]),
        ru.LinearSystem(domain, [[1.5]], [[]]),
    )
    size = ru.sup_norm(g, domain)
    assert pytest.approx([1.5] * 3) == [g.M, g.L, g.P] and 1.48 < size.lower <= 1.5 <= size.upper < 1.52
    assert ru.sup_distance(line, ru.approximate(g, 4096, rng=0), domain).upper < ru.map_error_bound(domain, 1.5, 4096)


def test_a_large_phase_does_not_swallow_the_draws():
    domain, phase = ru.Domain(E=0), 1e17
    g, same = (ru.SinusoidSystem(domain, [[0.5]], [[2.0]], [x]) for x in (phase, np.angle(np.exp(1j * phase))))
    assert ru.sup_distance(same, ru.approximate(g, 4096, rng=0), domain).upper < ru.map_error_bound(domain, 1.0, 4096)


def test_M_covers_a_value_at_the_origin_whose_terms_cancel():
    phases = [1.0, np.nextafter(1.0, 2)]
    g = ru.SinusoidSystem(ru.Domain(E=0), [[1e17, -1e17]], [[0.0], [0.0]], phases)
    with mpmath.workdps(60):
        assert 1e17 * (mpmath.sin(phases[1]) - mpmath.sin(phases[0])) <= g.M


def test_constants_that_overflow_are_refused():
    with np.errstate(over="ignore"), pytest.raises(ValueError, match="overflow"):
        ru.SinusoidSystem(ru.Domain(), [[1e200]], [[1e200, 0.0]], [0.0])


@pytest.mark.parametrize("S", SCALES)
def test_membership_does_not_depend_on_the_units(S):
    domain = ru.Domain(S=S)
    g = ru.LinearSystem(domain, [[0.5]], [[0.3 * S]])
    assert [g in ru.TargetClass(domain, M * S, 0.5, P * S) for M, P in [(0.8, 0.8), (0.7, 0.8), (0.8, 0.7)]] == [
        1,
        0,
        0,
    ]
    with pytest.raises(ru.HypothesisError, match="A2-1"):
        ru.approximate(g, 4, M=0.7 * S)


def measured(S):
    """Every kind of proved or searched number, in units of S."""
    domain = ru.Domain(S=S, I=S)
    G, small = ru.TargetClass(domain, 2 * S, 0.6, 0.8 * S), {"T": 5, "samples": 300}
    members, found = ru.random_members(G, 12, 0), []
    for g in [members[0], *(ru.extreme_members(G)[name] for name in ("linear", "bump"))]:
        error = ru.filter_distance(g, ru.approximate(g, 256, rng=0), domain, 3, 0, effort=0.1)
        found += [g.M, g.L * S, g.P, ru.sup_norm(g, domain).upper, error.lower, error.upper]
    designed = ru.design_reservoir(members, 4, rounds=1, **small)
    found += [ru.error_floor(members, 3, rounds=3, **small).value, ru.score(designed, members, **small)]
    found += [designed.contraction * S, ru.reservoir_for(G, S / 2).error_bound()]
    return np.array(found) / S


@pytest.mark.parametrize("S", SCALES)
def test_results_do_not_depend_on_the_units(S):
    np.testing.assert_allclose(measured(S), measured(1.0), rtol=0.02)


@pytest.mark.parametrize("scale", SCALES)
def test_counts_and_proofs_do_not_depend_on_the_units(scale):
    assert ru.error_floor(np.diag([2.0, 2.0]) * scale, 1).value / scale == pytest.approx(1.0)
    assert ru.linear_sign_patterns(np.vander(np.arange(5.0), 3) * scale) == 22
    centres, points = np.array([[9.0, 9.0], [0.0, 0.0]]) * scale, np.array([[3.0, 4.0]]) * scale
    assert ru.covering_radius(centres, points, 2) / scale == pytest.approx(5.0)
    doubling = ru.SplineReservoir([[1.0]], [0.0], [2], [[0, 0], [scale, 0]], [[2 / scale, 0.0]], [0.0])
    assert doubling.contraction == pytest.approx(2.0, rel=1e-5)
    assert ru.EchoStateNetwork(5, radius=scale, rng=0).echo_state_proved == (scale < 1)


def test_a_tiny_amplitude_does_not_excuse_a_huge_complex_value():
    with pytest.raises(ru.HypothesisError, match="complex"):
        ru.require_holomorphic(ru.SinusoidSystem(ru.Domain(), [[1e-305]], [[0.0, 1000.0]], [0.0]))


def test_a_spike_on_the_edge_between_two_boxes_is_enclosed():
    domain = ru.Domain(E=0, S=0.7)
    for centre in 0.7 * np.arange(1, 8) / 8:
        assert ru.sup_norm(ru.GaussianSystem(domain, [[1.0]], [[centre]], [1e-19]), domain).upper >= 1


def test_a_high_power_or_a_narrow_angle_changes_no_count():
    points = np.random.default_rng(0).random((200, 2))
    assert ru.covering_radius(points, points, 1000) == 0
    assert ru.linear_sign_patterns(np.vander(np.linspace(1, 1.1, 7))) == 2**7
    assert [ru.linear_sign_patterns([[1, 1], [1, 1 + gap]]) for gap in (0, 1e-10)] == [2, 4]
