"""Call Jupyter Book."""

from pathlib import Path
from typing import Any

from jupyter_book.sphinx import build_sphinx
from sphinx.util.console import color_terminal, nocolor

from ..checks import Json
from ..sources import Book


def render(book: Book, site: Path, *, is_strict: bool, **settings: Any) -> bool:
    """Whether it succeeded. This is `jupyter-book build . -q`, and with `-W --keep-going` if it is strict."""
    flags: Json = {"noconfig": True, "quiet": True, "warningiserror": is_strict, "keep_going": is_strict}
    if not color_terminal():
        nocolor()
    settings["latex_individualpages"] = False
    try:
        status = build_sphinx(book.root, site, path_config=book.root / "_config.yml", confoverrides=settings, **flags)
    except SystemExit as stop:
        raise stop.__cause__ or stop from None
    if isinstance(status, KeyboardInterrupt):
        raise status
    return not status
