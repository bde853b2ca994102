"""What each command of `reservoir-book` does. Each returns the exit status."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..systems.files import write_bytes
from . import FAILED, REFUSED, BookError, ChecksFailed, citation, parameters, record
from .checks import Json, describe
from .page import Page
from .results import find_result, nearest_names, result_of
from .settings import time_limit
from .sources import Book, read_record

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
    from jupyter_book.sphinx import build_sphinx

    from .site import pdf
    from .workspace import Workspace

    book = _local_book()
    browser = pdf.find_browser() if options.pdf else None
    with Workspace(book).locked() as workspace:
        if options.fresh:
            workspace.forget_outputs()
        book.pages  # noqa: B018  A malformed table of contents gets a message, and not Sphinx's traceback.
        settings = {"external_toc_path": "_toc.yml", "latex_individualpages": False}
        flags: Json = {"noconfig": True, "quiet": True, "warningiserror": True, "keep_going": True}
        try:  # This is `jupyter-book build . -W --keep-going -q`.
            status = build_sphinx(
                book.root, book.output / "html", path_config=book.root / "_config.yml", confoverrides=settings, **flags
            )
        except SystemExit as stop:
            raise stop.__cause__ or stop from None
        if status:
            raise ChecksFailed("The pages do not render. The cause is above.")
        print(f"The book is in {workspace.site / 'index.html'}")
        if browser:
            print(f"The PDF is in {pdf.print_book(workspace, browser)}")
    return 0


def _overrides(pages: Sequence[Page], options: Namespace) -> dict[str, parameters.Value]:
    given = parameters.from_file(options.file) if options.file else {}
    typed = [name for name, _ in options.parameter]
    if repeated := [name for name in typed if typed.count(name) > 1]:
        raise BookError(f"-p sets {repeated[0]} twice. Give it one value.")
    given |= {name: parameters.from_command_line(name, text) for name, text in options.parameter}
    known = sorted({name for page in pages for name in page.parameters})
    for name in given:
        if name not in known:
            raise BookError(
                f"Chapter {options.chapter} has no parameter {name!r}. The nearest: {nearest_names(name, known)}. "
                "Add --list to see them all."
            )
    return {
        name: page.parameters[name].parse(given[name]) for page in pages for name in given if name in page.parameters
    }


def run(options: Namespace) -> int:
    if options.list:  # nbformat's default validator takes longer to set up than two pages take to read.
        os.environ.setdefault("NBFORMAT_VALIDATOR", "jsonschema")
    local = Book.here()
    book = local or Book.packaged()
    pages = book.chapter(options.chapter)
    overrides = _overrides(pages, options)
    if options.list:
        for page in pages:
            print(page.name)
            _print_table([("", p.name, str(p.default), f"{p.meaning}; {p.allowed}") for p in page.parameters.values()])
        return 0

    settings = {} if options.timeout is None else {"timeout": time_limit("--timeout", options.timeout)}
    for page in pages:
        values = page.defaults | {name: value for name, value in overrides.items() if name in page.parameters}
        print(f"Parameters of {page.name}:", file=sys.stderr)
        for name, value in values.items():
            default = page.defaults[name]
            print(f"  {name} = {value}" + f"  (the default is {default})" * (value != default), file=sys.stderr)

    from .execution import execute
    from .site.notebooks import reader_notebook

    runs_folder = (local.output if local else Path("_build").resolve()) / "runs"
    runs_folder.mkdir(parents=True, exist_ok=True)
    with closing(execute(book, pages, overrides, **settings)) as finishing:
        runs = sorted(finishing, key=lambda run: pages.index(run.page))
    fresh = record.assemble(runs)
    for id, entry in fresh["results"].items():
        print(f"{result_of(id).label} ({id}): {result_of(id).worded(entry['verdict'])}")
        for check in entry["checks"]:
            print(f"  {check['verdict']:7} {describe(check)}")

    folder = Path(tempfile.mkdtemp(prefix=f"{pages[0].chapter}-", dir=runs_folder))
    for run in runs:
        (path := folder / f"{run.page.name}.ipynb").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(reader_notebook(book, run, fresh), "utf-8")
    (folder / "record.json").write_text(record.dumps(fresh), "utf-8")
    print(f"The executed notebooks are in {folder}")
    for run in runs:
        if run.error:
            print(f"{run.page.name}: {run.error}", file=sys.stderr)
    verdicts = {entry["verdict"] for entry in fresh["results"].values()}
    if "fails" in verdicts or any(run.error and not run.was_refused for run in runs):
        return FAILED
    return REFUSED if any(run.was_refused for run in runs) else 0


def verify(options: Namespace) -> int:
    from .workspace import Workspace

    book = _local_book()
    committed = None if options.update else read_record(book.record_path)
    with Workspace(book).locked() as workspace:
        if options.built:
            if not workspace.is_built():
                raise BookError(
                    "The built book is stale or missing: it is not from these sources. Run `reservoir-book build`."
                )
            fresh = read_record(workspace.site / "results.json")
        else:
            workspace.forget_outputs()
            fresh = record.assemble(workspace.executions())
        if committed is None:
            write_bytes(book.record_path, record.dumps(fresh).encode())
            print(f"Rewrote {book.record_path}")
            return 0
    try:
        differences = list(record.moved(committed, fresh))
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise BookError(f"{book.record_path} is damaged ({error!r}). `verify --update` rewrites it.") from None
    if differences:
        _print_table([("What moved", "Committed", "Now"), *differences])
        print(f"Quantities that moved: {len(differences)}. If that is intended, run `reservoir-book verify --update`.")
        return FAILED
    checks = sum(len(entry["checks"]) for entry in fresh["results"].values())
    print(f"All {len(fresh['results'])} results and their {checks} checks agree with {book.record_path}")
    return 0


def cite(options: Namespace) -> int:
    book, name = Book.here() or Book.packaged(), " ".join(options.result)
    entries = read_record(book.record_path)["results"]
    result = result_of(name, entries[name]) if name in entries else find_result(name)
    if (entry := entries.get(result.id)) is None:
        raise BookError(f"{book.record_path} has no {result.id}. `reservoir-book verify --update` rewrites it.")
    print((citation.bibtex if options.format == "bibtex" else citation.plain_text)(result, entry, book))
    return 0


def init(options: Namespace) -> int:
    Book.packaged().copy_to(options.folder)
    print(f"The book's sources are in {options.folder}. Run `reservoir-book build` there.")
    return 0
