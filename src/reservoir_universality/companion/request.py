"""What a user asks `run` for, and the command that says the same."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

from . import BookError, parameters
from .checks import Json
from .page import Page, chapter_of
from .parameters import AUTO, Parameter, Text, Value, spelt
from .record import runs_in, storable
from .results import nearest_names
from .sources import Book

_MAX_SWEEP = 256


@dataclass(frozen=True)
class Request:
    """A sweep has a parameter in `swept`, and its `values`."""

    chapter: str
    given: dict[str, Value]
    swept: str = ""
    values: tuple[Value, ...] = ()

    @property
    def command(self) -> str:
        words = [word for name, value in self.given.items() for word in ("-p", name, spelt(value))]
        words += ["--sweep", self.swept, *map(spelt, self.values)] * bool(self.swept)
        return shlex.join(["reservoir-book", "run", self.chapter, *words])

    @property
    def facts(self) -> Json:
        """What a record says of it."""
        return {"command": self.command, "given": {name: storable(value) for name, value in self.given.items()}}

    @property
    def runs(self) -> dict[str, "Request"]:
        """A sweep's by labels such as "N = 4096". Any other request is its own only run, with an empty label."""
        each = {f"{self.swept} = {spelt(value)}": self.given | {self.swept: value} for value in self.values}
        return {label: Request(self.chapter, given) for label, given in each.items()} or {"": self}


def _name_of(book: Book, pages: Sequence[Page]) -> str:
    """The shortest that `run` takes for just these pages."""
    chapter = pages[0].chapter
    return chapter if chapter and book.chapter(chapter) == list(pages) else pages[0].name


def _declarations(name: str, pages: Sequence[Page], chapter: str) -> list[Parameter]:
    if found := [page.parameters[name] for page in pages if name in page.parameters]:
        return found
    known = sorted({name for page in pages for name in page.parameters})
    raise BookError(
        f"Chapter {chapter} has no parameter {name!r}. The nearest: {nearest_names(name, known) or 'none'}. "
        "Add --list to see them all."
    )


def parse(book: Book, options: Namespace) -> Request:
    pages = book.chapter(options.chapter)

    def value(name: str, text: Text) -> Value:
        return [parameter.parse(text) for parameter in _declarations(name, pages, options.chapter)][-1]

    if len(options.sweep) > 1:
        raise BookError("--sweep is given twice. A sweep varies one parameter.")
    swept, *texts = options.sweep[0] if options.sweep else [""]
    typed = [name for name, _ in options.parameter] + [swept]
    if repeated := [name for name in typed if typed.count(name) > 1]:
        raise BookError(f"{repeated[0]} is set twice. Give it one -p, or one --sweep.")
    given = parameters.from_file(options.file) if options.file else {}
    given |= {name: parameters.from_command_line(name, text) for name, text in options.parameter}
    values = {name: value(name, text) for name, text in given.items() if name != swept}
    # In the order of their declarations, so that the order of typing does not make another run.
    values = {name: values[name] for page in pages for name in page.parameters if name in values}
    if not options.sweep:
        return Request(_name_of(book, pages), values)
    usage = "Give --sweep the name and then each value, with spaces between, as in --sweep N 4096 8192."
    if not 1 <= len(texts) <= _MAX_SWEEP:
        raise BookError(f"A sweep takes 1 to {_MAX_SWEEP} values, but this has {len(texts)}. {usage}")
    _declarations(swept, pages, options.chapter)
    try:
        sweep = tuple(value(swept, parameters.from_command_line(swept, text)) for text in texts)
    except BookError as error:
        raise BookError(f"{error} {usage}") from None
    if repeats := [each for each in sweep if sweep.count(each) > 1]:
        raise BookError(f"The sweep has {swept} = {spelt(repeats[0])} twice.")
    return Request(_name_of(book, pages), values, swept, sweep)


def behind(book: Book, record: Json) -> Request:
    """The request that a run's record answers, with every value taken from its parameters, and none from its command.

    Only `auto` comes from what was typed, since the parameters hold the value that was chosen for it.
    """
    runs, made = list(runs_in(record).values()), record.get("run", {})
    typed = made["given"] if "given" in made else _given_in_older_record(book, record)

    def recorded(run: Json, name: str, as_typed: Value) -> Value:
        of_all_pages = {key: value for page in run["chapters"].values() for key, value in page["parameters"].items()}
        value = of_all_pages[name]
        return None if as_typed is None else value

    chapter = _recorded_chapter(book, list(runs[0]["chapters"]), made.get("command", ""))
    given = {name: recorded(runs[0], name, value) for name, value in typed.items()}
    if "sweep" not in record:
        return Request(chapter, given)
    swept, typed_values = record["sweep"]["parameter"], record["sweep"]["values"]
    values = tuple(recorded(run, swept, value) for run, value in zip(runs, typed_values, strict=True))
    return Request(chapter, given, swept, values)


def _recorded_chapter(book: Book, page_names: list[str], command: str) -> str:
    """The command's word for the pages, if it names them all."""
    word = "".join(shlex.split(command)[2:3])
    if word and all(word in (name, chapter_of(name)) for name in page_names):
        return word
    if pages := [page for page in book.pages if page.name in page_names]:
        return _name_of(book, pages)
    raise BookError(f"The run is of {', '.join(page_names)}, which the book in {book.root} does not have.")


def _given_in_older_record(book: Book, record: Json) -> dict[str, Value]:
    """For a record without `given`: the parameters that its command names, and all that are not the book's defaults."""
    words = shlex.split(record.get("run", {}).get("command", ""))
    named = {name: text for option, name, text in zip(words, words[1:], words[2:], strict=False) if option == "-p"}
    given: dict[str, Value] = {}
    for page_name, chapter in next(iter(runs_in(record).values()))["chapters"].items():
        defaults = page.defaults if (page := book.page(page_name)) else chapter["parameters"]
        for name, value in chapter["parameters"].items():
            default = storable(defaults.get(name))
            was_chosen = default is None and "run" in record  # Version 0.1.0 has neither `run` nor `auto`.
            if name in named or not (value == default or was_chosen):
                given[name] = None if named.get(name) == AUTO else value
    given.pop(record.get("sweep", {}).get("parameter"), None)
    return given
