"""The nonlinearities of a hidden layer."""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from .arguments import positive
from .immutable import Immutable

# Plain integers, because compiled code branches on them.
RELU, LOGISTIC, SINE, LINEAR = range(4)


@dataclass(frozen=True)
class ReLU(Immutable):
    """ρ(z) = max(0, z), the default activation."""

    kind: ClassVar[int] = RELU


@dataclass(frozen=True)
class Logistic(Immutable):
    """The sigmoid σ(z) = 1 / (1 + exp(−z)), with the steepness Λ of Proposition 11.

    Λ bounds the weights that `approximate` and `Covering` use; σ itself does not depend on it.

    >>> round(Logistic(Lambda=100).delta, 5)
    0.01386
    """

    Lambda: float
    kind: ClassVar[int] = LOGISTIC
    lipschitz: ClassVar[float] = 0.25

    def __post_init__(self) -> None:
        self._set(Lambda=positive("Lambda", self.Lambda))

    @property
    def delta(self) -> float:
        """δ(Λ), the area between σ(Λz) and the unit step on [−1, 1] (Section 7.3)."""
        return -2 * math.log1p(math.expm1(-self.Lambda) / 2) / self.Lambda


Activation: TypeAlias = ReLU | Logistic


def as_activation(activation: Activation | None) -> Activation:
    if activation is None:
        return ReLU()
    if not isinstance(activation, Activation):
        raise ValueError(f"activation must be ReLU() or Logistic(Lambda), but it is {activation!r}.")
    return activation
