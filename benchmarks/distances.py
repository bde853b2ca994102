"""`sup_distance` against differential evolution, and the search for an input against JAX and against chance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution

import reservoir_universality as ru
from reservoir_universality.measure.worst_input import Race

from .timing import peak_megabytes, seconds

SHAPES, SEEDS, T = [(1, 1, 4096), (2, 1, 256), (2, 2, 64)], range(1000, 1005), 20


def pair(D: int, E: int, N: int, seed: int) -> tuple[ru.SinusoidSystem, ru.Network]:
    g = ru.random_members(ru.TargetClass(ru.Domain(D, E), M=2.0, L=0.6, P=0.8), 1, seed)[0]
    return g, ru.approximate(g, N, 2.0, seed)


def evolve(g: ru.SinusoidSystem, f: ru.Network, seed: int) -> float:
    W, A = np.ascontiguousarray(f.W), np.ascontiguousarray(f.A)

    def closeness(z: np.ndarray) -> np.ndarray:
        target = g.amplitudes @ np.sin(g.frequencies @ z + g.phases[:, None])
        return -np.abs(target - A @ np.maximum(W @ z + f.d[:, None], 0) - f.e[:, None]).max(axis=0)

    box = [(-1, 1)] * g.domain.Q
    return -differential_evolution(closeness, box, vectorized=True, updating="deferred", polish=False, rng=seed).fun


def against_evolution() -> Iterator[dict]:
    for shape in SHAPES:
        times, shortfalls = [], []
        for seed in SEEDS:
            g, f = pair(*shape, seed)
            ours, theirs = partial(ru.sup_distance, g, f, g.domain), partial(evolve, g, f, seed)
            gap, guess = ours(), theirs()
            assert gap.converged and guess <= gap.upper
            times.append((seconds(ours, 0.1), seconds(theirs, 0.1, least=1)))
            shortfalls.append(max(0.0, 1 - guess / gap.lower))
        mine, rival = np.transpose(times)
        yield {
            "D, E, N": ", ".join(map(str, shape)),
            "Ours, ms": 1e3 * np.median(mine),
            "SciPy, ms": 1e3 * np.median(rival),
            "Times faster": np.median(rival / mine),
            "SciPy's shortfall, %": 100 * max(shortfalls),
            "Our MB": peak_megabytes(ours),
        }


def general_path() -> Iterator[dict]:
    sines, bump = (
        pair(1, 1, 1, 0)[0],
        ru.GaussianSystem(ru.Domain(), [[0.5, -0.3]], [[0.3, 0], [-0.5, 0.4]], [0.7, 0.5]),
    )
    fitted, sigmoid = ru.fit_target(lambda x, u: 0.5 * np.tanh(x + u), ru.Domain()), ru.Logistic(64)
    cases = [("Sinusoids", sines, sigmoid), ("Fitted tanh", fitted, None), ("Fitted tanh", fitted, sigmoid)]
    for name, g, activation in [*cases, ("Gaussian bumps", bump, None), ("Gaussian bumps", bump, sigmoid)]:
        call = partial(ru.sup_distance, g, ru.approximate(g, 4096, rng=0, activation=activation), g.domain)
        gap, kind = call(), "logistic, Λ = 64" if activation else "ReLU"
        row = {"Target, N = 4096": name, "Activation": kind, "ms": 1e3 * seconds(call), "Boxes": gap.boxes}
        yield row | {"Within 1%": gap.converged, "MB": peak_megabytes(call)}


def gradient() -> Iterator[dict]:
    from .peers import jax, jnp

    def total_error(weights: Any, u: Any) -> Any:
        amplitudes, frequencies, phases, A, W, d, e = weights

        def step(states: Any, u_t: Any) -> Any:
            x = amplitudes @ jnp.sin(frequencies @ jnp.concatenate([states[0], u_t]) + phases[:, None])
            s = A @ jax.nn.relu(W @ jnp.concatenate([states[1], u_t]) + d[:, None]) + e[:, None]
            return (x, s), jnp.abs(x - s).max(axis=0)

        start = jnp.zeros((len(e), len(u)))
        return jax.lax.scan(step, (start, start), u.transpose(1, 2, 0))[1].max(axis=0).sum()

    compiled = jax.jit(jax.grad(total_error, argnums=1))
    for shape in SHAPES:
        g, f = pair(*shape, 0)
        u, start = np.random.default_rng(0).uniform(-1, 1, (64, T, g.E)), np.zeros((1, g.D))
        weights = [jnp.asarray(x) for x in (g.amplitudes, g.frequencies, g.phases, f.A, f.W, f.d, f.e)]
        ours = partial(Race(g, f.select(np.eye(g.D)), start, start, g.domain).gradient, u)
        np.testing.assert_allclose(ours()[1], compiled(weights, u), atol=1e-6)
        mine, rival = seconds(ours), seconds(lambda w=weights, u=u: np.asarray(compiled(w, u)))
        row = {"D, E, N; 64 inputs of length 20": ", ".join(map(str, shape)), "Ours, ms": 1e3 * mine}
        yield row | {"JAX, ms": 1e3 * rival, "Times faster": rival / mine}


def worst_of_random(g: ru.System, f: ru.System, seed: int) -> float:
    u = np.random.default_rng(seed).uniform(-1, 1, (100_000, T, g.E))
    return float(np.abs(ru.run(g, u) - ru.run(f, u)).max())


def against_random_inputs() -> Iterator[dict]:
    for shape in SHAPES:
        rows = []
        for seed in SEEDS:
            g, f = pair(*shape, seed)
            ours, chance = partial(ru.filter_distance, g, f, g.domain, T, seed), partial(worst_of_random, g, f, seed)
            rows.append((seconds(ours, 0, least=1), seconds(chance, 0, least=1), 100 * (ours().lower / chance() - 1)))
        mine, rival, excess = np.transpose(rows)
        yield {
            "D, E, N": ", ".join(map(str, shape)),
            "Search, ms": 1e3 * np.median(mine),
            "Random, ms": 1e3 * np.median(rival),
            "Error found is larger by, %: median": np.median(excess),
            "least": excess.min(),
        }
