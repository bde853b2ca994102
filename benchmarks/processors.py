"""The kernels against plain Numba loops, on one core, compiled for three kinds of processor."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import reservoir_universality as ru

from . import plain
from .timing import side_by_side

# Numba keeps the host's features unless they are cleared. BLAS is held to the same instructions.
TARGETS = {
    "Own": {},
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "OPENBLAS_CORETYPE": "Haswell"},
    "Generic": {"NUMBA_CPU_NAME": "generic", "OPENBLAS_CORETYPE": "Nehalem"},
}
WORKLOADS = [  # D, E, H, n, T
    ("One long run", (2, 1, 450, 1, 9000), plain.relu),
    ("Many sequences", (2, 1, 90, 700, 31), plain.relu),
    ("Many sequences, wide", (1, 2, 900, 300, 31), plain.relu),
    ("Large state", (50, 3, 500, 40, 50), plain.relu),
    ("Large state, against BLAS", (50, 3, 500, 40, 50), plain.relu),
    ("Logistic", (2, 1, 200, 100, 31), plain.logistic),
    ("Sines", (2, 1, 6, 700, 31), plain.sine),
    ("Gradient", (2, 2, 300, 100, 31), plain.relu),
]


def contenders(name: str, shape: tuple[int, ...], phi: Any) -> tuple[Any, list[Any]]:
    (D, E, H, n, T), normal = shape, np.random.default_rng(3000).standard_normal
    A, W, d, e, u = normal((D, H)) / H, normal((D + E, H)) / D, normal(H), np.zeros(D), normal((n, T, E))
    f: ru.System = ru.Network(A, W[:D].T, W[D:].T, d, e, ru.Logistic(1.0) if phi is plain.logistic else None)
    f = ru.SinusoidSystem(ru.Domain(D, E), A, W.T, d) if phi is plain.sine else f
    if name == "Gradient":
        x, cotangent = ru.run(f, u), normal((n, T, D))
        ours = partial(f.backpropagate, u, f.start(None), x, cotangent)
        return ours, [partial(plain.gradient(D, E), A, W, d, u, x, cotangent)]
    loops = [plain.by_blas] if "BLAS" in name else [plain.along_nodes(D, E, phi), plain.across_sequences(D, E, phi)]
    return partial(ru.run, f, u), [partial(loop, A, W, d, e, u) for loop in loops]


def on_this_target() -> Iterator[tuple[float, float]]:
    for workload in WORKLOADS:
        ours, loops = contenders(*workload)
        for loop in loops:
            np.testing.assert_allclose(loop(), ours(), atol=1e-10)
        mine, *theirs = side_by_side(ours, *loops)
        yield 1e3 * mine, min(theirs) / mine


def measure() -> Iterator[dict]:
    rows: list[dict] = [{"Workload": name, "D, E, H, n, T": str(shape)[1:-1]} for name, shape, _ in WORKLOADS]
    for target, settings in TARGETS.items():
        with tempfile.TemporaryDirectory() as cache:
            alone = {"NUMBA_CACHE_DIR": cache, "NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            output = subprocess.check_output([sys.executable, "-m", __name__], env=os.environ | settings | alone)
        for row, (milliseconds, lead) in zip(rows, json.loads(output), strict=True):
            row |= {f"{target}, ms": milliseconds, f"{target}, times faster": lead}
    yield from rows


if __name__ == "__main__":
    print(json.dumps(list(on_this_target())))
