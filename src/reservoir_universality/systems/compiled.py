"""Compile with Numba, behind a disk cache that cannot go stale and never stops a run.

Numba's own cache watches only the file that defines a function, although helpers and constants from other files
are compiled into it. It also writes its index before its data, so a full disk or a second process can pair a new
index with old code.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize

from .files import write_bytes

IS_COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = ("systems", "measure", "theory", "design")  # Each imports only from those before it.


def _read_sources() -> dict[str, bytes]:
    """For each folder, a digest of all the source that its compiled code can contain."""
    digest, digests = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__}".encode()), {}
    for folder in _FOLDERS:
        for path in sorted((_PACKAGE / folder).glob("[!.]*.py")):
            digest.update(path.read_bytes())
        digests[folder] = digest.digest()
    return digests


_SOURCES_AT_IMPORT = _read_sources()


class _SealedFiles:
    """One file for each signature and processor. It opens with a digest of its own code and of the source."""

    def __init__(self, stem: Path, folder: str) -> None:
        self._stem, self._folder, self._source = stem, folder, _SOURCES_AT_IMPORT[folder]

    def _path(self, key: tuple[object, ...]) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]}.nbc")

    def _seal(self, key: tuple[object, ...], code: bytes) -> bytes:
        return hashlib.sha256(self._source + repr(key).encode() + code).digest()

    def load(self, key: tuple[object, ...]) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        seal, code = content[:32], content[32:]
        return pickle.loads(code) if seal == self._seal(key, code) else None

    def save(self, key: tuple[object, ...], result: object) -> None:
        # After an edit, this process may hold a mixture of old and new modules.
        if _read_sources()[self._folder] == self._source:
            code = serialize.dumps(result)
            write_bytes(self._path(key), self._seal(key, code) + code)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, f"{function.__module__.partition('.')[2]}.{function.__qualname__}")
        tag = self._impl.filename_base.rpartition(".")[2]  # The version of Python.
        self._cache_file = _SealedFiles(Path(f"{stem}.{tag}"), function.__module__.split(".")[1])

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


def compiled(signature: object = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached on disk. With a `signature`, every call shares one compilation."""

    def decorate(function: Callable[..., Any]) -> Any:
        if not IS_COMPILED:
            return np.errstate(all="ignore")(function)  # Compiled code overflows without a warning.
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
            dispatcher._cache = _Cache(function)
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return dispatcher

    return decorate
