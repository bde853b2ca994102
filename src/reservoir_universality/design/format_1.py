"""Read files of format 1.

An item is a "kind" and the arrays of that kind. The items inside it have names that start with "0/", "1/" and so on.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..systems.activations import Logistic
from ..systems.arguments import finite
from ..systems.composition import cascade, concatenate
from ..systems.domain import Domain
from ..systems.network import Network
from .splines import Round, SplineReservoir

_WEIGHTS = ("A", "B", "C", "d", "e")


def read_format_1(archive: Mapping[str, Any], prefix: str = "") -> Any:
    def read(*names: str) -> dict[str, Any]:
        return {name: archive[prefix + name] for name in names}

    def part(j: int) -> Any:
        return read_format_1(archive, f"{prefix}{j}/")

    match kind := archive[prefix + "kind"].item():
        case "splines":
            arrays = read("directions", "offsets", "knots", "table", "weights", "constant")
            rounds = [Round(int(n), int(H), float(error)) for n, H, error in archive[prefix + "history"]]
            return SplineReservoir(**arrays, history=rounds, domain=_widest_domain(arrays) if rounds else None)
        case "relu":
            return Network(**read(*_WEIGHTS))
        case "logistic":
            return Network(**read(*_WEIGHTS), activation=Logistic(archive[prefix + "Lambda"].item()))
        case "concatenation":
            return concatenate(map(part, range(archive[prefix + "length"].item())))
        case "cascade":
            return cascade(part(0), archive[prefix + "x_init"], archive[prefix + "order"].item())
        case "dict":
            return {name: part(j) for j, name in enumerate(archive[prefix + "names"].tolist())}
        case "array":
            finite("A readout", values := archive[prefix + "values"])
            return values
    raise ValueError(f"it holds an item of the unknown kind {kind!r}")


def _widest_domain(arrays: dict[str, Any]) -> Domain | None:
    """The format lacks a design's ball of inputs. But every spline's knots span that ball, which bounds its radius."""
    gains = np.abs(arrays["directions"][:, len(arrays["weights"]) :])
    steepest = (gains.max(axis=1, initial=0.0) / (arrays["knots"] - 1)).max()
    return Domain(E=gains.shape[1], I=0.5 / steepest) if steepest else None
