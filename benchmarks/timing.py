"""Clocks and scales."""

import statistics
import time
import tracemalloc
from collections.abc import Callable


def seconds(call: Callable[[], object], budget: float = 0.5, least: int = 3, rest: float = 0.15) -> float:
    """The median time of a call, after one that warms up."""
    time.sleep(rest)  # The previous contender's threads spin for a while before they sleep.
    call()
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def side_by_side(*calls: Callable[[], object], rounds: int = 5) -> list[float]:
    """The median time of each call. They take turns, so that a change in the machine's speed falls on all alike."""
    times = [[seconds(call, 0.02, least=1, rest=0.0) for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most memory that the call has allocated at any moment."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
