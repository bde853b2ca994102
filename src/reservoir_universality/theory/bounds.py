"""The paper's bounds as formulas, with an explicit value for its constant κ."""

import math

from ..measure.filters import filter_error_bound
from ..systems.activations import Activation, Sigmoid, as_activation
from ..systems.arguments import HypothesisError, count, nonnegative, positive, require_kind
from ..systems.domain import Domain
from ..systems.targets import TargetClass

KAPPA = 3.6
"""A value that serves in Propositions 10 and 11. The paper only shows that one exists; the book proves this one."""


def scalar_error_bound(Q: int, M: float, N: int, activation: Activation | None = None) -> float:
    """Proposition 10's κ√Q·M/√N, or Proposition 11's M·(4δ(Λ) + κ√Q/√N) for a sigmoid.

    Parameters
    ----------
    Q : int
        The number of arguments, D + E.
    M : float
        The bound for the Barron constant.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.

    Returns
    -------
    float
        The bound for one output.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.scalar_error_bound(Q=4, M=1.0, N=100)
    0.72
    """
    bias = as_activation(activation).bias
    return positive("M", M) * (bias + KAPPA * math.sqrt(count("Q", Q)) / math.sqrt(count("N", N)))


def map_error_bound(domain: Domain, M: float, N: int, activation: Activation | None = None) -> float:
    """Lemma 18: D^(1/p) times the bound for one output. Adding Γ gives Lemma 35's p(N, Γ).

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    M : float
        The bound for the Barron constant.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.

    Returns
    -------
    float
        The bound for ‖g − f‖.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    """
    require_kind("domain", domain, Domain)
    return domain.D ** (1 / domain.p) * scalar_error_bound(domain.Q, M, N, activation)


def tail_bound(M: float, N: int, excess: float) -> float:
    """The chance, at most, that one output's error passes its mean by more than `excess`: exp(−0.88·N·excess²/M²).

    It comes from the book's proof of κ. Since the mean is at most `scalar_error_bound`, it serves for that too.

    Parameters
    ----------
    M : float
        The bound for the Barron constant.
    N : int
        The steps of each sign.
    excess : float
        At least 0.

    Returns
    -------
    float
        The bound for the probability.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> round(ru.tail_bound(M=2.0, N=4096, excess=0.1), 5)
    0.00012
    """
    share = nonnegative("excess", excess) / positive("M", M)
    return math.exp(-0.88 * count("N", N) * share * share)


def smallest_N(domain: Domain, M: float, error: float, activation: Activation | type[Sigmoid] | None = None) -> int:
    """The least N for which `map_error_bound` is at most `error`.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    M : float
        The bound for the Barron constant.
    error : float
        The error to reach between maps.
    activation : ReLU, Sigmoid or a class of sigmoids, optional
        The ReLU by default. A class, such as `Logistic`, gets Section 7.3's Λ = √N.

    Returns
    -------
    int
        That N.

    Raises
    ------
    HypothesisError
        If a sigmoid's bias alone exceeds the error.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.smallest_N(ru.Domain(), M=2.0, error=0.18)
    3200
    >>> ru.smallest_N(ru.Domain(), M=2.0, error=0.18, activation=ru.Logistic)
    13967
    """
    if isinstance(activation, type) and issubclass(activation, Sigmoid):
        # Λ·δ(Λ) grows with Λ, so each guess is still too small or right.
        N, guess = 0, smallest_N(domain, M, error)
        while guess > N:
            N = guess
            guess = _steps_for(math.sqrt(N) * map_error_bound(domain, M, N, activation(math.sqrt(N))), error)
        return N
    activation = as_activation(activation)
    sampling = map_error_bound(domain, M, 1)
    bias = map_error_bound(domain, M, 1, activation) - sampling
    if positive("error", error) <= bias:
        raise HypothesisError(f"No N reaches {error:.4g}: the sigmoid alone costs {bias:.4g}. Raise Λ.")
    return _steps_for(sampling, error - bias)


def _steps_for(constant: float, error: float) -> int:
    """The least N with constant / √N ≤ error."""
    if constant / error > 1e150:
        raise ValueError(f"An error of {error:.4g} needs an N above 1e300. Ask for a larger one.")
    return max(1, math.ceil((constant / error) ** 2 * (1 - 1e-14)))


def memory_error_bound(S: float, L: float, order: int) -> float:
    """Lemma 43: a cascade of this order is within 2S·L^order of a contraction's left-infinite filter.

    Parameters
    ----------
    S, L : float
        The radius of the states' ball, and the Lipschitz constant.
    order : int
        The number of stages.

    Returns
    -------
    float
        2S·L^order.

    Raises
    ------
    HypothesisError
        If L ≥ 1.
    """
    if not 0 <= L < 1:
        raise HypothesisError(f"Lemma 43 needs a contraction, L < 1 (Definition 39), but L = {L:.4g}. Lower L.")
    return 2 * positive("S", S) * L ** count("order", order)


def smallest_order(S: float, L: float, error: float) -> int:
    """The least order for which `memory_error_bound` is at most `error`.

    Parameters
    ----------
    S, L : float
        The radius of the states' ball, and the Lipschitz constant.
    error : float
        The error to reach.

    Returns
    -------
    int
        That order, at least 1.

    Raises
    ------
    HypothesisError
        If L ≥ 1.
    """
    if memory_error_bound(S, L, 1) <= positive("error", error):
        return 1
    return math.ceil((math.log(error) - math.log(2 * S)) / math.log(L))


def allowed_map_error(G: TargetClass, epsilon: float, T: int) -> float:
    """The largest error between maps for which Lemma 21 applies and promises ε over T steps.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    epsilon : float
        The error ε to guarantee.
    T : int
        The length of the inputs.

    Returns
    -------
    float
        At most S − P.

    Raises
    ------
    ValueError
        If L > 1 and T is so large that the error underflows.
    """
    require_kind("G", G, TargetClass)
    allowed = min(G.margin, positive("epsilon", epsilon) / filter_error_bound(1.0, G.L, T))
    if allowed < 1e-100 * G.M:
        raise ValueError(f"With L = {G.L:g} and T = {T}, ε = {epsilon:g} needs a map error below 1e-100·M. Shorten T.")
    return allowed
