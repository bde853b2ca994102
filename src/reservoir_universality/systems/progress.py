"""Progress bars that are drawn only where someone watches them."""

import io
import sys
import threading
from typing import Any

from tqdm import tqdm


class _Discarded(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class ProgressBar(tqdm):
    """tqdm's bar on a terminal or in a notebook. Elsewhere, as in a log file, it counts and writes nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        is_watched = is_notebook or (sys.stderr is not None and sys.stderr.isatty())
        # tqdm's own `disable` would stop the count too, which `imitate` spends as a budget.
        options |= {"file": sys.stderr if is_watched else _Discarded(), "leave": False}
        super().__init__(*arguments, **options)


# tqdm's default lock is one for processes. It fixes multiprocessing's start method, and where that is `spawn`, as on
# macOS, it starts a helper process that outlives Ctrl-C.
ProgressBar.set_lock(threading.RLock())
