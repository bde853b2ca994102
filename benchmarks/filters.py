"""The enclosure of a filter's error, against Lemma 21 and the plain search."""

import copy
import math
import time
from collections.abc import Iterator

import numpy as np

import reservoir_universality as ru

# D, L, N, T and the order of the cascade.
ROWS = [
    (1, 0.4, 4096, 20, None),
    (1, 0.6, 64, 20, None),
    (1, 0.6, 4096, 20, None),
    (1, 0.6, 4096, math.inf, None),
    (1, 0.6, 262_144, 20, None),
    (1, 0.9, 4096, math.inf, None),
    (1, 1.4, 4096, 10, None),
    (1, 0.6, 4096, math.inf, 8),
    (2, 0.6, 4096, 20, None),
    (2, 0.6, 4096, math.inf, 8),
    (3, 0.6, 4096, 20, None),
]


def timed(g: ru.Target, f: ru.Network, T: float, order: int | None, **options: object) -> tuple[ru.Distance, float]:
    """With a copy of the network, so that the call pays for its tables."""
    system = ru.cascade(copy.copy(f), None, order) if order else copy.copy(f)
    started = time.perf_counter()
    error = ru.filter_distance(g, system, g.domain, T, 0, readout=system.last_stage() if order else None, **options)
    return error, time.perf_counter() - started


def measure() -> Iterator[dict]:
    for D, L, N, T, order in ROWS:
        G, rows = ru.TargetClass(ru.Domain(D), M=2.0, L=L, P=0.8), []
        extremes = ru.extreme_members(G)
        for seed, g in enumerate([extremes["one sine"], extremes["alternating"], *ru.random_members(G, 5, 2000)]):
            f = ru.approximate(g, N, G.M, 2000 + seed)
            timed(g, f, 2, order and 1, rtol=1.0, max_boxes=1000)
            (plain, _), (error, seconds) = timed(g, f, T, order), timed(g, f, T, order, rtol=0.1, lemma_21=False)
            assert plain.lower <= error.upper and error.lower <= plain.upper
            rows.append((error.upper / error.lower, plain.upper / error.lower, error.lower / plain.lower, seconds))
        ratios, by_lemma, gains, times = np.transpose(rows)
        yield {
            "D, L, N, T": f"{D}, {L}, {N}, {T}".replace("inf", "∞") + f", order {order}" * bool(order),
            "Within 10%": f"{np.count_nonzero(ratios <= 1.1)} of {len(rows)}",
            "Widest, %": 100 * (ratios.max() - 1),
            "Lemma 21's widest, %": 100 * (by_lemma.max() - 1) if by_lemma.max() < math.inf else "no bound",
            "Gain on the search, %": 100 * (gains.max() - 1),
            "Seconds": np.median(times),
            "Longest": times.max(),
        }
