"""The command line, from cold caches and from warm ones."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from .timing import side_by_side

COMMAND = str(Path(sys.executable).with_name("reservoir-book"))
README = Path(__file__).parents[1] / "README.md"


def watch(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, the peak of the summed resident memory of all its processes in MB, and its output."""
    environment, start, peak = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}, time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
        elapsed = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise RuntimeError(output)
    return elapsed, peak / 1e6, output


def measure() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        watch([COMMAND, "init", "."], folder)
        elapsed, peak, log = watch([COMMAND, "build"], folder)
        yield {"Job": "build, with nothing compiled or cached", "Seconds": elapsed, "Peak MB": peak}
        slowest, page = max((float(s), page) for page, s in re.findall(r"  (\S+): ([\d.]+) s", log))
        yield {"Job": f"its slowest page, {page}", "Seconds": slowest}
        for job, command in {
            "build, after an edit to prose": [COMMAND, "build"],
            "run 5": [COMMAND, "run", "5"],
        }.items():
            with (folder / "book" / "index.md").open("a") as index:
                index.write("\nOne more sentence.\n")
            elapsed, peak, _ = watch(command, folder)
            yield {"Job": job, "Seconds": elapsed, "Peak MB": peak}


def start() -> Iterator[dict]:
    example = [sys.executable, "-c", README.read_text("utf-8").split("```python")[2].split("```")[0]]
    jobs = {
        "import NumPy": [sys.executable, "-c", "import numpy"],
        "--help": [COMMAND, "--help"],
        "cite 38": [COMMAND, "cite", "38"],
        "run 5 --list": [COMMAND, "run", "5", "--list"],
        "The README's theorem in ten lines": example,
    }
    with tempfile.TemporaryDirectory() as name:
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": name}, "cwd": name, "check": True, "capture_output": True}
        began = time.perf_counter()
        subprocess.run(example, **options)
        cold = time.perf_counter() - began
        times = side_by_side(*(partial(subprocess.run, command, **options) for command in jobs.values()), rounds=9)
    for job, elapsed in zip([*jobs, "The same, with nothing compiled"], [*times, cold], strict=True):
        yield {"Job": job, "Seconds": elapsed, "Over NumPy's": elapsed / times[0]}
