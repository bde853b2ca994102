"""The result of measuring a supremum."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..systems.arguments import positive
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.system import System


@dataclass(frozen=True, eq=False)
class Distance(Immutable):
    """An enclosure lower ≤ supremum ≤ upper, with a `witness` at which the distance is at least `lower`.

    Parameters
    ----------
    lower, upper : float
        The two ends.
    converged : bool
        False when the work budget ran out first. The enclosure is then wider than was asked for, and still true.
    witness : object
        A point (x, u) for maps, or an input (T, E) for filters.
    boxes : int
        How many boxes were examined.
    subject : str
        Identifies the two maps and the domain that `sup_distance` measured.

    Raises
    ------
    ValueError
        If lower > upper.
    """

    lower: float
    upper: float
    converged: bool
    witness: Any = field(repr=False)
    boxes: int = field(default=0, repr=False)
    subject: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise ValueError(f"An enclosure needs lower ≤ upper, but lower = {self.lower} and upper = {self.upper}.")

    def __truediv__(self, unit: float) -> "Distance":
        """The same enclosure in other units, such as shares of a bound. It is then no distance between maps."""
        return replace(self, lower=self.lower / positive("The divisor", unit), upper=self.upper / unit, subject="")


def subject_of(g: System, f: System, domain: Domain) -> str:
    """By their values, so that it outlives the objects, and fits their copies too."""
    return " ".join([*sorted([g._fingerprint, f._fingerprint]), domain._fingerprint])
