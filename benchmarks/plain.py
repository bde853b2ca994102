"""The kernels' work as plain Numba loops, which LLVM may vectorise and reorder as it likes."""

from typing import Any

import numpy as np
from numba import njit

fast = njit(fastmath=True, error_model="numpy")
BLOCK = 64

relu = fast(lambda z: max(z, 0.0))
logistic = fast(lambda z: 1 / (1 + np.exp(-z)))
sine = fast(lambda z: np.sin(z))


def along_nodes(D: int, E: int, phi: Any) -> Any:
    @fast
    def run(A: Any, W: Any, d: Any, e: Any, u: Any) -> Any:
        """W is (D + E, H)."""
        out, z, hidden = np.empty((*u.shape[:2], D)), np.empty(D + E), np.empty(len(d))
        for m in range(len(u)):
            z[:] = 0.0
            for t in range(u.shape[1]):
                for i in range(E):
                    z[D + i] = u[m, t, i]
                for h in range(len(d)):
                    total = d[h]
                    for i in range(D + E):
                        total += W[i, h] * z[i]
                    hidden[h] = phi(total)
                for k in range(D):
                    total = e[k]
                    for h in range(len(d)):
                        total += A[k, h] * hidden[h]
                    z[k] = out[m, t, k] = total
        return out

    return run


def across_sequences(D: int, E: int, phi: Any) -> Any:
    @fast
    def run(A: Any, W: Any, d: Any, e: Any, u: Any) -> Any:
        out, z, sums = np.empty((*u.shape[:2], D)), np.empty((D + E, BLOCK)), np.empty((D, BLOCK))
        for first in range(0, len(u), BLOCK):
            n, sums[:] = min(BLOCK, len(u) - first), 0.0
            for t in range(u.shape[1]):
                for m in range(n):
                    for k in range(D):
                        z[k, m], sums[k, m] = sums[k, m], e[k]
                    for i in range(E):
                        z[D + i, m] = u[first + m, t, i]
                for h in range(len(d)):
                    for m in range(n):
                        total = d[h]
                        for i in range(D + E):
                            total += W[i, h] * z[i, m]
                        total = phi(total)
                        for k in range(D):
                            sums[k, m] += A[k, h] * total
                for m in range(n):
                    for k in range(D):
                        out[first + m, t, k] = sums[k, m]
        return out

    return run


@fast
def by_blas(A: Any, W: Any, d: Any, e: Any, u: Any) -> Any:
    """For ReLUs."""
    (n, T, _), D, outgoing = u.shape, len(e), np.ascontiguousarray(A.T)
    out, z, hidden, x = np.empty((n, T, D)), np.zeros((n, len(W))), np.empty((n, len(d))), np.empty((n, D))
    for t in range(T):
        z[:, D:] = u[:, t]
        np.dot(z, W, hidden)
        for m in range(n):
            for h in range(len(d)):
                hidden[m, h] = max(hidden[m, h] + d[h], 0.0)
        np.dot(hidden, outgoing, x)
        for m in range(n):
            for k in range(D):
                z[m, k] = out[m, t, k] = x[m, k] + e[k]
    return out


def gradient(D: int, E: int) -> Any:
    @fast
    def backward(A: Any, W: Any, d: Any, u: Any, x: Any, cotangent: Any) -> Any:
        """For ReLUs, from the state 0."""
        out, z, adjoint, sums, pulls = np.empty_like(u), np.empty(D + E), np.empty(D), np.empty(D + E), np.empty(len(d))
        for m in range(len(u)):
            sums[:] = 0.0
            for t in range(u.shape[1] - 1, -1, -1):
                for k in range(D):
                    z[k], adjoint[k] = x[m, t - 1, k] if t else 0.0, sums[k] + cotangent[m, t, k]
                for i in range(E):
                    z[D + i] = u[m, t, i]
                for h in range(len(d)):
                    total, pull = d[h], 0.0
                    for i in range(D + E):
                        total += W[i, h] * z[i]
                    for k in range(D):
                        pull += A[k, h] * adjoint[k]
                    pulls[h] = pull if total > 0 else 0.0
                for i in range(D + E):
                    total = 0.0
                    for h in range(len(d)):
                        total += W[i, h] * pulls[h]
                    sums[i] = total
                for i in range(E):
                    out[m, t, i] = sums[D + i]
        return out

    return backward
