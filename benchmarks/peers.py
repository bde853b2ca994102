"""J ReLU networks on shared inputs, in JAX and PyTorch. Each peer maps inputs (n, T, E) to states (n, T, J·D)."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch

jax.config.update("jax_enable_x64", True)

Peer = Callable[[np.ndarray], np.ndarray]


class Weights(NamedTuple):
    A: np.ndarray  # (J, D, H)
    M: np.ndarray  # (J, H, D + E + 1): B, C and d side by side
    e: np.ndarray  # (J, D)


def contracting_weights(J: int, D: int, E: int, H: int, rng: np.random.Generator) -> Weights:
    A, M = rng.standard_normal((J, D, H)), rng.standard_normal((J, H, D + E + 1))
    A /= np.linalg.norm(A, 2, axis=(1, 2), keepdims=True) * np.sqrt(H)
    M[..., :D] *= 0.95 * np.sqrt(H) / np.linalg.norm(M[..., :D], 2, axis=(1, 2), keepdims=True)
    return Weights(A, M, rng.standard_normal((J, D)))


def _compiled(states: Callable[..., Any], weights: tuple[np.ndarray, ...], chunk: int | None) -> Peer:
    def in_chunks(held: Any, u: Any) -> Any:
        y = jax.lax.map(lambda part: states(held, part), u.reshape(-1, chunk, *u.shape[1:]))
        return y.reshape(len(u), *y.shape[2:])

    function, held = jax.jit(in_chunks if chunk else states), [jnp.asarray(np.ascontiguousarray(x)) for x in weights]
    return lambda u: np.asarray(function(held, u))


def jax_products(w: Weights, chunk: int | None = None) -> Peer:
    """Batched matrix products, with the sequences on the last axis."""

    def states(held: Any, u: Any) -> Any:
        (A, M, e), (n, T, E), (J, D) = held, u.shape, w.e.shape

        def step(s: Any, x: Any) -> Any:
            s = A @ jax.nn.relu(M @ jnp.concatenate([s, jnp.broadcast_to(x, (J, E + 1, n))], 1)) + e
            return s, s

        inputs = jnp.concatenate([u, jnp.ones((n, T, 1))], 2).transpose(1, 2, 0)
        return jax.lax.scan(step, jnp.zeros((J, D, n)), inputs)[1].transpose(3, 0, 1, 2).reshape(n, T, J * D)

    return _compiled(states, (w.A, w.M, w.e[:, :, None]), chunk)


def jax_fused(w: Weights, axes: str, unrolled: bool = False) -> Peer:
    """Broadcast multiply-adds that XLA fuses. `axes` orders component j, sequence n and node h in memory."""
    (J, D, H), nodes = w.A.shape, axes.index("h")
    order = [0, *(1 + "jnh".index(axis) for axis in axes)]
    arrays = w.M.transpose(2, 0, 1)[:, :, None], w.A.transpose(1, 0, 2)[:, :, None], w.e.T[:, :, None, None]

    def states(held: Any, u: Any) -> Any:
        (M, A, e), (n, T, E) = held, u.shape

        def step(s: Any, x: Any) -> Any:
            def hidden(rows: Any) -> Any:
                return jax.nn.relu(sum((rows[k] * value for k, value in enumerate([*s, *x])), rows[-1]))

            if unrolled:
                s = e + sum(A[:, h : h + 1] * hidden(M[:, h : h + 1]) for h in range(H))
            else:
                z = hidden(M)
                s = e + jnp.stack([(row * z).sum(nodes, keepdims=True) for row in A])
            return s, s

        inputs = u.transpose(1, 2, 0).reshape(T, E, *(n if axis == "n" else 1 for axis in axes))
        y = jax.lax.scan(step, jnp.zeros((D, *({"j": J, "n": n, "h": 1}[axis] for axis in axes))), inputs)[1]
        return y.transpose(2 + axes.index("n"), 0, 2 + axes.index("j"), 1, 2 + nodes).reshape(n, T, J * D)

    return _compiled(states, tuple(x.transpose(order) for x in arrays), None)


def torch_products(w: Weights) -> Peer:
    """An eager loop of batched products into buffers that are made once."""
    (J, D, H), width = w.A.shape, w.M.shape[2]
    M, A, e = (torch.from_numpy(np.ascontiguousarray(x)) for x in (w.M.mT, w.A.mT, w.e[:, None]))

    @torch.inference_mode()
    def states(u: np.ndarray) -> np.ndarray:
        n, T, _ = u.shape
        result = np.empty((n, T, J, D))
        x, z, s = (torch.zeros((J, n, k), dtype=torch.float64) for k in (width, H, D))
        x[..., -1], state, given = 1.0, x[..., :D], x[..., D:-1]
        for u_t, out in zip(torch.from_numpy(u).unbind(1), torch.from_numpy(result).permute(1, 2, 0, 3), strict=True):
            given.copy_(u_t)
            out.copy_(torch.add(torch.bmm(torch.bmm(x, M, out=z).relu_(), A, out=s), e, out=state))
        return result.reshape(n, T, J * D)

    return states


def candidates(w: Weights, n: int) -> Iterator[tuple[str, Peer]]:
    """Every layout that is ever competitive at this size."""
    (J, D, H) = w.A.shape
    yield "JAX", jax_products(w)
    for chunk in (64, 256):
        if n > chunk and n % chunk == 0:
            yield "JAX", jax_products(w, chunk)
    if D <= 8:
        for axes in ("jnh", "jhn", "nhj")[: 3 if J > 1 else 2 if n > 1 else 1]:
            yield "JAX", jax_fused(w, axes)
        if H <= 32:
            yield "JAX", jax_fused(w, "hnj", unrolled=True)
    if n > 1:
        yield "PyTorch", torch_products(w)
