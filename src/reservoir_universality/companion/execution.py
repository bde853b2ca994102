"""Execute pages with papermill, several at a time, each in a kernel of this interpreter."""

import copy
import json
import logging
import math
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import nbformat
import numba
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError

from ..systems.progress import ProgressBar
from . import OBJECTS_BETWEEN_COLLECTIONS, reads
from .cell_names import may_check, names_in
from .checks import CHECK_LOG, METADATA_KEY, Json
from .page import KERNEL, Page, tags_of
from .parameters import Value, spelt
from .plans import REFUSALS, Plan
from .settings import Settings
from .sources import Book

_CORES = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_MAX_KERNELS = 4  # Each takes a few hundred megabytes.
_THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_LONGEST_SOCKET_FOLDER = 50  # A socket's whole path may have about 100 bytes.
_INLINE = "module://matplotlib_inline.backend_inline"


def facts_of(output: Json) -> Json:
    return dict(output.get("metadata", {}).get(METADATA_KEY, {}))


@dataclass(frozen=True)
class Execution:
    """A page's outputs, one list for each code cell that ran to its end. `error` is what stopped the next one.

    `was_refused` says that the library turned the parameters down, and that nothing failed.
    """

    plan: Plan
    outputs: list[list[Json]]
    seconds: float
    error: str | None = None
    was_refused: bool = False
    files_read: reads.Reads = field(default_factory=dict)
    metadata: Json = field(default_factory=dict)  # What the kernel adds to the notebook's.
    checks: list[Json] = field(default_factory=list)

    @property
    def page(self) -> Page:
        return self.plan.page

    @property
    def parameters(self) -> dict[str, Value]:
        return self.plan.parameters

    @property
    def values(self) -> dict[str, Json]:
        groups = (facts_of(output).get("values", {}) for cell in self.outputs for output in cell)
        return {name: entry for group in groups for name, entry in group.items()}


def folder_for_sockets() -> str | None:
    """A temporary folder whose path is short enough for sockets, or None where there is none."""
    folders = (tempfile.gettempdir(), os.environ.get("XDG_RUNTIME_DIR", ""), "/tmp") if os.name == "posix" else ()
    fitting = (folder for folder in folders if len(os.fsencode(folder)) <= _LONGEST_SOCKET_FOLDER)
    return next((folder for folder in fitting if os.access(folder, os.W_OK)), None)


def _kernel_manager(directory: Path, folder: Path, threads: int, stopping: threading.Event) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        """Ignores the user's kernelspecs and IPython profile, and opens no port where it can avoid one."""

        def __init__(self, **options: Any) -> None:
            options |= {
                "kernel_spec_manager": KernelSpecManager(kernel_dirs=[]),
                "connection_file": str(folder / "k.json"),
            }
            if folder_for_sockets():
                options |= {"transport": "ipc", "ip": str(folder / "k")}
            super().__init__(**options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            if stopping.is_set():
                raise InterruptedError
            (startup := folder / "profile_default" / "startup").mkdir(parents=True, exist_ok=True)
            watching = f"__import__({reads.__name__!r}, fromlist='watch').watch({str(folder / 'reads')!a})"
            (startup / "watch.py").write_text(
                f"__import__('gc').set_threshold({OBJECTS_BETWEEN_COLLECTIONS})\n{watching}"
            )
            settings = {"IPYTHONDIR": str(folder), "MPLBACKEND": _INLINE, "PYDEVD_DISABLE_FILE_VALIDATION": "1"}
            settings |= dict.fromkeys(_THREAD_SETTINGS, str(threads)) | {CHECK_LOG: str(folder / "checks")}
            await super().start_kernel(**options | {"env": os.environ | settings, "cwd": str(directory)})

    return Manager


def _execute(plan: Plan, settings: Settings, threads: int, stopping: threading.Event) -> Execution:
    if plan.refusal:
        return Execution(plan, [], 0.0, plan.refusal, was_refused=True)
    page, started, kind, error = plan.page, time.perf_counter(), None, None
    notebook, timeout = copy.deepcopy(page.notebook), settings.timeout
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
    named = reads.named_in((cell.source for cell in page.code), page.path.parent)
    with tempfile.TemporaryDirectory(prefix="rb", dir=folder_for_sockets()) as folder:
        path = Path(folder) / "executed.ipynb"
        (log := Path(folder) / "checks").touch()
        (empty := Path(folder) / "work").mkdir()
        directory = empty if settings.run_in_temp else page.path.parent
        try:
            papermill.execute_notebook(
                notebook,
                str(path),
                parameters=plan.given,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=120,
                allow_errors=settings.allow_errors,
                execution_timeout=None if timeout == math.inf else math.ceil(timeout),
                shutdown_kernel="immediate",
                kernel_manager_class=_kernel_manager(directory, Path(folder), threads, stopping),
            )
        except papermill.PapermillExecutionError:
            pass  # It also reports errors that the page allows, so the cells say what happened.
        except CellTimeoutError:
            error = f"it passed the limit of {timeout:g} s. Raise execute.timeout in _config.yml, or run's --timeout."
        except (RuntimeError, InterruptedError) as failure:
            error = f"its kernel died or was killed ({failure})"
        executed = nbformat.read(path, 4) if path.exists() else nbformat.v4.new_notebook()
        files_read = reads.collect(Path(folder) / "reads", named)
        checks = list(map(json.loads, log.read_bytes().splitlines()))
    own = [
        cell for cell in executed.cells if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.tags
    ]
    outputs = [cell.outputs for cell in takewhile(partial(_ran_to_its_end, page), own)]
    if len(outputs) < len(page.code):
        source = page.code[len(outputs)].source
        for output in own[len(outputs)].outputs if own else ():
            if output.output_type == "error" and output.ename != "SystemExit":
                kind, error = output.ename, output.evalue
        if kind in REFUSALS:
            error = REFUSALS[kind] + _in_terms_of_parameters(str(error), source, page, plan.parameters)
        else:
            cause = f"{kind}: {error}" if kind else error or "it ended the page early, as `sys.exit` does."
            error = f"code cell {len(outputs) + 1} (`{' '.join(source.split())[:60]}…`) stopped: {cause}"
    metadata = {key: executed.metadata[key] for key in ("language_info", "widgets") if key in executed.metadata}
    seconds = time.perf_counter() - started
    return Execution(plan, outputs, seconds, error, kind in REFUSALS, files_read, metadata, checks)


def _ran_to_its_end(page: Page, cell: Any) -> bool:
    """A page may allow errors. If it states results, any error may have cut a check short.

    There only a cell that is tagged to raise, and that cannot reach a check, may do so.
    """
    if cell.metadata.papermill.get("status") != "completed":
        return False
    has_raised = any(output.output_type == "error" for output in cell.outputs)
    if not (has_raised and page.options_of("result")):
        return True
    return "raises-exception" in tags_of(cell) and not may_check(cell.source, [each.source for each in page.code])


def _in_terms_of_parameters(refusal: str, source: str, page: Page, values: Mapping[str, Value]) -> str:
    """The library knows only the paper's symbols. Its N is the page's N_plane in a cell that reads that and not N."""
    used = names_in(source)
    names = [name for name in page.parameters if name in used]
    for name in names:
        if (symbol := name.partition("_")[0]) not in names:
            refusal = re.sub(rf"\b{symbol}\b(?!,)", name, refusal)
    settings = "".join(f"\n  {name} = {spelt(values[name])}  # {page.parameters[name].meaning}" for name in names)
    return refusal + (settings and f" The cell reads these parameters:{settings}")


def kill_children() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def kernels_for(plans: Sequence[Plan]) -> int:
    return min(_CORES, len(plans), _MAX_KERNELS)


def execute(book: Book, plans: Sequence[Plan], **settings: Any) -> Generator[Execution, None, None]:
    """Starts them in this order, and yields each as it ends. Leaving early, or Ctrl-C, stops every kernel."""
    if not plans:
        return
    for name in ("papermill", "traitlets", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    kernels, stopping = kernels_for(plans), threading.Event()
    print(f"Executing {', '.join(dict.fromkeys(plan.page.name for plan in plans))}", file=sys.stderr, flush=True)
    with ThreadPoolExecutor(kernels) as pool:
        futures = [
            pool.submit(_execute, plan, book.settings(plan.page)._replace(**settings), _CORES // kernels, stopping)
            for plan in plans
        ]
        try:
            for future in ProgressBar(as_completed(futures), total=len(plans), unit="page"):
                execution = future.result()
                ProgressBar.write(f"  {execution.page.name}: {execution.seconds:.1f} s", sys.stderr)
                yield execution
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in futures):
                kill_children()
                time.sleep(0.05)
