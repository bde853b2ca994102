"""A sweep's record as a table, with a row for each value and check."""

import csv
import io
from collections.abc import Iterator

from .checks import Json, qualities
from .comparison import named_checks
from .parameters import Value, spelt
from .record import runs_in, stops

FILE = "sweep.csv"
_COLUMNS = ("result", "check", "measured", "bound", "verdict", "evidence", "lower", "control", "reason")
_FORMULA_MARKS = ("=", "+", "-", "@")


def _rows(run: Json) -> Iterator[Json]:
    """Each check, and then whatever was not checked because a page stopped."""
    for id, entry in run["results"].items():
        for name, check in named_checks(entry).items():
            numbers = {key: check.get(key) for key in ("measured", "bound", "control", "verdict")}
            lower, upper = check.get("enclosure", (None, 0))
            numbers["measured"] = "inf" if upper is None and check["measured"] is None else check["measured"]
            yield {"result": id, "check": name, "evidence": qualities(check), "lower": lower, **numbers}
    for page, stop in stops(run).items():
        cut_short = [id for id, entry in run["results"].items() if entry["page"] == page and "reason" in entry]
        verdict = "not-applicable" if stop["refused"] else "inconclusive"
        for id in cut_short or [page]:
            yield {"result": id, "check": "not run", "verdict": verdict, "reason": " ".join(stop["reason"].split())}


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_MARKS) else cell


def _cell(value: Value) -> object:
    return value if isinstance(value, int | float) else spelt(value)


def table(record: Json) -> bytes:
    """With a byte-order mark, without which Excel garbles Greek letters."""
    stream = io.StringIO()
    writer = csv.writer(stream)
    name = record["sweep"]["parameter"]
    writer.writerow([f"parameter {name}" if name in _COLUMNS else name, *_COLUMNS])
    for value, run in zip(record["sweep"]["values"], runs_in(record).values(), strict=True):
        writer.writerows(map(_as_text, [_cell(value), *map(row.get, _COLUMNS)]) for row in _rows(run))
    return stream.getvalue().encode("utf-8-sig")
