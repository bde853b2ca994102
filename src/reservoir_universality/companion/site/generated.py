"""The directive `generated`: a table, the map or a reference, written from the record or from the code."""

from typing import Any

from docutils import nodes

from .. import citation, grammar
from ..results import result_of
from . import reference, summaries
from .edition import BookDirective, address_of
from .markdown import fenced
from .proof_map import proof_map


class GeneratedDirective(BookDirective):
    def run(self) -> list[nodes.Node]:
        edition = self.edition
        match self.arguments[0].split():
            case ["results"]:
                text = summaries.results_table(edition.record)
            case ["uses"]:
                text = summaries.uses_table(edition.record)
            case ["build"]:
                text = summaries.build_tables(list(edition.runs.values()))
            case ["benchmark", name]:
                text = summaries.benchmark_table(edition.book.root / "book" / "benchmarks.json", name)
            case ["map"]:
                uri = self.app.builder.get_target_uri
                pages = {run.page.name: address_of(self.app, uri(key)) for key, run in edition.runs.items()}
                text = proof_map(edition.record, pages)
            case ["citation", *ids]:
                built = (result_of(id) for id in ids if id in edition.record["results"])
                cited = [citation.reference(result, edition.record, edition.book) for result in built]
                text = f":::{{div}} cite\n{fenced(citation.bibtex(cited), 'bibtex')}\n:::"
            case ["library"]:
                text = reference.library()
            case ["commands"]:
                return [self._command(name) for name in grammar.COMMANDS]
            case _:
                raise self.error(
                    "`generated` takes results, uses, build, benchmark NAME, map, citation IDS, library or commands."
                )
        parts = self.parse_text_to_nodes(text, allow_section_headings=True)
        for table in (part for part in parts if isinstance(part, nodes.table)):
            table["support_smartquotes"] = False  # They would make a dash of an option's two hyphens.
        return parts

    def _command(self, name: str) -> nodes.section:
        """Its usage and options under one heading, with their quotes and dashes as they are typed."""
        section = nodes.section("", nodes.title("", "", nodes.literal("", name)), ids=[f"command-{name}"])
        for part in self.parse_text_to_nodes(reference.command(name), allow_section_headings=True):
            section += part.children[1:] if isinstance(part, nodes.section) else [part]
        section["support_smartquotes"] = False
        return section


def setup(app: Any) -> None:
    app.add_directive("generated", GeneratedDirective)
    reference.setup(app)
