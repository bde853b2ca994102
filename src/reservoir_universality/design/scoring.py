"""How well a reservoir serves a list of targets."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..measure.worst_input import probe_inputs
from ..systems.arguments import Array, Seed, count, nonnegative, require_memory
from ..systems.simulation import run
from ..systems.system import System, require_system
from ..systems.targets import Target
from .readouts import Method, fit_readout
from .samples import as_targets, require_reservoir, responses

_TEST_STEPS = 10_240


class _Noisy(System):
    system: System
    noise: float
    rng: np.random.Generator

    def __init__(self, system: System, noise: float, rng: np.random.Generator) -> None:
        self._set(D=system.D, E=system.E, system=system, noise=noise, rng=rng)

    def step(self, x: Array, u: Array) -> Array:
        self.system.require_in_range(x, u)  # Noise can carry a state anywhere.
        return self.system.step(x, u) + self.rng.normal(0.0, self.noise, x.shape)


def run_with_noise(system: System, u: ArrayLike, noise: float, rng: Seed = None) -> Array:
    """x(t) = g(x(t−1), u(t)) + noise·ξ(t) from 0, with ξ standard normal; the shapes are those of `run`.

    >>> from reservoir_universality import Domain, LinearSystem
    >>> x = run_with_noise(LinearSystem(Domain(), [[0.6]], [[0.3]]), np.zeros(5000), noise=0.8, rng=0)
    >>> round(float(x.std()), 1)  # 0.8 / √(1 − 0.6²)
    1.0
    """
    require_system("system", system)
    return run(_Noisy(system, noise, np.random.default_rng(rng)) if nonnegative("noise", noise) else system, u)


def score(
    reservoir: System,
    targets: Iterable[Target],
    T: int = 40,
    rng: Seed = 0,
    *,
    test_T: int | None = None,
    noise: float = 0.0,
    washout: int = 0,
    max_norm: float | None = None,
    method: Method = "minimax",
    samples: int | None = None,
) -> float:
    """max ‖x_g(t) − W_g s(t)‖ₚ over the targets g, fresh `probe_inputs` and all steps: a searched error.

    Each W_g comes from `fit_readout`, with `washout`, `max_norm`, `method` and `samples`, and without noise.
    The test has about 10,000 steps, in at least 24 inputs of length `test_T` (T by default), and adds `noise`
    to the reservoir's states. `worst_case` searches harder.

    >>> from reservoir_universality import concatenate, sinusoid_family
    >>> targets = sinusoid_family("F1").sample(3, rng=0)
    >>> score(concatenate(targets), targets, T=10, samples=500) < 1e-9
    True
    """
    (members, domain), rng = as_targets(targets), np.random.default_rng(rng)
    length = count("T", T) if test_T is None else count("test_T", test_T)
    require_reservoir(reservoir, domain)
    n = max(_TEST_STEPS // length, 24)
    floats = reservoir.floats_to_run(n, length) + n * length * (domain.E + 2 * len(members) * domain.D)
    require_memory(f"A test of {len(members):,} targets on inputs of length {length:,}", floats)
    # Drawn first, so that reservoirs which train on different numbers of samples face the same test.
    u = probe_inputs(domain, n, length, rng)
    W = fit_readout(reservoir, members, T, rng, washout=washout, max_norm=max_norm, method=method, samples=samples)
    misses = run_with_noise(reservoir, u, noise, rng) @ W.reshape(-1, reservoir.D).T - responses(members, u)
    return float(domain.norm(misses.reshape(-1, domain.D)).max())
