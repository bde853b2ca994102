"""What each command of `reservoir-book` does. Each returns the exit status."""

import datetime
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..systems.files import write_bytes
from . import FAILED, REFUSED, BookError, ChecksFailed, citation, comparison, provenance, record, request
from .checks import Json, describe
from .parameters import spelt
from .results import find_results, result_of
from .settings import time_limit
from .sources import Book

_UPDATE = "`reservoir-book verify --update` rewrites it."

# Papermill and Sphinx take a second to import, so only the commands that need them import them.


def _local_book() -> Book:
    if book := Book.here():
        return book
    raise BookError("There is no book in this folder. Run `reservoir-book init DIR`, then this command in DIR.")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def build(options: Namespace) -> int:
    from .site import pdf
    from .site.edition import HAS_PDF
    from .site.rendering import render
    from .workspace import Workspace

    book = _local_book()
    browser = pdf.find_browser() if options.pdf else None
    with Workspace(book).locked() as workspace:
        if options.fresh:
            workspace.forget_outputs()
        book.pages  # noqa: B018  A malformed table of contents gets a message, and not Sphinx's traceback.
        settings = {"external_toc_path": "_toc.yml", HAS_PDF: options.pdf}
        if not render(book, book.output / "html", is_strict=True, **settings):
            raise ChecksFailed("The pages do not render. The cause is above.")
        print(f"The book is in {workspace.site / 'index.html'}")
        if browser:
            print(f"The PDF is in {pdf.print_book(workspace, browser)}")
    return 0


def _time_limit(options: Namespace) -> Json:
    return {} if options.timeout is None else {"timeout": time_limit("--timeout", options.timeout)}


def _print_verdicts(whole: Json) -> None:
    runs = record.runs_in(whole)
    for label, run in runs.items():
        print(label, end=":\n" * bool(label))
        for id, entry in run["results"].items():
            result = result_of(id, entry)
            print(f"{'  ' * bool(label)}{result.name} ({id}): {result.worded(entry['verdict'])}")
            for check in () if label else entry["checks"]:
                print(f"  {check['verdict']:7} {describe(check)}")
    _print_stops(runs)


def _print_stops(runs: dict[str, Json]) -> None:
    sys.stdout.flush()
    for label, run in runs.items():
        for page, stop in record.stops(run).items():
            print(f"{page}{f' at {label}' * bool(label)}: {stop['reason']}", file=sys.stderr)


def _status(whole: Json) -> int:
    """A sweep is refused only if all its runs are."""
    runs = record.runs_in(whole).values()
    verdicts = {entry["verdict"] for run in runs for entry in run["results"].values()}
    if "fails" in verdicts or any(map(record.has_failed_page, runs)):
        return FAILED
    return REFUSED if all(map(record.stops, runs)) else 0


def run(options: Namespace) -> int:
    if options.list:  # nbformat's default validator takes longer to set up than two pages take to read.
        os.environ.setdefault("NBFORMAT_VALIDATOR", "jsonschema")
    local = Book.here()
    book = local or Book.packaged()
    asked, pages = request.parse(book, options), book.chapter(options.chapter)
    if options.list:
        for page in pages:
            print(page.name)
            _print_table(
                [("", p.name, spelt(p.default), f"{p.meaning}; {p.allowed}") for p in page.parameters.values()]
            )
        return 0

    from .run_folder import RunFolder

    settings = _time_limit(options)
    facts = asked.facts | {"date": datetime.date.today().isoformat()} | provenance.provenance(book, pages)
    runs_folder = (local.output if local else Path("_build").resolve()) / "runs"
    if options.out:
        folder = RunFolder(options.out, facts, book.root)
    else:
        folder = RunFolder.under(runs_folder, asked.chapter, facts, book.root)
    if folder.is_finished():
        print(
            f"{folder.path} holds this run already, so nothing is executed. `verify --run` does that.", file=sys.stderr
        )
        with record.reading(folder.path / record.RUN_RECORD) as kept:
            whole = record.with_derived_verdicts(kept)
    else:
        with folder.held():
            from .runs import perform

            whole = perform(book, asked, facts, folder, **settings)
    _print_verdicts(whole)
    print(f"The executed notebooks are in {folder.path}\nRead {folder.path / 'report.html'}")
    return _status(whole)


@contextmanager
def _record_of_run(path: Path) -> Iterator[Json]:
    file = path / record.RUN_RECORD if path.is_dir() else path
    if not file.exists():
        raise BookError(f"There is no {file}. Give --run the folder of a finished run, or its {record.RUN_RECORD}.")
    with record.reading(file) as recorded:
        yield recorded


def _agreement(checks: Sequence[Json], path: Path, results: str = "") -> str:
    """That a check agrees with its record does not mean that it holds."""
    if not checks:
        return f"There is no check to verify. The parameters and the numbers in the text agree with {path}"
    others = sum(check["verdict"] != "holds" for check in checks)
    caveat = f"\nChecks that do not hold, there as here: {others}." if others else ""
    return f"All {results}{len(checks)} checks agree with {path}{caveat}"


def _replay(options: Namespace) -> int:
    from . import runs

    book = Book.here() or Book.packaged()
    with _record_of_run(options.run) as recorded:
        pages, then = runs.recorded_pages(book, recorded), record.runs_in(recorded)
        plans = runs.replay_plans(pages, recorded)
        differences = list(runs.command_differences(book, recorded)) if "run" in recorded else []
        if "run" not in recorded:
            print("The record does not say which versions made it.")
        elif changes := list(provenance.differences(recorded["run"], provenance.provenance(book, pages))):
            _print_table([("The software differs", "Recorded", "Here"), *changes])
        for run in then.values():
            list(comparison.moved(run, run))  # Damage should show before the wait.
    sys.stdout.flush()
    now = runs.replay(book, plans, **_time_limit(options))
    differences += [
        (f"{label}: " * bool(label) + name, *values)
        for label in then
        for name, *values in comparison.moved(then[label], now[label])
    ]
    unshared = record.data_of(then.values()).items() ^ record.data_of(now.values()).items()
    if "run" in recorded and (changed := sorted({name for name, _ in unshared})):
        print(f"The data differ: {', '.join(changed)}")
    _print_stops(now)
    if differences:
        _print_table([("What moved", "Recorded", "Now"), *differences])
        print(f"Quantities that moved: {len(differences)}.")
        return FAILED
    if any(map(record.has_failed_page, now.values())):
        raise ChecksFailed("A page failed, as it did in the recorded run. Nothing that it made before that has moved.")
    checks = record.checks_in(now.values())
    if not checks and all(map(record.stops, now.values())):
        raise BookError("The parameters are refused, as they were in the recorded run. No check was made or verified.")
    print(_agreement(checks, options.run))
    return 0


def verify(options: Namespace) -> int:
    if options.run and (options.built or options.update):
        raise BookError("--run replays a run. --built and --update are for the book's own record, so leave them out.")
    if options.run:
        return _replay(options)
    if options.timeout is not None:
        raise BookError("--timeout goes with --run. For the book, set execute.timeout in _config.yml.")

    from .workspace import Workspace

    book = _local_book()
    if not options.update:
        record.read(book.record_path, _UPDATE)  # Damage should show before the wait.
    with Workspace(book).locked() as workspace:
        if options.built:
            if not workspace.is_built():
                raise BookError(
                    "The built book is stale or missing: it is not from these sources. Run `reservoir-book build`."
                )
            fresh = record.read(workspace.site / "results.json")
        else:
            workspace.forget_outputs()
            fresh = record.assemble(workspace.executions())
        if options.update:
            write_bytes(book.record_path, record.dumps(fresh).encode())
            print(f"Rewrote {book.record_path}")
            return 0
    with record.reading(book.record_path, _UPDATE) as committed:
        differences = list(comparison.moved(committed, fresh))
    if differences:
        _print_table([("What moved", "Committed", "Now"), *differences])
        print(f"Quantities that moved: {len(differences)}. If that is intended, run `reservoir-book verify --update`.")
        return FAILED
    checks = record.checks_in([fresh])
    print(_agreement(checks, book.record_path, f"{len(fresh['results'])} results and their "))
    return 0


def _as_its_numbers_say(book: Book, recorded: Json, is_run: bool) -> Json:
    """The record with the verdicts of its numbers, and the command and the labels of its parameters."""
    derived = record.with_derived_verdicts(recorded)
    if is_run:
        asked = request.behind(book, recorded)
        derived["run"] = recorded.get("run", {}) | {"command": asked.command}
        if asked.swept:
            derived["runs"] = dict(zip(asked.runs, derived["runs"].values(), strict=True))
    if any(derived[key] != part for key, part in recorded.items()):
        print(
            "The record's verdicts or command do not follow from its numbers and parameters. The citation has those "
            "that do. `reservoir-book verify` lists the differences.",
            file=sys.stderr,
        )
    return derived


def cite(options: Namespace) -> int:
    book = Book.here() or Book.packaged()
    with _record_of_run(options.run) if options.run else record.reading(book.record_path, _UPDATE) as cited:
        entries = record.entries_in(cited)
        results = find_results(options.result, entries)
        if missing := [result.id for result in results if result.id not in entries]:
            if options.run:
                raise BookError(
                    f"The run in {options.run} has no {missing[0]}. It has: {', '.join(entries) or 'none'}."
                )
            raise BookError(f"{book.record_path} has no {missing[0]}. {_UPDATE}")
        derived = _as_its_numbers_say(book, cited, is_run=bool(options.run))
        references = [citation.reference(result, derived, book) for result in results]
    print(citation.FORMATS[options.format](references))
    return 0


def init(options: Namespace) -> int:
    Book.packaged().copy_to(options.folder)
    print(f"The book's sources are in {options.folder}. Run `reservoir-book build` there.")
    return 0
