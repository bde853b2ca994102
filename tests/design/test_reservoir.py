import itertools

import numpy as np
import pytest

import reservoir_universality as ru

F1 = ru.sinusoid_family("F1")
KNOWN, UNSEEN = F1.sample(300, rng=0), F1.sample(20, rng=1)
QUICK = {"samples": 3000, "rounds": 1}


@pytest.fixture(scope="module")
def small():
    return ru.design_reservoir(KNOWN, states=32, samples=4000)


def test_is_a_network_of_equation_5_that_starts_from_zero(small):
    f, u = small.dense(), 3 * ru.probe_inputs(ru.Domain(), 4, 30, rng=0)  # Also beyond the knots.
    s, states = np.zeros((4, 32)), small.trajectory(u, np.zeros((1, 32)))
    assert type(f) is ru.Network and f.activation == ru.ReLU()
    for t in range(30):
        s = np.maximum(s @ f.B.T + u[:, t] @ f.C.T + f.d, 0) @ f.A.T + f.e
        np.testing.assert_allclose(states[:, t], s, atol=1e-7)


def test_beats_the_baselines_on_unseen_targets(small):
    baselines = ru.tuned_esn(KNOWN[:50], 32), ru.tuned_polynomials(KNOWN[:50], 32)
    assert 5 * ru.score(small, UNSEEN) < min(ru.score(other, UNSEEN) for other in baselines)


def test_long_inputs_and_noise_do_no_harm(small):
    assert ru.score(small, UNSEEN, test_T=2000, noise=1e-4) < 1.25 * ru.score(small, UNSEEN)


def test_states_stay_bounded_on_any_input(small):
    rng = np.random.default_rng(0)
    states = ru.run(small.dense(), rng.normal(0, 1e3, (50, 20, 1)), rng.normal(0, 1e3, (50, 32)))
    assert np.abs(states).max() <= small.state_bound


def test_refuses_a_record_in_other_units(small):
    volts = 5 * ru.probe_inputs(ru.Domain(), 1, 200, rng=0)[0]
    for call in (
        lambda: ru.run(small, volts),
        lambda: small(np.zeros(32), volts),
        lambda: ru.run(ru.cascade(ru.concatenate([KNOWN[0], small]), None, 2), volts),
        lambda: ru.run_with_noise(small, volts, 0.01),
        lambda: ru.fit_readout(small, (volts, volts)),
        lambda: ru.filter_distance(KNOWN[0], small, ru.Domain(I=5), 5, readout=np.ones((1, 32))),
        lambda: ru.score(small, [ru.LinearSystem(ru.Domain(I=5), [[0.5]], [[0.1]])]),
    ):
        with pytest.raises(ru.HypothesisError, match=r"I = 1.*Scale it down"):
            call()


def test_contraction_bounds_the_growth_of_every_product_of_jacobians(small):
    rng = np.random.default_rng(0)
    x = ru.run(small, ru.probe_inputs(ru.Domain(), 20, 10, rng))[:, -1]
    J = small.dense().jacobian(x, rng.uniform(-1, 1, (20, 1)))[:, :, :32]
    assert np.abs(np.linalg.eigvals(J[:, None] @ J)).max() <= small.contraction**2


@pytest.mark.parametrize(("gain", "proved"), [(0.9, True), (1.1, False)])
def test_contraction_is_tight_for_a_skewed_rotation(gain, proved):
    skew = np.array([[1.0, 30.0], [0.0, 1.0]])
    weights = np.zeros((2, 4))
    weights[:, ::2] = gain * np.linalg.solve(skew, [[0.6, -0.8], [0.8, 0.6]])
    f = ru.SplineReservoir(skew, [0.5, 0.5], [2, 2], [[0, 0], [1, 0]] * 2, weights, [0, 0])
    assert gain <= f.contraction <= 1.1 * gain
    assert f.echo_state_proved is proved


def test_keeps_its_history_and_depends_only_on_the_seed(small):
    assert [entry.states for entry in small.history] == [32, 32]
    assert min(small.history, key=lambda entry: entry.error).hidden_nodes == small.H
    first, again, other = (ru.design_reservoir(KNOWN[:40], 6, T=10, rng=seed, **QUICK) for seed in (0, 0, 1))
    assert np.array_equal(first.A, again.A) and not np.array_equal(first.e, other.e)


def test_meets_a_tolerance_with_few_states():
    f = ru.design_reservoir(KNOWN[:100], T=10, tolerance=0.08, **QUICK)
    assert ru.score(f, KNOWN[:100], T=10, samples=3000) < 0.1
    assert any(0.8 * f.D <= entry.states < f.D and entry.error > 0.08 for entry in f.history)


@pytest.mark.parametrize("domain", [ru.Domain(D=2, E=2, p=2), ru.Domain(D=3, E=1, S=5, I=0.1, p=1), ru.Domain(E=3)])
def test_as_many_states_as_the_targets_have_reproduce_them(domain):
    G = ru.TargetClass(domain, M=2 * domain.S, L=0.6, P=0.8 * domain.S)
    members = ru.extreme_members(G)
    targets = [members[name] for name in ("one sine", "one cosine", "linear", "bump")]
    if domain.D > 1:  # The extreme members' coordinates are all alike.
        targets = ru.random_members(G, 4, rng=0)
    f = ru.design_reservoir(targets, 4 * domain.D, T=10, **QUICK)
    assert (4 * domain.D, domain.E) == (f.D, f.E)
    assert ru.score(f, targets, T=10, test_T=500, samples=3000) < 0.02 * domain.S


def test_takes_targets_without_input():
    targets = [ru.SinusoidSystem(ru.Domain(E=0), [[0.8]], [[w]], [0.5]) for w in np.linspace(-0.7, 0.7, 20)]
    f = ru.design_reservoir(targets, 6, T=20, **QUICK)
    assert ru.score(f, targets, T=20, test_T=1000, samples=1000) < 0.01


def test_a_family_of_tied_parameters_is_not_diluted_by_relatives():
    def member(theta):
        return ru.SinusoidSystem(ru.Domain(), [[0.8]], [[0.7 * theta[0], 1 + theta[0]]], 2 * theta)

    curve = ru.TargetFamily(member, 1)
    f = ru.design_reservoir(curve.sample(200, rng=0), 12, T=10, **QUICK)
    assert ru.score(f, curve.sample(20, rng=1), T=10, samples=3000) < 0.01


def test_worst_case_agrees_with_enumeration_and_its_witness():
    # Linear systems are furthest apart at a vertex of the cube of inputs.
    f = ru.LinearSystem(ru.Domain(), [[0.1]], [[0.3]])
    targets = [ru.LinearSystem(ru.Domain(), [[a]], [[0.3]]) for a in (0.2, -0.6, 0.0, 0.3)]
    found = ru.worst_case(f, targets, T=6, samples=1000)
    vertices = np.array(list(itertools.product([-1.0, 1.0], repeat=6)))[..., None]
    on_vertices, on_witness = (
        np.abs(ru.run(targets[1], u) - ru.run(f, u) @ found.readout.T).max() for u in (vertices, found.input)
    )
    assert found.target is targets[1]
    assert found.error == pytest.approx(on_witness) == pytest.approx(on_vertices)


def test_finds_in_a_family_are_harder_than_samples_and_improve_the_design():
    F2 = ru.sinusoid_family("F2")
    known, options = F2.sample(100, rng=0), {"T": 10, "samples": 3000}
    before = ru.design_reservoir(known, 24, rounds=1, **options)
    found = ru.worst_case(before, F2, **options)
    assert found.error > 1.5 * ru.score(before, F2.sample(30, rng=1), **options)
    after = ru.design_reservoir([*known, *found.targets], 24, inputs=found.inputs, rounds=1, **options)
    assert ru.worst_case(after, F2, **options).error < found.error


@pytest.mark.parametrize(
    ("targets", "options", "cause"),
    [
        ([], {}, "empty"),
        (KNOWN[0], {}, "list of targets"),
        ([np.sin], {}, "must be a system"),
        ([KNOWN[0], ru.LinearSystem(ru.Domain(S=2), [[0.5]], [[0.1]])], {}, "share one domain"),
        (KNOWN[:5], {"states": 6}, "more than the data can support.*5 dimensions"),
        (KNOWN[:3] * 10, {"states": 4}, "more than the data can support.*3 dimensions"),
        (KNOWN, {"states": 0}, "states must be"),
        (KNOWN, {"states": 4, "tolerance": 0.1}, "not both"),
        (KNOWN[:3], {"tolerance": 1e-12}, "Raise the tolerance"),
        (KNOWN, {"inputs": np.full((40, 1), 2.0)}, "outside"),
        (KNOWN, {"inputs": np.zeros((7, 1))}, "T = 40 steps"),
    ],
)
def test_names_the_cause_of_bad_input(targets, options, cause):
    with pytest.raises(ValueError, match=cause):
        ru.design_reservoir(targets, **options, **QUICK)
