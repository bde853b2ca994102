"""Linear readouts for any reservoir, fitted to targets or to records."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..systems.arguments import Array, Seed, count, entries, finite, positive, real, require_memory
from ..systems.domain import Domain
from ..systems.records import as_records
from ..systems.simulation import run
from ..systems.system import Reservoir, System, require_system
from .features import Features
from .minimax import BATCH, minimax, ridge
from .samples import as_targets, require_reservoir, responses, steps_for, training_inputs

Method: TypeAlias = Literal["minimax", "ridge", "component"]

GAIN = 1e4  # The default bound on a readout's norm, with y in units of max |y| and each state in units of its spread.
_LARGEST_OFFSET = 300


def fit_readout(
    reservoir: System | ArrayLike,
    g: System | Sequence[System] | tuple[ArrayLike, ArrayLike] | ArrayLike,
    T: int = 40,
    rng: Seed = 0,
    *,
    washout: int = 0,
    max_norm: float | None = None,
    method: Method = "minimax",
    samples: int | None = None,
    domain: Domain | None = None,
) -> Array:
    """W = argmin max |y(t) − Wx(t)| over the samples, each row with ‖w‖₂ ≤ `max_norm`; of shape (D, states).

    All steps count, as in Definition 8. A readout serves on longer inputs only if T covers the target's memory. To
    leave out the steps at which y is unknown, keep the others: ``fit_readout(run(reservoir, u)[known], y[known])``.

    Parameters
    ----------
    reservoir : System or array_like
        Any system, run from 0, or its features (..., T, states).
    g : System, list of System, tuple or array_like
        A target; J targets, at a fraction of the cost of J calls; a pair (u, y) of recorded inputs (..., T, E) and
        outputs (..., T, D); or, with features, the outputs alone. Records may differ in length: give lists
        of them in place of the arrays, or a list of tuples (u, y). Each is run from 0, and has its own washout.
    T : int
        The length of the inputs.
    rng : int or Generator, optional
        The source of randomness.
    washout : int
        How many first steps are not counted.
    max_norm : float, optional
        By default the bound is ‖(w₁r₁, w₂r₂, …)‖₂ ≤ 10⁴·max|y|, where rᵢ is half the range of state i, or its size
        if it is constant. The fit then does not depend on the units of any state. As in plain least squares, a state
        that hardly varies in the samples can get a huge weight. If the states are noisy, or such a state may vary more
        on later inputs, give `max_norm`.
    method : {"minimax", "ridge", "component"}
        The minimum, to within about 2%; least squares within the same norm; or the best block of D states, as Theorem
        38's readout picks it.
    samples : int, optional
        The steps of input in all. At least 16,000 by default.
    domain : Domain, optional
        The ball of inputs, and the norm. It is the targets' own by default. For systems that have none, it is
        ``Domain(D, E)``, whose inputs lie in [−1, 1].

    Returns
    -------
    ndarray
        W, or (J, D, states) for a list of targets.

    Raises
    ------
    ValueError
        If an entry is masked or missing, or the shapes do not agree.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.fit_readout([[1.0], [1.0], [1.0]], [0.0, 0.0, 1.0]).round(2)  # Least squares would give 1/3.
    array([[0.5]])
    >>> f, g = (ru.LinearSystem(ru.Domain(), [[0.5]], [[gain]]) for gain in (0.1, 0.3))
    >>> ru.fit_readout(f, g).round(6)
    array([[3.]])
    """
    if not isinstance(reservoir, Reservoir):
        return fit_arrays(reservoir, g, washout, max_norm, method)
    require_system("reservoir", reservoir)
    if records := as_pair(g):
        return fit_arrays(states_on(reservoir, records), records[1], washout, max_norm, method)
    if isinstance(g, np.ndarray):
        raise ValueError("g is one array, but records come as a pair: call fit_readout(reservoir, (u, y)).")
    targets, domain = as_targets(g if isinstance(g, Sequence) else [g], domain)  # type: ignore[arg-type, list-item]
    require_reservoir(reservoir, domain)
    samples = max(16_000, 8 * reservoir.D) if samples is None else samples
    require_room_to_fit(steps_for(samples, T), reservoir.D, len(targets) * domain.D)
    u = training_inputs(domain, samples, T, np.random.default_rng(rng))
    W = fit_arrays(
        run(reservoir, u), finite("The targets' states", responses(targets, u)), washout, max_norm, method, domain.D
    )
    return W.reshape(len(targets), domain.D, -1) if isinstance(g, Sequence) else W


def as_pair(given: object) -> tuple[Any, Any] | None:
    """The inputs and the outputs, if these are records and not targets."""
    if isinstance(given, list) and given and all(map(_is_record, given)):
        return [real("u", u) for u, _ in given], [y for _, y in given]
    if not (isinstance(given, tuple | list) and len(given) == 2) or isinstance(given[0], System):
        return None
    if all(type(part) is type(given) and len(part) == 2 and np.ndim(part[0]) and len(part[0]) > 2 for part in given):
        raise ValueError(
            "These could be two records (u, y), or two inputs and two outputs. Write [(u1, y1), (u2, y2)] with a list "
            "outside and tuples inside, or ([u1, u2], [y1, y2]) the other way round."
        )
    return given[0], given[1]


def states_on(reservoir: System, records: tuple[Any, Any]) -> Any:
    steps = _total(records[0]) // max(reservoir.E, 1)
    require_room_to_fit(steps, reservoir.D, _total(records[1]) // max(steps, 1))
    return run(reservoir, records[0])


def held_out_error(reservoir: System, records: tuple[Any, Any], washout: int) -> float:
    """The mean square miss, on the last quarter of the steps, of a ridge readout that is fitted to the others.

    Each output counts in units of its own spread.
    """
    X, Y = _samples(states_on(reservoir, records), records[1], count("washout", washout, 0))
    cut, spreads = 3 * len(X) // 4, np.ptp(Y, axis=0)
    if ((spreads > 0) & (np.abs(Y).max(axis=0) > _LARGEST_OFFSET * spreads)).any():
        raise ValueError(
            f"An output y varies by less than 1/{_LARGEST_OFFSET} of its size. A readout has no constant term, and "
            "would spend itself on that offset. Subtract y's mean, and add it to the outputs afterwards."
        )
    misses = X[cut:] @ fit_arrays(X[:cut], Y[:cut], method="ridge").T - Y[cut:]
    return float(np.mean((misses / np.where(spreads > 0, spreads, 1.0)) ** 2))


def _is_record(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and not np.isscalar(item[0])


def _total(records: object) -> int:
    return sum(map(entries, records)) if isinstance(records, list | tuple) else entries(records)


def require_room_to_fit(steps: int, states: int, outputs: int) -> None:
    """For the states and outputs, their scaled and whitened copies, and the matrices of a Newton step."""
    floats = steps * (3 * states + 2 * outputs + 3 * min(outputs, BATCH) + 5) + 6 * min(states, steps) * states
    require_memory(f"A fit of {states:,} states to {outputs:,} outputs on {steps:,} steps", floats)


def fit_arrays(
    features: object,
    outputs: object,
    washout: int = 0,
    max_norm: float | None = None,
    method: Method = "minimax",
    D: int | None = None,
) -> Array:
    """Weights (outputs, states). Each D outputs belong to one target; by default all do."""
    X, Y = _samples(features, outputs, count("washout", washout, 0))
    require_room_to_fit(len(X), X.shape[1], Y.shape[1])
    if method == "component":
        return _best_components(X, Y, D or Y.shape[1])
    if method not in ("minimax", "ridge"):
        raise ValueError(f"method must be 'minimax', 'ridge' or 'component', but it is {method!r}.")
    if len(X) < X.shape[1]:
        raise ValueError(
            f"{X.shape[1]} states are more than {len(X)} samples can support. Record more steps, or use fewer states."
        )
    units = np.abs(Y).max(axis=0)
    units[units == 0] = 1.0
    if max_norm is None:
        columns = Features(X)
        limits, radii = np.ones(X.shape[1]), np.full(len(units), GAIN)
    else:
        radii = positive("max_norm", max_norm) / units
        # No allowed weight makes a smaller column as large as y. Magnified, its tiny limit would swamp the others.
        columns = Features(X, least_scale=1 / radii.max())
        limits = columns.scales
    Y = Y / units
    W = minimax(columns, Y, limits, radii) if method == "minimax" else ridge(columns, Y, limits * radii.min())
    return W * units[:, None] / columns.scales


def _samples(features: object, outputs: object, washout: int) -> tuple[Array, Array]:
    if records := as_records("the reservoir's states", features):
        return _samples_of_records(records, as_records("the outputs y", outputs) or [], washout)
    X, Y = finite("The reservoir's states", features), finite("The outputs y", outputs)  # type: ignore[arg-type]
    Y = Y[..., None] if Y.shape == X.shape[:-1] else Y
    if X.ndim < 2 or X.shape[:-1] != Y.shape[:-1] or not (X.size and Y.size):
        raise ValueError(
            "The states (..., T, states) and the outputs (..., T, D) must cover the same steps, at least one, "
            f"but their shapes are {X.shape} and {Y.shape}."
        )
    if washout >= X.shape[-2]:
        raise ValueError(f"washout must be below T, but washout = {washout} and T = {X.shape[-2]}.")
    return X[..., washout:, :].reshape(-1, X.shape[-1]), Y[..., washout:, :].reshape(-1, Y.shape[-1])


def _samples_of_records(states: list[Array], outputs: list[Array], washout: int) -> tuple[Array, Array]:
    if (lengths := [*map(len, states)]) != [*map(len, outputs)]:
        raise ValueError(
            f"The records must cover the same steps, but their states have the lengths {lengths!s:.80}, and their "
            f"outputs {f'{[*map(len, outputs)]!s:.80}' if outputs else 'all have one length'}."
        )
    if washout >= max(lengths):
        raise ValueError(f"washout must be below T, but washout = {washout} and the longest has T = {max(lengths)}.")
    X, Y = (np.concatenate([record[washout:] for record in records]) for records in (states, outputs))
    return X, Y


def _best_components(X: Array, Y: Array, D: int) -> Array:
    from scipy.spatial.distance import cdist

    if X.shape[1] % D:
        raise ValueError(f"A component has D = {D} states, which does not divide the reservoir's {X.shape[1]}.")
    wanted, offered = (np.ascontiguousarray(array.T).reshape(-1, D * len(X)) for array in (Y, X))
    best = cdist(wanted, offered, "chebyshev").argmin(axis=1)
    return ((D * best[:, None] + np.arange(D)).reshape(-1, 1) == np.arange(X.shape[1])).astype(float)
