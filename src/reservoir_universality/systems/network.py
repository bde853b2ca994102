"""The recurrent network of the paper's equation (5)."""

import numpy as np
from numpy.typing import ArrayLike

from .activations import Activation, as_activation
from .arguments import Array, entries, frozen, require_memory, shaped
from .ridges import RidgeSystem


class Network(RidgeSystem):
    """f(s, u) = Aρ(Bs + Cu + d) + e: equation (5), with H hidden nodes.

    Parameters
    ----------
    A, B, C, d, e : array_like
        Of shapes (D, H), (H, D), (H, E), (H,) and (D,).
    activation : ReLU or Sigmoid, optional
        The ReLU by default.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> f = ru.Network([[2.0]], [[1.0]], [[1.0]], [0.0], [0.5])
    >>> f([1.0], [0.25]), f([-1.0], [0.25])
    (array([3.]), array([0.5]))
    """

    activation: Activation

    def __init__(
        self, A: ArrayLike, B: ArrayLike, C: ArrayLike, d: ArrayLike, e: ArrayLike, activation: Activation | None = None
    ) -> None:
        require_memory("This network", entries(A) + 2 * (entries(B) + entries(C) + entries(d)))
        A = shaped("A", A, D=None, H=None)
        D, H = A.shape
        if not A.size:
            raise ValueError(f"A network needs a state and a hidden node, but A has shape {A.shape}.")
        W = np.hstack([shaped("B", B, H=H, D=D), shaped("C", C, H=H, E=None)])
        super().__init__(A, W, shaped("d", d, H=H), frozen("e", e, D=D))
        self._set(activation=as_activation(activation))

    @property
    def kind(self) -> int:
        return self.activation.kind

    @property
    def B(self) -> Array:
        return self.W[:, : self.D]

    @property
    def C(self) -> Array:
        return self.W[:, self.D :]

    def dense(self) -> "Network":
        """The network itself, so that networks and their compositions read alike."""
        return self

    def __repr__(self) -> str:
        return f"Network(D={self.D}, E={self.E}, H={self.H}, activation={self.activation})"
