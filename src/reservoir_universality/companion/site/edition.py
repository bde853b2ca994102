"""What one build knows before Sphinx reads a page: the executed pages and their record."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri

from .. import BookError
from ..checks import Json
from ..execution import Execution
from ..sources import Book


@dataclass(frozen=True)
class Edition:
    book: Book
    runs: dict[str, Execution]  # By document.
    record: Json


PDF = "book.pdf"
HAS_PDF = "reservoir_book_has_pdf"  # The setting with which `build --pdf` has every page link to it.
REPORTED: ContextVar[Edition | None] = ContextVar("REPORTED", default=None)
"""A user's run, for Sphinx to render in place of the book's own."""


@contextmanager
def one_message() -> Iterator[None]:
    """Jupyter Book buries any other exception under two tracebacks."""
    try:
        yield
    except (BookError, OSError) as error:
        raise SystemExit(f"reservoir-book: {error}") from error


def address_of(app: Any, file: str) -> str:
    """A file of the site, as seen from the page that is being read."""
    is_one_page = app.builder.name == "singlehtml"
    return relative_uri(app.config.root_doc if is_one_page else app.builder.get_target_uri(app.env.docname), file)


def write_file(app: Any, file: str, content: bytes) -> None:
    (path := Path(app.outdir, file)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class BookDirective(SphinxDirective):
    required_arguments, final_argument_whitespace, has_content = 1, True, True

    @property
    def app(self) -> Any:
        return self.env.app

    @property
    def edition(self) -> Edition:
        return self.app.edition
