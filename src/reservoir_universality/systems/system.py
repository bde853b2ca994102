"""What every state map can do: evaluate, run, differentiate, and enclose itself over a box."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, finite, frozen, require_memory
from .immutable import Immutable


class Planes(NamedTuple):
    """On each of n boxes, |g(z) − value − slope·(z − centre)| ≤ remainder."""

    value: Array  # (n, D)
    slope: Array  # (n, D, Q)
    remainder: Array  # (n, D)

    def spread(self, radius: Array) -> Array:
        """How far g can lie from `value`."""
        return np.einsum("ndq,nq->nd", np.abs(self.slope), radius) + self.remainder


class Unsupported(ValueError):
    """A system cannot be differentiated or enclosed."""


class Reservoir(Immutable):
    """Anything that a readout turns into outputs, even if it is too large to run whole."""

    @abstractmethod
    def select(self, readout: Any) -> "Selection":
        """The part that this readout depends on."""


def _with_shape_checked(step: Callable[..., Any]) -> Any:
    """NumPy would broadcast the result of a step that was written for one state, and repeat one trajectory."""

    @wraps(step)
    def checked(self: "System", x: Array, u: Array, *more: Any, **options: Any) -> Array:
        if (states := np.asarray(step(self, x, u, *more, **options))).shape != (len(u), self.D):
            raise ValueError(
                f"{type(self).__name__}.step takes a batch, x (n, D) and u (n, E), and must return (n, D) = "
                f"{len(u), self.D}, but it returned {states.shape}. Read a coordinate as x[:, 0], and keep both axes."
            )
        return states

    return checked


class System(Reservoir):
    """A state map x(t) = g(x(t−1), u(t)) with D states and E inputs: the paper's equation (1).

    A subclass sets `D` and `E` and gives `step`, for a batch of n states. It can then be run, and `filter_distance`
    searches it for its worst input.

    `pullback` adds gradients to that search, and `enclose` lets its distances be certified. Set attributes in the
    constructor as usual: afterwards they are fixed, and arrays are read-only copies.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> class Leaky(ru.System):
    ...     def __init__(self, leak):
    ...         self.D, self.E, self.leak = 1, 1, leak
    ...     def step(self, x, u):
    ...         return (1 - self.leak) * x + self.leak * np.tanh(x + u)
    ...
    >>> ru.run(Leaky(0.5), [1.0, 0.0]).round(3).ravel()
    array([0.381, 0.372])
    """

    D: int
    E: int
    _has_range = False  # Whether `require_in_range` can refuse anything.

    def __init_subclass__(cls) -> None:
        if inspect.isfunction(vars(cls).get("step")):
            cls.step = _with_shape_checked(cls.step)  # type: ignore[method-assign]

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state)  # Every construction ends here.
        if not all(isinstance(getattr(self, size, None), int | np.integer) for size in "DE"):
            raise ValueError(f"A {type(self).__name__} must set D and E, its whole numbers of states and of inputs.")

    def __call__(self, x: ArrayLike, u: ArrayLike | None = None) -> Array:
        """g(x, u) for x of shape (..., D) and u of shape (..., E); leading axes broadcast."""
        states, inputs, shape = self._points(x, u)
        return self.step(states, inputs).reshape(*shape, self.D)

    def jacobian(self, x: ArrayLike, u: ArrayLike | None = None) -> Array:
        """The derivative in [x; u], of shape (..., D, D + E)."""
        states, inputs, shape = self._points(x, u, extra=2 * self.D * (self.D + self.E))
        rows = [self.pullback(states, inputs, np.tile(row, (len(states), 1))) for row in np.eye(self.D)]
        return np.stack(rows, axis=1).reshape(*shape, self.D, self.D + self.E)

    @abstractmethod
    def step(self, x: Array, u: Array) -> Array:
        """g on unchecked batches (n, D) and (n, E)."""

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        """The gradient (n, D + E) of cotangent·g(x, u)."""
        raise Unsupported(f"A {type(self).__name__} cannot be differentiated.")

    def enclose(self, centre: Array, radius: Array) -> Planes:
        """Planes around g on the boxes centre ± radius, both of shape (n, D + E).

        They are a tuple of value (n, D), slope (n, D, D + E) and remainder (n, D). On each box,
        ``abs(g(z) - value - slope @ (z - centre)) <= remainder``.
        """
        raise Unsupported(
            f"A {type(self).__name__} cannot be enclosed, so no distance to it can be certified. That needs a Network, "
            "one of the library's targets, or a System with an `enclose` method of its own."
        )

    def trajectory(self, u: Array, x_init: Array) -> Array:
        """`run` on unchecked inputs (n, T, E), from `x_init` of shape (1 or n, D)."""
        n, T, _ = u.shape
        states, x = np.empty((n, T, self.D)), np.broadcast_to(x_init, (n, self.D))
        for t in range(T):
            states[:, t] = x = self.step(x, u[:, t])
        return states

    def backpropagate(self, u: Array, x_init: Array, states: Array, cotangent: Array) -> Array:
        """The gradient (n, T, E) in u of Σ cotangent·states, where `states` is the trajectory of u."""
        n, T, _ = u.shape
        gradient, adjoint = np.empty_like(u), np.zeros((n, self.D))
        for t in reversed(range(T)):
            before = states[:, t - 1] if t else np.broadcast_to(x_init, (n, self.D))
            adjoint, gradient[:, t] = np.split(self.pullback(before, u[:, t], adjoint + cotangent[:, t]), [self.D], 1)
        return gradient

    def floats_to_run(self, n: int, T: int) -> int:
        """About how many numbers `trajectory` holds at its peak, for n inputs of length T."""
        return n * (T + 3) * self.D

    def require_in_range(self, x: Array, u: Array) -> None:
        """Refuse states (n, D) and inputs (..., E) beyond those that a fit or a design was made for."""

    def as_ridges(self) -> "System | None":
        """The same map as one hidden layer, if it is one. `sup_distance` is much faster on those."""
        return None

    def start(self, x_init: ArrayLike | None) -> Array:
        """`x_init` as rows of initial states, of shape (1 or n, D); the origin by default."""
        if x_init is None:
            return np.zeros((1, self.D))
        states = np.atleast_2d(finite("x_init", x_init))
        if states.ndim != 2 or states.shape[1] != self.D:
            raise ValueError(f"x_init must have shape (D,) or (n, D) with D = {self.D}, not {np.shape(x_init)}.")
        return np.ascontiguousarray(states)

    def select(self, readout: ArrayLike) -> "Selection":
        """The part of the system that a readout of shape (outputs, D) depends on."""
        return Selection(self, np.arange(self.D), frozen("readout", readout, outputs=None, states=self.D))

    def _points(self, x: ArrayLike, u: ArrayLike | None, extra: int = 0) -> tuple[Array, Array, tuple[int, ...]]:
        if u is None and self.E:
            raise ValueError(f"u is missing: this system has E = {self.E} inputs.")
        states, inputs = np.atleast_1d(finite("x", x)), np.atleast_1d(finite("u", () if u is None else u))
        for name, array, symbol, size in (("x", states, "D", self.D), ("u", inputs, "E", self.E)):
            if array.shape[-1] != size:
                raise ValueError(f"{name} must have shape (..., {symbol} = {size}), but its shape is {array.shape}.")
        shape = np.broadcast_shapes(states.shape[:-1], inputs.shape[:-1])
        n = math.prod(shape)
        require_memory(f"Evaluating at {n:,} points", n * (self.D + self.E + extra) + self.floats_to_run(n, 1))
        self.require_in_range(states.reshape(-1, self.D), inputs)
        states, inputs = (np.broadcast_to(a, (*shape, a.shape[-1])).reshape(n, a.shape[-1]) for a in (states, inputs))
        return states, inputs, shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}(D={self.D}, E={self.E})"


class Selection(NamedTuple):
    """A system that stands for the states `kept` of a larger one, and the readout of those states.

    `x_init` is the start that the larger one prescribes, if it does.
    """

    system: System
    kept: np.ndarray
    readout: Array
    x_init: Array | None = None

    def read(self, states: Array) -> Array:
        # By index: a zero weight on a state that overflowed would give NaN.
        used = self.readout != 0
        if np.isfinite(states).all():
            return states @ self.readout.T
        return np.stack([states[..., on] @ row[on] for row, on in zip(self.readout, used, strict=True)], axis=-1)


def require_system(name: str, system: object) -> None:
    if not isinstance(system, System):
        raise ValueError(
            f"{name} must be a system, such as a target or a Network, but it is a {type(system).__name__}. "
            "`fit_target` makes a target of a Python function. A UniversalReservoir or WindowReservoir runs by "
            "`R.run(u, W)`, and an Imitation by `m.run(u)`."
        )
