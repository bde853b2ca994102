"""An executed page as a notebook that reads well in Jupyter: plain Markdown, with the numbers filled in."""

import copy
import re
from functools import cache
from pathlib import Path

import nbformat
from pybtex.database import parse_file

from ..checks import Json, describe
from ..execution import Execution
from ..results import RESULTS
from ..sources import Book, tags_of
from .prose import Block, definition_heading, expand_blocks, fill

_NOTICE = (
    "*The numbers and verdicts in this notebook's text are from the run that made it. When you rerun it, read them "
    "from the cells' outputs. It needs only the `reservoir-universality` package.*"
)


@cache
def _author_years(bibliography: Path) -> dict[str, str]:
    names = {}
    for key, entry in parse_file(bibliography).entries.items():
        authors = [" ".join(person.last_names) for person in entry.persons["author"]]
        names[key] = f"{' and '.join(authors) if len(authors) < 3 else authors[0] + ' et al.'} ({entry.fields['year']})"
    return names


def _quoted(title: str, body: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in f"**{title}**\n\n{body}".splitlines())


def _plain(block: Block, record: Json) -> str:
    match block.kind:
        case "result":
            result = RESULTS[block.argument]
            entry = record["results"].get(result.id, {"verdict": "not computed", "checks": []})
            checks = "".join(f"\n- {describe(check)}" for check in entry["checks"])
            verdict = f"Verdict: **{result.worded(entry['verdict'])}**. {result.caveat}"
            return _quoted(f"{result.label} · {result.title}", f"{block.body}\n\n{verdict}\n{checks}")
        case "definition":
            return _quoted(definition_heading(block)[1], block.body)
        case "plot":
            return f"**Figure.** {block.body}"
        case "generated":
            return "*(The web book has a table here.)*"
    return _quoted(block.argument or block.kind.title(), block.body)


def reader_notebook(book: Book, run: Execution, record: Json) -> str:
    """The notebook's JSON."""
    notebook, outputs = copy.deepcopy(run.page.notebook), iter(run.outputs)
    names, executed = _author_years(book.root / "book" / "references.bib"), 0
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if cell.cell_type == "markdown":
            text = expand_blocks(fill(cell.source, run), lambda block: _plain(block, record))
            text = re.sub(r"\{cite:\w\}`(\w+)`", lambda match: names[match[1]], text)
            text = re.sub(r"\[([^\[\]]+)\]\((?:#|[\w-]+\.md)[^)]*\)", r"\1", text)
            cell.source = re.sub(r"^\([\w-]+\)=\n", "", text, flags=re.MULTILINE)
            continue
        for name, value in run.parameters.items() if "parameters" in tags_of(cell) else ():
            literal = repr(value).replace("inf", 'float("inf")')
            cell.source = re.sub(rf"^{name} *=.*?(?= *#)", f"{name} = {literal}", cell.source, flags=re.MULTILINE)
        if "hide-input" in tags_of(cell):
            cell.metadata["jupyter"] = {"source_hidden": True}
        if (shown := next(outputs, None)) is not None:
            cell.execution_count = executed = executed + 1
            cell.outputs = [
                nbformat.from_dict(output | ({"metadata": {}} if "data" in output else {})) for output in shown
            ]
    stopped = f"\n\n**This run stopped early:** {run.error}" if run.error else ""
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOTICE + stopped, id="notice"))
    return str(nbformat.writes(notebook))
