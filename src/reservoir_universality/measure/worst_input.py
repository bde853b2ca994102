"""Search for the input sequence that drives two systems furthest apart."""

from dataclasses import dataclass

import numpy as np

from ..systems.arguments import Array, Indices, Seed, count, require_kind, require_memory
from ..systems.domain import Domain, into_ball, norm, norm_gradient, sample_ball, sampling_floats
from ..systems.system import Selection, System, Unsupported

_POLISHED_STEPS, _POLISHING_ROUNDS = 4, 10


def probe_inputs(domain: Domain, n: int, T: int, rng: Seed = None) -> Array:
    """n inputs of shape (T, E) in the ball: independent, bang-bang, constant and slow ones in turn.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    n, T : int
        How many inputs, and their length.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    ndarray
        Of shape (n, T, E).

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.probe_inputs(ru.Domain(), n=8, T=20, rng=0).shape
    (8, 20, 1)
    """
    require_kind("domain", domain, Domain)
    n, T, rng, E = count("n", n, 0), count("T", T, 0), np.random.default_rng(rng), domain.E
    require_memory(f"A batch of {n:,} inputs of length {T:,}", n * T * (E + sampling_floats(E, domain.p)) + T)
    u = sample_ball((n, T, E), domain.I, domain.p, rng, surface=False)
    u[1::4] = sample_ball(u[1::4].shape, domain.I, domain.p, rng, surface=True)
    u[2::4] = u[2::4, :1]
    u[2:24:8] = u[1:23:8, :1][: len(u[2:24:8])]  # Some of the constants lie on the ball's surface.
    speed, phase = rng.uniform([[[[0.02]]], [[[0.0]]]], [[[[0.6]]], [[[2 * np.pi]]]], (2, len(u[3::4]), 1, E))
    u[3::4] = into_ball(domain.I * np.sin(speed * np.arange(T)[:, None] + phase), domain.I, domain.p)
    return u


@dataclass(frozen=True)
class Race:
    """A target and a read-out system that receive the same inputs, each from its own initial state."""

    g: System
    f: Selection
    g_init: Array  # (1, D)
    f_init: Array  # (1, states)
    domain: Domain
    washout: int = 0
    p: float | None = None  # The norm of the errors, if it is not the domain's.

    def _sizes(self, g_states: Array, f_states: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            sizes = norm(g_states - self.f.read(f_states), self.p or self.domain.p)
        return np.where(np.isnan(sizes), np.inf, sizes)

    def _run(self, u: Array) -> tuple[Array, Array, Array]:
        x, s = self.g.trajectory(u, self.g_init), self.f.system.trajectory(u, self.f_init)
        return x, s, self._sizes(x, s)[:, self.washout :]

    def errors(self, u: Array) -> Array:
        """The largest error over time, for each input of u (n, T, E)."""
        return self._run(u)[2].max(axis=1)

    def states_of_g(self, u: Array) -> Array:
        """For one input (T, E), of shape (T + 1, D): the start comes first."""
        return np.vstack([self.g_init, self.g.trajectory(u[None], self.g_init)[0]])

    def peaks(self, u: Array) -> Indices:
        """The step at which each of those errors occurs."""
        return self._run(u)[2].argmax(axis=1) + self.washout

    def gradient(self, u: Array) -> tuple[Array, Array]:
        """`errors`, and their gradient through time in u."""
        x, s, sizes = self._run(u)
        peak, pull = (np.arange(len(u)), sizes.argmax(axis=1) + self.washout), np.zeros_like(x)
        with np.errstate(invalid="ignore", over="ignore"):
            pull[peak] = norm_gradient(x[peak] - self.f.read(s[peak]), self.p or self.domain.p)
            gradient = self.g.backpropagate(u, self.g_init, x, pull)
            gradient -= self.f.system.backpropagate(u, self.f_init, s, pull @ self.f.readout)
        return sizes.max(axis=1), gradient

    def breed(self, T: int, width: int, hint: Array | None, rng: np.random.Generator) -> Array:
        """Grow inputs a step at a time, keeping the prefixes that have opened the widest gaps.

        A sampled network's error is as rough as a random walk, so its gradient says little; this needs none.
        Each step tries `width` continuations. The result holds the best input that peaks at each step.
        """
        domain, survivors = self.domain, max(width // 4, 2)
        x, s = self.g_init, self.f_init
        lineage, leaders = [], np.zeros((0, domain.E))
        for _ in range(T):
            parent = rng.integers(len(x), size=width)
            parent[: width // 3] //= 4  # The survivors are sorted, so this favours the best.
            u = sample_ball((width, domain.E), domain.I, domain.p, rng, surface=False)
            u[::4] = sample_ball(u[::4].shape, domain.I, domain.p, rng, surface=True)
            pool = leaders if hint is None else np.vstack([leaders, hint])
            if len(pool):  # Inputs that did well once tend to do well again, from a nearby state.
                near = pool[rng.integers(len(pool), size=len(u[1::4]))]
                jitter = rng.standard_normal(near.shape) * 10 ** rng.uniform(-3, -0.7, (len(near), 1))
                u[1::4] = into_ball(near + domain.I * jitter, domain.I, domain.p)
            x, s = self.g.step(x[parent], u), self.f.system.step(s[parent], u)
            keep = _diverse_best(self._sizes(x, s), x / domain.S, survivors, rng)
            x, s, leaders = x[keep], s[keep], np.vstack([leaders[-24:], u[keep[:8]]])
            lineage.append((parent[keep], u[keep]))

        ends = np.unique(np.linspace(self.washout, T - 1, min(T, 32)).round().astype(int))
        inputs, place = np.zeros((len(ends), T, domain.E)), np.zeros(len(ends), dtype=int)
        for t in reversed(range(T)):
            (parent, u), begun = lineage[t], ends >= t
            inputs[begun, t], place[begun] = u[place[begun]], parent[place[begun]]
        return inputs

    def ascend(self, u: Array, steps: int) -> tuple[Array, Array]:
        """Projected gradient ascent from each input, with a step that grows on success and shrinks on failure."""
        domain, rate = self.domain, np.full((len(u), 1, 1), 0.1)
        try:
            errors, gradient = self.gradient(u)
        except Unsupported:
            return u, self.errors(u)
        for _ in range(steps):
            gradient = np.nan_to_num(gradient, nan=0.0, posinf=0.0, neginf=0.0)
            # Old inputs matter exponentially less, so each step's gradient is brought to a like size.
            lengths = norm(gradient, 2)[..., None]
            direction = gradient / (lengths + 0.05 * lengths.max(axis=1, keepdims=True) + 1e-300)
            trial = into_ball(u + rate * domain.I * direction, domain.I, domain.p)
            trial_errors, trial_gradient = self.gradient(trial)
            better = (trial_errors > errors)[:, None, None]
            u, gradient = np.where(better, trial, u), np.where(better, trial_gradient, gradient)
            errors, rate = np.maximum(errors, trial_errors), np.where(better, np.minimum(2 * rate, 2.0), rate / 3)
        return u, errors

    def polish(self, u: Array, trials: int, rng: np.random.Generator) -> Array:
        """Mutate the last few inputs before each error's peak, at every scale, and drop the laggards as it goes."""
        domain, T, u = self.domain, u.shape[1], u.copy()
        span = min(T, _POLISHED_STEPS)
        x, s, sizes = self._run(u)
        first, rows = np.maximum(sizes.argmax(axis=1) + self.washout + 1 - span, 0), np.arange(len(u))
        x, s = (
            np.where(first[:, None] > 0, states[rows, first - 1], start)
            for states, start in ((x, self.g_init), (s, self.f_init))
        )
        steps = first[:, None] + np.arange(span)
        for _ in range(_POLISHING_ROUNDS):
            n, each = len(rows), max(trials // len(rows), 2)
            shape = (n, each, span, domain.E)
            moves = rng.standard_normal(shape) * 10 ** rng.uniform(-3, 0.3, (n, each, 1, 1)) * (rng.random(shape) < 0.6)
            moves[:, 0] = 0.0
            windows = into_ball(u[rows[:, None], steps[rows]][:, None] + domain.I * moves, domain.I, domain.p)
            flat = windows.reshape(n * each, span, domain.E)
            ends = (
                self.g.trajectory(flat, x[rows].repeat(each, 0)),
                self.f.system.trajectory(flat, s[rows].repeat(each, 0)),
            )
            sizes = self._sizes(*ends).reshape(n, each, span) * (steps[rows] >= self.washout)[:, None]
            best = sizes.reshape(n, -1).argmax(axis=1) // span
            u[rows[:, None], steps[rows]] = windows[np.arange(n), best]
            rows = rows[np.argsort(-sizes.max(axis=(1, 2)), kind="stable")[: max(2, 2 * n // 3)]]
        return u[rows]


def _diverse_best(errors: Array, states: Array, survivors: int, rng: np.random.Generator) -> np.ndarray:
    """The largest errors, with few from any one region of the state space, sorted from the largest."""
    order = np.argsort(-errors, kind="stable")
    directions = rng.standard_normal((states.shape[1], 2))
    cells = np.floor(np.nan_to_num(states[order]).clip(-9, 9) @ (directions * 12 / np.linalg.norm(directions, axis=0)))
    region = cells[:, 0] * 1024 + cells[:, 1]
    by_region = np.argsort(region, kind="stable")
    rank = np.empty(len(order), dtype=int)
    rank[by_region] = np.arange(len(order)) - np.searchsorted(region[by_region], region[by_region])
    rank[: survivors // 8] = 0
    return order[np.sort(np.argsort(rank, kind="stable")[:survivors])]


def _width(effort: float) -> int:
    return 64 * max(1, round(32 * effort))


def floats_to_search(g: System, f: System, T: int, effort: float) -> int:
    """What `worst_inputs` holds at its peak: the runs on its probes, or those of one round of polishing."""
    width = _width(effort)
    shapes = (width // 2, T), (width, _POLISHED_STEPS)
    return max(g.floats_to_run(n, t) + f.floats_to_run(n, t) + n * t * (2 * g.D + 2 * g.E) for n, t in shapes)


def worst_inputs(
    race: Race, T: int, effort: float, hint: Array | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Breed, probe, climb and mutate. The finalists' errors, from the largest down, and their inputs (n, T, E)."""
    width = _width(effort)
    pools = race.breed(T, width, hint, rng), probe_inputs(race.domain, width // 2, T, rng)
    bred = min(max(width // 64, 4), 16)
    starts = [u[np.argsort(-race.errors(u), kind="stable")[:n]] for u, n in zip(pools, (bred, 2 * bred), strict=True)]
    climbed, heights = race.ascend(np.concatenate(starts), max(2, round(6 * min(effort, 4))))
    u = climbed
    for _ in range(1 if effort < 1 else 2):  # The second pass spends all its trials on the two leaders.
        u = race.polish(u, width, rng)
    u, errors = race.ascend(u, max(2, round(8 * min(effort, 4))))
    order = np.argsort(-(errors := np.r_[errors, heights]), kind="stable")
    return errors[order], np.concatenate([u, climbed])[order]
