"""What a reader's `activation`, `target` and dimensions mean for an experiment."""

import math

from ..systems.activations import Logistic, NormalCDF, Sigmoid
from ..systems.arguments import Seed
from ..systems.domain import Domain
from ..systems.members import extreme_members, random_members
from ..systems.targets import Target, TargetClass

SIGMOIDS: dict[str, type[Sigmoid] | None] = {"relu": None, "logistic": Logistic, "normal-cdf": NormalCDF}
_MEMBERS = {"sine": "one sine", "cosine": "one cosine", "ripple": "fast ripple", "linear": "linear"}


def steep(activation: str, N: int) -> Sigmoid | None:
    """With Section 7.3's Λ = √N. None stands for the ReLU."""
    return kind(math.sqrt(N)) if (kind := SIGMOIDS[activation]) else None


def member(G: TargetClass, target: str, rng: Seed) -> Target:
    return random_members(G, 1, rng)[0] if target == "random" else extreme_members(G)[_MEMBERS[target]]


def evidence_on(domain: Domain) -> str:
    """Beyond four dimensions an enclosure mostly stays too wide for a verdict, and its lower end is what counts."""
    return "certified" if domain.Q <= 4 else "searched"
