"""Choose N, Γ and the order from a wanted error, or from N."""

import math

from numpy.typing import ArrayLike

from ..systems.activations import Logistic, Sigmoid
from ..systems.arguments import count, positive, require_kind
from ..systems.digits import UpperBound
from ..systems.targets import TargetClass
from .bounds import allowed_map_error, map_error_bound, smallest_N, smallest_order
from .universal import UniversalReservoir

# N grows with the inverse square of its share of the error, and the size only with the logarithm of the others'.
_GRID_SHARE, _MEMORY_SHARE = 0.1, 0.1


def _kind(sigmoid: object) -> type[Sigmoid] | None:
    if isinstance(sigmoid, type) and issubclass(sigmoid, Sigmoid):
        return sigmoid
    if sigmoid not in (None, False, True):
        raise ValueError(f"sigmoid must be True, False or a class such as NormalCDF, but it is {sigmoid!r}.")
    return Logistic if sigmoid else None


def reservoir_for(
    G: TargetClass,
    epsilon: float,
    T: int | None = None,
    *,
    sigmoid: bool | type[Sigmoid] | None = False,
    x_init: ArrayLike | None = None,
) -> UniversalReservoir:
    """A reservoir whose worst error over G is at most ε: Theorem 25's for T steps, or Theorem 41's without T.

    A cascade spends a tenth of ε on its finite memory, and Γ takes a tenth of the error between maps.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    epsilon : float
        The error ε to guarantee.
    T : int, optional
        The length of the inputs. Leave it out for inputs of any length.
    sigmoid : bool or a class of sigmoids
        True for the logistic function, or a class such as `NormalCDF`. It gets Section 7.3's Λ = √N.
    x_init : array_like, optional
        Where the targets and the components start. It is 0 by default.

    Returns
    -------
    UniversalReservoir
        Its `error_bound` is at most ε.

    Raises
    ------
    HypothesisError
        If L ≥ 1, and there is no T.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> R = ru.reservoir_for(ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8), epsilon=0.45)
    >>> R.N, R.order, R.error_bound() <= 0.45
    (4715, 8, True)
    """
    require_kind("G", G, TargetClass)
    epsilon, order = positive("epsilon", epsilon), None
    if T is None:
        G.require_contraction("Theorem 41")
        T = order = smallest_order(G.domain.S, G.L, _MEMORY_SHARE * epsilon)
        epsilon *= 1 - _MEMORY_SHARE
    allowed = allowed_map_error(G, epsilon, T) * (1 - 1e-12)
    kind = _kind(sigmoid)
    N = smallest_N(G.domain, G.M, (1 - _GRID_SHARE) * allowed, kind)
    activation = kind(math.sqrt(N)) if kind else None
    return UniversalReservoir(G, N, _GRID_SHARE * allowed, order, activation=activation, x_init=x_init)


def balanced_cascade(
    G: TargetClass, N: int, scale: float, *, sigmoid: bool | type[Sigmoid] | None = False
) -> UniversalReservoir:
    """Proposition 45's cascade: Γ = scale / √N, and the least order T ≥ 1 with Lᵀ ≤ 1 / √N.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    scale : float
        Γ·√N.
    sigmoid : bool or a class of sigmoids
        True for the logistic function, or a class such as `NormalCDF`. It gets Section 7.3's Λ = √N.

    Returns
    -------
    UniversalReservoir
        With that Γ and order.

    Raises
    ------
    HypothesisError
        If L ≥ 1.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> R = ru.balanced_cascade(ru.TargetClass(ru.Domain(), M=2.0, L=0.6, P=0.8), N=4096, scale=1.28)
    >>> R.Gamma, R.order
    (0.02, 9)
    """
    require_kind("G", G, TargetClass)
    G.require_contraction("Proposition 45")
    root, kind = math.sqrt(count("N", N)), _kind(sigmoid)
    order, activation = smallest_order(0.5, G.L, 1 / root), kind(root) if kind else None
    return UniversalReservoir(G, N, positive("scale", scale) / root, order, activation=activation)


def rate_constant(G: TargetClass, scale: float) -> float:
    """A constant C with which `balanced_cascade`'s error is at most C / √N for ReLUs: Proposition 45(i).

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    scale : float
        Γ·√N.

    Returns
    -------
    float
        C.

    Raises
    ------
    HypothesisError
        If L ≥ 1.
    """
    require_kind("G", G, TargetClass)
    G.require_contraction("Proposition 45")
    return UpperBound(2 * G.domain.S + (map_error_bound(G.domain, G.M, 1) + positive("scale", scale)) / (1 - G.L))


def log10_nodes_bound(G: TargetClass, N: int) -> float:
    """The logarithm of N^(12D(D+E+2)N + 3D + 2), Proposition 45(ii)'s order for the number of hidden nodes.

    Parameters
    ----------
    G : TargetClass
        The class of targets.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.

    Returns
    -------
    float
        The logarithm to base 10.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.
    """
    require_kind("G", G, TargetClass)
    D = G.domain.D
    return UpperBound((12 * D * (G.domain.Q + 2) * N + 3 * D + 2) * math.log10(count("N", N)))


def nodes_bound_start(G: TargetClass, scale: float) -> int:
    """A power of two from which on `balanced_cascade` has no more nodes than `log10_nodes_bound` says.

    That bound rounds Lemma 33's base up to N³, and 4DTN up to N². The book's lattice raises the base at most
    max(D, E) times.
    """
    D, E, N = G.domain.D, G.domain.E, 8
    base = 160 * G.M * D ** (1 / G.domain.p) * max(D, E) / scale
    while base * N**1.5 + 1 > N**3 or 4 * D * (1 + math.log(N) / (-2 * math.log(max(G.L, 1e-300)))) > N:
        N *= 2
    return N
