"""`imitate` on ordinary systems, and the run of its result."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import reservoir_universality as ru
from tests.own_systems import FORGETFUL

from .timing import peak_megabytes, seconds

STEPS = 100_000


def measure() -> Iterator[dict]:
    ru.imitate(**FORGETFUL["Duffing"], rng=0)  # Compiles the kernels.
    for name, model in FORGETFUL.items():
        start, m = time.perf_counter(), ru.imitate(**model, rng=0)
        elapsed, u = time.perf_counter() - start, np.random.default_rng(0).uniform(*m.inputs.T, (STEPS, len(m.inputs)))
        yield {
            "System": name,
            "Seconds": elapsed,
            "Peak (MB)": peak_megabytes(partial(ru.imitate, **model, rng=0)),
            "N": m.N,
            "Guarantee (% of range)": float(100 * m.guarantee / np.ptp(m.ranges, axis=1).max()),
            "Run (µs a step)": 1e6 * seconds(partial(m.run, u)) / STEPS,
        }
