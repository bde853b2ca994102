"""What a chapter's cells call to record checks, values and figures.

Each call displays its outcome, so a notebook needs nothing around it to run. The runner reads the values and
figures from the outputs' metadata, and the checks from a log.
"""

import html
import json
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython.display import publish_display_data
from matplotlib.axes import Axes

from ..measure.distance import Distance
from . import ChecksFailed, figures
from .checks import (
    CHECK_LOG,
    EVIDENCE,
    LOOSEST_TOLERANCE,
    METADATA_KEY,
    Json,
    comparison,
    describe,
    remarks,
    tolerance_of,
    verdict_of,
)
from .formatting import format_number, format_quantity, rounding_of
from .results import result_of

_FAILED: list[Json] = []


def require_no_failure() -> None:
    """Raise if a check has failed since the last call. A notebook ends with this, so that its runner fails too."""
    failed = [f"{check['result']}, {describe(check)}" for check in _FAILED]
    _FAILED.clear()
    if failed:
        raise ChecksFailed(f"These checks fail: {'; '.join(failed)}")


def _report(check: Json) -> None:
    """Apart from the cell's output, which a page can clear or capture."""
    if check["verdict"] == "fails":
        _FAILED.append(check)
    if log := os.environ.get(CHECK_LOG):
        with open(log, "a", encoding="ascii") as file:
            print(json.dumps(check), file=file)


def _lines(check: Json) -> Json:
    result, verdict = result_of(check["result"]), check["verdict"]
    mark = {"holds": "✓", "fails": "✗ fails:"}.get(verdict, f"? {verdict}:")
    text = html.escape(f"{result.label}{' (variant)' * result.is_variant}, {check['name']}:")
    numbers = f"<b>{html.escape(comparison(check))}</b> <small>{remarks(check)}</small>"
    return {
        "text/plain": f"{result.label} {result.worded(verdict)}. {describe(check)}",
        "text/html": f'<p class="check {verdict}"><span>{mark}</span> {text} {numbers}</p>',
    }


def _stored(value: Any) -> float | None:
    """A number as JSON can hold it, without the last digits, which would only make noise in a diff."""
    if isinstance(value, Integral | np.bool_):
        return int(value)
    return float(f"{value:.10g}") if math.isfinite(value) else None


def _quantity(value: Any, rtol: float) -> Json:
    """A number of the prose or of a table. An upper end that nothing has proved is infinite."""
    return {"value": "inf" if value == math.inf else _stored(value), "rtol": _tolerance(rtol), **rounding_of(value)}


def _with_verdict(check: Json) -> Json:
    """The check as a record holds it. Its numbers keep all their digits if the verdict turns on the last ones."""
    check = check | {"verdict": verdict_of(check)}
    short = _numbers_as(_stored, check)
    if verdict_of(short) == check["verdict"]:
        return short
    return _numbers_as(lambda number: float(number) if math.isfinite(number) else None, check)


def _numbers_as(store: Callable[[Any], float | None], check: Json) -> Json:
    stored: Json = {key: store(check[key]) for key in ("measured", "bound", "tolerance", "control") if key in check}
    if "enclosure" in check:
        stored["enclosure"] = [store(end) for end in check["enclosure"]]
    return check | stored


def _tolerance(rtol: float) -> float:
    if not 0 <= rtol <= LOOSEST_TOLERANCE:
        raise ValueError(f"A tolerance must lie between 0 and {LOOSEST_TOLERANCE}, but rtol = {rtol}.")
    return rtol


class Chapter:
    """The record of one page. `checks` lists what it has checked so far."""

    def __init__(self) -> None:
        self.checks: list[Json] = []

    def _emit(self, data: Json, **facts: Any) -> None:
        publish_display_data(data, {METADATA_KEY: facts})

    def check(
        self,
        result: str,
        name: str,
        measured: float | Distance | Sequence[Distance],
        bound: float,
        evidence: str,
        *,
        control: float | None = None,
        expect: str = "holds",
        sharp: bool = False,
        residual: bool = False,
        noisy: bool = False,
    ) -> None:
        """Record that measured ≤ bound, or the opposite if `expect` is "violated".

        Certified evidence is an enclosure, or a list of which the largest counts. As searched evidence, only its lower
        end does. The `control` of an approximation error is the same measurement with zero as the output; if that
        passes too, the check is vacuous. A `sharp` example must come within 5% of equality. A `residual` is only
        rounding, and means nothing beyond its verdict. In a `noisy` check, rounding can change which network is
        drawn, so that its measurement differs between processors, and is neither compared nor cited.
        """
        if not re.fullmatch(r"[a-z][a-z\d-]*", result):
            raise ValueError(
                f"The check {name!r} needs the id of a result, such as lemma-21 or my-bound, not {result!r}."
            )
        if evidence not in EVIDENCE or expect not in ("holds", "violated"):
            raise ValueError(
                f"The check {name!r} needs evidence among {EVIDENCE}, and expect 'holds' or 'violated', "
                f"but has {evidence, expect}."
            )
        if not math.isfinite(bound):
            raise ValueError(f"The check {name!r} of {result} could never fail: its bound is {bound}.")
        if control is not None and not (isinstance(control, Real) and 0 <= control < math.inf and expect == "holds"):
            raise ValueError(
                f"The check {name!r} has the control {control!r}. A control is a finite error, such as the `.lower` of "
                "a Distance, and a counterexample has none."
            )
        measured = [measured] if isinstance(measured, Distance) else measured
        if isinstance(measured, Sequence) and evidence == "searched":
            measured = max(gap.lower for gap in measured)
        if isinstance(measured, Sequence) != (evidence == "certified"):
            raise ValueError(
                f"The check {name!r} is certified only by an enclosure, and an enclosure is certified or searched."
            )
        check: Json = {"name": name, "measured": measured, "bound": bound, "evidence": evidence}
        check |= rounding_of(measured)
        if isinstance(measured, Sequence):
            low, high = max(gap.lower for gap in measured), max(gap.upper for gap in measured)
            check |= {"enclosure": [low, high], "measured": high if expect == "holds" else low}
        check["rtol"] = 1e-4 if evidence == "exact" else LOOSEST_TOLERANCE
        options = {
            "tolerance": tolerance_of(check | {"residual": residual}),
            "expect": expect != "holds" and expect,
            "sharp": sharp,
            "residual": residual,
            "noisy": noisy,
        }
        check |= {key: option for key, option in options.items() if option}
        if control is not None:
            check["control"] = control
        self.checks.append({"result": result, **_with_verdict(check)})
        _report(self.checks[-1])
        publish_display_data(_lines(self.checks[-1]))

    def identity(self, result: str, name: str, residual: float, bound: float = 1e-9, evidence: str = "exact") -> None:
        """Record that two computations of the same thing agree."""
        self.check(result, name, residual, bound, evidence, residual=True)

    def values(self, rtol: float = LOOSEST_TOLERANCE, **values: float) -> None:
        """Name numbers for the prose, which writes `{{ name }}`. `rtol` is how far a rerun may move them.

        The ends of a `Distance`, and the library's other proved bounds, are rounded outwards in print. To treat a
        number of your own so, wrap it in `UpperBound` or `LowerBound` from `companion.formatting`.

        A truth value picks a wording: `{{ if name }}` … `{{ else }}` … `{{ end }}`.
        """
        stored = {name: _quantity(value, rtol) for name, value in values.items()}
        text = ",  ".join(f"{name} = {format_quantity(entry)}" for name, entry in stored.items())
        self._emit({"text/plain": text}, values=stored)

    def table(self, name: str, columns: dict[str, float], rows: Sequence[Sequence[Any]]) -> None:
        """Show a table. `columns` maps each heading to the tolerance of its numbers."""
        cells, stored = [list(columns)], {}
        for i, row in enumerate(rows):
            cells.append([])
            for (heading, rtol), entry in zip(columns.items(), row, strict=True):
                if not isinstance(entry, str):
                    stored[f"{name}, row {i + 1}, {heading}"] = quantity = _quantity(entry, rtol)
                cells[-1].append(entry if isinstance(entry, str) else format_quantity(quantity))
        head, *body = [
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(rows)], cells, strict=True)
        ]
        markup = f'<table class="table"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'
        text = "\n".join(" | ".join(row) for row in cells)
        self._emit({"text/plain": text, "text/html": markup}, values=stored)

    @contextmanager
    def figure(self, name: str, panels: int = 1, height: float = 3.4) -> Iterator[Any]:
        """Axes to draw on. Panels are separate images, so that they stack on a narrow screen."""
        with mpl.rc_context(figures.STYLE):
            all_axes = [figures.new_axes(panels > 1, height) for _ in range(panels)]
            yield all_axes if panels > 1 else all_axes[0]
            for axes in all_axes:
                self._emit({"image/png": figures.encode(axes, "png"), "text/plain": f"<{name}>"}, figure=name)

    def slider(self, name: str, symbol: str, values: Sequence[Any], height: float = 3.4) -> Iterator[tuple[Any, Axes]]:
        """Each value with the axes of its frame. The middle one stands in on paper, so each shows its value."""
        frames, still = [], len(values) // 2
        for i, value in enumerate(values):
            with mpl.rc_context(figures.STYLE):
                axes = figures.new_axes(False, height)
                yield value, axes
                axes.set_title(label := f"{symbol} = {format_number(value, 1e-3)}", loc="left", fontweight="bold")
                frames.append({"label": label, "webp": figures.encode(axes, "webp")})
                if i == still:
                    picture = figures.encode(axes, "png")
        self._emit({"image/png": picture, "text/plain": f"<{name}>"}, figure=name, frames=frames, still=still)
