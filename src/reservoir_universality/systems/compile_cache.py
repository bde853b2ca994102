"""A disk cache for Numba's compiled code that cannot go stale and never stops a run.

Numba's own cache watches only the file that defines a function, although helpers and constants from other files
are compiled into it. It also writes its index before its data, so a full disk or a second process can pair a new
index with old code.

Mending that takes some of Numba's private names. With a version that lacks one, nothing is cached.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import llvmlite
import numba

from .files import write_bytes

# What `_sealed_cache` calls or replaces. Replacing a name that Numba no longer reads would bring its own cache back.
_METHODS = ("_index_key", "_load_overload", "load_overload", "save_overload")
_ATTRIBUTES = ("_impl.filename_base", "_cache_file")
_PACKAGE = Path(__file__).parents[1]
_FOLDERS = ("systems", "measure", "theory", "design")  # Each imports only from those before it.


def _read_sources() -> dict[str, bytes]:
    """For each folder, a digest of all the source that its compiled code can contain."""
    digest, digests = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__}".encode()), {}
    for folder in _FOLDERS:
        for path in sorted((_PACKAGE / folder).rglob("[!.]*.py")):
            digest.update(path.read_bytes())
        digests[folder] = digest.digest()
    return digests


_SOURCES_AT_IMPORT = _read_sources()


class _SealedFiles:
    """One file for each signature and processor. It opens with a digest of its own code and of the source."""

    def __init__(self, stem: Path, folder: str) -> None:
        from numba.core.serialize import dumps

        self._stem, self._folder, self._source, self._dumps = stem, folder, _SOURCES_AT_IMPORT[folder], dumps

    def _path(self, key: tuple[object, ...]) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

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
            code = self._dumps(result)
            write_bytes(self._path(key), self._seal(key, code) + code)


def _sealed_cache(function: Callable[..., Any]) -> Any:
    from numba.core.caching import FunctionCache

    class SealedCache(FunctionCache):
        def _index_key(self, signature: object, codegen: Any) -> tuple[object, ...]:
            """Numba would add a closure's pickle, which differs between processes. The file's name stands for it."""
            return signature, codegen.magic_tuple()

        def load_overload(self, signature: object, context: Any) -> Any:
            # Numba would first import its whole compiler, which takes longer than most jobs.
            with suppress(AttributeError):
                return self._load_overload(signature, context)

        def save_overload(self, signature: object, result: object) -> None:
            with suppress(OSError, AttributeError):
                super().save_overload(signature, result)

    cache = SealedCache(function)
    # These two raise AttributeError if Numba lacks one of the names.
    attrgetter(*_METHODS)(FunctionCache)
    attrgetter(*_ATTRIBUTES)(cache)
    stem = Path(cache.cache_path, f"{function.__module__.partition('.')[2]}.{function.__qualname__}")
    tag = cache._impl.filename_base.rpartition(".")[2]  # The version of Python.
    cache._cache_file = _SealedFiles(Path(f"{stem}.{tag}"), function.__module__.split(".")[1])
    return cache


def cache_on_disk(dispatcher: Any) -> None:
    """Without a cache, each process compiles for itself. Numba raises RuntimeError if no folder can be written."""
    with suppress(RuntimeError, ImportError, AttributeError):
        dispatcher._cache = _sealed_cache(dispatcher.py_func)
