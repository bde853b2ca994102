"""Call a reader's function on a batch of points, and say where and how it misbehaves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..systems.arguments import Array
from ..systems.progress import ProgressBar

_TRIAL_POINTS = 8
_QUIET_SECONDS = 2.0


def progress_bar(task: str = "") -> ProgressBar:
    """Counts the calls, once a job has proved long."""
    return ProgressBar(desc=task, delay=_QUIET_SECONDS, bar_format="{desc}: {n:,} calls, {elapsed}{postfix}")


def listed(numbers: Array) -> str:
    return f"[{', '.join(f'{number:.4g}' for number in numbers + 0.0)}]"


class UndefinedError(ValueError):
    """A function has no value at the state `x`."""

    def __init__(self, message: str, x: Array | None = None) -> None:
        super().__init__(message)
        self.x = x


class Checked:
    """`function` on batches x and perhaps u, with the result (n, `width`). Its first result fixes an unknown width."""

    def __init__(self, name: str, function: Any, width: int | None, vectorized: bool, progress: ProgressBar) -> None:
        if not callable(function):
            raise ValueError(f"{name} must be a function, but it is a {type(function).__name__}.")
        self.name, self.width, self._vectorized, self._progress = name, width, vectorized, progress
        self._function: Callable[..., Any] = function

    def __call__(self, *arguments: Array) -> Array:
        copies = [argument.copy() for argument in arguments]
        with np.errstate(all="ignore"):
            values = self._at_once(copies) if self._vectorized else self._one_by_one(copies)
        self._progress.update(len(values))
        for symbol, copy, argument in zip("xu", copies, arguments, strict=False):
            if copy.tobytes() != argument.tobytes():
                raise ValueError(
                    f"{self.name} changes its argument {symbol} in place, at "
                    f"{_place(arguments, (copy != argument).any(axis=1).argmax())}. "
                    f"Begin it with {symbol} = {symbol}.copy()."
                )
        if not np.isfinite(values).all():
            row = np.isfinite(values).all(axis=1).argmin()
            kind = "NaN" if np.isnan(values[row]).any() else "infinity"
            raise UndefinedError(f"{self.name} returns {kind} at {_place(arguments, row)}.", arguments[0][row])
        return values

    def require_repeatable(self, *arguments: Array) -> None:
        """Refuse a function whose value at a point depends on the call, or on the other points of a batch."""
        first, again = self(*arguments), self(*arguments)
        if (row := _first_difference(first, again, 1e-13)) is not None:
            raise ValueError(
                f"{self.name} is random, or remembers its calls: at {_place(arguments, row)} it returned "
                f"{listed(first[row])}, and then differed from that by {np.abs(first - again)[row].max():.2g}. "
                "It must depend on its arguments alone. Make any noise one more input."
            )
        if self._vectorized:
            alone = np.vstack([self(*(a[[row]] for a in arguments)) for row in range(len(first))[:_TRIAL_POINTS]])
            if (row := _first_difference(first[:_TRIAL_POINTS], alone, 1e-5)) is not None:
                raise ValueError(
                    f"{self.name} mixes the rows of a batch: at {_place(arguments, row)} it returns "
                    f"{listed(alone[row])} alone, and {listed(first[row])} among others. Leave out vectorized=True."
                )

    def _one_by_one(self, arguments: list[Array]) -> Array:
        function, rows, shape = self._function, [], (self.width,)
        for row, point in enumerate(zip(*arguments, strict=True)):
            try:
                result = function(*point)
            except Exception as error:
                raise self._raised(error, arguments, row) from error
            try:
                values = np.array(result)  # A copy, since a function may use one array for all its results.
            except ValueError:
                values = np.array(None)
            if values.shape != shape or values.dtype.kind != "f":
                values = self._as_row(result, arguments, row)
            rows.append(values)
        return np.array(rows, dtype=float)

    def _as_row(self, result: Any, arguments: list[Array], row: int) -> Array:
        """Also a scalar, or a list in which some entries are arrays of one number, as u is."""
        is_list = isinstance(result, list | tuple) and result and all(np.size(part) == 1 for part in result)
        values = np.atleast_1d(np.concatenate(result, axis=None) if is_list else result)
        return self._numbers(result, values, (), arguments, row)

    def _at_once(self, arguments: list[Array]) -> Array:
        n = len(arguments[0])
        try:
            result = self._function(*arguments)
        except Exception as error:
            for half in np.array_split(np.arange(n), 2) if n > 1 else ():  # Find a point that is to blame.
                self._at_once([argument[half] for argument in arguments])
            raise self._raised(error, arguments, 0) from error
        values = np.array(result)
        return self._numbers(result, values[:, None] if values.shape == (n,) else values, (n,), arguments, 0)

    def _numbers(
        self, result: Any, values: np.ndarray, batch: tuple[int, ...], arguments: list[Array], row: int
    ) -> Array:
        if values.dtype.kind not in "fiub":
            kind = UndefinedError if values.dtype.kind == "c" else ValueError
            raise kind(f"{self.name} must return real numbers, but returns {result!r:.60} at {_place(arguments, row)}.")
        self.width = self.width or (values.shape[-1] if values.ndim else 0) or 1
        if values.shape != (*batch, self.width):
            raise ValueError(
                f"{self.name} must return the shape {(*batch, self.width)}, but returns {np.shape(result)} at "
                f"{_place(arguments, row)}. {self._convention(arguments)}"
            )
        return values.astype(float)

    def _raised(self, error: Exception, arguments: list[Array], row: int) -> UndefinedError:
        hint = self._convention(arguments) if isinstance(error, TypeError | IndexError) or "shape" in str(error) else ""
        message = f"{self.name} raises {type(error).__name__} at {_place(arguments, row)}: {error}"
        return UndefinedError(f"{message.rstrip('.')}. {hint}".rstrip(), arguments[0][row])

    def _convention(self, arguments: list[Array]) -> str:
        shapes = " and ".join(
            f"{symbol} of shape {f'(n, {argument.shape[1]})' if self._vectorized else argument.shape[1:]}"
            for symbol, argument in zip("xu", arguments, strict=False)
        )
        other = "a function of one point needs vectorized=False" if self._vectorized else "batches need vectorized=True"
        last = "xu"[len(arguments) - 1]
        return f"It is called with {shapes}, so one entry is {last}[{':, ' * self._vectorized}0]; {other}."


def _place(arguments: tuple[Array, ...] | list[Array], row: Any) -> str:
    return ", ".join(f"{symbol} = {listed(argument[row])}" for symbol, argument in zip("xu", arguments, strict=False))


def _first_difference(first: Array, second: Array, rtol: float) -> int | None:
    differs = (np.abs(first - second) > rtol * np.abs(first).max(axis=0)).any(axis=1)
    return int(differs.argmax()) if differs.any() else None
