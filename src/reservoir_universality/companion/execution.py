"""Execute pages with papermill, several at a time, each in a kernel of this interpreter."""

import copy
import logging
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import numba
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from .checks import METADATA_KEY, Json
from .parameters import Value
from .sources import Page

_MAX_KERNELS = 4  # Each takes a few hundred megabytes.
_THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def facts_of(output: Json) -> Json:
    return dict(output.get("metadata", {}).get(METADATA_KEY, {}))


@dataclass(frozen=True)
class Execution:
    """A page's outputs, one list for each code cell that ran to its end. `error` is what stopped the next one."""

    page: Page
    parameters: dict[str, Value]
    outputs: list[list[Json]]
    seconds: float
    error: str | None = None
    broke_hypothesis: bool = False

    def facts(self, kind: str) -> list[Any]:
        """What the cells recorded under `check` or `values`."""
        recorded = (facts_of(output) for cell in self.outputs for output in cell)
        return [facts[kind] for facts in recorded if kind in facts]

    @property
    def values(self) -> dict[str, Json]:
        return {name: entry for group in self.facts("values") for name, entry in group.items()}


def _kernel_manager(folder: Path, threads: int, stopping: threading.Event) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        """Ignores the user's kernelspecs and IPython profile, and opens no port where it can avoid one."""

        def __init__(self, **options: Any) -> None:
            options |= {
                "kernel_spec_manager": KernelSpecManager(kernel_dirs=[]),
                "connection_file": str(folder / "k.json"),
            }
            if os.name == "posix":
                options |= {"transport": "ipc", "ip": str(folder / "k")}
            super().__init__(**options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            if stopping.is_set():
                raise InterruptedError
            settings = {"IPYTHONDIR": str(folder), "MPLBACKEND": "agg"} | dict.fromkeys(_THREAD_SETTINGS, str(threads))
            await super().start_kernel(**options | {"env": os.environ | settings, "cwd": str(folder)})

    return Manager


def _execute(page: Page, overrides: Mapping[str, Value], threads: int, stopping: threading.Event) -> Execution:
    started, error, broke_hypothesis = time.perf_counter(), None, False
    given = {name: value for name, value in overrides.items() if name in page.parameters}
    with tempfile.TemporaryDirectory(prefix="rb") as folder:
        path = Path(folder) / "executed.ipynb"
        try:
            papermill.execute_notebook(
                copy.deepcopy(page.notebook),
                str(path),
                parameters=given,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=120,
                shutdown_kernel="immediate",
                kernel_manager_class=_kernel_manager(Path(folder), threads, stopping),
            )
        except papermill.PapermillExecutionError as failure:
            broke_hypothesis = failure.ename == "HypothesisError"
            error = failure.evalue if broke_hypothesis else f"{failure.ename}: {failure.evalue}"
        except (RuntimeError, InterruptedError) as failure:
            error = f"its kernel died or was killed ({failure})"
        cells = nbformat.read(path, 4).cells if path.exists() else []
    own = [cell for cell in cells if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.tags]
    outputs = [cell.outputs for cell in own if cell.metadata.papermill.get("status") == "completed"]
    if error and not broke_hypothesis and len(outputs) < len(page.code):
        first_line = re.sub(r"\s+", " ", page.code[len(outputs)].source)[:60]
        error = f"code cell {len(outputs) + 1} (`{first_line}…`) stopped: {error}"
    return Execution(page, page.defaults | given, outputs, time.perf_counter() - started, error, broke_hypothesis)


def kill_children() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def execute(pages: Sequence[Page], overrides: Mapping[str, Value]) -> Generator[Execution, None, None]:
    """Each page's execution, as it ends. Leaving early, or Ctrl-C, stops every kernel."""
    if not pages:
        return
    for name in ("papermill", "traitlets", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    kernels, stopping = min(cores, len(pages), _MAX_KERNELS), threading.Event()
    print(f"Executing {', '.join(page.name for page in pages)}", file=sys.stderr, flush=True)
    with ThreadPoolExecutor(kernels) as pool:
        futures = [pool.submit(_execute, page, overrides, cores // kernels, stopping) for page in pages]
        try:
            for done, future in enumerate(as_completed(futures), start=1):
                execution = future.result()
                print(
                    f"[{done}/{len(pages)}] {execution.page.name}: {execution.seconds:.1f} s",
                    file=sys.stderr,
                    flush=True,
                )
                yield execution
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in futures):
                kill_children()
                time.sleep(0.05)
