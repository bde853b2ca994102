"""Direction tables against the dense kernels at N = 4096, and against themselves as N grows."""

import copy
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import reservoir_universality as ru

from .timing import side_by_side

WORKLOADS = [  # D, E, n, T
    ("run", (1, 1, 1, 30_000), None),
    ("run", (2, 2, 48, 170), None),
    ("run", (3, 1, 1500, 23), None),
    ("gradient", (1, 2, 200, 37), None),
    ("gradient", (2, 1, 48, 170), None),
    ("cascade of order 5", (1, 1, 90, 60), None),
    ("run, logistic with Λ = 100", (1, 1, 200, 37), ru.Logistic(100.0)),
]


def node_by_node(f: ru.Network) -> ru.Network:
    vars(plain := copy.copy(f))["_runs_by_tables"] = False
    return plain


def job(name: str, f: ru.Network, u: np.ndarray) -> Callable[[], np.ndarray]:
    if name == "gradient":
        return partial(f.backpropagate, u, f.start(None), ru.run(f, u), np.ones((*u.shape[:2], f.D)))
    return partial(ru.run, ru.cascade(f, None, 5) if "cascade" in name else f, u)


def measure() -> Iterator[dict]:
    rng = np.random.default_rng(2000)
    for name, (D, E, n, T), activation in WORKLOADS:
        G, u = ru.TargetClass(ru.Domain(D, E), M=2.0, L=0.6, P=0.8), rng.uniform(-1, 1, (n, T, E))
        g = ru.random_members(G, 1, rng)[0]
        small, usual, large = (ru.approximate(g, N, G.M, rng, activation=activation) for N in (1024, 4096, 262_144))
        calls = [job(name, f, u) for f in (node_by_node(usual), usual, small, large)]
        gap = np.abs(calls[0]() - calls[1]()).max()
        assert gap < 1e-9
        dense, tables, at_small, at_large = side_by_side(*calls)
        first = min(timeit.repeat(lambda f=usual, u=u: ru.run(copy.copy(f), u[:1, :1]), number=1, repeat=5))
        yield {
            "Workload": name,
            "D, E, n, T": f"{D}, {E}, {n}, {T}",
            "Tables, ms": 1e3 * tables,
            "Times faster": dense / tables,
            "Difference": gap,
            "N = 262,144 over N = 1024": at_large / at_small,
            "First call, ms": 1e3 * first,
        }
