"""What a user asks `run` for, and the command that says the same."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

from . import BookError, parameters
from .checks import Json
from .page import Page
from .parameters import Parameter, Text, Value, spelt
from .record import storable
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
    """The request for a record that names no command: its parameters, but for those that are the defaults."""
    pages = [page for page in book.pages if page.name in record["chapters"]]
    if not pages:
        raise BookError(f"The run is of {', '.join(record['chapters'])}, which the book in {book.root} does not have.")
    given = {
        name: value
        for page in pages
        for name, value in record["chapters"][page.name]["parameters"].items()
        if value != storable(page.defaults.get(name))
    }
    return Request(_name_of(book, pages), given)
