"""Tables about the whole book: its results, its build and its benchmarks."""

import json
import os
import platform
from collections.abc import Sequence
from pathlib import Path

from .. import provenance
from ..checks import Json
from ..execution import Execution
from ..formatting import format_number
from ..results import Result, result_of
from ..sources import versions
from .markdown import badge, escaped, escaped_title, table


def _link(result: Result) -> str:
    label = result.label.replace(" ", "\u00a0") if result.from_paper else escaped_title(result.label)
    return f"[{label}](#{result.id})"


def results_table(record: Json) -> str:
    rows = [
        [_link(result := result_of(id, entry)), escaped_title(result.title), badge(result, entry["verdict"])]
        for id, entry in record["results"].items()
    ]
    return table([["Result", "What it says", "Verdict"], *rows])


def uses_table(record: Json) -> str:
    rows = []
    for id, entry in record["results"].items():
        ratios = [check["measured"] / check["bound"] for check in entry["checks"] if check.get("sharp")]
        if (result := result_of(id)).from_paper:
            uses = ", ".join(result_of(used).label for used in result.uses)
            rows.append([_link(result), uses, format_number(max(ratios), 1e-3) if ratios else ""])
    return table([["Result", "Uses", "Sharpest example"], *rows])


def build_tables(runs: Sequence[Execution]) -> str:
    facts = {"book": provenance.version(), "commit": provenance.commit()}
    facts |= {"platform": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"} | versions()
    pages = [
        [f"{{doc}}`{run.page.name} </{run.page.document}>`", str(run.parameters.get("seed", "")), f"{run.seconds:.1f}"]
        for run in runs
    ]
    total = ["All pages, one after another", "", f"{sum(run.seconds for run in runs):.0f}"]
    environment = table([["What", "Version"], *([name, escaped(fact)] for name, fact in facts.items())])
    return f"{environment}\n\n{table([['Page', 'Seed', 'Seconds to execute'], *pages, total])}"


def benchmark_table(path: Path, name: str) -> str:
    """One section of `benchmarks.json`, with the command and the hardware that gave it."""
    section = json.loads(path.read_bytes())["sections"][name]
    columns = list(dict.fromkeys(column for row in section["rows"] for column in row))
    rows = [[_cell(row.get(column, "")) for column in columns] for row in section["rows"]]
    source = f"Measured by `{section['command']}` on {escaped(section['hardware'])}."
    return f"{table([list(map(escaped, columns)), *rows])}\n\n<small>{source}</small>"


def _cell(entry: object) -> str:
    if isinstance(entry, bool):
        return "yes" if entry else "no"
    return format_number(entry, 0.05) if isinstance(entry, int | float) else escaped(str(entry))
