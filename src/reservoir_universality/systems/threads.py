"""Share compiled work among the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba

_WORTH_A_THREAD = 400_000  # cycles


def threads_for(cycles: float) -> int:
    """As many threads as the work repays, up to `NUMBA_NUM_THREADS` or `numba.set_num_threads`."""
    worthwhile = int(cycles // _WORTH_A_THREAD)
    if worthwhile <= 1:
        return 1
    try:
        numba.threading_layer()
    except ValueError:  # `get_num_threads` would start Numba's own pool, which fixes multiprocessing's start method.
        return min(worthwhile, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return min(worthwhile, numba.get_num_threads())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(os.cpu_count())


def spread(kernel: Callable[..., None], arguments: tuple[object, ...], tasks: int, threads: int) -> None:
    """Call `kernel(*arguments, start, stop)` on ranges that make up `range(tasks)`. It must release the GIL."""
    threads = min(threads, tasks)
    if threads <= 1:
        kernel(*arguments, 0, tasks)
        return
    cuts = [tasks * i // threads for i in range(threads + 1)]
    others = [_pool(os.getpid()).submit(kernel, *arguments, cuts[i], cuts[i + 1]) for i in range(1, threads)]
    kernel(*arguments, 0, cuts[1])
    for other in others:
        other.result()
