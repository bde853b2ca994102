"""The paper's bounds as formulas, with an explicit value for its constant κ."""

import math
from collections.abc import Callable

from ..measure.filters import filter_error_bound
from ..systems.activations import Activation, Sigmoid, as_activation
from ..systems.arguments import HypothesisError, count, nonnegative, positive, require_kind
from ..systems.digits import LowerBound, UpperBound
from ..systems.domain import Domain
from ..systems.targets import TargetClass

KAPPA = 3.6
"""A value that serves in Propositions 10 and 11. The paper only shows that one exists; the book proves this one."""

_LARGEST_N = 10**300
_LAST_DIGITS = 5e-15  # A bound that is 0.18 on paper may be 0.18000000000000002 in float64.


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
    return UpperBound(positive("M", M) * (bias + KAPPA * math.sqrt(count("Q", Q)) / math.sqrt(count("N", N))))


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
    return UpperBound(domain.D ** (1 / domain.p) * scalar_error_bound(domain.Q, M, N, activation))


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
    return UpperBound(math.exp(-0.88 * count("N", N) * share * share))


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
            guess = _steps_for(math.sqrt(N) * map_error_bound(domain, M, N, activation(math.sqrt(N))), 0.0, error)
        return N
    bias = map_error_bound(domain, M, _LARGEST_N, activation) if as_activation(activation).bias else 0.0
    if positive("error", error) <= bias:
        raise HypothesisError(f"No N reaches {error:.4g}: the sigmoid alone costs {bias:.4g}. Raise Λ.")
    return _steps_for(map_error_bound(domain, M, 1), bias, error)


def _steps_for(constant: float, bias: float, error: float) -> int:
    """The least N with bias + constant / √N ≤ error, up to rounding."""

    def is_enough(N: int) -> bool:
        return bias + constant / math.sqrt(N) <= error * (1 + _LAST_DIGITS)

    if not is_enough(_LARGEST_N):
        raise ValueError(f"An error of {error:.4g} needs an N above 1e300. Ask for a larger one.")
    return _least(is_enough)


def _least(is_enough: Callable[[int], bool]) -> int:
    """The least n ≥ 1 that is enough, by doubling and bisection. Every larger n must be enough too.

    Solving a bound's formula for n would be off by one wherever rounding carries the solution past a whole number.
    """
    too_small, enough = 0, 1
    while not is_enough(enough):
        too_small, enough = enough, 2 * enough
    while enough - too_small > 1:
        middle = (too_small + enough) // 2
        if is_enough(middle):
            enough = middle
        else:
            too_small = middle
    return enough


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
    return UpperBound(2 * positive("S", S) * L ** count("order", order))


def smallest_order(S: float, L: float, error: float) -> int:
    """The least order for which `memory_error_bound` is at most `error`, up to rounding in the 15th digit.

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
    error = positive("error", error)
    return _least(lambda order: memory_error_bound(S, L, order) <= error * (1 + _LAST_DIGITS))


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
    return LowerBound(allowed)
