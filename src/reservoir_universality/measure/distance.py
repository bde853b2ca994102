"""The result of measuring a supremum."""

from dataclasses import dataclass, replace
from typing import Any

from ..systems.arguments import positive
from ..systems.digits import LowerBound, UpperBound
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.system import System


@dataclass(frozen=True, eq=False, repr=False)
class Distance(Immutable):
    """An enclosure lower ≤ supremum ≤ upper, with a `witness` at which the distance is at least `lower`.

    Parameters
    ----------
    lower, upper : float
        The two ends. In a format such as ``f"{upper:.2f}"``, `upper` is rounded up and `lower` down.
    converged : bool
        False when the work budget ran out first. The enclosure is then wider than was asked for, and still true.
    witness : object
        A point (x, u) for maps, or an input (T, E) for filters.
    boxes : int
        How many boxes were examined.
    subject : str
        Identifies the two maps and the domain that `sup_distance` measured.
    reason : str
        Why `upper` is infinite, and what would give a finite one. It is empty otherwise.

    Raises
    ------
    ValueError
        If lower > upper.
    """

    lower: float
    upper: float
    converged: bool
    witness: Any
    boxes: int = 0
    subject: str = ""
    reason: str = ""

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise ValueError(f"An enclosure needs lower ≤ upper, but lower = {self.lower} and upper = {self.upper}.")
        self._set(lower=LowerBound(self.lower), upper=UpperBound(self.upper))

    def __repr__(self) -> str:
        reason = f", reason={self.reason!r}" if self.reason else ""
        return f"Distance(lower={self.lower}, upper={self.upper}, converged={self.converged}{reason})"

    def __truediv__(self, unit: float) -> "Distance":
        """The same enclosure in other units, such as shares of a bound. It is then no distance between maps."""
        return replace(self, lower=self.lower / positive("The divisor", unit), upper=self.upper / unit, subject="")


def subject_of(g: System, f: System, domain: Domain) -> str:
    """By their values, so that it outlives the objects, and fits their copies too."""
    return " ".join([*sorted([g._fingerprint, f._fingerprint]), domain._fingerprint])
