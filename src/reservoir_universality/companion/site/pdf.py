"""Join the rendered pages into one document, and have Chromium print it."""

import hashlib
import html
import os
import shutil
import subprocess
from pathlib import Path

from bs4 import Tag

from ...systems.files import write_bytes
from .. import BookError, citation, provenance
from ..execution import folder_for_sockets, kill_children
from ..workspace import Workspace
from .articles import articles
from .edition import PDF
from .extension import MATHJAX

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_MATHJAX_SETTINGS = "MathJax = {options: {processHtmlClass: 'math', enableMenu: false}}"
_STYLES = ("pygments", "book", "document", "print")
_SECONDS = 600
_QUIET = ("--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")


def find_browser() -> str:
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else _BROWSERS
    if browser := next(filter(None, map(shutil.which, names)), None):
        return browser
    raise BookError(
        "The PDF is printed by Chromium, which was not found. Install it (on Debian: apt install chromium), "
        "or set CHROMIUM to the path of Chromium or Chrome."
    )


def _for_paper(name: str, article: Tag) -> tuple[str, str]:
    """A page's title and body."""
    for element in article.select(".paper-link, details.folded, details.hide, img[hidden], input"):
        element.decompose()
    for element in article.select("details"):
        element["open"] = ""
    return next((title.decode_contents() for title in article.select("h1")), name), str(article)


def print_book(workspace: Workspace, browser: str) -> Path:
    target, receipt = workspace.book.output / PDF, workspace.private / "book.pdf.sha256"
    if target.exists() and (
        not receipt.exists() or hashlib.sha256(target.read_bytes()).hexdigest() != receipt.read_text()
    ):
        raise BookError(f"{target} is not the file that reservoir-book wrote, so it is not replaced. Move it away.")

    names, static = [page.document for page in workspace.book.pages], (workspace.site / "_static").as_uri()
    parts = {name: _for_paper(name, body) for name, body in articles(workspace.site, names).items()}
    contents = "".join(f'<li><a href="#{name}--">{heading}</a></li>' for name, (heading, _) in parts.items())
    styles = "".join(f'<link rel="stylesheet" href="{static}/{name}.css">' for name in _STYLES)
    imprint = workspace.book.imprint
    title, address = html.escape(citation.title_of(imprint)), html.escape(imprint["address"])
    byline = [html.escape(imprint["author"] or citation.AUTHOR), f"version {provenance.version()}"]
    byline += [f'<a href="{address}">{address}</a>'] * bool(address)
    workspace.draft.mkdir()
    document, printed = workspace.draft / "book.html", workspace.draft / "book.pdf"
    document.write_text(
        f'<!doctype html><html lang="en" data-theme="light"><meta charset="utf-8">'
        f"<title>{title}</title>{styles}"
        f"<script>{_MATHJAX_SETTINGS}</script>"
        f'<script src="{static}/{MATHJAX}"></script><body><header><h1>{title}</h1>'
        f"<p>{' · '.join(byline)}</p><ul>{contents}</ul></header>"
        f"{''.join(body for _, body in parts.values())}</body></html>",
        "utf-8",
    )
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium will not start its sandbox as root.
    command = [browser, "--headless", "--disable-gpu", *_QUIET, *["--no-sandbox"] * as_root]
    command += [
        f"--user-data-dir={workspace.draft / 'profile'}",
        "--virtual-time-budget=60000",
        "--no-pdf-header-footer",
    ]
    command += ["--generate-pdf-document-outline", f"--print-to-pdf={printed}", document.as_uri()]
    environment = os.environ | ({"TMPDIR": folder} if (folder := folder_for_sockets()) else {})
    try:
        log = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=_SECONDS).stderr
    except subprocess.TimeoutExpired:
        raise BookError(f"{browser} had not printed the PDF after {_SECONDS} s.") from None
    finally:
        kill_children()
    if not printed.exists():
        raise BookError(f"{browser} wrote no PDF: {log[-500:]}")
    receipt.write_text(hashlib.sha256(printed.read_bytes()).hexdigest())
    write_bytes(target, printed.read_bytes())
    workspace.add(PDF, printed.read_bytes())
    return target
