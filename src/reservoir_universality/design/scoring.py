"""How well a reservoir serves a list of targets."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..measure.worst_input import probe_inputs
from ..systems.arguments import Array, Seed, count, nonnegative, require_memory
from ..systems.domain import Domain
from ..systems.simulation import run
from ..systems.system import System, require_system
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

    Parameters
    ----------
    system : System
        The map g.
    u : array_like
        Inputs (..., T, E).
    noise : float
        The standard deviation of the noise on each state.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    ndarray
        States (..., T, D).

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> x = ru.run_with_noise(ru.LinearSystem(ru.Domain(), [[0.6]], [[0.3]]), np.zeros(5000), noise=0.8, rng=0)
    >>> round(float(x.std()), 1)  # 0.8 / √(1 − 0.6²)
    1.0
    """
    require_system("system", system)
    return run(_Noisy(system, noise, np.random.default_rng(rng)) if nonnegative("noise", noise) else system, u)


def score(
    reservoir: System,
    targets: Iterable[System],
    T: int = 40,
    rng: Seed = 0,
    *,
    test_T: int | None = None,
    noise: float = 0.0,
    washout: int = 0,
    max_norm: float | None = None,
    method: Method = "minimax",
    samples: int | None = None,
    domain: Domain | None = None,
) -> float:
    """max ‖x_g(t) − W_g s(t)‖ₚ over the targets g, fresh `probe_inputs` and the steps t: the worst of a sample.

    The test has about 10,000 steps, in at least 24 inputs. `worst_case` searches for the worst input.

    Parameters
    ----------
    reservoir : System
        It is run from 0.
    targets : list of System
        Any systems with one D and E, each run from 0.
    T : int
        The length of the inputs on which each W_g is fitted, without noise.
    rng : int or Generator, optional
        The source of randomness.
    test_T : int, optional
        The length of the test's inputs. T by default.
    noise : float
        The standard deviation of the noise on the reservoir's states in the test.
    washout : int
        How many first steps of each input are not counted, in the fit and in the test.
    max_norm, method, samples
        As in `fit_readout`.
    domain : Domain, optional
        The ball of inputs, and the norm. It is the targets' own by default. For systems that have none, it is
        ``Domain(D, E)``, whose inputs lie in [−1, 1].

    Returns
    -------
    float
        The largest error met.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> targets = ru.sinusoid_family("F1").sample(3, rng=0)
    >>> ru.score(ru.concatenate(targets), targets, T=10, samples=500) < 1e-9
    True
    """
    (members, domain), rng = as_targets(targets, domain), np.random.default_rng(rng)
    length = count("T", T) if test_T is None else count("test_T", test_T)
    washout = count("washout", washout, 0)
    if test_T is not None and washout >= length:
        raise ValueError(f"washout must be below test_T, but washout = {washout} and test_T = {test_T}.")
    require_reservoir(reservoir, domain)
    n = max(_TEST_STEPS // length, 24)
    floats = reservoir.floats_to_run(n, length) + n * length * (domain.E + 2 * len(members) * domain.D)
    require_memory(f"A test of {len(members):,} targets on inputs of length {length:,}", floats)
    # Drawn first, so that reservoirs which train on different numbers of samples face the same test.
    u = probe_inputs(domain, n, length, rng)
    W = fit_readout(
        reservoir, members, T, rng, washout=washout, max_norm=max_norm, method=method, samples=samples, domain=domain
    )
    misses = run_with_noise(reservoir, u, noise, rng) @ W.reshape(-1, reservoir.D).T - responses(members, u)
    return float(domain.norm(misses[:, washout:].reshape(-1, domain.D)).max())
