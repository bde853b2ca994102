"""The files and folders that a page reads, so that it is executed again when one of them changes."""

import hashlib
import importlib.util
import json
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

Reads: TypeAlias = dict[str, str | None]  # A digest for each path; None where there was nothing to read.

_EVENTS = ("open", "os.listdir", "os.scandir", "sqlite3.connect")
_CACHES = re.compile(r"\.nbc$|fontlist-[^/\\]*$")  # Numba's and Matplotlib's.
_QUOTED = re.compile(r"""(["'])([^"'\n\0]{1,255})\1""")


def watch(log: str) -> None:
    """In a page's kernel, note the first use of each path that is not part of the installed software."""
    package = str(Path(__file__).parents[1])
    software = (
        sysconfig.get_path("stdlib"),
        site.getusersitepackages(),
        *site.getsitepackages(),
        package,
    )
    ignored, seen = tuple(os.path.join(path, "") for path in (*software, "/proc", "/sys", os.path.dirname(log))), set()
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not isinstance(arguments[0] or ".", str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        if path.endswith(".pyc"):  # An import does not open a source whose bytecode is up to date.
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if path in seen or os.path.join(path, "").startswith(ignored) or _CACHES.search(path):
            return
        if event == "os.listdir" and "importlib" in sys._getframe(1).f_code.co_filename:
            return
        seen.add(path)
        is_output = event == "open" and bool(arguments[2] & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY))
        os.write(descriptor, json.dumps([path, is_output, _stamp(path)]).encode() + b"\n")

    sys.addaudithook(note)


def _stamp(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]


def _digest(path: str) -> str | None:
    try:
        if os.path.isdir(path):
            return hashlib.sha256(repr(sorted({*os.listdir(path)} - {"__pycache__"})).encode()).hexdigest()
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return None


def named_in(code: Iterable[str], folder: Path) -> Reads:
    """Any quoted text may name a file. Python reports no test for one, and no use by a C library or a program."""
    paths = {os.path.abspath(folder / os.path.expanduser(name)) for cell in code for _, name in _QUOTED.findall(cell)}
    return {path: _digest(path) for path in sorted(paths) if not os.path.isdir(path)}


def collect(log: Path, named: Reads) -> Reads:
    """What was read, once the kernel has ended. A file that changed under it gets a digest that matches nothing."""
    reads = dict(named)
    for path, is_output, stamp in map(json.loads, log.read_bytes().splitlines() if log.exists() else ()):
        if is_output:
            reads.pop(path, None)
        else:
            reads[path] = _digest(path) if _stamp(path) in (stamp, None) else "changed"  # None: a temporary file.
    return reads


def by_name(reads: Mapping[str, str | None], root: Path) -> dict[str, str]:
    """The files, for a record that others will see. One outside `root` keeps only its own name."""
    found = {Path(path): digest for path, digest in sorted(reads.items()) if digest and os.path.isfile(path)}
    return {
        path.relative_to(root).as_posix() if path.is_relative_to(root) else f"…/{path.name}": digest
        for path, digest in found.items()
    }


def are_current(reads: Mapping[str, str | None]) -> bool:
    return all(_digest(path) == digest for path, digest in reads.items())
