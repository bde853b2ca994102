"""The echo state network, as a baseline."""

from functools import cached_property
from typing import Any

import numpy as np

from ..systems.arguments import Array, Seed, count, nonnegative, positive
from ..systems.system import System


class EchoStateNetwork(System):
    """x(t) = (1 − leak)·x(t−1) + leak·tanh(Wx(t−1) + W_in·u(t) + bias), with random weights.

    W is normal, with about `links` entries in a row (all by default), scaled so that its spectral radius tends
    to `radius` as it grows. W_in (states, E) and `bias` are uniform within ±`input_scale` and ±`bias_scale`.

    >>> esn = EchoStateNetwork(states=20, radius=0.3, rng=0)
    >>> esn.W.shape, esn.echo_state_proved
    ((20, 20), True)
    """

    W: Any  # An array, or a SciPy sparse array if `links` is given.
    W_in: Array
    bias: Array
    leak: float

    def __init__(
        self,
        states: int,
        E: int = 1,
        *,
        radius: float = 0.5,
        input_scale: float = 1.0,
        bias_scale: float = 1.0,
        leak: float = 1.0,
        links: int | None = None,
        rng: Seed = None,
    ) -> None:
        from scipy.sparse import csr_array

        D, E, rng = count("states", states), count("E", E, 0), np.random.default_rng(rng)
        if positive("leak", leak) > 1:
            raise ValueError(f"leak must lie in (0, 1], but leak = {leak}.")
        width = D if links is None else min(count("links", links), D)
        W = rng.normal(0.0, nonnegative("radius", radius) / np.sqrt(width), (D, width))
        if width < D:
            W = csr_array((W.ravel(), (np.repeat(np.arange(D), width), rng.integers(D, size=W.size))), shape=(D, D))
        W_in = nonnegative("input_scale", input_scale) * rng.uniform(-1, 1, (D, E))
        bias = nonnegative("bias_scale", bias_scale) * rng.uniform(-1, 1, D)
        self._set(D=D, E=E, W=W, W_in=W_in, bias=bias, leak=float(leak))

    def _hidden(self, x: Array, u: Array) -> Array:
        return np.tanh(x @ self.W.T + np.dot(u, self.W_in.T) + self.bias)

    def step(self, x: Array, u: Array) -> Array:
        return (1 - self.leak) * x + self.leak * self._hidden(x, u)

    def pullback(self, x: Array, u: Array, cotangent: Array) -> Array:
        inner = self.leak * cotangent * (1 - self._hidden(x, u) ** 2)
        return np.hstack([(1 - self.leak) * cotangent + inner @ self.W, inner @ self.W_in])

    @cached_property
    def echo_state_proved(self) -> bool:
        """Whether ‖W‖₂ < 1, which makes the map a contraction: exactly when I − WᵀW has a Cholesky factor."""
        from scipy.linalg.lapack import dpotrf

        return dpotrf(np.eye(self.D) - self.W.T @ self.W)[1] == 0
