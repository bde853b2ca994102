"""Hand MyST-NB each page as a notebook that papermill has executed already."""

import html
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbformat.v4 import new_markdown_cell

from ..execution import Execution, facts_of
from ..page import SUFFIXES, Page, tags_of
from .edition import HAS_PDF, PDF, address_of, one_message, write_file
from .notebooks import as_json, executed, reader_notebook

_PROMPTS = {
    "parameters": "Parameters of this page",
    "defaults": "Defaults that suit these parameters",
    "imports": "Imports",
    "sharp": "Code of this example",
}
_BY_CALL = {
    r"\.table\(": "Code of this table",
    r"\.(check|identity)\(": "Code of the checks",
    r"\.values\(": "Code of these numbers",
}


def _lay_out(cell: Any, plots: dict[str, Any]) -> None:
    """Name the cell's fold, and drop the outputs that the prose shows: values, and figures that have a `plot`."""
    facts = [facts_of(output) for output in cell.outputs]
    prompts = [cell.metadata.get("title"), *map(_PROMPTS.get, tags_of(cell))]
    prompts += ["Code of this figure" for recorded in facts if "figure" in recorded]
    prompts += [prompt for call, prompt in _BY_CALL.items() if re.search(call, cell.source)]
    if prompt := next(filter(None, prompts), None):
        own = cell.metadata.get("mystnb", {})
        cell.metadata["mystnb"] = {"code_prompt_show": prompt, "code_prompt_hide": prompt, **own}
    cell.outputs = [
        output
        for output, recorded in zip(cell.outputs, facts, strict=True)
        if recorded.get("figure") not in plots and ("values" not in recorded or "text/html" in output.data)
    ]


def _footer(app: Any, page: Page, run: Execution | None) -> str:
    book, items = app.edition.book, []
    if run:
        file, notebook = f"_sources/{page.name}.ipynb", reader_notebook(book, run, app.edition.record)
        write_file(app, file, notebook.encode())
        # A browser downloads no file from a page on disk, but it runs a script, which can offer the same bytes.
        write_file(app, f"{file}.js", f"offerNotebook({json.dumps([Path(file).name, notebook])})".encode())
        items.append(f'<a download href="{quote(address_of(app, file))}">Download this page as a notebook</a>')
    if app.config[HAS_PDF]:
        items.append(f'<a href="{quote(address_of(app, PDF))}">The whole book as a PDF</a>')
    if book.repository:
        settings = book.config.get("repository") or {}
        branch = quote(str(settings.get("branch", "main")), safe="")
        path = quote(Path(settings.get("path_to_book") or "", page.path.relative_to(book.root)).as_posix())
        binder = f"https://mybinder.org/v2/git/{quote(book.repository, safe='')}/{branch}?urlpath=lab/tree/{path}"
        items += [f'<a href="{book.repository}/blob/{branch}/{path}">Source</a>']
        items += [f'<a href="{binder}">Open in Binder</a>'] * bool(run)
    if run and run.parameters:
        items.append(f"Rerun it with <code>reservoir-book run {html.escape(page.name)}</code>")
    return f'<p class="page-links">{" · ".join(items)}</p>' if items else ""


def _hand_over(app: Any, document: str, source: list[str]) -> None:
    if (path := Path(app.env.doc2path(document))).suffix not in SUFFIXES:
        return
    run, is_site = app.edition.runs.get(document), app.builder.format == "html"
    page = run.page if run else Page(app.edition.book.root, path)
    with one_message():
        notebook = executed(run) if run else page.notebook
        footer = _footer(app, page, run) if is_site else ""
    if run or not page.code:
        notebook.metadata["mystnb"] = {**notebook.metadata.get("mystnb", {}), "execution_mode": "off"}
    plots = page.options_of("plot") if is_site else {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            _lay_out(cell, plots)
        for name, formats in cell.get("attachments", {}).items():  # Images that were pasted into a notebook.
            for kind, data in formats.items():
                cell.source = cell.source.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data.split())}")
    notebook.cells.append(new_markdown_cell(footer))
    notebook.metadata.get("source_map", []).append(0)
    source[0] = as_json(notebook)


def _configure(app: Any, config: Any) -> None:
    config.nb_custom_formats = config.nb_custom_formats | dict.fromkeys(SUFFIXES, "myst_nb.core.read.standard_nb_read")


def setup(app: Any) -> None:
    app.connect("config-inited", _configure, priority=0)
    app.connect("source-read", _hand_over)
