"""What would mend a refusal. Each piece of advice is tried before it is given."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .model import Box, Model
from .obstacles import LastingMemory, Obstacle
from .plan import make_plan

_QUICK, _SLOW = 6, 12  # Up to these D + E, a try takes about a second, and about ten.
_MAX_CALLS = 4_000_000  # Of the reader's functions, after which no more is tried.
_MARGIN = 5  # On N, so that advice rests on no lucky draw, and is cheap to follow.


class _Change(NamedTuple):
    words: str
    model: Model
    epsilon: float | None
    T: float


def advice_for(obstacle: Obstacle, model: Model, epsilon: float | None, T: float) -> str:
    """The first change that serves. It must guarantee more than the output's range alone would."""
    if model.domain.Q > _SLOW:
        return ""
    horizons, shares = ((50, 20, 5, 2, 1), (0.7, 0.4, 0.2)) if model.domain.Q <= _QUICK else ((5,), (0.2,))
    shorter = [_Change(f"T={steps}", model, epsilon, steps) for steps in horizons if steps < T]
    looser, narrower = _looser(obstacle, model, T), _narrower(model, epsilon, T, shares)
    for change in [*shorter, *narrower] if isinstance(obstacle, LastingMemory) else [*looser, *narrower, *shorter]:
        if model.progress.n > _MAX_CALLS:
            return ""
        model.progress.set_postfix_str(f"refused; trying {change.words}", refresh=False)
        try:
            plan = make_plan(*change[1:])
        except ValueError:
            continue
        is_telling = change.epsilon == epsilon or plan.epsilon < np.ptp(plan.survey.ranges, axis=1).max() / 2
        if is_telling and _MARGIN * plan.least_N <= plan.largest_N:
            return f" Pass {change.words}, which was tried and serves."
    return " None of the shorter horizons and narrower inputs that were tried serves either."


def _looser(obstacle: Obstacle, model: Model, T: float) -> Iterator[_Change]:
    if obstacle.epsilon is not None and math.isfinite(obstacle.epsilon):
        for epsilon in (float(f"{factor * obstacle.epsilon:.1g}") for factor in (1.3, 4, 12, 40)):
            yield _Change(f"epsilon={epsilon:g}", model, epsilon, T)


def _narrower(model: Model, epsilon: float | None, T: float, shares: tuple[float, ...]) -> Iterator[_Change]:
    widths = (model.box.high - model.box.low).tolist()
    for share in shares if any(widths) else ():
        ends = model.box.unscaled(np.outer([-share, share], np.ones(len(widths)))).T.tolist()
        places = [2 - math.floor(math.log10(share * width)) if width else 99 for width in widths]
        box = Box.of([[round(end, digits) for end in pair] for pair, digits in zip(ends, places, strict=True)])
        yield _Change(f"inputs={box}", replace(model, box=box), epsilon, T)
