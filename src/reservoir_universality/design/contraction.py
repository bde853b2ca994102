"""A proved Lipschitz constant for maps whose Jacobian is a sum of bounded rank-one terms."""

import numpy as np

from ..systems.arguments import Array

_ROUNDS, _SHARPNESS, _ROUNDING = 25, 4, 1e-6


def contraction_bound(outgoing: Array, incoming: Array) -> float:
    """A bound, in one quadratic norm, on every Σₖ (σₖ·outgoing[k]) incoming[k]ᵀ with ‖σₖ‖₂ ≤ 1.

    The shapes are (m, c, n) and (m, n). For any γ > 0, put O = Σ outgoingᵀoutgoing / γ and N = Σ γ·incoming·incomingᵀ.
    Cauchy and Schwarz bound the sum by (‖O‖·‖N‖)^½, and the coordinates that balance O and N bring that down to the
    root of ON's largest eigenvalue. Each round gives a true bound, and moves γ towards a better one.
    """
    used = outgoing.any(axis=(1, 2)) & incoming.any(axis=1)
    if not used.any():
        return 0.0
    # Only the product of a term's two sides counts. Sizes near 1 keep their squares from overflowing or vanishing.
    sizes = np.abs(incoming[used]).max(axis=1, keepdims=True)
    scales = np.linalg.norm(incoming[used] / sizes, axis=0) + 1e-12
    a, b = outgoing[used] * sizes[:, :, None] * scales, incoming[used] / sizes / scales
    if not 0 < (unit := float(np.abs(a).max())) < np.inf:
        return unit
    a = a / unit
    gamma, best = (np.linalg.norm(a, axis=(1, 2)) + 1e-100) / np.linalg.norm(b, axis=1), np.inf
    for _ in range(_ROUNDS):
        root = np.transpose(np.linalg.qr((a / np.sqrt(gamma)[:, None, None]).reshape(-1, b.shape[1]), mode="r"))
        left, sigma, right = np.linalg.svd(np.sqrt(gamma)[:, None] * b @ root, full_matrices=False)
        best = min(best, sigma[0])
        if sigma[0] == 0:
            break
        # γ is stationary where each term has equal shares in O and N along the leading eigenvectors.
        emphasis = (sigma / sigma[0]) ** (2 * _SHARPNESS)
        in_O = np.sum((a @ (b.T @ (np.sqrt(gamma)[:, None] * left))) ** 2 @ emphasis, axis=1) / gamma
        in_N = gamma * ((b @ root @ right.T) ** 2 @ emphasis)
        gamma = gamma * ((in_O + 1e-12 * in_N.sum()) / (in_N + 1e-12 * in_N.sum())) ** 0.25
    return float(unit * best * (1 + _ROUNDING))
