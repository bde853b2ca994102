"""The control of an approximation error: the same measurement, with zero as the output."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..measure.distance import Distance
from ..measure.filters import filter_distance
from ..measure.maps import sup_norm
from ..systems.arguments import Seed
from ..systems.domain import Domain
from ..systems.linear import constant_map
from ..systems.system import System


def zero_map_error(targets: Iterable[System], domain: Domain) -> float:
    """An error that the zero map really makes on one of these maps."""
    return max(sup_norm(g, domain, max_boxes=20_000).lower for g in targets)


def zero_filter_error(targets: Iterable[System], domain: Domain, T: float, rng: Seed, **options: Any) -> float:
    """An error that a zero output really makes on one of these filters. The options are `filter_distance`'s."""
    zero = constant_map(domain)
    return max(filter_distance(g, zero, domain, T, rng, effort=0.03, lemma_21=False, **options).lower for g in targets)


class Case(NamedTuple):
    """One setting of an experiment. `measured` is a number, or enclosures of which the largest counts."""

    measured: float | Sequence[Distance]
    bound: float
    control: float

    @property
    def lower(self) -> float:
        return max(gap.lower for gap in self.measured) if isinstance(self.measured, Sequence) else self.measured

    @property
    def upper(self) -> float:
        return max(gap.upper for gap in self.measured) if isinstance(self.measured, Sequence) else self.measured


def telling(cases: Sequence[Case]) -> Sequence[Case]:
    """The cases that a zero output would fail, and any that fail themselves. If there are none, all of them."""
    return [case for case in cases if case.control > case.bound or not case.lower <= case.bound] or cases


def shares(cases: Sequence[Case]) -> dict[str, Any]:
    """`Chapter.check`'s arguments in units of each case's bound: the worst measurement, and the weakest control."""
    enclosures = [gap / case.bound for case in cases if isinstance(case.measured, Sequence) for gap in case.measured]
    measured = enclosures or float(np.max([case.upper / case.bound for case in cases]))
    return {"measured": measured, "bound": 1, "control": min(case.control / case.bound for case in cases)}
