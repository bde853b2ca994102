"""A check reads measured ≤ bound. Checks are plain dictionaries, because they are stored as JSON."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

from .formatting import format_number

Json: TypeAlias = dict[str, Any]

EVIDENCE = ("exact", "certified", "searched", "estimated")
LOOSEST_TOLERANCE = 0.05
SHARPNESS = 0.95  # A sharp example reaches this share of its bound.
METADATA_KEY = "reservoir_book"  # Where a cell's output carries its facts.
CHECK_LOG = "RESERVOIR_BOOK_CHECKS"  # The environment variable in which the runner names a file for the checks.
_WORST_FIRST = ("fails", "not-applicable", "inconclusive", "vacuous", "holds")


def check_verdict(low: float, high: float, limit: float, expect: str) -> str:
    """The verdict on a quantity that is known to lie in [low, high]."""
    if math.isnan(low) or math.isnan(high):
        return "fails"
    if low <= limit < high:
        return "inconclusive"
    return "holds" if (high <= limit) == (expect == "holds") else "fails"


def worst_verdict(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


def prominence(check: Json) -> tuple[int, bool, bool, bool]:
    """Sorts first the checks that say most about a result: any that do not hold, and then its measured errors."""
    is_aside = "residual" in check or "expect" in check
    return _WORST_FIRST.index(check["verdict"]), is_aside, "sharp" in check, "control" not in check


def comparison(check: Json) -> str:
    """Both numbers of a check, with the sign that really stands between them."""
    measured, bound = check["measured"], check["bound"]
    if check["verdict"] == "inconclusive":
        low, high = (format_number(math.inf if end is None else end, check["rtol"]) for end in check["enclosure"])
        return f"between {low} and {high}, against {format_number(bound, 1e-3)}"
    within = measured is not None and measured <= bound + check.get("tolerance", 0.0)
    if check.get("residual") and within:
        return f"residual ≤ {format_number(bound, 1e-3)}"
    rtol = check["rtol"] if check["verdict"] in ("holds", "vacuous") else 0.0
    if measured is not None and math.isclose(measured, bound, rel_tol=LOOSEST_TOLERANCE):
        rtol = min(rtol, 1e-4)  # Rounding must not carry the number across its bound.
    return f"{format_number(measured, rtol)} {'≤' if within else '>'} {format_number(bound, min(rtol, 1e-3))}"


def qualities(check: Json) -> str:
    """The evidence, and whether the check is a sharp example or a counterexample."""
    is_short = "sharp" in check and (check["measured"] or 0.0) < SHARPNESS * check["bound"]
    sharp = "should be within 5% of equality" if is_short else "sharp"
    return ", ".join([check["evidence"], *[sharp] * ("sharp" in check), *["counterexample"] * ("expect" in check)])


def control_of(check: Json) -> str:
    """What an output of zero would have measured, if the check has a control."""
    if "control" not in check:
        return ""
    is_close = math.isclose(check["control"], check["bound"], rel_tol=LOOSEST_TOLERANCE)
    number = format_number(check["control"], 1e-4 if is_close else LOOSEST_TOLERANCE)
    return number + ", which passes too" * (check["verdict"] == "vacuous")


def remarks(check: Json) -> str:
    return qualities(check) + f"; a zero output gives {control_of(check)}" * ("control" in check)


def describe(check: Json) -> str:
    return f"{check['name']}: {comparison(check)} ({remarks(check)})"
