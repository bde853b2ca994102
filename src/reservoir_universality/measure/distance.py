"""The result of measuring a supremum."""

from dataclasses import dataclass, field
from typing import Any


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
