"""A check reads measured ≤ bound. Checks are plain dictionaries, because they are stored as JSON."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

from ..systems.digits import LowerBound, UpperBound
from .formatting import format_number, rounded, with_rounding

Json: TypeAlias = dict[str, Any]

EVIDENCE = ("exact", "certified", "searched", "estimated")
LOOSEST_TOLERANCE = 0.05
ENCLOSURE_TOLERANCE = 0.2  # Of the larger value. Two true enclosures that are 25% wide can differ by this much.
_ROUNDING = 1e-9  # An exact check may pass its bound by this share.
SHARPNESS = 0.95  # A sharp example reaches this share of its bound.
METADATA_KEY = "reservoir_book"  # Where a cell's output carries its facts.
CHECK_LOG = "RESERVOIR_BOOK_CHECKS"  # The environment variable in which the runner names a file for the checks.
_WORST_FIRST = ("fails", "not-applicable", "inconclusive", "vacuous", "holds")


def tolerance_of(check: Json) -> float:
    """The allowance for rounding."""
    return _ROUNDING * abs(check["bound"]) if check["evidence"] == "exact" and not check.get("residual") else 0.0


def ends_of(check: Json) -> tuple[float, float]:
    """The least and the largest that the measured quantity can be. A record has null for any number not finite."""
    if "enclosure" in check:
        low, high = (math.inf if end is None else end for end in check["enclosure"])
        return LowerBound(low), UpperBound(high)
    measured = math.nan if check["measured"] is None else check["measured"]
    # A search bounds a supremum from below.
    rounding = check.get("rounding", "down" if check["evidence"] == "searched" else None)
    measured = with_rounding(measured, rounding)
    return measured, measured


def verdict_of(check: Json) -> str:
    """What the check's numbers say."""
    if check["measured"] is None and "enclosure" not in check:
        return str(check["verdict"])  # NaN, which fails, and an infinity, which may hold, are stored alike.
    (low, high), limit = ends_of(check), check["bound"] + tolerance_of(check)
    if math.isnan(high) or (check.get("sharp") and high < SHARPNESS * check["bound"]):
        return "fails"
    if low <= limit < high:
        return "inconclusive"
    if (high <= limit) == ("expect" in check):
        return "fails"
    return "vacuous" if check.get("control", math.inf) <= limit else "holds"


def worst_verdict(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


def prominence(check: Json) -> tuple[int, bool, bool, bool]:
    """Sorts first the checks that say most about a result: any that do not hold, and then its measured errors."""
    is_aside = "residual" in check or "expect" in check
    return _WORST_FIRST.index(check["verdict"]), is_aside, "sharp" in check, "control" not in check


def _as_bound(check: Json) -> float:
    return with_rounding(check["bound"], "up")


def _beside_bound(number: float, check: Json, rtol: float) -> tuple[str, str]:
    """The number and the check's bound, with more digits if rounding would hide which is the larger."""
    bound = _as_bound(check)
    if abs(number - bound) <= tolerance_of(check):
        number = bound
    for finer in (rtol, 1e-3, 1e-4, 1e-5, 1e-6):
        tolerances = min(finer, rtol), min(finer, rtol, 1e-3)
        shown, shown_bound = map(rounded, (number, bound), tolerances)
        if (shown < shown_bound, shown > shown_bound) == (number < bound, number > bound):
            break
    return format_number(number, tolerances[0]), format_number(bound, tolerances[1])


def comparison(check: Json, *, only_stable: bool = False) -> str:
    """Both numbers of a check, with the sign that really stands between them.

    `only_stable` leaves out the measurements that `verify` does not compare: a noisy one, and a residual.
    """
    (low, high), limit = ends_of(check), check["bound"] + tolerance_of(check)
    bound, is_within = format_number(_as_bound(check), min(check["rtol"], 1e-3)), high <= limit
    if check.get("residual") and is_within:
        return f"residual ≤ {bound}"
    if only_stable and (check.get("noisy") or check.get("residual")):
        relation = "at most" if is_within else "undecided against" if low <= limit else "not within"
        return f"{relation} {bound}"
    if low <= limit < high:
        return f"between {format_number(low, check['rtol'])} and {format_number(high, check['rtol'])}, against {bound}"
    # Of an enclosure, the end that proves the inequality.
    measured, bound = _beside_bound(high if is_within else low, check, check["rtol"])
    return f"{measured} {'≤' if is_within else '>'} {bound}"


def qualities(check: Json) -> str:
    """The evidence, and whether the check is a sharp example or a counterexample."""
    is_short = "sharp" in check and (check["measured"] or 0.0) < SHARPNESS * check["bound"]
    sharp = "should be within 5% of equality" if is_short else "sharp"
    return ", ".join([check["evidence"], *[sharp] * ("sharp" in check), *["counterexample"] * ("expect" in check)])


def control_of(check: Json) -> str:
    """What an output of zero would have measured, if the check has a control."""
    if "control" not in check:
        return ""
    number, _ = _beside_bound(LowerBound(check["control"]), check, LOOSEST_TOLERANCE)
    return number + ", which passes too" * (check["verdict"] == "vacuous")


def remarks(check: Json) -> str:
    return qualities(check) + f"; a zero output gives {control_of(check)}" * ("control" in check)


def describe(check: Json) -> str:
    return f"{check['name']}: {comparison(check)} ({remarks(check)})"
