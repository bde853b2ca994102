"""Why the theorems do not apply to a system."""

from ...systems.arguments import Array, HypothesisError
from ...systems.digits import UpperBound


class Obstacle(HypothesisError):
    """Another horizon or box of inputs may mend it, and so may the larger `epsilon`, if there is one."""

    def __init__(self, message: str, epsilon: float | None = None) -> None:
        super().__init__(message)
        self.epsilon = epsilon


class LastingMemory(Obstacle):
    """Two runs under one input stay apart."""


class TooFine(Obstacle):
    """No component within the limits is close enough. One might be for `factor` times the error."""

    def __init__(self, L: float, steps: float, epsilon: float, factor: float) -> None:
        super().__init__(
            f"No network within the limits on its size is close enough to guarantee epsilon = {epsilon:.3g}. In the "
            f"best coordinates found L = {UpperBound(L):.6g}, so Lemma 21 multiplies the error of one step by "
            f"{UpperBound(steps):.3g}.",
            factor * epsilon if factor > 1 else None,
        )


class Escape(Obstacle):
    """These scaled inputs take the system too near the edge of its region."""

    def __init__(self, inputs: Array) -> None:
        super().__init__("Each region that was tried was left by some run, so none is known to hold them (A2-3).")
        self.inputs = inputs
