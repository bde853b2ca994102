"""The one way in which the library's objects are immutable, and stay so when they are copied or pickled."""

import hashlib
import inspect
import uuid
from abc import ABCMeta
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

_UNDER_CONSTRUCTION: set[int] = set()


class _Sealing(ABCMeta):
    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        made: Any = object.__new__(cls)  # type: ignore[arg-type]
        _UNDER_CONSTRUCTION.add(id(made))
        try:
            made.__init__(*arguments, **options)
        finally:
            _UNDER_CONSTRUCTION.remove(id(made))
        made.__setstate__(made.__getstate__())
        return made

    @property
    def __signature__(cls) -> inspect.Signature:
        constructor: Any = cls.__init__  # type: ignore[misc]
        return inspect.Signature(
            [] if constructor is object.__init__ else [*inspect.signature(constructor).parameters.values()][1:]
        )


class Immutable(metaclass=_Sealing):
    """Takes assignments only while its constructor runs. From then on, its arrays are its own and read-only.

    What a `cached_property` has worked out can therefore never go stale. A copy works it out afresh.
    """

    def _set(self, **values: object) -> None:
        """Several assignments at once, which a frozen dataclass allows too."""
        self.__dict__.update(values)

    def __setattr__(self, name: str, value: object) -> None:
        if id(self) not in _UNDER_CONSTRUCTION:
            raise AttributeError(f"{type(self).__name__} is immutable: make a new one in place of setting {name}.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: {name} cannot be deleted.")

    def __getstate__(self) -> dict[str, object]:
        cached = _cached_names(type(self))
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __setstate__(self, state: dict[str, object]) -> None:
        object.__setattr__(self, "__dict__", {name: _read_only(value) for name, value in state.items()})

    @cached_property
    def _fingerprint(self) -> str:
        """The same for two of the library's objects that are of one class and hold the same values."""
        if not is_ours(type(self)):  # Another class may depend on anything, so its object equals only itself.
            return uuid.uuid4().hex
        digest = hashlib.sha256(type(self).__qualname__.encode())
        _feed(digest.update, tuple(sorted(self.__getstate__().items())))
        return digest.hexdigest()


@cache
def _cached_names(kind: type) -> set[str]:
    return {name for base in kind.__mro__ for name, member in vars(base).items() if isinstance(member, cached_property)}


def is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == __name__.partition(".")[0]


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.flags.writeable or (isinstance(value.base, np.ndarray) and value.base.flags.writeable):
            value = value.copy()
            value.flags.writeable = False
    elif isinstance(value, tuple):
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
