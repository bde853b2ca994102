"""`sup_distance` against differential evolution, and the search for an input against JAX and against chance."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution

import reservoir_universality as ru
from reservoir_universality.measure.worst_input import Race

from .timing import peak_megabytes, seconds, side_by_side

SHAPES, SEEDS, T = [(1, 1, 4096), (2, 1, 256), (2, 2, 64)], range(1000, 1005), 20


def pair(D: int, E: int, N: int, seed: int, p: float = math.inf) -> tuple[ru.SinusoidSystem, ru.Network]:
    g = ru.random_members(ru.TargetClass(ru.Domain(D, E, p=p), M=2.0, L=0.6, P=0.8), 1, seed)[0]
    return g, ru.approximate(g, N, 2.0, seed)


def evolve(g: Any, f: ru.Network, seed: int) -> float:
    """SciPy's search of the plain formulas. Points outside a ball are moved onto it."""
    W, A, p = np.ascontiguousarray(f.W), np.ascontiguousarray(f.A), g.domain.p

    def closeness(z: np.ndarray) -> np.ndarray:
        if p < math.inf:
            z = np.vstack([part / np.maximum(np.linalg.norm(part, p, axis=0), 1) for part in (z[: g.D], z[g.D :])])
        if isinstance(g, ru.GaussianSystem):
            terms = np.exp(((z - g.centres[:, :, None]) ** 2).sum(axis=1) / (-2 * g.widths[:, None] ** 2))
        else:
            terms = np.sin(g.frequencies @ z + g.phases[:, None])
        hidden = W @ z
        hidden += f.d[:, None]
        return -np.linalg.norm(g.amplitudes @ terms - A @ f.activation(hidden) - f.e[:, None], p, axis=0)

    box = [(-1, 1)] * g.domain.Q
    return -differential_evolution(closeness, box, vectorized=True, updating="deferred", polish=False, rng=seed).fun


def compare(pairs: list[tuple[Any, ru.Network]]) -> dict:
    """Each call gets a copy of the network, so that it pays for its tables."""
    rows = []
    for seed, (g, f) in enumerate(pairs):

        def ours(g: Any = g, f: ru.Network = f) -> ru.Distance:
            return ru.sup_distance(g, copy.copy(f), g.domain)

        gap, guess = ours(), evolve(g, f, seed)
        assert gap.converged and guess <= gap.upper
        rows.append((*side_by_side(ours, partial(evolve, g, f, seed), rounds=3), max(0.0, 1 - guess / gap.lower)))
    mine, rival, shortfalls = np.transpose(rows)
    return {
        "Ours, ms": 1e3 * np.median(mine),
        "Share of SciPy's time": np.median(mine / rival),
        "Worst share": np.max(mine / rival),
        "SciPy's shortfall, %": 100 * max(shortfalls),
        "Our MB": peak_megabytes(ours),
    }


def against_evolution() -> Iterator[dict]:
    for D, E, N in [*SHAPES, (1, 3, 200), (3, 1, 100)]:
        for p in (math.inf, 1, 2, 3.5)[: 1 if D + E == 2 else 4]:
            yield {"D, E, N": f"{D}, {E}, {N}", "p": f"{p:g}".replace("inf", "∞")} | compare(
                [pair(D, E, N, seed, p) for seed in range(1000, 1007)]
            )


def general_path() -> Iterator[dict]:
    targets = {
        "Sinusoids": pair(1, 1, 1, 0)[0],
        "Fitted tanh": ru.fit_target(lambda x, u: 0.5 * np.tanh(x + u), ru.Domain()),
        "Fitted product": ru.fit_target(lambda x, u: 0.4 * x * np.cos(2 * u) + 0.3 * u / (1 + x * x), ru.Domain()),
        "Gaussian bumps": ru.GaussianSystem(ru.Domain(), [[0.4, -0.35]], [[-0.2, 0.1], [0.5, -0.6]], [0.6, 0.8]),
    }
    for name, g in targets.items():
        for kind, activation in (("ReLU", None), ("logistic, Λ = 64", ru.Logistic(64))):
            pairs = [(g, ru.approximate(g, 4096, rng=seed, activation=activation)) for seed in SEEDS]
            yield {"Target, N = 4096": name, "Activation": kind} | compare(pairs)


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
