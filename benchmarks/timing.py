"""Clocks and scales."""

import statistics
import time
import tracemalloc
from collections.abc import Callable


def seconds(call: Callable[[], object], budget: float = 0.5, least: int = 3) -> float:
    """The median time of a call, after one that warms up."""
    time.sleep(0.15)  # The previous contender's threads spin for a while before they sleep.
    call()
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most memory that the call has allocated at any moment."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
