"""What differs between two records."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from .checks import ENCLOSURE_TOLERANCE, Json, qualities, verdict_of
from .record import with_derived_verdicts

# By a readable name: a number or an enclosure with its relative tolerance, or a fact with None.
Quantities: TypeAlias = dict[str, tuple[Any, float | None]]


def named_checks(entry: Json) -> dict[str, Json]:
    """A result's checks by name. One in a loop may repeat its name, and is then numbered."""
    seen, checks = Counter[str](), {}
    for check in entry["checks"]:
        seen[name := check["name"]] += 1
        checks[name + f" #{seen[name]}" * (seen[name] > 1)] = check
    return checks


def _verdict(stored: str, derived: str) -> str:
    return stored if stored == derived else f"{stored}, but its numbers say {derived}"


def _of_check(name: str, check: Json) -> Quantities:
    """All that a citation can print of it, and its control."""
    rtol = check["rtol"]
    flags = [flag for flag in ("residual", "noisy") if check.get(flag)]
    found: Quantities = {
        f"{name} (kind)": (", ".join([qualities(check), *flags, f"rtol {rtol:g}"]), None),
        f"{name} (verdict)": (_verdict(check["verdict"], verdict_of(check)), None),
        f"{name} (bound)": (check["bound"], ENCLOSURE_TOLERANCE if check.get("noisy") else rtol),
    }
    if flags:
        return found | {f"{name} (is finite)": (check["measured"] is not None, None)}
    if "control" in check:
        found[f"{name} (control)"] = check["control"], rtol
    if "enclosure" in check:
        found[f"{name} (enclosure)"] = tuple(check["enclosure"]), ENCLOSURE_TOLERANCE
        end = check["enclosure"][0 if "expect" in check else 1]
        found[f"{name} (is an end of its enclosure)"] = check["measured"] == end, None
    else:
        found[name] = check["measured"], rtol
    return found


def _of_values(chapter: Json, prefix: str) -> Quantities:
    return {prefix + name: (entry["value"], entry["rtol"]) for name, entry in chapter["values"].items()}


def _of_record(record: Json) -> Quantities:
    found: Quantities = {}
    derived = with_derived_verdicts(record)["results"]
    for id, entry in record["results"].items():
        found[f"{id}: verdict"] = _verdict(entry["verdict"], derived[id]["verdict"]), None
        found[f"{id}: stopped early"] = "reason" in entry, None
        if "title" in entry:
            found[f"{id}: title"] = entry["title"], None
        for name, check in named_checks(entry).items():
            found |= _of_check(f"{id}: {name}", check)
    for page, chapter in record["chapters"].items():
        found |= {f"{page}: parameter {name}": (value, None) for name, value in chapter["parameters"].items()}
        found |= _of_values(chapter, f"{page}: ")
        if "stopped" in chapter:
            found[f"{page}: stopped early"] = "refused" if chapter["stopped"]["refused"] else "failed", None
    return found


def _agree(old: Any, new: Any, rtol: float | None) -> bool:
    if rtol is None or {old, new} & {None, "inf"}:
        return bool(old == new)
    if isinstance(new, tuple):
        # Two true enclosures of one quantity overlap. That alone would let either be as wide as it likes.
        lows, highs = zip(*([math.inf if end is None else end for end in ends] for ends in (old, new)), strict=True)
        overlap = max(lows) <= min(highs) * (1 + 1e-9)
        return overlap and all(_agree(before, after, rtol) for before, after in (lows, highs))
    return math.isclose(old, new, rel_tol=max(rtol, 1e-9))


def moved(committed: Json, fresh: Json) -> Iterator[tuple[str, str, str]]:
    """Each quantity that differs by more than its tolerance: its name, and its two values."""
    old, new = _of_record(committed), _of_record(fresh)
    for name in new | old:
        if name in old and name in new and _agree(old[name][0], *new[name]):
            continue
        before, after = (str(side[name][0]) if name in side else "absent" for side in (old, new))
        yield name, before, after
