import numpy as np
import pytest

import reservoir_universality as ru

domain = ru.Domain()
G, wider = ru.TargetClass(domain, 2.0, 0.6, 0.8), ru.TargetClass(domain, 2.0, 0.9, 0.8)
g = ru.extreme_members(G)["one sine"]
f, cover, R = ru.approximate(g, 4, rng=0), ru.Covering(domain, 2.0, 4, 0.1), ru.UniversalReservoir(G, 16, 0.02)
two_inputs = ru.LinearSystem(ru.Domain(E=2), [[0.5]], [[0.1, 0.1]])

REFUSALS = [
    (lambda: ru.Domain(p=0.5), "p must"),
    (lambda: ru.Domain(p=np.nan), "p must"),
    (lambda: ru.Domain(D=0), "D must"),
    (lambda: ru.Domain(S=np.inf), "S must"),
    (lambda: ru.TargetClass(domain, 2.0, 0.6, 1.0), "P < S"),
    (lambda: ru.SinusoidSystem(domain, [[np.nan]], [[1, 1]], [0]), "amplitudes must be finite"),
    (lambda: ru.SinusoidSystem(domain, [[1]], [[1]], [0]), "frequencies must have shape"),
    (lambda: ru.GaussianSystem(domain, [[1]], [[0, 0]], [0]), "positive widths"),
    (lambda: ru.Network([[1, 2]], [[1]], [[1]], [0], [0]), "B must have shape"),
    (lambda: ru.run(two_inputs, [0.1, 0.2]), "E = 2"),
    (lambda: ru.run(f, [0.0, np.inf]), "u must be finite"),
    (lambda: ru.run(f, [1j]), "real numbers"),
    (lambda: ru.run(f, [0.0], x_init=[0.0, 0.0]), "x_init must have shape"),
    (lambda: ru.run(np.tanh, [0.0]), "must be a system"),
    (lambda: ru.approximate(g, 0), "N must"),
    (lambda: ru.approximate(g, 2.5), "N must"),
    (lambda: ru.approximate(g, 4, M=1.0), "A2-1"),
    (lambda: ru.approximate(g, 10**12), "GiB"),
    (lambda: ru.approximate(g, 4, activation="tanh"), "activation must"),
    (lambda: ru.Covering(domain, 2.0, 4, 0.0), "Gamma must"),
    (lambda: list(cover), r"about 10\^\d+ networks"),
    (lambda: cover[np.zeros(3, dtype=int)], "An address is 65 integers"),
    (lambda: cover[cover.locate(f) - 10**9], "off the grid"),
    (lambda: cover.locate(ru.approximate(g, 5, rng=0)), "needs 16 nodes"),
    (lambda: cover.locate(ru.approximate(g, 4, M=9.0, rng=0)), "outside the family"),
    (lambda: ru.concatenate([]), "empty"),
    (lambda: ru.concatenate([f, two_inputs]), "share one input"),
    (lambda: ru.cascade(f, None, 10**6).dense(), "GiB"),
    (lambda: ru.cascade(f, None, 0), "order must"),
    (lambda: ru.sup_distance(g, two_inputs, domain), r"\(D, E\)"),
    (lambda: ru.filter_distance(g, f, domain, 5, x_init=[2.0]), "outside"),
    (lambda: ru.filter_distance(g, f, domain, 5, rtol=0), "rtol must"),
    (lambda: ru.filter_distance(g, f, domain, 5, rtol=0.1, max_boxes=0), "max_boxes must"),
    (lambda: ru.filter_distance(g, f, domain, -np.inf), "T must"),
    (lambda: ru.filter_distance(g, R, domain, 5), r"readout=R.readout\(g\)"),
    (lambda: R.run([1.5], R.readout(g, 0)), "outside"),
    (lambda: R.run([0.5], ru.UniversalReservoir(G, 16, 0.03).readout(g, 0)), "another reservoir"),
    (lambda: R.run([0.5], ru.UniversalReservoir(wider, 16, 0.02).readout(g, 0)), "certified for the class"),
    (lambda: ru.filter_distance(g, R, domain, 2, readout=ru.UniversalReservoir(wider, 16, 0.02).readout(g)), "class"),
    (lambda: ru.UniversalReservoir(g, 64, 0.1), "G must be a TargetClass"),
    (lambda: ru.sup_distance(g, g, G), "domain must be a Domain"),
    (lambda: ru.filter_distance(g, f, domain, 2, map_distance=0.1), "no Distance"),
    (lambda: ru.run(R, [0.0]), r"R.run\(u, W\)"),
    (lambda: ru.sign_patterns([1, 2, 3], 0), "values must have shape"),
    (lambda: ru.sign_patterns([[1], [2]], [0, 1]), "one threshold"),
    (lambda: ru.rate_constant(G, -100), "scale must"),
    (lambda: ru.Grid(1.0, -1.0), "radius must"),
    (lambda: ru.probe_inputs(domain, 2.5, 3), "n must"),
    (lambda: ru.smallest_N(domain, 1.0, 1e-200), "larger one"),
    (lambda: R.error_bound(20), "take N ≥ 3200"),
    (lambda: ru.UniversalReservoir(ru.TargetClass(domain, 2, 1, 0.8), 4096, 0.02, order=3).error_bound(), "L < 1"),
    (lambda: ru.SigSAS(20, 20, 0.1), "too large"),
]


@pytest.mark.parametrize(("call", "cause"), REFUSALS)
def test_the_refusal_names_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
