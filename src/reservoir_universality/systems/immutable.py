"""The one way in which the library's objects are immutable, and stay so when they are copied or pickled."""

import hashlib
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np


class Immutable:
    """Refuses assignment, and holds only read-only arrays. Constructors call `_set`; a frozen dataclass need not.

    What a `cached_property` has worked out can therefore never go stale. A copy works it out afresh.
    """

    def _set(self, **values: object) -> None:
        self.__dict__.update({name: _read_only(value) for name, value in values.items()})

    def __post_init__(self) -> None:
        self._set(**self.__dict__)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one in place of setting {name}.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, object]:
        kind = type(self)
        return {name: x for name, x in vars(self).items() if not isinstance(getattr(kind, name, None), cached_property)}

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set(**state)

    @cached_property
    def _fingerprint(self) -> str:
        """The same for two of the library's objects that are of one class and hold the same values."""
        if not is_ours(type(self)):  # Another class may depend on anything, so its object equals only itself.
            return uuid.uuid4().hex
        digest = hashlib.sha256(type(self).__qualname__.encode())
        _feed(digest.update, tuple(sorted(self.__getstate__().items())))
        return digest.hexdigest()


def is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == __name__.partition(".")[0]


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.flags.writeable or (isinstance(value.base, np.ndarray) and value.base.flags.writeable):
            value = value.copy()
            value.flags.writeable = False
    elif isinstance(value, tuple | list):
        value = getattr(value, "_make", tuple)(map(_read_only, value))  # A named tuple keeps its type.
    return value


def _feed(update: Callable[[Any], None], value: object) -> None:
    if isinstance(value, tuple):
        for part in (len(value), *value):
            _feed(update, part)
    elif isinstance(value, np.ndarray):
        update(f"{value.dtype}{value.shape}".encode())
        update(np.ascontiguousarray(value))
    else:
        update(f"{value._fingerprint if isinstance(value, Immutable) else repr(value)};".encode())
