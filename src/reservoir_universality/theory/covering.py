"""The finite set of networks that covers a family: Definition 29 and Lemmas 30 to 33."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..systems.activations import Activation, as_activation
from ..systems.arguments import Indices, Seed, TooLargeError, finite, positive, require_memory
from ..systems.digits import UpperBound
from ..systems.domain import Domain
from ..systems.immutable import Immutable
from ..systems.network import Network
from .family import Family, Groups
from .grids import Grid, covering_number_bound

_MAX_LISTED = 100_000


class Covering(Immutable):
    """Every network whose parameters lie on Definition 29's grids. One is within Γ of each member of the family.

    The set is never listed. An address is an int64 array with one entry for each free parameter: for each
    output in turn, all of a, then b, c, d and e. `cover[address]` builds that network.

    Parameters
    ----------
    domain : Domain
        The balls of states and inputs.
    M : float
        The bound for the Barron constant.
    N : int
        The steps of each sign for each output: 4N ReLUs, or 2N sigmoids.
    Gamma : float
        The radius Γ of the covering.
    activation : ReLU or Sigmoid, optional
        The ReLU by default.

    Raises
    ------
    ValueError
        If an argument has the wrong type, shape or range.

    Examples
    --------
    >>> import reservoir_universality as ru
    >>> cover = ru.Covering(ru.Domain(), M=2.0, N=4096, Gamma=0.02)
    >>> round(cover.log10_size), cover.address_length
    (487603, 65537)
    """

    family: Family
    activation: Activation
    domain: Domain
    M: float
    N: int
    Gamma: float
    grids: Groups[Grid]

    def __init__(self, domain: Domain, M: float, N: int, Gamma: float, *, activation: Activation | None = None) -> None:
        family, Gamma = Family(domain, M, N, as_activation(activation)), positive("Gamma", Gamma)
        # Each of the five groups may spend a fifth of an output's share of Γ.
        share = Gamma / (5 * domain.D ** (1 / domain.p))
        groups = zip(family.limits, family.sensitivities, family.shapes, strict=True)
        balls = [(limit, share / (gain * n), size) for limit, gain, (n, size) in groups]
        if any(radius <= 1e-300 * limit for limit, radius, _ in balls):
            raise TooLargeError(f"Gamma = {Gamma:g} is too small for float64 to describe its grid at this N. Raise it.")
        grids = [Grid(*ball, domain.q) for ball in balls]
        self._set(family=family, domain=domain, M=family.M, N=family.N, Gamma=Gamma, grids=Groups(*grids))
        self._set(activation=family.activation)

    @property
    def _entries(self) -> list[int]:
        """How many entries of an address each group takes, for one output."""
        return [vectors * dimension for vectors, dimension in self.family.shapes]

    @property
    def address_length(self) -> int:
        return self.domain.D * sum(self._entries)

    @property
    def log10_size(self) -> float:
        """The logarithm of the number of addresses, which the paper calls N_{N,M,Γ}."""
        per_output = (n * math.log10(grid.per_axis) for n, grid in zip(self._entries, self.grids, strict=True))
        return self.domain.D * sum(per_output)

    @property
    def grid_size_bounds(self) -> Groups[float]:
        """Lemma 30's bounds for the smallest covering of each group."""
        dimensions = (None, self.domain.D, self.domain.E, None, None)
        groups = zip(self.grids, dimensions, strict=True)
        return Groups._make(covering_number_bound(grid.limit, grid.radius, dimension) for grid, dimension in groups)

    @property
    def log10_size_bound(self) -> float:
        """Lemma 33's bound, which gives every parameter the largest of Lemma 30's counts for one axis.

        It is about the smallest covering. `log10_size` can exceed it where a ball gets a cubic lattice, though
        never for ReLUs with D, E ≤ 2.
        """
        factors = zip(self.grids, (1, 2, 2, 1, 1), strict=True)
        per_axis = max(k * grid.limit / grid.radius for grid, k in factors) + 1
        return UpperBound(self.address_length * math.log10(per_axis))

    def locate(self, f: Network) -> Indices:
        """The address of a network within Γ of f, which must be in the family: Definition 34's covering network."""
        self.family.require(f)
        groups = zip(self.grids, self.family.parameters(f), strict=True)
        return np.hstack([grid.locate(group).reshape(self.domain.D, -1) for grid, group in groups]).ravel()

    def __getitem__(self, address: ArrayLike) -> Network:
        self.family.require_room()
        finite("An address", address)
        indices = np.asarray(address)
        if indices.dtype.kind not in "iu" or indices.shape != (self.address_length,):
            found = f"{indices.dtype} of shape {indices.shape}"
            raise ValueError(f"An address is {self.address_length} integers in a flat array, but this is {found}.")
        D, parameters = self.domain.D, []
        parts = np.split(indices.reshape(D, -1), np.cumsum(self._entries)[:-1], axis=1)
        for name, part, grid, shape in zip(Groups._fields, parts, self.grids, self.family.shapes, strict=True):
            if part.size and not 0 <= part.min() <= part.max() < grid.per_axis:
                raise ValueError(
                    f"The address is off the grid: its entries for {name} run from {part.min()} to {part.max()}, "
                    f"and must lie between 0 and {grid.per_axis - 1}."
                )
            parameters.append(grid.points(part.reshape(D, *shape)))
        return self.family.network(Groups._make(parameters))

    def random_address(self, rng: Seed = None) -> Indices:
        """An address drawn uniformly."""
        require_memory(f"An address for N = {self.N:,}", 3 * self.address_length)
        return np.random.default_rng(rng).integers(self._address_limits())

    def _address_limits(self) -> Indices:
        return np.tile(np.repeat([grid.per_axis for grid in self.grids], self._entries), self.domain.D)

    def __len__(self) -> int:
        if self.log10_size > math.log10(_MAX_LISTED):
            raise TooLargeError(
                f"This covering is too large to list: its size is about 10^{self.log10_size:.0f} networks. "
                "Use `locate` to get an address, and `cover[address]` to get that network."
            )
        return round(10**self.log10_size)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Network]:
        len(self)
        return (self[np.array(address)] for address in itertools.product(*map(range, self._address_limits())))

    def __repr__(self) -> str:
        return f"Covering(M={self.M:g}, N={self.N}, Gamma={self.Gamma:g}; 10^{self.log10_size:,.0f} networks)"
