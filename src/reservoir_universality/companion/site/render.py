"""Stage the executed pages, have Jupyter Book render them, and publish the site."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import yaml

from .. import BookError, ChecksFailed, record
from ..checks import Json
from ..execution import Execution
from ..results import RESULTS
from ..sources import Book
from ..workspace import Workspace
from . import reference, summaries
from .notebooks import reader_notebook
from .pages import PageWriter
from .proof_map import proof_map
from .prose import Block, definition_heading, expand_blocks

_JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"
_BENCHMARKS = ("run", "sup_distance", "general_path", "gradient", "worst_input", "growth", "design", "book")


def build_site(workspace: Workspace, fresh: bool) -> None:
    book = workspace.book
    if book.repository and not re.fullmatch(r"https?://[\w.~:/@%+-]+", book.repository):
        raise BookError(f"repository.url in _config.yml must be a plain https address, not {book.repository!r}.")
    fingerprint, runs = book.fingerprint(), workspace.executions(fresh)
    results, stage = record.assemble(runs), workspace.scratch / "stage"
    if unchecked := [id for id in RESULTS if id not in results["results"]]:
        raise ChecksFailed(f"No page checks {', '.join(unchecked)}.")

    print("Rendering", file=sys.stderr, flush=True)
    site = stage / "_build" / "html"
    _stage(book, runs, results, stage, site / "figures")
    command = [sys.executable, "-c", _JUPYTER_BOOK, "build", ".", "-W", "-n", "--keep-going", "-q"]
    rendering = subprocess.run(command, cwd=stage, capture_output=True, encoding="utf-8", errors="replace")
    if rendering.returncode:
        log = re.sub(r"\x1b\[[\d;]*m", "", rendering.stdout + rendering.stderr).replace(str(stage), "book")
        raise ChecksFailed(
            "The pages do not render:\n" + ("\n".join(re.findall(r".*(?:WARNING|ERROR|Error).*", log)) or log)
        )

    (site / "_sources").mkdir(exist_ok=True)
    for run in runs:
        (site / "_sources" / f"{run.page.name}.ipynb").write_text(reader_notebook(book, run, results), "utf-8")
    (site / "results.json").write_text(record.dumps(results), "utf-8")
    workspace.publish(site)
    workspace.stamp(fingerprint, runs)


def _stage(book: Book, runs: Sequence[Execution], results: Json, stage: Path, figures: Path) -> None:
    """The pages move out of `book/`, so that the site's first page is its `index.html`."""
    figures.mkdir(parents=True)
    shutil.copyfile(book.root / "_config.yml", stage / "_config.yml")
    shutil.copyfile(book.root / "book" / "references.bib", stage / "references.bib")
    (stage / "_toc.yml").write_text(yaml.safe_dump(book.toc).replace(": book/", ": "))
    generated: dict[str, Callable[[], str]] = {
        "results": partial(summaries.results_table, results),
        "uses": partial(summaries.uses_table, results),
        "map": partial(proof_map, results),
        "build": partial(summaries.build_tables, runs),
        "library": reference.library_reference,
        "commands": reference.command_reference,
    }
    benchmarks = book.root / "book" / "benchmarks.json"
    generated |= {f"benchmark {name}": partial(summaries.benchmark_table, benchmarks, name) for name in _BENCHMARKS}
    anchors, by_name = _anchors(book), {run.page.name: run for run in runs}
    for page in book.pages:
        run = by_name.get(page.name) or Execution(page, {}, [], 0.0)
        (stage / f"{page.name}.md").write_text(
            PageWriter(book, run, results, anchors, figures, generated).markdown(), "utf-8"
        )


def _anchors(book: Book) -> set[str]:
    """Every statement that a mention such as "Definition 37" can link to."""
    anchors = set(RESULTS)

    def note(block: Block) -> str:
        anchors.update(definition_heading(block)[0] if block.kind == "definition" else ())
        return ""

    for page in book.pages:
        expand_blocks(page.path.read_text("utf-8-sig"), note)
    return anchors
