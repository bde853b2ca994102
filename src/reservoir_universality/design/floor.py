"""A lower bound on the error of every reservoir with n states and a linear readout."""

from collections.abc import Iterable, Iterator, Sequence, ValuesView
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Seed, count, finite, require_memory, shaped
from ..systems.digits import LowerBound
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.system import System
from ..systems.targets import TargetClass
from ..theory.bounds import smallest_order
from .hard_members import high_rank
from .samples import as_targets, responses, rows, steps_for, training_inputs
from .subspace import first_mix, refine, residuals, reweigh, uniform

_LONGEST = 16  # The steps of the inputs that climb for a class.


@dataclass(frozen=True, eq=False)
class Floor(Immutable):
    """The bound `value`, with all that is needed to check it. Made by `error_floor`.

    Parameters
    ----------
    value : float
        The lower bound.
    w, v : ndarray
        The weights of X's rows and of its columns.
    inputs : ndarray or None
        If X came from targets, it is their states on these inputs (n, T, E), reshaped to (n·T, J·D).
    targets : tuple of System
        If X came from a class, the members that were chosen.

    Examples
    --------
    >>> import numpy as np
    >>> import reservoir_universality as ru
    >>> ru.error_floor(np.eye(4), states=3, rounds=0).w
    array([0.25, 0.25, 0.25, 0.25])
    """

    value: float
    w: Array = field(repr=False)
    v: Array = field(repr=False)
    inputs: Array | None = field(repr=False)
    targets: tuple[System, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        self._set(value=LowerBound(self.value))


def error_floor(
    targets: Iterable[System] | TargetClass | ArrayLike,
    states: int,
    T: int = 40,
    rng: Seed = 0,
    *,
    samples: int = 6000,
    rounds: int = 30,
    domain: Domain | None = None,
) -> Floor:
    """(Σ over k > n of σₖ²(diag(√w) X diag(√v)))^½ ≤ the worst error of any reservoir with n `states`.

    X holds the targets' states, samples by targets; it may be given in place of the targets. Whatever the
    reservoir, its linear readouts form a matrix of rank n. By Eckart and Young, that misses X by at least this
    much in the weighted mean square, and so in some entry. The bound is on the worst of these targets, hence
    of any family that holds them, and not on a smaller sample.

    It is true for any probability weights w and v. They are improved for `rounds` rounds from uniform ones,
    and the value then comes from a full SVD, less an allowance for its rounding.

    Parameters
    ----------
    targets : list of System, TargetClass or array_like
        The targets, or X itself. For a class, sums of sinusoids in it and short inputs climb together with the weights,
        five times for each round, to make the floor high. That takes up to D = 24 and 128 states.
    states : int
        The number n.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    samples : int
        The steps of input in all. A class chooses its own.
    rounds : int
        How often the weights are improved.
    domain : Domain, optional
        The ball of inputs, and the norm. It is the targets' own by default. For systems that have none, it is
        ``Domain(D, E)``, whose inputs lie in [−1, 1].

    Returns
    -------
    Floor
        The bound, and its weights.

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
    >>> round(ru.error_floor(np.diag([2.0, 2.0]), states=1).value, 6)  # Attained by [[1, 1], [1, 1]].
    1.0
    """
    states, rounds, rng = count("states", states), count("rounds", rounds, 0), np.random.default_rng(rng)
    if isinstance(targets, TargetClass):
        if domain not in (None, targets.domain):
            raise ValueError(f"The class has its own domain, {targets.domain}. Leave `domain` out.")
        return _for_class(targets, states, _LONGEST if np.inf == T else count("T", T), rounds, rng)
    if isinstance(targets, Iterator | ValuesView):
        targets = list(targets)
    if isinstance(targets, Sequence) and (not targets or isinstance(targets[0], System)):
        members, domain = as_targets(targets, domain)  # type: ignore[arg-type]
        _require_room(steps_for(samples, T), len(members) * domain.D, states)
        inputs = training_inputs(domain, samples, T, rng)
        X = finite("The targets' states", rows(responses(members, inputs)))
    else:
        inputs, X = None, shaped("X", targets, samples=None, targets=None)  # type: ignore[arg-type]
        count("The number of entries of X", X.size)
        _require_room(len(X), X.shape[1], states)
    unit = max(X.max(), -X.min()) or 1.0  # Squares of squares would overflow or vanish at other scales.
    X = X / unit
    w, v = _weights(X, states, rounds if states < min(X.shape) else 0, rng)
    return Floor(float(unit) * _tail(X, w, v, states), w, v, inputs)


def _for_class(G: TargetClass, states: int, T: int, rounds: int, rng: np.random.Generator) -> Floor:
    """Short inputs serve, since a floor for them is one for longer ones too."""
    T = min(T, _LONGEST, smallest_order(0.5, G.L, 0.05) if G.L < 1 else T)
    members, inputs, last, v = high_rank(G, states, T, 5 * rounds, rng)
    X, w = rows(responses([*members], inputs)) / G.domain.S, np.pad(last[:, None], [(0, 0), (T - 1, 0)]).ravel()
    return Floor(G.domain.S * _tail(X, w, v, states), w, v, inputs, tuple(members))


def _tail(X: Array, w: Array, v: Array, states: int) -> float:
    weighted = X[np.ix_(w > 0, v > 0)] * np.sqrt(w[w > 0])[:, None] * np.sqrt(v[v > 0])
    sigma = np.linalg.svd(weighted, compute_uv=False)
    allowance = np.finfo(float).eps * max(weighted.shape) * sigma[0]
    return float(np.linalg.norm(np.maximum(sigma[states:] - allowance, 0.0)))


def _require_room(height: int, width: int, states: int) -> None:
    floats = 3 * height * width + 4 * (height + width) * min(states + 12, height, width)
    require_memory(f"The floor for {width:,} targets' states on {height:,} steps", floats)


def _weights(X: Array, n: int, rounds: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The squared bound's gradient in a weight is its row's or column's mean square residual, so follow that."""
    (height, width), enough = X.shape, 12 * n + 200
    w, v, kept_rows, kept_columns = uniform(height), uniform(width), np.arange(height), np.arange(width)
    best, best_w, best_v = 0.0, w, v
    mix = first_mix(X, n, rng)
    for step in range(rounds):
        subspace = refine(X, w, v, mix)
        left = residuals(X, w, v, subspace, n)
        if (energy := float(w @ left.row_means)) > best:
            best, best_w, best_v = energy, np.zeros(height), np.zeros(width)
            best_w[kept_rows], best_v[kept_columns] = w, v
        w, v = reweigh(w, left.row_means, 0.6, 1e-6), reweigh(v, left.column_means, 0.6, 1e-6)
        # The weights gather on few rows and columns, and later rounds need no others.
        i, j = (np.argsort(-a, kind="stable")[: max(enough, 4 * len(a) // 5 if step else len(a))] for a in (w, v))
        i, j = np.sort(i), np.sort(j)
        if (len(i), len(j)) != X.shape:
            X, kept_rows, kept_columns = X[np.ix_(i, j)], kept_rows[i], kept_columns[j]
        w, v, mix = w[i] / w[i].sum(), v[j] / v[j].sum(), subspace.mix[j]
    return best_w, best_v
