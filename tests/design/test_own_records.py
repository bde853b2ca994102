"""Records of unequal length, and targets that are any System."""

import numpy as np
import pytest

import reservoir_universality as ru
from reservoir_universality.systems import simulation

rng = np.random.default_rng(0)
esn, records = ru.EchoStateNetwork(5, rng=0), [rng.uniform(-1, 1, T) for T in (40, 0, 3, 75, 40)]


@pytest.mark.parametrize("stretch", [2**22, 50])
def test_each_record_runs_as_it_would_alone(stretch, monkeypatch):
    monkeypatch.setattr(simulation, "_STRETCH", stretch)
    starts, W = rng.uniform(-1, 1, (5, 5)), rng.standard_normal((2, 5))
    alone = [np.vstack([x, ru.run(esn, u, x)]) for u, x in zip(records, starts, strict=True)]
    for together, each in zip(ru.run(esn, records, starts, readout=W), alone, strict=True):
        np.testing.assert_allclose(together, each[1:] @ W.T, atol=1e-12)
    np.testing.assert_allclose(ru.run(esn, records, starts, last=True), [each[-1] for each in alone], atol=1e-12)
    u = rng.uniform(-1, 1, (2, 3, 9, 1))
    np.testing.assert_allclose(ru.run(esn, u, last=True), ru.run(esn, u)[..., -1, :], atol=1e-12)


def test_a_readout_is_fitted_to_all_records_after_their_washouts():
    W = rng.standard_normal((1, 5))
    y = [np.r_[np.full(4, 99.0), (ru.run(esn, u) @ W[0])[4:]][: len(u)] for u in records]
    for arguments in [(esn, (records, y)), (esn, list(zip(records, y, strict=True))), (ru.run(esn, records), y)]:
        np.testing.assert_allclose(ru.fit_readout(*arguments, washout=4), W, atol=1e-4)
    with pytest.raises(ValueError, match=r"lengths \[40, 0, 3, 75, 40\], and their outputs \[40, 75, 3, 0, 40\]"):
        ru.fit_readout(esn, (records, y[::-1]))


def test_a_ragged_array_is_not_taken_for_records():
    with pytest.raises(ValueError, match=r"differ in length.*record 0 has the shape \(2, 1\)"):
        ru.run(ru.EchoStateNetwork(3, 2, rng=0), [[0.1, 0.2], [0.3]])


class Leaky(ru.System):
    def __init__(self, leak, gain):
        self.D, self.E, self.leak, self.gain = 1, 1, leak, gain

    def step(self, x, u):
        return (1 - self.leak) * x + self.leak * np.tanh(0.3 * x + self.gain * u)


def test_any_system_can_be_a_target_on_any_ball():
    known, others = ([Leaky(*rng.uniform([0.3, 0.1], [1, 0.4])) for _ in range(n)] for n in (60, 8))
    options = {"T": 20, "samples": 2000, "domain": ru.Domain(I=5.0)}
    small = ru.design_reservoir(known, 10, rounds=1, **options)
    floor, error = ru.error_floor(known, 10, **options).value, ru.score(small, known + others, **options)
    assert 0 < floor < error < 0.2 * ru.score(ru.EchoStateNetwork(10, rng=0), others, **options)
    assert small.domain.I == 5 and ru.error_floor(known, 10, T=20, samples=2000).inputs.max() == 1
