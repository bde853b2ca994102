"""Time and memory at a usual size, and at ten times that."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import reservoir_universality as ru

from .timing import peak_megabytes, seconds

G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
g, gentle = ru.random_members(G, 1, rng=0)[0], ru.SinusoidSystem(G.domain, [[0.25]], [[1.0, 1.0]], [0.0])
u = ru.probe_inputs(G.domain, 32, 100, rng=0)
F2 = ru.sinusoid_family("F2")


def sigsas(size: int) -> Callable[[], object]:
    reservoir = ru.SigSAS(l=round(np.log10(size)) - 1, j=9, lam=0.05)
    return lambda: ru.run(reservoir, u[:8], readout=ru.volterra_readout(reservoir, gentle))


def readout(N: int) -> Callable[[], object]:
    return partial(ru.UniversalReservoir(G, N, 1.28 / N**0.5).readout, g, 0)


def fitted_readout(samples: int) -> Callable[[], object]:
    return partial(ru.fit_readout, ru.design_reservoir(F2.sample(300, 0), 64, rounds=1), g, samples=samples)


JOBS: list[tuple[str, int, Callable[[int], Callable[[], object]]]] = [
    ("random_members: targets", 1000, lambda n: partial(ru.random_members, G, n, 0)),
    ("approximate: N", 4096, lambda N: partial(ru.approximate, g, N, 2.0, 0)),
    ("locate: N", 4096, lambda N: partial(ru.Covering(G.domain, 2.0, N, 0.02).locate, ru.approximate(g, N, 2.0, 0))),
    ("readout: N", 4096, readout),
    ("readout: N", 100_000, readout),
    ("cascade: order", 8, lambda order: partial(ru.run, ru.cascade(ru.approximate(g, 4096, rng=0), None, order), u)),
    ("SigSAS: states", 1000, sigsas),
    ("design_reservoir: targets", 2000, lambda n: partial(ru.design_reservoir, F2.sample(n, 0), 64)),
    ("error_floor: targets", 200, lambda n: partial(ru.error_floor, F2.sample(n, 0), 64)),
    ("fit_readout: samples", 16_000, fitted_readout),
]


def measure() -> Iterator[dict]:
    for name, size, prepare in JOBS:
        row: dict = {"Job": name, "Size": size}
        for label, factor in (("", 1), (" at 10×", 10)):
            call = prepare(factor * size)
            row |= {f"ms{label}": 1e3 * seconds(call, 0.2, least=1), f"MB{label}": peak_megabytes(call)}
        yield row
