"""What differs between two records."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from .checks import Json

# By a readable name: a number with its tolerance, an enclosure, or a fixed fact.
Quantities: TypeAlias = dict[str, tuple[Any, float | None]]


def named_checks(entry: Json) -> dict[str, Json]:
    """A result's checks by name. One in a loop may repeat its name, and is then numbered."""
    seen, checks = Counter[str](), {}
    for check in entry["checks"]:
        seen[name := check["name"]] += 1
        checks[name + f" #{seen[name]}" * (seen[name] > 1)] = check
    return checks


def _of_check(name: str, check: Json) -> Quantities:
    found: Quantities = {
        f"{name} (kind)": (f"{check['evidence']}, expected: {check.get('expect', 'holds')}", None),
    }
    if check.get("noisy"):
        return found | {f"{name} (verdict)": (check["verdict"], None)}
    found[f"{name} (bound)"] = check["bound"], check["rtol"]
    if "control" in check:
        found[f"{name} (control)"] = check["control"], check["rtol"]
    if "enclosure" in check:
        found[f"{name} (enclosure)"] = tuple(check["enclosure"]), 0.0
        end = check["enclosure"][0 if "expect" in check else 1]
        found[f"{name} (is an end of its enclosure)"] = check["measured"] == end, None
    elif check.get("residual"):
        found[f"{name} (verdict)"] = check["measured"] is not None and check["measured"] <= check["bound"], None
    else:
        found[name] = check["measured"], check["rtol"]
    return found


def _of_values(chapter: Json, prefix: str = "") -> Quantities:
    return {prefix + name: (entry["value"], entry["rtol"]) for name, entry in chapter["values"].items()}


def _of_record(record: Json) -> Quantities:
    found: Quantities = {}
    for id, entry in record["results"].items():
        found[f"{id}: verdict"] = entry["verdict"], None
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
        return bool(max(old[0], new[0]) <= min(old[1] or math.inf, new[1] or math.inf) * (1 + 1e-9))
    return math.isclose(old, new, rel_tol=max(rtol, 1e-9))


def _moved(old: Quantities, new: Quantities) -> list[str]:
    return [name for name in new | old if name not in old or name not in new or not _agree(old[name][0], *new[name])]


def moved(committed: Json, fresh: Json) -> Iterator[tuple[str, str, str]]:
    """Each quantity that differs by more than its tolerance: its name, and its two values."""
    old, new = _of_record(committed), _of_record(fresh)
    for name in _moved(old, new):
        before, after = (str(side[name][0]) if name in side else "absent" for side in (old, new))
        yield name, before, after


def check_moved(old: Json | None, new: Json | None) -> bool:
    if old is None or new is None:
        return old is not new
    return old["verdict"] != new["verdict"] or bool(_moved(_of_check("", old), _of_check("", new)))


def values_moved(old: Json, new: Json) -> list[str]:
    """The names of the numbers in a page's prose and tables that differ."""
    return _moved(_of_values(old), _of_values(new))
