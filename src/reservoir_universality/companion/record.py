"""The one record of a run: assembling it, and comparing two of them."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .checks import Json, describe, worst_verdict
from .page import CHECK_CALL
from .results import RESULTS, nearest_names, result_of
from .sources import RECORD_FORMAT

if TYPE_CHECKING:
    from .execution import Execution


def assemble(executions: Sequence["Execution"]) -> Json:
    """A record without times or paths. A result whose checks were cut short does not hold."""
    results: dict[str, Json] = {}
    for run in executions:
        for check in run.checks:
            entry = results.setdefault(check["result"], {"verdict": "holds", "page": run.page.name, "checks": []})
            entry["checks"].append({key: value for key, value in check.items() if key != "result"})
            entry["verdict"] = worst_verdict([entry["verdict"], check["verdict"]])
        unreached = "\n".join(cell.source for cell in run.page.code[len(run.outputs) :])
        for id in CHECK_CALL.findall(unreached):
            entry = results.setdefault(id, {"verdict": "holds", "page": run.page.name, "checks": []})
            verdict = "not-applicable" if run.was_refused else "inconclusive"
            entry |= {"verdict": worst_verdict([entry["verdict"], verdict]), "reason": run.error}
        for id, options in run.page.options_of("result").items():
            if id in results and id not in RESULTS:
                results[id]["title"] = options.get("title", id)
    for id, entry in results.items():
        if result_of(id).is_variant:
            entry["variant"] = RESULTS[id].caveat
    chapters = {
        run.page.name: {
            "parameters": {name: _json(value) for name, value in run.parameters.items()},
            "values": run.values,
        }
        for run in executions
        if run.page.keeps_a_record or run.parameters
    }
    return {
        "format": RECORD_FORMAT,
        "results": {id: results[id] for id in [*RESULTS, *results] if id in results},
        "chapters": chapters,
    }


def _json(value: Any) -> Any:
    return [_json(item) for item in value] if isinstance(value, list) else "inf" if value == math.inf else value


def dumps(record: Json) -> str:
    return json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def objections(run: "Execution") -> list[str]:
    """Why this page may not be published: a cell that stopped, a check that does not hold, or a missing check."""
    name, checks = run.page.name, run.checks
    found = [
        f"{name}: {result_of(c['result']).label} ({c['result']}) {c['verdict']}. {describe(c)}"
        + ". Choose a setting in which the bound is below the control." * (c["verdict"] == "vacuous")
        for c in checks
        if c["verdict"] != "holds"
    ]
    if run.error:
        return [*found, f"{name}: {run.error}"]
    titled = {id: "title" in options for id, options in run.page.options_of("result").items()}
    stated, checked = set(titled), {check["result"] for check in checks}
    found += [
        f"{name}: the book has no result {id}; the nearest: {nearest_names(id, RESULTS)}. Your own needs a :title:."
        for id in sorted(stated - set(RESULTS))
        if not titled[id]
    ]
    found += [f"{name}: {id} is stated, but the page has no check of it." for id in sorted(stated - checked)]
    return found + [f"{name}: {id} is checked, but the page does not state it." for id in sorted(checked - stated)]


def _quantities(record: Json) -> dict[str, tuple[Any, float | None]]:
    """Everything comparable, by a readable name: a number with its tolerance, an enclosure, or a fixed fact."""
    found: dict[str, tuple[Any, float | None]] = {}
    seen: Counter[str] = Counter()
    for id, entry in record["results"].items():
        found[f"{id}: verdict"] = entry["verdict"], None
        for check in entry["checks"]:
            seen[name := f"{id}: {check['name']}"] += 1
            name += f" #{seen[name]}" * (seen[name] > 1)  # A check in a loop may repeat its name.
            found[f"{name} (kind)"] = f"{check['evidence']}, expected: {check.get('expect', 'holds')}", None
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
    for page, chapter in record["chapters"].items():
        found |= {f"{page}: parameter {name}": (value, None) for name, value in chapter["parameters"].items()}
        found |= {f"{page}: {name}": (entry["value"], entry["rtol"]) for name, entry in chapter["values"].items()}
    return found


def _agree(old: Any, new: Any, rtol: float | None) -> bool:
    if rtol is None or old is None or new is None:
        return bool(old == new)
    if isinstance(new, tuple):
        return bool(max(old[0], new[0]) <= min(old[1] or math.inf, new[1] or math.inf) * (1 + 1e-9))
    return math.isclose(old, new, rel_tol=max(rtol, 1e-9))


def moved(committed: Json, fresh: Json) -> Iterator[tuple[str, str, str]]:
    """Each quantity that differs by more than its tolerance: its name, and its two values."""
    old, new = _quantities(committed), _quantities(fresh)
    for name in new | old:
        if name not in old or name not in new or not _agree(old[name][0], *new[name]):
            before, after = (str(side[name][0]) if name in side else "absent" for side in (old, new))
            yield name, before, after
