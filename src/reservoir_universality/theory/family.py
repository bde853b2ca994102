"""Networks with bounded parameters: Definitions 14 and 17, and their sigmoid twins from Section 7.3."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..measure.maps import require_on_domain
from ..systems.activations import Activation, ReLU, as_activation
from ..systems.arguments import Array, count, finite, positive, require_kind, require_memory
from ..systems.digits import UpperBound
from ..systems.domain import ROUNDING, Domain, norm
from ..systems.immutable import Immutable
from ..systems.network import Network

_T = TypeVar("_T")


class Groups(NamedTuple, Generic[_T]):
    """One value for each group of parameters in f(s, u) = Σ aₙρ(bₙ·s + cₙ·u + dₙ) + e.

    Parameters
    ----------
    a, b, c, d, e
        The five values.
    """

    a: _T
    b: _T
    c: _T
    d: _T
    e: _T


@dataclass(frozen=True)
class Family(Immutable):
    """The bounded-parameter networks for a given M and N. Output k owns the k-th block of `nodes` hidden nodes.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    M : float
        The bound for the Barron constant.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> ru.Family(ru.Domain(), M=4.0, N=10).limits
    Groups(a=4.0, b=2.0, c=2.0, d=4.0, e=4.0)
    """

    domain: Domain
    M: float
    N: int
    activation: Activation = field(default_factory=ReLU)

    def __post_init__(self) -> None:
        require_kind("domain", self.domain, Domain)
        self._set(M=positive("M", self.M), N=count("N", self.N), activation=as_activation(self.activation))

    @property
    def nodes(self) -> int:
        """Hidden nodes for each output: 4N ReLUs or 2N sigmoids."""
        return 2 * self.activation.nodes_per_step * self.N

    @property
    def shapes(self) -> Groups[tuple[int, int]]:
        """For one output, the number of parameter vectors in each group, and their dimension."""
        H = self.nodes
        return Groups((H, 1), (H, self.domain.D), (H, self.domain.E), (H, 1), (1, 1))

    @property
    def limits(self) -> Groups[float]:
        """The largest q-norm of a parameter vector in each group."""
        a, omega, d = self.activation.limits(self.M)
        return Groups(a, omega / self.domain.S, omega / self.domain.I, d, self.M)

    @property
    def sensitivities(self) -> Groups[float]:
        """Lemma 31's constants: how far an output can move when one parameter vector moves by 1."""
        height, gain = self.activation.height(self.M), self.limits.a * self.activation.lipschitz
        return Groups(height, gain * self.domain.S, gain * self.domain.I, gain, 1.0)

    @property
    def floats_to_build(self) -> int:
        """The memory that making one member takes."""
        D = self.domain.D
        return 3 * D * self.nodes * (2 * D + self.domain.E + 2)

    def require_room(self) -> None:
        """Refuse at once if one member of the family is too large to build."""
        require_memory(f"A network with N = {self.N:,} and D = {self.domain.D}", self.floats_to_build)

    def network(self, parameters: Groups[Array]) -> Network:
        """The member with these parameters, each group of shape (D, vectors, dimension)."""
        self.require_room()
        (a, b, c, d, e), D, H = map(finite, Groups._fields, parameters), self.domain.D, self.nodes
        A = np.zeros((D, D, H))
        A[np.arange(D), np.arange(D)] = a[..., 0]
        B, C = b.reshape(D * H, D), c.reshape(D * H, self.domain.E)
        return Network(A.reshape(D, D * H), B, C, d.ravel(), e.ravel(), self.activation)

    def parameters(self, f: Network) -> Groups[Array]:
        """The inverse of `network`. A network of another layout is refused."""
        require_on_domain("f", f, self.domain)
        D, H = self.domain.D, self.nodes
        if not isinstance(f, Network) or (f.H, f.kind) != (D * H, self.activation.kind):
            raise ValueError(f"With N = {self.N}, the family needs {D * H} nodes of {self.activation}, but f is {f}.")
        a = f.A.reshape(D, D, H)[np.arange(D), np.arange(D)]
        if np.count_nonzero(a) != np.count_nonzero(f.A):
            raise ValueError(f"In the family, output k uses only the k-th block of {H} nodes, but f's A mixes blocks.")
        flat = (a, f.B, f.C, f.d, f.e)
        return Groups._make(group.reshape(D, *shape) for group, shape in zip(flat, self.shapes, strict=True))

    def usage(self, f: Network) -> Groups[float]:
        """The largest parameter of each group, as a share of its limit."""
        groups = zip(self.parameters(f), self.limits, strict=True)
        return Groups._make(float(norm(group, self.domain.q).max() / limit) for group, limit in groups)

    def require(self, f: Network) -> None:
        for name, share in self.usage(f)._asdict().items():
            if share > 1 + ROUNDING:
                raise ValueError(
                    f"f is outside the family of Definition 14: its parameter {name} is {share:.6g} times the bound "
                    f"for M = {self.M:g}. Build f with this M, or raise M."
                )

    def __contains__(self, f: Network) -> bool:
        try:
            self.require(f)
        except ValueError:
            return False
        return True

    def perturbation_bound(self, f: Network, other: Network) -> float:
        """Lemma 31 for each output, combined in the p-norm: a bound for ‖f − other‖ from their parameters."""
        self.require(f)
        self.require(other)
        groups = zip(self.sensitivities, self.parameters(f), self.parameters(other), strict=True)
        moves = [gain * norm(mine - theirs, self.domain.q).sum(axis=1) for gain, mine, theirs in groups]
        return UpperBound(self.domain.norm(np.sum(moves, axis=0)))
