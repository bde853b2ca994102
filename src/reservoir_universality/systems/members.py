"""Members of a target class, for trying a statement that is about all of them."""

import numpy as np

from .arguments import Array, Seed, count, require_kind, require_memory
from .domain import norm
from .gaussians import GaussianSystem
from .linear import LinearSystem, constant_map
from .sinusoids import SinusoidSystem, sinusoid_systems
from .targets import TARGET_FLOATS, Target, TargetClass

_BATCH = 2**12  # Numbers in the members that are made together.


def random_members(G: TargetClass, n: int, rng: Seed = None, *, terms: int = 4) -> list[SinusoidSystem]:
    """n random sums of `terms` sinusoids, scaled up until the triangle inequality reaches G's P, L and M.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    n : int
        How many.
    rng : int or Generator, optional
        The source of randomness.
    terms : int
        The sinusoids in each.

    Returns
    -------
    list of SinusoidSystem
        Members of G.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    TooLargeError
        If it needs more than 8 GiB.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> G = ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8)
    >>> all(g in G for g in ru.random_members(G, 10, rng=0))
    True
    """
    require_kind("G", G, TargetClass)
    rng, terms = np.random.default_rng(rng), count("terms", terms)
    n, normal, D, Q = count("n", n), rng.standard_normal, G.domain.D, G.domain.Q
    require_memory(f"A list of {n:,} targets", (n + 2) * (2 * terms * (D + Q + 1) + TARGET_FLOATS) + 2 * D**2)
    members: list[SinusoidSystem] = []
    while size := min(n - len(members), 1 + _BATCH // (terms * Q + D * D)):
        draws = [(normal((D, terms)), normal((terms, Q)), rng.uniform(0, 2 * np.pi, terms)) for _ in range(size)]
        members += _stretched(G, *map(np.array, zip(*draws, strict=True)))
    return members


def extreme_members(G: TargetClass) -> dict[str, Target]:
    """Named members at the edges of the class, each of which spends its constants in a different way.

    Parameters
    ----------
    G : TargetClass
        The class of targets.

    Returns
    -------
    dict of Target
        By name, such as "one sine".

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.extreme_members(ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8))["one sine"]
    SinusoidSystem(D=1, E=1, M=2, L=0.6, P=0.8)
    """
    require_kind("G", G, TargetClass)
    domain = G.domain
    require_memory(f"The extreme members for D = {domain.D:,}", 32 * domain.D * domain.Q)
    D, E, each = domain.D, domain.E, np.eye(domain.D)
    coupled = np.hstack([np.roll(each, 1, axis=1), np.ones((D, E))])
    slope = min(G.L, _for_the_state(G) * min(G.M, G.P) / domain.S)
    drive = LinearSystem(domain, 0 * each, np.ones((D, E)))
    gain = min((G.P - slope * domain.S) / drive.P, (G.M - slope * domain.S) / drive.M) if E else 0.0
    bump = GaussianSystem(domain, np.ones((D, 1)), [0.3 * domain.radii], [0.7 * domain.S])
    height = min(G.M / bump.M, G.L / bump.L, G.P / bump.P)

    def sine(within: TargetClass, sign: float = 1.0, phase: float = 0.0) -> SinusoidSystem:
        return _stretched(within, sign * each[None], coupled[None], np.full((1, D), phase))[0]

    return {
        "one sine": sine(G),
        "one cosine": sine(G, phase=np.pi / 2),
        "alternating": sine(G, sign=-1.0),
        "fast ripple": sine(TargetClass(domain, G.M, G.L, G.P / 10)),
        "memoryless": sine(TargetClass(domain, G.M, 0.0, G.P)),
        "linear": LinearSystem(domain, slope * each, np.full((D, E), gain)),
        "constant": constant_map(domain, min(G.M, G.P / D ** (1 / domain.p))),
        "bump": GaussianSystem(domain, np.full((D, 1), height), bump.centres, bump.widths),
    }


def _for_the_state(G: TargetClass) -> float:
    """The share of M, or of a linear map's P, that the state may use. With all, a member would ignore its input."""
    return 0.9 if G.domain.E else 1.0


def _stretched(G: TargetClass, amplitudes: Array, frequencies: Array, phases: Array) -> list[SinusoidSystem]:
    """For each of a stack, scale the amplitudes to P, the state's frequencies to L, and the input's to fill M."""
    domain, totals = G.domain, np.abs(amplitudes).sum(axis=2)
    amplitudes = amplitudes * np.minimum(G.P / domain.norm(totals), G.M / totals.max(axis=1))[:, None, None]
    if amplitudes.any():
        parts = np.split(frequencies, [domain.D], axis=2)
        by_state, by_input = ((np.abs(amplitudes) @ norm(part, domain.q)[..., None])[..., 0] for part in parts)
        room = _for_the_state(G) * G.M / domain.S
        state_scale = np.minimum(G.L / domain.norm(by_state), room / by_state.max(axis=1))
        left = np.maximum(G.M - state_scale[:, None] * domain.S * by_state, 0.0)
        input_scale = np.min(left / by_input / domain.I, axis=1) if domain.E else state_scale
        frequencies = frequencies * np.column_stack([state_scale, input_scale]).repeat([domain.D, domain.E], 1)[:, None]
    return sinusoid_systems(domain, amplitudes, frequencies, phases)
