"""An executed page as a notebook: as it stands, and in plain Markdown for a reader's Jupyter."""

import copy
import json
import re
from typing import Any

import nbformat

from ..checks import METADATA_KEY, Json, describe
from ..execution import Execution
from ..markup import VERBATIM, Block, Definition, blocks
from ..page import KERNEL, tags_of
from ..parameters import Value
from ..results import result_of
from ..sources import Book
from .markdown import escaped, escaped_title, fenced
from .prose import fill

_NOTICE = (
    "*The numbers and verdicts in this notebook's text are from the run that made it. When you rerun it, read them "
    "from the cells' outputs. It needs the `reservoir-universality` package, and any files that its cells read.*"
)
_ROLE = re.compile(r"\{([\w:-]+)\}`([^`\n]+)`")
_LOCAL_LINK = re.compile(r"\[([^\[\]]*)\]\(#?((?<=#)[^)]+|[\w./-]+\.(?:md|ipynb)[^)]*)\)")
_LAST_CELL = "from reservoir_universality.companion.chapter import require_no_failure\n\nrequire_no_failure()"


def executed(run: Execution) -> Any:
    """The page with its outputs, and with the numbers filled into its prose."""
    notebook, outputs = copy.deepcopy(run.page.notebook), enumerate(copy.deepcopy(run.outputs), start=1)
    notebook.metadata.update({"kernelspec": KERNEL, **run.metadata})
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = fill(cell.source, run)
        elif cell.cell_type == "code":
            cell.execution_count, cell.outputs = next(outputs, (None, []))
    return nbformat.from_dict(notebook)


def author_year(book: Book, role: str, keys: str) -> str:
    """A citation as text. The role `t` or `ts` is part of its sentence, and any other stands in brackets."""
    entries, texts, is_textual = book.bibliography, [], role.rstrip("s").endswith("t")
    for key in map(str.strip, keys.split(",")):
        persons, fields = (entries[key].persons, entries[key].fields) if key in entries else ({}, {})
        names = [" ".join(person.prelast_names + person.last_names) for person in persons.get("author", ())]
        who = re.sub("[{}]", "", " and ".join(names) if len(names) < 3 else f"{names[0]} et al.") or key
        texts.append(f"{who} ({fields['year']})" if "year" in fields else who)
    return "; ".join(texts) if is_textual else f"[{'; '.join(texts)}]"


def _plain_role(book: Book, role: str, text: str) -> str:
    if role.startswith("cite"):
        return author_year(book, role.removeprefix("cite"), text)
    return f"${text}$" if role == "math" else re.sub(r"^~| *<[^<>]*>$", "", text)


def _quoted(title: str, body: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in f"**{title}**\n\n{body}".splitlines())


def _plain(block: Block, record: Json) -> str:
    if block.kind in VERBATIM:
        return f"$$\n{block.body}\n$$" if block.kind == "math" else fenced(block.body, block.argument)
    body = _without_directives(block.body, record)
    match block.kind:
        case "result":
            entry = record["results"].get(block.argument, {"verdict": "not computed", "checks": []})
            result = result_of(block.argument, entry)
            checks = "".join(f"\n- {escaped(describe(c))}" for c in entry["checks"])
            verdict = f"Verdict: **{result.worded(entry['verdict'])}**. {result.caveat}"
            return _quoted(escaped_title(result.heading), f"{body}\n\n{verdict}\n{checks}")
        case "proof":
            return _quoted(block.options.get("title", "Proof"), body)
        case "definition":
            return _quoted(Definition.parse(block.argument, block.options).heading, body)
        case "plot":
            return f"**Figure.** {body}"
        case "image" | "figure":
            return f"![{block.options.get('alt', '')}]({block.argument})\n\n{body}"
        case "generated" | "include" | "literalinclude" | "bibliography":
            return "*(The web book has more here.)*"
        case "label" | "comment" | "grid" | "div" | "tab-set":
            return body
    return _quoted(block.argument or block.kind.title(), body)


def _without_directives(text: str, record: Json) -> str:
    lines = text.split("\n")
    for block in reversed(list(blocks(text))):
        lines[block.lines] = [_plain(block, record)]
    return "\n".join(lines)


def _assigned(source: str, name: str, value: Value) -> str:
    literal = json.dumps(value) if isinstance(value, str) else repr(value).replace("inf", 'float("inf")')
    return re.sub(rf"(?m)^({name} *(?::[^=\n]*)?=).*?(?= *#|$)", lambda line: f"{line[1]} {literal}", source)


def reader_notebook(book: Book, run: Execution, record: Json) -> str:
    """The notebook's JSON."""
    notebook = executed(run)
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL, **run.metadata})
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = _ROLE.sub(lambda role: _plain_role(book, *role.groups()), _without_directives(cell.source, record))
            cell.source = _LOCAL_LINK.sub(lambda link: link[1] or link[2], text)
        for name, value in run.plan.given.items() if "parameters" in tags_of(cell) else ():
            cell.source = _assigned(cell.source, name, value)
        if "hide-input" in tags_of(cell) and "parameters" not in tags_of(cell):
            cell.metadata["jupyter"] = {"source_hidden": True}
        for output in cell.get("outputs", ()):
            output.get("metadata", {}).pop(METADATA_KEY, None)
    stopped = f"\n\n**This run stopped early:** {escaped(run.error)}" if run.error else ""
    if run.page.keeps_a_record or stopped:
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOTICE + stopped))
        notebook.cells.append(nbformat.v4.new_code_cell(_LAST_CELL))
    return as_json(notebook)


def as_json(notebook: Any) -> str:
    """With cell ids that are the same in every build."""
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return json.dumps(notebook, indent=1, default=str)  # A page's front matter may hold a date.
