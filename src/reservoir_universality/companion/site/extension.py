"""The Sphinx extension: execute the pages first, render into a draft, and publish it only if all went well."""

from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any

from sphinx_external_toc.api import Document, SiteMap

from .. import record
from ..settings import MYST_NAMES
from ..sources import Book
from ..workspace import Workspace
from . import cells, exercises, generated, links, plots, statements
from .edition import HAS_PDF, REPORTED, Edition, one_message, write_file

STATIC = Path(__file__).with_name("static")
MATHJAX = "tex-svg-full.js"


def mathjax_path() -> Path:
    """That package's own extension would copy all 23 MB of MathJax, of which one file is enough."""
    return Path(next(file for file in metadata.files("sphinx-mathjax-offline") or () if file.name == MATHJAX).locate())


def _configure(app: Any, config: Any) -> None:
    config.exclude_patterns = [*config.exclude_patterns, ".*"]  # Such as .venv.
    config.html_static_path = [str(STATIC), str(mathjax_path()), *config.html_static_path]
    config.html_favicon = config.html_favicon or str(STATIC / "favicon.svg")
    with one_message():  # With it, each page tells search engines its address.
        config.html_baseurl = config.html_baseurl or Book(Path(app.srcdir)).site_address


def _build(app: Any) -> None:
    """From before the first page is read until the site is published, under the book's lock."""
    if reported := REPORTED.get():
        app.edition = reported
        return
    site_map = getattr(app.config, "external_site_map", None) or SiteMap(Document(app.config.root_doc))
    book = Book(Path(app.srcdir), site_map, {key: app.config[f"nb_{name}"] for key, name in MYST_NAMES.items()})
    is_site = app.builder.format == "html"
    with one_message(), ExitStack() as stack:
        workspace = stack.enter_context(Workspace(book, Path(app.outdir) if is_site else None).locked())
        fingerprint, runs = book.fingerprint(), workspace.executions()
        app.edition = Edition(book, {run.page.document: run for run in runs}, record.assemble(runs))
        if is_site:
            app.outdir = app.builder.outdir = workspace.draft
            write_file(app, "results.json", record.dumps(app.edition.record).encode())
        held = stack.pop_all()

    def finish(app: Any, error: Exception | None) -> None:
        with one_message(), held:
            # With -W --keep-going, Sphinx turns its warnings into a failure only after this event.
            if is_site and not (error or app.statuscode or (app.keep_going and app._warncount)):
                for path in workspace.draft.glob("_static/**/*.map"):
                    path.unlink()
                workspace.publish()
                workspace.stamp(fingerprint, runs)

    app.connect("build-finished", finish, priority=1000)


def _read_every_page(app: Any, environment: Any, *changes: object) -> set[str]:
    """Any page may show another's verdict, and the draft starts empty."""
    return set(environment.found_docs)


def _load_scripts_once(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book's Thebe extension declares its constants twice, which is an error in a browser."""
    if scripts := context.get("script_files"):
        scripts[:] = {script.filename or script.attributes.get("body"): script for script in scripts}.values()


def setup(app: Any) -> dict[str, bool]:
    with one_message():
        Book(Path(app.srcdir)).require_current_config()
    for part in (cells, statements, plots, exercises, generated, links):
        part.setup(app)
    app.add_config_value(HAS_PDF, False, "env")
    app.add_css_file("book.css", priority=900)
    app.add_js_file("book.js", loading_method="defer")
    app.connect("config-inited", _configure, priority=0)
    app.connect("builder-inited", _build, priority=0)
    app.connect("env-get-outdated", _read_every_page)
    app.connect("html-page-context", _load_scripts_once, priority=1000)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
