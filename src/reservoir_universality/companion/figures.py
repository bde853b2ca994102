"""One look for every figure: the palette, the sizes, and legends that stay off the data."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.ticker import AutoLocator, LogLocator, NullFormatter

from ..systems.arguments import Array
from ..systems.domain import Domain
from .formatting import format_number

# Okabe and Ito's palette, which is safe for the common kinds of colour blindness.
BLACK, BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#1a1a1a", "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#737373",
)  # fmt: skip
TARGET: dict[str, Any] = {"color": BLACK, "linewidth": 2.2}
NETWORK: dict[str, Any] = {"color": BLUE, "linewidth": 1.5}
BOUND: dict[str, Any] = {"color": VERMILION, "linestyle": "--", "linewidth": 1.8}
SERIES = (BLUE, GREEN, ORANGE, PURPLE, SKY, GREY)

STYLE: dict[Any, Any] = {
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=SERIES),
    "legend.frameon": False,
    "legend.fontsize": 10,
    "legend.handlelength": 1.6,
    "legend.columnspacing": 1.1,
    "legend.handletextpad": 0.5,
    "lines.markersize": 4.5,
    "image.cmap": "PuOr_r",
}
_WIDE, _NARROW, _DPI = 5.4, 3.9, 180


def new_axes(narrow: bool, height: float) -> Axes:
    return Figure((_NARROW if narrow else _WIDE, height), layout="constrained").add_subplot()


def _tidy_ticks(axis: Axis) -> None:
    """Few enough labels, and short enough, to stay apart on a phone."""
    low, high = sorted(axis.get_view_interval())
    if type(axis.get_major_locator()) is AutoLocator:
        axis.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])  # type: ignore[call-arg]
    elif axis.get_scale() == "log" and type(axis.get_major_locator()) is LogLocator and low > 2e-4 and high < 1e5:
        if high < 80 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(lambda tick, _: format_number(tick, 1e-3))
        axis.set_minor_formatter(NullFormatter())


def encode(axes: Axes, image_format: str) -> str:
    """Finish the figure, and return it as base64 text."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    for axis in (axes.xaxis, axes.yaxis):
        _tidy_ticks(axis)
    if not figure.legends and (labels := axes.get_legend_handles_labels()[1]):
        columns = int(max(1, min(len(labels), figure.get_figwidth() * 13 // (max(map(len, labels)) + 7))))
        figure.legend(loc="outside upper center", ncols=columns)
    figure.set_dpi(_DPI)
    ConstrainedLayoutEngine().execute(figure)  # A figure that has an engine is drawn twice when it is saved.
    figure.set_layout_engine(None)
    stream = io.BytesIO()
    options = {"quality": 82, "method": 1} if image_format == "webp" else {"compress_level": 4}
    figure.savefig(stream, format=image_format, dpi=_DPI, pil_kwargs=options)
    return base64.b64encode(stream.getvalue()).decode()


def plane(domain: Domain, n: int = 161) -> tuple[Array, Array]:
    """A grid of points x (n, n, D) and u (n, n, E) along the first coordinate of each. The others are 0."""
    x, u = np.meshgrid(np.linspace(-domain.S, domain.S, n), np.linspace(-domain.I, domain.I, n))
    return x[..., None] * np.eye(domain.D)[0], u[..., None] * np.eye(domain.E)[0]


def heat_map(axes: Axes, values: Array, domain: Domain, label: str) -> None:
    """Draw the first coordinate of signed values on `plane(domain)`."""
    limit, extent = float(np.abs(values).max()), (-domain.S, domain.S, -domain.I, domain.I)
    image = axes.imshow(values[..., 0], origin="lower", extent=extent, vmin=-limit, vmax=limit, aspect="auto")
    axes.figure.colorbar(image, label=label)
    axes.set(xlabel="state x" + "₁" * (domain.D > 1), ylabel="input u" + "₁" * (domain.E > 1))


def ladder(axes: Axes, rungs: Sequence[tuple[str, float]], label: str) -> None:
    """Bars from a bound at the top to a measurement at the bottom, each named for what it takes away."""
    names, values = zip(*rungs, strict=True)
    bars = axes.barh(names, values, color=[VERMILION, *[GREY] * (len(rungs) - 2), BLUE], height=0.62)
    axes.bar_label(bars, [format_number(value, 0.05) for value in values], padding=3, fontsize=10)
    axes.set(xlabel=label, xlim=(0, 1.2 * max(values)))
    axes.tick_params(axis="y", length=0, labelsize=10)
    axes.invert_yaxis()
