"""Measured against bound, over the values of a sweep."""

from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from .. import figures
from ..checks import Json, prominence, qualities
from ..comparison import named_checks
from ..parameters import spelt
from ..record import runs_in

_MAX_TICKS = 6


class Plot(NamedTuple):
    name: str
    evidence: str
    png: str


def _places(ax: Axes, name: str, values: list) -> np.ndarray:
    """Where the values stand on the axis. Seeds, words and lists only take turns."""
    is_scale = name != "seed" and all(isinstance(value, int | float) for value in values)
    places = np.array(values, float) if is_scale else np.arange(len(values))
    if is_scale and 0 < 4 * places.min() <= places.max():
        ax.set_xscale("log")
    ticks = np.argsort(places)[:: -(-len(values) // _MAX_TICKS)]
    labels = [spelt(values[k]) for k in ticks]
    ax.set_xticks(places[ticks], labels, rotation=30 * (sum(map(len, labels)) > 28), parse_math=False)
    ax.set_xticks([], minor=True)
    ax.set_xlabel(name)
    return places


def _draw(sweep: Json, by_run: dict[int, Json]) -> str:
    """One check, from each run that made it."""
    values, checks = [sweep["values"][k] for k in by_run], by_run.values()
    measured, bound, control = (
        np.array([c.get(key) for c in checks], float) for key in ("measured", "bound", "control")
    )
    lower = np.array([check.get("enclosure", [None])[0] for check in checks], float)
    with mpl.rc_context(figures.STYLE):
        ax = figures.new_axes(True, 2.9)
        places = _places(ax, sweep["parameter"], values)
        order = np.argsort(places)
        ax.plot(places[order], bound[order], marker="_", markersize=12, **figures.BOUND, label="bound")
        ax.plot(places[order], measured[order], "o-", **figures.NETWORK, label="measured")
        if np.isfinite(lower).any():
            ax.plot(places, lower, "_", markersize=9, color=figures.BLUE, label="lower end")
        if np.isfinite(control).any():
            ax.plot(places[order], control[order], ":", marker=".", color=figures.GREY, label="zero output")
        numbers = np.r_[measured, bound, control, lower]
        if 0 < 10 * np.nanmin(numbers) < np.nanmax(numbers):
            ax.set_yscale("log")
        return figures.encode(ax, "png")


def plots(record: Json) -> dict[str, list[Plot]]:
    """By result: each check whose numbers depend on the value, or every check if none does."""
    series: dict[tuple[str, str], dict[int, Json]] = {}
    for k, run in enumerate(runs_in(record).values()):
        for id, entry in run["results"].items():
            for name, check in named_checks(entry).items():
                series.setdefault((id, name), {})[k] = check
    made = {key: list(by_run.values()) for key, by_run in series.items()}
    made = {key: checks for key, checks in made.items() if "residual" not in checks[0]} or made
    varying = [key for key, checks in made.items() if len({(c["measured"], c["bound"]) for c in checks}) > 1]

    def rank(key: tuple[str, str]) -> tuple:
        """A bound that moves shows that the parameter reaches the check, and not only its random draws."""
        return len({check["bound"] for check in made[key]}) == 1, prominence(made[key][0])

    found: dict[str, list[Plot]] = {}
    for id, name in sorted(varying or made, key=rank):
        found.setdefault(id, []).append(
            Plot(name, qualities(made[id, name][0]), _draw(record["sweep"], series[id, name]))
        )
    return found
