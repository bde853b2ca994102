"""The result of measuring a supremum."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..systems.arguments import positive


@dataclass(frozen=True, eq=False)
class Distance:
    """An enclosure lower ≤ supremum ≤ upper, with a `witness` at which the distance is at least `lower`.

    `converged` is false when the work budget ran out first. The enclosure is then wider than was asked
    for, and still true. `boxes` counts the boxes that branch and bound examined.
    """

    lower: float
    upper: float
    converged: bool
    witness: Any = field(repr=False)
    boxes: int = field(default=0, repr=False)

    def __truediv__(self, unit: float) -> "Distance":
        """The same enclosure in other units, such as shares of a bound."""
        return replace(self, lower=self.lower / positive("The divisor", unit), upper=self.upper / unit)
