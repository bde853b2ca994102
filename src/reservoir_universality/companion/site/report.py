"""The report of a run or of a sweep: one page that needs no other file."""

import base64
import json
import mimetypes
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import jinja2
from markupsafe import Markup

from .. import BookError, citation, record, sweeps
from ..checks import Json, comparison, prominence, remarks
from ..comparison import named_checks
from ..execution import Execution
from ..formatting import format_quantity
from ..parameters import spelt
from ..results import result_of, title_parts
from ..run_folder import REPORT, folder_names
from ..sources import Book
from .articles import articles
from .edition import REPORTED, Edition
from .extension import STATIC, mathjax_path
from .rendering import render

_OF_THE_SITE = {
    "styles": ("pygments.css", "copybutton.css"),
    "scripts": ("documentation_options.js", "clipboard.min.js", "copybutton.js", "book.js"),
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), STATIC]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"result_of": result_of, "stops": record.stops, "title_of": citation.title_of}


def _title(title: str) -> Markup:
    """As HTML, with its mathematics left for MathJax."""
    formula = Markup(r'<span class="math">\({}\)</span>')
    return Markup().join(formula.format(part) if is_math else part for is_math, part in title_parts(title))


_TEMPLATES.filters |= {"spelt": spelt, "comparison": comparison, "remarks": remarks, "typeset": _title}


def _chapter(edition: Edition) -> Json:
    """The pages as the book shows them, with their images inside, and the styles and scripts that they need."""
    pages = [run.page for run in edition.runs.values()]
    first, *others = (page.document for page in pages)
    with tempfile.TemporaryDirectory() as name:
        site, contents = Path(name) / "html", Path(name) / "_toc.yml"
        contents.write_text(
            json.dumps({"root": first} | ({"entries": [{"file": x} for x in others]} if others else {}))
        )
        files = [page.path.relative_to(page.root).as_posix().replace("[", "[[]") for page in pages]
        settings = {"external_toc_path": contents.as_posix(), "external_toc_exclude_missing": False}
        (context := copy_context()).run(REPORTED.set, edition)
        if not context.run(render, edition.book, site, is_strict=False, include_patterns=files, **settings):
            raise BookError("The cause is above.")
        bodies = articles(site, [first, *others]).values()
        for image in (image for body in bodies for image in body.select("img[src^='file:']")):
            path = Path(url2pathname(urlsplit(str(image["src"])).path)).resolve()
            if path.is_relative_to(site.resolve()) and path.is_file():
                kind = mimetypes.guess_type(path)[0] or f"image/{path.suffix[1:]}"
                image["src"] = f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
            else:
                image.replace_with(f"(A missing image: {path.name})")
        assets = {
            kind: [(site / "_static" / file).read_text("utf-8") for file in names]
            for kind, names in _OF_THE_SITE.items()
        }
    assets["scripts"].append(mathjax_path().read_text("utf-8"))
    return {"articles": list(map(str, bodies)), **assets}


def _shown(check: Json | None) -> tuple[str, str] | None:
    return (comparison(check), check["verdict"]) if check else None


def _number(entry: Json | None) -> str:
    return format_quantity(entry) if entry else "none"


def _against(published: Json, whole: Json) -> Json:
    """The checks and the numbers of the prose that do not read as published, each with both versions."""
    checks, numbers = [], []
    for id, entry in whole["results"].items():
        old, new = named_checks(published["results"].get(id, {"checks": []})), named_checks(entry)
        for name in new | old:
            if _shown(old.get(name)) != _shown(new.get(name)):
                checks.append((result_of(id, entry), name, old.get(name), new.get(name)))
    for page, chapter in whole["chapters"].items():
        if page in published["chapters"]:
            old, new = published["chapters"][page]["values"], chapter["values"]
            rows = [(page, name, _number(old.get(name)), _number(new.get(name))) for name in new | old]
            numbers += [row for row in rows if row[2] != row[3]]
    return {"published": published, "moved_checks": checks, "moved_numbers": numbers}


def of_run(book: Book, executions: Sequence[Execution], whole: Json) -> str:
    """A run that was executed is never lost for want of its report, which then says what is missing."""
    try:
        chapter = _chapter(Edition(book, {run.page.document: run for run in executions}, whole))
    except BookError as error:
        print(f"The report lacks the chapter's text, which does not render. {error}", file=sys.stderr)
        chapter = {"articles": [], "styles": [], "scripts": []}
    differences: Json = {"published": None}
    with suppress(BookError, OSError), record.reading(book.record_path) as published:
        differences = _against(published, whole)
    leading = {id: min(entry["checks"], key=prominence, default=None) for id, entry in whole["results"].items()}
    facts = {"record": whole, "executions": executions, "leading": leading}
    return _TEMPLATES.get_template("run.html").render(facts | chapter | differences)


def of_sweep(whole: Json) -> str:
    from .sweep_plots import plots  # Matplotlib is slow to import.

    entries = record.entries_in(whole)
    links = {label: f"{quote(name)}/{REPORT}" for label, name in folder_names(record.runs_in(whole)).items()}
    facts = {"record": whole, "entries": entries, "links": links, "plots": plots(whole), "table": sweeps.FILE}
    has_math = any(is_math for entry in entries.values() for is_math, _ in title_parts(entry.get("title", "")))
    scripts = [mathjax_path().read_text("utf-8")] if has_math else []
    return _TEMPLATES.get_template("sweep.html").render(facts, styles=[], scripts=scripts)
