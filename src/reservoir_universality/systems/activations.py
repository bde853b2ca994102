"""The nonlinearities of a hidden layer. This is the only place where the paper's argument depends on them."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, positive, real
from .curves import LOGISTIC, LOGISTIC_CURVATURE, RELU, evaluate, register
from .immutable import Immutable


class Activation(Immutable):
    """What the constructions need to know of a hidden node: how it stands for a step, and how large it can be."""

    nodes_per_step: ClassVar[int]
    lipschitz: ClassVar[float]

    @property
    @abstractmethod
    def kind(self) -> int:
        """The number by which compiled code knows this function."""

    @property
    @abstractmethod
    def bias(self) -> float:
        """The error, over M, that no number of nodes removes."""

    @abstractmethod
    def limits(self, M: float) -> tuple[float, float, float]:
        """The largest |a|, ‖ω‖ and |d| of a node aφ(ω·z + d) in Propositions 10 and 11."""

    @abstractmethod
    def height(self, M: float) -> float:
        """The largest value of φ within those limits."""

    @abstractmethod
    def nodes_for(self, heights: Array, directions: Array, thresholds: Array, M: float, width: float) -> tuple:
        """a, ω and d of the nodes that stand for the steps heights · 1(directions·z > thresholds)."""

    def __call__(self, z: ArrayLike) -> Array:
        return evaluate(self.kind, real("z", z))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Activation) and (type(self), self.__getstate__()) == (
            type(other),
            other.__getstate__(),
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={x!r}' for name, x in self.__getstate__().items())})"


class ReLU(Activation):
    """ρ(z) = max(0, z), the default activation. Two of them make a ramp, which stands for a step."""

    kind, nodes_per_step, lipschitz, bias = RELU, 2, 1.0, 0.0

    def limits(self, M: float) -> tuple[float, float, float]:
        return 2 * math.sqrt(M), math.sqrt(M), 2 * math.sqrt(M)

    def height(self, M: float) -> float:
        return 4 * math.sqrt(M)

    def nodes_for(self, heights: Array, directions: Array, thresholds: Array, M: float, width: float) -> tuple:
        root, sides = math.sqrt(M), np.array([1.0, -1.0])
        d = root * (sides * width / 2 - thresholds[:, None])
        return np.outer(heights / (width * root), sides), np.repeat(root * directions, 2, axis=0), d


class Sigmoid(Activation):
    """A function σ that rises monotonically from 0 to 1, with the steepness Λ of Proposition 11.

    To add one, subclass this with σ as `value`, σ′ as `slope`, and upper bounds for σ′ and |σ″| as `lipschitz` and
    `curvature`. Numba compiles the two functions, so write each as a static method of one number, with `math` alone.
    Certified results rest on the two bounds, which are tried on a grid at first use.

    Parameters
    ----------
    Lambda : float
        The steepness Λ. It bounds the weights that `approximate` and `Covering` use, and σ does not depend on it.

    Raises
    ------
    ValueError
        If Λ is not positive, or at first use, if the grid contradicts what the subclass claims.

    Examples
    --------
    >>> import math
    >>> import reservoir_universality as ru
    >>> class Arctan(ru.Sigmoid):
    ...     lipschitz, curvature = 1 / math.pi, 0.21
    ...     value = staticmethod(lambda z: 0.5 + math.atan(z) / math.pi)
    ...     slope = staticmethod(lambda z: 1 / (math.pi * (1 + z * z)))
    ...
    >>> round(Arctan(Lambda=100).delta, 4)
    0.0357
    """

    Lambda: float
    curvature: ClassVar[float]
    nodes_per_step = 1

    def __init__(self, Lambda: float) -> None:
        self.Lambda = positive("Lambda", Lambda)
        for bound in ("lipschitz", "curvature"):
            positive(f"{type(self).__name__}.{bound}", getattr(self, bound, None))  # type: ignore[arg-type]

    @staticmethod
    @abstractmethod
    def value(z: float) -> float:
        """σ(z)."""

    @staticmethod
    @abstractmethod
    def slope(z: float) -> float:
        """σ′(z)."""

    @property
    def kind(self) -> int:
        return register(type(self).__name__, type(self).value, type(self).slope, self.lipschitz, self.curvature)

    @cached_property
    def delta(self) -> float:
        """δ(Λ), the area between σ(Λz) and the unit step on [−1, 1] (Section 7.3)."""
        from scipy.integrate import quad

        cuts = [2.0**k for k in range(-10, math.ceil(math.log2(self.Lambda)))]
        area, error = quad(lambda z: 1 + self(-z) - self(z), 0, self.Lambda, points=cuts, limit=50 + 4 * len(cuts))
        return (area + error) / self.Lambda

    @property
    def bias(self) -> float:
        return 4 * self.delta

    def limits(self, M: float) -> tuple[float, float, float]:
        return 2 * M, self.Lambda, self.Lambda

    def height(self, M: float) -> float:
        return 1.0

    def nodes_for(self, heights: Array, directions: Array, thresholds: Array, M: float, width: float) -> tuple:
        return heights, self.Lambda * directions, -self.Lambda * thresholds


class Logistic(Sigmoid):
    """The sigmoid σ(z) = 1 / (1 + exp(−z)), which is (1 + tanh(z / 2)) / 2. It has the fastest kernels.

    Parameters
    ----------
    Lambda : float
        The steepness Λ. It bounds the weights that `approximate` and `Covering` use, and σ does not depend on it.

    Raises
    ------
    ValueError
        If Λ is not positive.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> round(ru.Logistic(Lambda=100).delta, 5)
    0.01386
    """

    kind, lipschitz, curvature = LOGISTIC, 0.25, LOGISTIC_CURVATURE

    @staticmethod
    def value(z: float) -> float:
        return (1 + math.tanh(z / 2)) / 2

    @staticmethod
    def slope(z: float) -> float:
        return (1 - math.tanh(z / 2) ** 2) / 4

    @cached_property
    def delta(self) -> float:
        return -2 * math.log1p(math.expm1(-self.Lambda) / 2) / self.Lambda


class NormalCDF(Sigmoid):
    """The sigmoid σ(z) = Φ(z), the distribution function of the standard normal law.

    Parameters
    ----------
    Lambda : float
        The steepness Λ. It bounds the weights that `approximate` and `Covering` use, and σ does not depend on it.

    Raises
    ------
    ValueError
        If Λ is not positive.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> round(ru.NormalCDF(Lambda=100).delta, 5)  # √(2/π) / Λ
    0.00798
    """

    lipschitz, curvature = 0.39895, 0.24198  # 1 / √(2π) and 1 / √(2πe), rounded up

    @staticmethod
    def value(z: float) -> float:
        return math.erfc(-z / math.sqrt(2)) / 2

    @staticmethod
    def slope(z: float) -> float:
        return math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def as_activation(activation: Activation | None) -> Activation:
    if activation is None:
        return ReLU()
    if not isinstance(activation, Activation):
        raise ValueError(f"activation must be ReLU() or a sigmoid such as Logistic(Lambda), but it is {activation!r}.")
    return activation
