"""Members of a target class, for trying a statement that is about all of them."""

import numpy as np

from .arguments import Array, Seed, count, require_kind, require_memory
from .domain import norm
from .gaussians import GaussianSystem
from .linear import LinearSystem
from .sinusoids import SinusoidSystem
from .targets import TARGET_FLOATS, Target, TargetClass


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
    return [_stretched(G, normal((D, terms)), normal((terms, Q)), rng.uniform(0, 2 * np.pi, terms)) for _ in range(n)]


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
    D, E, each, zeros = domain.D, domain.E, np.eye(domain.D), np.zeros(domain.D)
    coupled = np.hstack([np.roll(each, 1, axis=1), np.ones((D, E))])
    slope = min(G.L, G.P / domain.S, _for_the_state(G) / domain.S)
    drive = LinearSystem(domain, 0 * each, np.ones((D, E)))
    gain = min((G.P - slope * domain.S) / drive.P, (G.M - slope * domain.S) / drive.M) if E else 0.0
    bump = GaussianSystem(domain, np.ones((D, 1)), [0.3 * domain.radii], [0.7 * domain.S])
    height = min(G.M / bump.M, G.L / bump.L, G.P / bump.P)
    return {
        "one sine": _stretched(G, each, coupled, zeros),
        "one cosine": _stretched(G, each, coupled, zeros + np.pi / 2),
        "alternating": _stretched(G, -each, coupled, zeros),
        "fast ripple": _stretched(TargetClass(domain, G.M, G.L, G.P / 10), each, coupled, zeros),
        "memoryless": _stretched(TargetClass(domain, G.M, 0.0, G.P), each, coupled, zeros),
        "linear": LinearSystem(domain, slope * each, np.full((D, E), gain)),
        "constant": LinearSystem(domain, 0 * each, np.zeros((D, E)), zeros + min(G.M, G.P / D ** (1 / domain.p))),
        "bump": GaussianSystem(domain, np.full((D, 1), height), bump.centres, bump.widths),
    }


def _for_the_state(G: TargetClass) -> float:
    """The part of M that the state may use. With all of it, a member would ignore its input."""
    return G.M * (0.9 if G.domain.E else 1.0)


def _stretched(G: TargetClass, amplitudes: Array, frequencies: Array, phases: Array) -> SinusoidSystem:
    """Scale the amplitudes to P, then the state's frequencies to L, then the input's to what is left of M."""
    domain, totals = G.domain, np.abs(amplitudes).sum(axis=1)
    amplitudes = amplitudes * min(G.P / domain.norm(totals), G.M / totals.max())
    if not amplitudes.any():
        return SinusoidSystem(domain, amplitudes, frequencies, phases)
    in_state, in_input = np.split(frequencies, [domain.D], axis=1)
    by_state, by_input = (np.abs(amplitudes) @ norm(part, domain.q) for part in (in_state, in_input))
    state_scale = min(G.L / domain.norm(by_state), _for_the_state(G) / domain.S / by_state.max())
    left = np.maximum(G.M - state_scale * domain.S * by_state, 0.0)
    input_scale = np.min(left / by_input / domain.I) if domain.E else 0.0
    return SinusoidSystem(domain, amplitudes, np.hstack([state_scale * in_state, input_scale * in_input]), phases)
