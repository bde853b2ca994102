"""Make links of mentions such as "Lemma 21", and plain text of links to pages that the contents leave out."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

from .. import BookError
from ..markup import Definition
from ..page import SUFFIXES, Page
from .notebooks import author_year

_MENTION = re.compile(r"\b((?:Lemma|Theorem|Proposition|Corollary|Definition|Assumption)\s\d+)\b(?!\.\d)")
_NOT_PROSE = (nodes.reference, nodes.literal, nodes.FixedTextElement, nodes.math, nodes.title, nodes.raw)


class LinkMentions(SphinxPostTransform):
    default_priority, formats = 400, ("html",)

    def run(self, **options: Any) -> None:
        labels = self.env.domaindata["std"]["anonlabels"]
        for text in list(self.document.findall(nodes.Text)):
            parts = _MENTION.split(text)
            around: Any = text.parent
            while isinstance(around, nodes.Inline) and not isinstance(around, _NOT_PROSE):
                around = around.parent  # type: ignore[attr-defined]
            if len(parts) == 1 or isinstance(around, _NOT_PROSE):
                continue
            pieces: list[nodes.Node] = [nodes.Text(part) for part in parts]
            for i, (kind, number) in zip(range(1, len(parts), 2), map(str.split, parts[1::2]), strict=True):
                if target := labels.get(f"{kind.lower()}-{number}"):
                    words = nodes.Text(f"{kind}\u00a0{number}")
                    pieces[i] = make_refnode(self.app.builder, self.env.docname, target[0], target[1], words)
            text.parent.replace(text, pieces)


def _note_what_is_left_out(app: Any, environment: Any, documents: list[str]) -> None:
    """The documents, anchors and directives of the pages that lie beside the book's, and are not built."""
    book, app.left_out = app.edition.book, set()
    for path in {path for page in book.pages for path in page.path.parent.iterdir() if path.suffix in SUFFIXES}:
        if (page := Page(book.root, path)).document in documents:
            continue
        app.left_out |= {page.document, page.path.stem}
        with suppress(BookError):
            app.left_out |= {name for block in page.blocks for name in (block.kind, block.argument)}
            for argument, options in page.options_of("definition").items():
                app.left_out |= set(Definition.parse(argument, options).labels)


class UnlinkLeftOut(SphinxPostTransform):
    default_priority = 8  # Before MyST and Sphinx resolve references.

    def run(self, **options: Any) -> None:
        app: Any = self.app
        cited = {citation.key for citation in self.env.domaindata.get("cite", {}).get("citations", ())}
        built = {*self.env.domaindata["std"]["anonlabels"], *self.env.found_docs}
        built |= {Path(document).name for document in self.env.found_docs}
        for link in list(self.document.findall(addnodes.pending_xref)):
            target = link["reftarget"]
            if link["refdomain"] == "cite":
                if "bibliography" in app.left_out and not cited:
                    link.replace_self(nodes.inline("", author_year(app.edition.book, link["reftype"], target)))
            elif target in app.left_out and target not in built:
                link.replace_self(nodes.inline("", "", *link.children))


def setup(app: Any) -> None:
    app.connect("env-before-read-docs", _note_what_is_left_out)
    app.add_post_transform(UnlinkLeftOut)
    app.add_post_transform(LinkMentions)
