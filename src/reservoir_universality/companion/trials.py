"""Put a theorem about filters to many targets, and to classes from all over its range."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..measure.distance import Distance
from ..measure.filters import filter_distance
from ..systems.domain import Domain
from ..systems.members import extreme_members, random_members
from ..systems.simulation import run
from ..systems.system import Reservoir
from ..systems.targets import Target, TargetClass
from ..theory.barron import approximate
from ..theory.universal import UniversalReservoir
from .chapter import Chapter
from .choices import evidence_on
from .controls import Case, shares, zero_filter_error
from .formatting import format_number

_FEW_BOXES = 50_000
_EXTREMES, _RANDOM = ("one sine", "alternating", "linear"), 2


class Setting(NamedTuple):
    """A class, with the length of the inputs and the start that all its targets share."""

    name: str
    G: TargetClass
    T: int
    x_init: tuple[float, ...]


SETTINGS = (
    Setting("Start off centre", TargetClass(Domain(S=2, I=0.5), M=3, L=0.5, P=1.5), 12, (1.8,)),
    Setting("No contraction", TargetClass(Domain(S=0.5, I=3), M=0.9, L=1.3, P=0.4), 4, (0,)),
    Setting("Two inputs", TargetClass(Domain(E=2, I=2, p=2), M=1.5, L=0.5, P=0.8), 12, (0,)),
    Setting("Two states", TargetClass(Domain(D=2, S=3, p=1), M=2, L=0.4, P=2.4), 12, (1, -1.5)),
    Setting("Two of each", TargetClass(Domain(D=2, E=2, I=0.5, p=3), M=1.2, L=0.4, P=0.8), 12, (0, 0)),
)


def true_error(
    g: Target, f: Reservoir, T: float, rng: np.random.Generator, bound: float, tight: bool = False, **options: Any
) -> Distance:
    """`filter_distance` on g's domain, never through Lemma 21. In many dimensions it only searches.

    It spends a small budget, and larger ones only while the verdict against `bound` is open. If `tight`, it aims
    at a tenth where that comes cheaply, which is with one state and one input.
    """
    own = np.random.default_rng(rng.integers(2**63))  # Rounding can decide how often it tries, and so what it draws.
    measure = partial(filter_distance, g, f, g.domain, T, own, lemma_21=False, **options)
    if evidence_on(g.domain) == "searched":
        return measure()
    first = (0.1, 4 * _FEW_BOXES) if tight and g.domain.Q == 2 else (0.25, _FEW_BOXES)
    for rtol, boxes in (first, (0.1, 6 * _FEW_BOXES), (0.1, None)):
        error = measure(effort=0.125, rtol=rtol, max_boxes=boxes)
        if not error.lower <= bound < error.upper:
            break
    return error


def serve(
    R: UniversalReservoir,
    targets: Sequence[Target],
    T: float,
    rng: np.random.Generator,
    bound: float,
    tight: bool = False,
) -> list[Distance]:
    """Each target's true error, with the first component that is drawn for it. Drawing again would hide a miss."""
    return [true_error(g, R, T, rng, bound, tight, readout=R.readout(g, rng, max_draws=1)) for g in targets]


class Classes:
    """The `SETTINGS`, each with three of its extreme members and two random ones."""

    def __init__(self, book: Chapter, rng: np.random.Generator) -> None:
        self._book, self._rng = book, rng

    def describe(self) -> None:
        rows = []
        for name, G, T, x_init in SETTINGS:
            numbers = G.domain.D, G.domain.E, G.domain.p, G.domain.S, G.domain.I, G.M, G.L, G.P, T
            rows.append([name, *map(format_number, numbers), ", ".join(map(format_number, x_init))])
        self._book.table("classes", dict.fromkeys(["Class", *"DEpSIMLPT", "Start"], 0), rows)

    def check(
        self, result: str, promise: Callable[[Setting], tuple[UniversalReservoir | int, float]], endless: bool = False
    ) -> None:
        """`promise` gives a reservoir, or the N of a network for each target, and the bound for its error.

        If `endless`, the inputs have any length, and only the contracting classes take part.
        """
        cases, rows, misses = [], [], list[float]()
        for setting in (setting for setting in SETTINGS if setting.G.L < 1 or not endless):
            (made, bound), G, T = promise(setting), setting.G, math.inf if endless else setting.T
            targets = [*map(extreme_members(G).__getitem__, _EXTREMES), *random_members(G, _RANDOM, self._rng)]
            errors, missed = zip(*(self._try(g, made, setting, T, bound) for g in targets), strict=True)
            misses += missed
            case = Case(errors, bound, zero_filter_error(targets, G.domain, T, self._rng, x_init=setting.x_init))
            cases.append(case)
            rows.append([setting.name, getattr(made, "N", made), case.lower, case.upper, bound, case.control])
        columns = {"Class": 0, "N": 0, "Found": 0.05, "At most": 0.05, "Bound": 0.01, "Zero output": 0.05}
        self._book.table(f"classes of {result}", columns, rows)
        self._book.check(result, "in each class, as a share of the bound", evidence="certified", **shares(cases))
        self._book.identity(result, "each worst input, run again from its class's start", float(np.max(misses)))

    def _try(
        self, g: Target, made: UniversalReservoir | int, setting: Setting, T: float, bound: float
    ) -> tuple[Distance, float]:
        """The error, and by how much plain runs from the setting's own start disagree with it on its witness."""
        rng, x_init, miss = self._rng, setting.x_init, 0.0
        if isinstance(made, UniversalReservoir):
            error = true_error(g, made, T, rng, bound, readout=(W := made.readout(g, rng, max_draws=1)))
            outputs, remembered = made.run(error.witness, W), error.witness[-(made.order or 0) :]
            miss = np.abs(outputs[-1] - run(made.component(W), remembered, x_init)[-1]).max()
        else:
            error = true_error(g, f := approximate(g, made, setting.G.M, rng), T, rng, bound, x_init=x_init)
            outputs = run(f, error.witness, x_init)
        return error, miss + abs(g.domain.norm(outputs - run(g, error.witness, x_init)).max() - error.lower)
