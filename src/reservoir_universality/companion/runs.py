"""Execute a user's run or sweep and write its folder, or execute a recorded one again."""

import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from . import BookError, forecast, reads, record, sweeps
from .checks import Json
from .execution import Execution, execute, kernels_for
from .page import Page
from .parameters import AUTO, Value, spelt
from .plans import Plan, plan
from .request import Request, behind
from .run_folder import REPORT, RunFolder, folder_names
from .site import report
from .site.notebooks import reader_notebook
from .sources import Book


def _executed(
    book: Book, plans: Mapping[str, Sequence[Plan]], **settings: Any
) -> Generator[tuple[str, list[Execution]], None, None]:
    """Each run's label and its pages, once they have all ended. A page that several runs share is executed once."""

    def key(plan: Plan) -> str:
        return repr((plan.page.name, plan.parameters))

    distinct = list({key(each): each for run in plans.values() for each in run}.values())
    if warning := forecast.warning(distinct, kernels_for(distinct)):
        print(warning, file=sys.stderr, flush=True)
    waiting, ended = {label: list(map(key, run)) for label, run in plans.items()}, {}
    with closing(execute(book, distinct, **settings)) as finishing:
        for execution in finishing:
            ended[key(execution.plan)] = execution
            for label in [label for label, keys in waiting.items() if ended.keys() >= {*keys}]:
                yield label, [ended[each] for each in waiting.pop(label)]


def _print_parameters(plans: Sequence[Sequence[Plan]]) -> None:
    for of_page in zip(*plans, strict=True):
        print(f"Parameters of {(page := of_page[0].page).name}:", file=sys.stderr)
        for name, default in page.defaults.items():
            known = [value for each in of_page if (value := each.parameters[name]) is not None]
            values, usual = list(dict.fromkeys(map(str, known))) or [AUTO], AUTO if default is None else str(default)
            note = f"  (the default is {usual})" * (values != [usual])
            if all(each.given.get(name, default) is None for each in of_page):
                note = "  (chosen to suit the others)" * bool(note)
            print(f"  {name} = {', '.join(values)}{note}", file=sys.stderr)


def _files_read(executions: Sequence[Execution]) -> reads.Reads:
    return {path: digest for run in executions for path, digest in run.files_read.items()}


def _files(book: Book, executions: Sequence[Execution], whole: Json) -> dict[str, bytes]:
    texts = {f"{run.page.name}.ipynb": reader_notebook(book, run, whole) for run in executions}
    texts |= {REPORT: report.of_run(book, executions, whole), record.RUN_RECORD: record.dumps(whole)}
    return {name: text.encode() for name, text in texts.items()}


def perform(book: Book, request: Request, facts: Json, folder: RunFolder, **settings: Any) -> Json:
    """The record of the request. Runs that the folder holds already are not executed again."""
    pages, requests = book.chapter(request.chapter), request.runs
    names, records = folder_names(requests), {}
    for label in filter(None, requests):
        if kept := folder.finished(names[label], requests[label].command):
            records[label] = kept
    plans = {label: [plan(page, requests[label].given) for page in pages] for label in requests if label not in records}
    if records:
        print(f"Resuming: {len(records)} of {len(requests)} runs are finished already.", file=sys.stderr)
    _print_parameters(list(plans.values()))
    with closing(_executed(book, plans, **settings)) as finishing:
        for label, executions in finishing:
            folder.note_reads(files_read := _files_read(executions))
            run = facts | requests[label].facts | {"data": reads.by_name(files_read, book.root)}
            records[label] = {"format": record.FORMAT, "run": run} | record.assemble(executions)
            folder.publish(_files(book, executions, records[label]), names[label])
            if label:
                print(f"Finished {label} ({len(records)} of {len(requests)})", file=sys.stderr, flush=True)
    if not request.swept:
        return records[""]
    swept = {"parameter": request.swept, "values": record.storable(list(request.values))}
    facts = facts | {"data": record.data_of(records.values())}
    whole = {"format": record.FORMAT, "run": facts, "sweep": swept, "runs": {key: records[key] for key in requests}}
    files = {REPORT: report.of_sweep(whole).encode(), record.RUN_RECORD: record.dumps(whole).encode()}
    folder.publish(files | {sweeps.FILE: sweeps.table(whole)})
    return whole


def recorded_pages(book: Book, recorded: Json) -> list[Page]:
    pages = {page.name: page for page in book.pages}
    names = list(dict.fromkeys(name for run in record.runs_in(recorded).values() for name in run["chapters"]))
    if not names:
        raise BookError("The record has no page with checks or parameters, so there is nothing to replay.")
    if missing := [name for name in names if name not in pages]:
        raise BookError(
            f"The run has a page {missing[0]!r}, and the book in {book.root} does not. Run this in its book."
        )
    return [pages[name] for name in names]


def _recorded_plan(page: Page, stored: Mapping[str, Value]) -> Plan:
    """A record is a user's input too. A parameter that the page no longer has shows up as a difference."""
    return plan(page, {name: page.parameters[name].checked(stored[name]) for name in stored if name in page.parameters})


def replay_plans(pages: Sequence[Page], recorded: Json) -> dict[str, list[Plan]]:
    return {
        label: [
            _recorded_plan(page, run["chapters"][page.name]["parameters"])
            for page in pages
            if page.name in run["chapters"]
        ]
        for label, run in record.runs_in(recorded).items()
    }


def command_differences(book: Book, recorded: Json) -> Iterator[tuple[str, ...]]:
    """Where the recorded command would not make the recorded runs: a name, the record's version and the true one."""
    asked, runs = behind(book, recorded), record.runs_in(recorded)
    if asked.command != recorded["run"]["command"]:
        yield "the command", recorded["run"]["command"], asked.command
    pages = {page.name: page for page in book.pages}
    for (label, run), (true_label, request) in zip(runs.items(), asked.runs.items(), strict=True):
        if label != true_label:
            yield "the label of a run", label, true_label
        for page_name, chapter in run["chapters"].items():
            planned = _recorded_plan(pages[page_name], request.given).parameters
            for name, value in chapter["parameters"].items():
                if name in planned and record.storable(planned[name]) != value:
                    where = f"{label}: " * bool(label) + page_name
                    yield f"{where}: parameter {name}, as the command sets it", spelt(value), spelt(planned[name])


def replay(book: Book, plans: Mapping[str, Sequence[Plan]], **settings: Any) -> dict[str, Json]:
    """A fresh record for each label, which says of its run only what data it read."""
    with closing(_executed(book, plans, **settings)) as finishing:
        return {
            label: record.assemble(executions) | {"run": {"data": reads.by_name(_files_read(executions), book.root)}}
            for label, executions in finishing
        }
