"""`ru.run` against the fastest layout in JAX or PyTorch."""

import timeit
from collections.abc import Iterator
from functools import partial
from operator import matmul

import numpy as np
import torch

import reservoir_universality as ru

from . import peers
from .timing import peak_megabytes, seconds

WORKLOADS = [  # J, D, E, H, n, T. Each is followed by an odd-sized neighbour.
    ("One long run", (1, 2, 1, 512, 1, 20000), (1, 3, 1, 389, 1, 17001)),
    ("Many sequences", (1, 2, 1, 1024, 2048, 32), (1, 1, 2, 777, 1901, 37)),
    ("Many components", (4096, 1, 1, 16, 16, 128), (3001, 1, 1, 19, 11, 101)),
    ("Middling", (256, 3, 2, 96, 32, 64), (201, 4, 1, 83, 21, 71)),
    ("Tiny", (1, 1, 1, 8, 1, 16), (1, 2, 1, 11, 1, 23)),
    ("Large state", (1, 64, 4, 512, 64, 200), (1, 53, 3, 601, 45, 171)),
]


def dgemm_rate() -> float:
    """Multiply-adds a second, from the better of NumPy's and PyTorch's BLAS."""
    square = np.random.default_rng(0).standard_normal((1500, 1500))
    products = (partial(matmul, x, x) for x in (square, torch.from_numpy(square)))
    return 1500**3 / min(min(timeit.repeat(product, number=1, repeat=40)) for product in products)


def measure() -> Iterator[dict]:
    rng, rate = np.random.default_rng(0), dgemm_rate()
    for name, *shapes in WORKLOADS:
        for J, D, E, H, n, T in shapes:
            w, u = peers.contracting_weights(J, D, E, H, rng), rng.uniform(-1, 1, (n, T, E))
            parts = [ru.Network(A, M[:, :D], M[:, D:-1], M[:, -1], e) for A, M, e in zip(*w, strict=True)]
            ours = partial(ru.run, ru.concatenate(parts) if J > 1 else parts[0], u)
            rivals = []
            for library, peer in peers.candidates(w, n):
                np.testing.assert_allclose(peer(u), ours(), atol=1e-10)
                rivals.append((seconds(partial(peer, u)), library))
            (theirs, library), mine = min(rivals), seconds(ours)
            yield {
                "Workload": name,
                "J, D, E, H, n, T": f"{J}, {D}, {E}, {H}, {n}, {T}",
                "Ours, ms": 1e3 * mine,
                "Peer": library,
                "Peer, ms": 1e3 * theirs,
                "Times faster": theirs / mine,
                "Share of dgemm": n * T * J * H * (2 * D + E) / mine / rate,
                "Our MB": peak_megabytes(ours),
            }
