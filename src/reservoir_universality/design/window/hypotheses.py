"""Test a reader's function for a breach of the constants on which the window's bound rests."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...systems.arguments import Array, HypothesisError, Indices, require_memory
from ...systems.digits import LowerBound, UpperBound
from ...systems.domain import Domain, into_domain, norm_gradient
from ...theory.probe import linearised
from ..calls import listed
from .bound import Bound
from .chain import Table

_PAIRS, _AIMED, _LEADERS, _ROUNDS = 2048, 16, 128, 6
_SHORTEST = 1e-9  # A move in units of S and I.
_ROUNDING = 1e-6  # Of the values, so that a function in single precision passes.


class _Promise(NamedTuple):
    """‖Δg‖ ≤ constant · factor · (the move in `what`), where the class calls that constant `symbol`."""

    symbol: str
    what: str
    constant: float
    factor: float

    def require(self, slope: float, x: Array, u: Array) -> None:
        """Refuse a slope that was found near (x, u), for moves in units of S and I."""
        needed = slope / self.factor
        if needed > self.constant * (1 + _ROUNDING):
            raise HypothesisError(
                f"g is too steep in {self.what}: the class has {self.symbol} = {self.constant:.6g}, but near "
                f"x = {listed(x)}, u = {listed(u)} it needs {self.symbol} ≥ {LowerBound(needed):.4g}. If g is "
                f"continuous there, try a class with {self.symbol} = {UpperBound(1.02 * needed):.3g}."
            )


def _promises(bound: Bound) -> tuple[_Promise, _Promise, _Promise]:
    """In the state, in the input, and in both. The last is made only if the bound shares M between the two."""
    G = bound.G
    return (
        _Promise("L", "the state", G.L, G.domain.S),
        _Promise("M", "u / I", G.M, bound.in_input / G.M),
        _Promise("M", "x / S and u / I together, as refined=True needs", G.M, bound.in_input / G.M),
    )


def require_bounded(values: Array, x: Array, u: Array, bound: Bound) -> Array:
    sizes, P = bound.G.domain.norm(values), bound.G.P
    if sizes.max() > P * (1 + _ROUNDING):
        row = sizes.argmax()
        raise HypothesisError(
            f"A2-3 allows P = {P:.6g}, but ‖g‖ = {sizes[row]:.6g} at x = {listed(x[row])}, u = {listed(u[row])}. "
            "Make the reservoir for a class with a larger P, and a larger S if need be."
        )
    return values


def _most_stretched(at: Callable[[Array], Array], points: Array, moving: Array, domain: Domain) -> Array:
    """A move for each point's Jacobian, by power iteration. In many dimensions no random one comes near it."""
    slopes = linearised(lambda y: at(into_domain(y * domain.radii, domain)), points / domain.radii)[1] * moving
    pull = slopes[np.arange(len(points)), np.abs(slopes).sum(axis=2).argmax(axis=1)]
    for _ in range(8):
        moves = np.hstack([norm_gradient(part, domain.q) for part in np.split(pull, [domain.D], axis=1)])
        pull = np.einsum("nd,ndq->nq", norm_gradient(np.einsum("ndq,nq->nd", slopes, moves), domain.p), slopes)
    return moves * domain.radii


def require_constants(g: Callable[[Array, Array], Array], bound: Bound, rng: np.random.Generator) -> None:
    """Climb towards the steepest pairs of points, at all scales. That can refute a constant, and not prove it."""
    G, domain, D = bound.G, bound.G.domain, bound.G.domain.D
    require_memory(f"A search of g's slopes for D = {D:,}", 8 * D * (_AIMED * D + _PAIRS))

    def at(points: Array) -> Array:
        return require_bounded(g(x := points[:, :D], u := points[:, D:]), x, u, bound)

    def steepest(moving: Array) -> tuple[float, Array, Array]:
        """The largest slope found in these coordinates, each as a share of its radius, and its place (x, u)."""
        points = np.hstack(domain.sample(_PAIRS, rng))
        points[::8] = np.hstack(domain.sample(len(points[::8]), rng, surface=True))
        points[2::32, :D] = points[3::32, D:] = 0.0  # Code often has a special case at 0, which no draw would meet.
        moves = np.hstack(domain.sample(_PAIRS, rng, surface=True)) * 10 ** rng.uniform(-3, 0, (_PAIRS, 1))
        moves[1 : 1 + _AIMED] = 0.01 * _most_stretched(at, points[1 : 1 + _AIMED], moving, domain)
        for scale in np.geomspace(0.3, 0.003, _ROUNDS):
            others = into_domain(points + moves * moving, domain)
            lengths = np.maximum(*(domain.norm(part) for part in np.split((others - points) / domain.radii, [D], 1)))
            changes = domain.norm(at(others) - at(points))
            slopes = (changes - _ROUNDING * G.P) / np.maximum(lengths, _SHORTEST)
            leaders = np.argsort(-slopes)[:_LEADERS].repeat(4)
            found = slopes[leaders[0]], points[leaders[0], :D], points[leaders[0], D:]
            jitter = scale * rng.standard_normal((2, len(leaders), domain.Q))
            jitter[:, ::4] = 0.0
            points, moves = points[leaders] + jitter[0] * domain.radii, moves[leaders]
            points, moves = into_domain(points, domain), moves + jitter[1] * 3 * np.abs(moves).max(axis=1)[:, None]
        return found

    in_state = np.repeat([1.0, 0.0], [D, 1])
    movings = [in_state, 1 - in_state] + [np.ones(domain.Q)] * bound.shares_M
    for promise, moving in zip(_promises(bound), movings, strict=False):
        promise.require(*steepest(moving))


def require_slopes(table: Table, bound: Bound) -> None:
    """Test the constants between all neighbouring words of a stage. The table holds those values of g already."""
    domain, (in_state, in_input, in_both) = bound.G.domain, _promises(bound)
    letters = table.first + table.gap * np.arange(len(table.values))[:, None]
    allowance = _ROUNDING * bound.G.P

    def steepest(values: Array, others: Array, lengths: Array | float) -> tuple[float, tuple]:
        """The largest slope between these values of g, and its index."""
        slopes = domain.norm(values - others)
        slopes -= allowance
        slopes /= np.maximum(lengths, _SHORTEST)
        index = np.unravel_index(slopes.argmax(), slopes.shape)
        return slopes[index], index

    if len(letters) > 1:
        slope, (letter, word) = steepest(table.values[:-1], table.values[1:], table.gap / domain.I)
        in_input.require(slope, table.states[word], letters[letter])
    pairs = zip(*(_neighbours(array, table.older_letters) for array in (table.states[None], table.values)), strict=True)
    for (states, other_states), (values, other_values) in pairs:
        slope, (letter, *word) = steepest(values, other_values, domain.norm(states - other_states) / domain.S)
        for promise in [in_state] + [in_both] * bound.shares_M:
            promise.require(slope, states[0, *word], letters[letter])


def _neighbours(array: Array, letters: Indices) -> Iterator[tuple[Array, Array]]:
    """Pairs of views of an array (..., words, D) whose entries belong to neighbouring words.

    Two words are neighbours if they differ by one letter at one lag, or if one is the other without its oldest letter.
    """
    for n in letters:
        # The first word ends here. The others have one of n letters at this lag, in front of an older word.
        ended, longer = array[..., :1, :], array[..., 1:, :]
        array = longer.reshape(*longer.shape[:-2], n, -1, longer.shape[-1])
        yield array[..., 0, :], ended
        if n > 1:
            yield array[..., :-1, :, :], array[..., 1:, :, :]
