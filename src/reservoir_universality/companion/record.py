"""The one record of a run: assembling it, writing and reading it."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import BookError
from .checks import Json, describe, worst_verdict
from .page import CHECK_CALL
from .results import RESULTS, nearest_names, result_of

if TYPE_CHECKING:
    from .execution import Execution

FORMAT = 1
RUN_RECORD = "record.json"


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
            "parameters": {name: storable(value) for name, value in run.parameters.items()},
            "values": run.values,
            **({"stopped": {"reason": run.error, "refused": run.was_refused}} if run.error else {}),
        }
        for run in executions
        if run.page.keeps_a_record or run.parameters or run.error
    }
    return {
        "format": FORMAT,
        "results": {id: results[id] for id in [*RESULTS, *results] if id in results},
        "chapters": chapters,
    }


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
