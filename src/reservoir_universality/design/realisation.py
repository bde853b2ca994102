"""A ReLU network whose states follow given linear combinations of many targets' states.

If s is such a combination and each target's state is about x = lift·s, then the next s is a combination of
the targets' sinusoids sin(ω·[lift·s; u] + φ). A few of their directions span the rest, so the network keeps a
sine and a cosine of each of those, as splines, and finds their weights by regression.
"""

import numpy as np

from ..systems.arguments import Array
from ..systems.domain import Domain, norm
from ..systems.targets import Target
from ..theory.probe import linearised
from .basis import Basis
from .samples import rows
from .splines import SplineReservoir, Splines

_MARGIN = 0.05  # How far the knots reach beyond the states that were seen, as a share of their range.
_SPLINE_SHARE = 3.0  # Knots h apart miss a sine by about h²/12, which this makes a quarter of the basis's error.
_SELECTION_SHARE = 0.25  # Directions are added until their misfit is this share of the basis's, in root mean square.
_RIDGE_SHARE = 0.02  # The ridge acts like noise in each spline, of this share of the basis's error.
_BLOCK = 2048


def realise(basis: Basis, domain: Domain, rng: np.random.Generator) -> SplineReservoir:
    """The network that advances the basis's coordinates."""
    X, S, u, w, v, error = basis.X, basis.coordinates(), basis.u, basis.w, basis.v, basis.error
    (n, T, E), states = u.shape, S.shape[1]
    before = np.zeros((n, T, states + E))
    before[:, 1:, :states], before[:, :, states:] = S.reshape(n, T, states)[:, :-1], u
    points, weighted = before.reshape(n * T, states + E), S * w[:, None]
    lift: Array = np.asarray(np.linalg.solve(weighted.T @ S, weighted.T @ X), dtype=float)
    most = 4 * states + 8 * min(domain.Q, 6) ** 2  # A map of more variables needs more directions.
    directions, low, high = _candidates(basis, domain, lift, 2 * most + 64, rng)
    spacing, penalty = np.clip(np.sqrt(_SPLINE_SHARE * error), 0.02, 0.4), max(_RIDGE_SHARE * error, 1e-6) ** 2

    # Rows drawn by weight stand for the weighted sum, and each state counts as much as the targets read it.
    drawn = rng.choice(len(S), 24 * states + 1500, p=w)
    unexplained = np.mean((X[drawn[:1000]] - S[drawn[:1000]] @ lift) ** 2 @ v)
    offered = _sines(directions, low, high, spacing)
    features = offered.tabulated().linear_at(offered.coordinates(points[drawn]))
    wanted = S[drawn] * np.sqrt(lift**2 @ v)
    chosen = _select(features, wanted, penalty, _SELECTION_SHARE**2 * unexplained, most)

    splines = _sines(directions[chosen], low[chosen], high[chosen], spacing)
    weights = _regress(splines, points, S, w, penalty)
    return SplineReservoir(*splines, weights[:, :-1], weights[:, -1])


def _candidates(
    basis: Basis, domain: Domain, lift: Array, draws: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Directions (m, states + E) from the spectra of the harder targets, and the range of each."""
    X, v, D = basis.X, basis.v, domain.D
    found: dict[tuple[float, ...], None] = {}
    columns, repeats = np.unique(rng.choice(len(v), draws, p=0.7 * v + 0.3 / len(v)), return_counts=True)
    for column, times in zip(columns.tolist(), repeats.tolist(), strict=True):
        for omega in _frequencies(basis, domain, column, times, rng):
            found[column // D, *omega] = None  # A dict drops repeats and keeps the order.
    listed = np.array(list(found))
    own, omega = D * listed[:, :1].astype(int) + np.arange(D), listed[:, 1:]
    in_state, in_input = omega[:, :D] * basis.unit, omega[:, D:]
    least, most = X.min(axis=0, initial=0.0)[own], X.max(axis=0, initial=0.0)[own]
    centre = np.sum(in_state * (least + most) / 2, axis=1)
    reach = np.sum(np.abs(in_state) * (most - least), axis=1) * (0.5 + _MARGIN) + domain.I * norm(in_input, domain.q)
    reach = np.maximum(reach, 1e-9)
    return np.hstack([np.einsum("smd,md->ms", lift[:, own], in_state), in_input]), centre - reach, centre + reach


def _frequencies(basis: Basis, domain: Domain, column: int, n: int, rng: np.random.Generator) -> Array:
    """n for one state of one target. Without a spectrum, they point along its gradients and their changes."""
    (member, output), D = divmod(column, domain.D), domain.D
    if isinstance(g := basis.targets[member], Target):
        amplitudes, frequencies, _ = g.spectrum(output, max(n, 16), rng)
        odds = np.abs(amplitudes) + 1e-300
        return frequencies[rng.choice(len(odds), n, p=odds / odds.sum())]
    states, drawn = basis.X[:, member * D : (member + 1) * D] * basis.unit, rng.integers(len(basis.X), size=2 * n)
    sizes = np.abs(states).max(axis=0)
    scales = np.r_[np.where(sizes > 0, sizes, basis.unit), np.full(domain.E, domain.I)]
    points = np.hstack([states[drawn], rows(basis.u)[drawn]]) / scales
    slopes = linearised(lambda y: g.step(*np.split(y * scales, [D], axis=1)), points)[1][:, output]
    changes, speeds = slopes[:n] - slopes[n:], np.exp(rng.uniform(-0.5, 1.5, (n, 1)))
    bends = (norm(changes, 1) > 1e-6 * norm(slopes[:n], 1)) & (rng.random(n) < 0.7)
    along = np.where(bends[:, None], changes, slopes[:n])
    return along / (norm(along, 1)[:, None] + 1e-300) * speeds / scales


def _sines(directions: Array, low: Array, high: Array, spacing: float) -> Splines:
    """Splines through sin and cos, about the middle of each range. On a short range they are scaled up."""
    knots = np.ceil((high - low) / spacing).astype(np.int64) + 1
    halves, steps = (high - low) / 2, (high - low) / (knots - 1)
    angles = np.concatenate([np.linspace(-half, half, k) for half, k in zip(halves, knots, strict=True)])
    table = np.column_stack([np.sin(angles), np.cos(angles) - 1]) / np.repeat(np.minimum(halves, 1), knots)[:, None]
    return Splines(directions / steps[:, None], -low / steps, knots, table)


def _select(features: Array, wanted: Array, penalty: float, goal: float, most: int) -> list[int]:
    """Orthogonal least squares: add the pair of features that explains most, until the misfit is below `goal`."""
    features, wanted = features - features.mean(axis=0), wanted - wanted.mean(axis=0)
    gram, overlap = features.T @ features / len(wanted), features.T @ wanted / len(wanted)
    most, misfit = min(most, len(gram) // 2), np.sum(wanted**2) / len(wanted)
    left, factor = np.diag(gram) + penalty, np.zeros((2 * most, len(gram)))
    chosen: list[int] = []
    while len(chosen) < most and (misfit > goal or not chosen):
        gains = (np.einsum("ij,ij->i", overlap, overlap) / left).reshape(-1, 2).sum(axis=1)
        gains[chosen] = -1.0
        best = int(gains.argmax())
        for k, column in enumerate((2 * best, 2 * best + 1), 2 * len(chosen)):
            pivot = np.sqrt(left[column])
            factor[k], explained = (gram[column] - factor[:k, column] @ factor[:k]) / pivot, overlap[column] / pivot
            overlap -= np.outer(factor[k], explained)
            left, misfit = np.maximum(left - factor[k] ** 2, penalty), misfit - explained @ explained
        chosen.append(best)
    return chosen


def _regress(splines: Splines, points: Array, S: Array, w: Array, penalty: float) -> Array:
    """Weighted ridge regression of S on the splines and a constant, which comes last."""
    width, tables = 2 * len(splines.knots) + 1, splines.tabulated()
    gram, overlap = penalty * np.eye(width), np.zeros((width, S.shape[1]))
    for first in range(0, len(S), _BLOCK):
        block = slice(first, first + _BLOCK)
        root = np.sqrt(w[block])[:, None]
        features = np.hstack([tables.linear_at(splines.coordinates(points[block])) * root, root])
        gram += features.T @ features
        overlap += features.T @ (S[block] * root)
    return np.asarray(np.linalg.solve(gram, overlap).T, dtype=float)
