"""The directives `result`, `definition` and `proof`: boxes that can be linked, searched and found in the index."""

import html
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx import addnodes
from sphinx.domains import ObjType

import reservoir_universality as ru

from .. import citation
from ..checks import comparison, control_of, qualities
from ..formatting import format_quantity
from ..markup import Definition
from ..results import result_of
from .edition import BookDirective
from .markdown import badge, escaped, escaped_title, fenced, fold, table
from .prose import quantities

_SYMBOLS = {"Gamma": "Γ", "epsilon": "ε"}


class Statement(BookDirective):
    def box(
        self, heading: str, title: str, labels: dict[str, str], footer: str, in_paper: bool = True
    ) -> list[nodes.Node]:
        """`labels` holds a name such as "Theorem 44" for each anchor."""
        box = nodes.admonition(classes=[self.name], ids=list(labels))
        self.set_source_info(box)
        permalink = nodes.reference("", "#", refid=box["ids"][0], classes=["headerlink"], reftitle="Link to this box")
        paper = nodes.reference("", "paper", refuri=citation.PAPER_URL, classes=["paper-link"], reftitle="The paper")
        box += nodes.title("", "", *self.state.inline_text(heading, self.lineno)[0], permalink, *[paper] * in_paper)
        box += self.parse_content_to_nodes() + self.parse_text_to_nodes(footer)
        standard: Any = self.env.get_domain("std")
        for anchor, label in labels.items():
            standard.note_object("statement", f"{label} · " * (label != title) + title, anchor, box)
            standard.note_hyperlink_target(anchor, self.env.docname, anchor, label)
        names = [(anchor, title + f" · {label}" * (label != title)) for anchor, label in labels.items()]
        names += [(anchor, f"{label} · {title}") for anchor, label in labels.items() if label[-1].isdigit()]
        entries = [("single", name.replace(";", ","), anchor, "", None) for anchor, name in names]
        return [addnodes.index(entries=entries), box]


class ResultDirective(Statement):
    option_spec: ClassVar = {"title": directives.unchanged_required, "parameters": str.split}

    def _setting(self) -> str:
        """The values, in this run, of the parameters that the page names as governing this verdict."""
        run, names = self.edition.runs.get(self.env.docname), self.options.get("parameters", ())
        if unknown := set(names) - set(run.parameters if run else ()):
            raise self.error(f"This page has no parameter {', '.join(sorted(unknown))}.")
        known = quantities(run) if run else {}
        values = [f"{_SYMBOLS.get(name, name)} = {format_quantity(known[name])}" for name in names if name in known]
        text = ", ".join(value.replace(" ", "\u00a0") for value in values)
        return f'<p class="setting">The main check is for {html.escape(text)}.</p>' * bool(values)

    def run(self) -> list[nodes.Node]:
        if (entry := self.edition.record["results"].get(id := self.arguments[0])) is None:
            raise self.error(f"No page in the table of contents states and checks {id}.")
        result, book = result_of(id, entry), self.edition.book
        rows = [[c["name"], comparison(c), control_of(c), qualities(c)] for c in entry["checks"]]
        shown = (0, 1, 2, 3) if any(row[2] for row in rows) else (0, 1, 3)
        columns = ["Check", "Measured against bound", "Zero output", "Evidence"]
        checks = table([[escaped(row[k]) for k in shown] for row in [columns, *rows]])
        cited = [citation.reference(result, self.edition.record, book)]
        citations = [fenced(citation.FORMATS[format](cited), format) for format in ("bibtex", "text")]
        footer = [
            result.caveat and f"*{escaped(result.caveat)}*",
            self._setting(),
            fold(f"What was checked ({len(rows)})", checks) * bool(rows),
            fold("Cite this result", "\n\n".join(citations), "folded cite"),
        ]
        heading = f"{escaped_title(result.heading)} {badge(result, entry['verdict'])}"
        return self.box(heading, result.title, {id: result.label}, "\n\n".join(footer), result.from_paper)


class ProofDirective(BookDirective):
    """The steps in a fold, with the anchor proof-<id>."""

    option_spec: ClassVar = {"title": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        if (id := self.arguments[0]) not in self.edition.record["results"]:
            raise self.error(f"This proof is for {id}, which no page in the table of contents states and checks.")
        anchor, title = f"proof-{id}", self.options.get("title", "Proof")
        steps = self.parse_text_to_nodes(fold(escaped(title), "\n".join(self.content), "steps"))
        standard: Any = self.env.get_domain("std")
        standard.note_hyperlink_target(anchor, self.env.docname, anchor, title)
        return [nodes.container("", *steps, ids=[anchor], classes=["proof"])]


def _public_names(text: str) -> list[str]:
    """Sphinx would show a misspelt name without a link, and without a warning."""
    if unknown := set(text.split()) - set(ru.__all__):
        raise ValueError(f"the library has no {', '.join(sorted(unknown))}")
    return text.split()


class DefinitionDirective(Statement):
    option_spec: ClassVar = {"library": _public_names, "kind": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        definition = Definition.parse(self.arguments[0], self.options)
        names = [f"{{py:obj}}`ru.{name} <reservoir_universality.{name}>`" for name in self.options.get("library", ())]
        footer = f"In the library: {', '.join(names)}." * bool(names)
        return self.box(definition.heading, definition.title, definition.labels, footer)


def setup(app: Any) -> None:
    app.add_directive("result", ResultDirective)
    app.add_directive("proof", ProofDirective)
    app.add_directive("definition", DefinitionDirective)
    app.registry.domain_object_types.setdefault("std", {})["statement"] = ObjType("statement", searchprio=0)
