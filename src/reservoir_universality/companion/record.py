"""The one record of a run: assembling it, writing and reading it."""

import copy
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import BookError
from .checks import Json, describe, verdict_of, worst_verdict
from .results import RESULTS, nearest_names, result_of

if TYPE_CHECKING:
    from .execution import Execution

FORMAT = 1
RUN_RECORD = "record.json"


def assemble(executions: Sequence["Execution"]) -> Json:
    """A record without times or paths."""
    results: dict[str, Json] = {}
    for run in executions:
        # Code that never ran could have checked any result of its page, so none of them has all its checks.
        cut_short = run.page.options_of("result") if run.error else {}
        for id in [*(check["result"] for check in run.checks), *cut_short]:
            entry = results.setdefault(id, {"verdict": None, "page": run.page.name, "checks": []})
            if run.error:
                entry["reason"] = run.error
        for check in run.checks:
            results[check["result"]]["checks"].append({key: value for key, value in check.items() if key != "result"})
        for id, options in run.page.options_of("result").items():
            if id in results and id not in RESULTS:
                results[id]["title"] = options.get("title", id)
    for id, entry in results.items():
        if result_of(id).is_variant:
            entry["variant"] = RESULTS[id].caveat
    chapters = {
        run.page.name: {
            "parameters": {name: storable(value) for name, value in run.parameters.items()},
            "values": run.values,
            **({"stopped": {"reason": run.error, "refused": run.was_refused}} if run.error else {}),
        }
        for run in executions
        if run.page.keeps_a_record or run.parameters or run.error
    }
    in_order = {id: results[id] for id in [*RESULTS, *results] if id in results}
    return with_derived_verdicts({"format": FORMAT, "results": in_order, "chapters": chapters})


def with_derived_verdicts(record: Json) -> Json:
    """A copy in which every verdict is what the numbers say. No result holds if its page stopped early."""
    record = copy.deepcopy(record)
    for run in runs_in(record).values():
        stopped = stops(run)
        failures = {stop["reason"] for stop in stopped.values() if not stop["refused"]}
        for entry in run["results"].values():
            for check in entry["checks"]:
                check["verdict"] = verdict_of(check)
            verdicts = [check["verdict"] for check in entry["checks"]]
            if entry.get("page") in stopped:
                entry.setdefault("reason", stopped[entry["page"]]["reason"])
            if "reason" in entry:
                verdicts.append("inconclusive" if entry["reason"] in failures else "not-applicable")
            entry["verdict"] = worst_verdict(verdicts or ["inconclusive"])
    return record


def storable(value: Any) -> Any:
    """A parameter's value as JSON can hold it."""
    if isinstance(value, list):
        return list(map(storable, value))
    return str(value) if value in (math.inf, -math.inf) else value


def dumps(record: Json) -> str:
    return json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read(path: Path, remedy: str = "") -> Json:
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BookError(f"{path} is not valid JSON ({error}). {remedy}".strip()) from None
    if not isinstance(record, dict) or record.get("format") != FORMAT or not {"results", "runs"} & set(record):
        raise BookError(f"{path} is not a record of format {FORMAT}, the only one that this version reads.")
    return record


@contextmanager
def reading(path: Path, remedy: str = "") -> Iterator[Json]:
    """The record, and a message in place of a traceback if a part that is then asked for is missing."""
    try:
        yield read(path, remedy)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise BookError(f"{path} is damaged ({error!r}). {remedy}".strip()) from None


def runs_in(record: Json) -> dict[str, Json]:
    """A sweep's records by labels such as "N = 4096". Any other record is its own only run, with an empty label."""
    return dict(record["runs"]) if "runs" in record else {"": record}


def entries_in(record: Json) -> dict[str, Json]:
    """An entry for each result that any of its runs has."""
    return {id: entry for run in runs_in(record).values() for id, entry in run["results"].items()}


def checks_in(runs: Iterable[Json]) -> list[Json]:
    return [check for run in runs for entry in run["results"].values() for check in entry["checks"]]


def data_of(runs: Iterable[Json]) -> dict[str, str]:
    """The hashes of the files that these runs read."""
    return {name: digest for run in runs for name, digest in run.get("run", {}).get("data", {}).items()}


def stops(record: Json) -> dict[str, Json]:
    """The pages of one run that stopped early, each with its `reason` and whether it was `refused`."""
    return {name: chapter["stopped"] for name, chapter in record["chapters"].items() if "stopped" in chapter}


def has_failed_page(record: Json) -> bool:
    return any(not stop["refused"] for stop in stops(record).values())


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
