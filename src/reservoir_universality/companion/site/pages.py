"""An executed page as MyST Markdown for Sphinx, with its statements, verdicts, figures and sliders."""

import base64
import html
import re
import struct
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import BookError, citation
from ..checks import Json, comparison, qualities
from ..execution import Execution, facts_of
from ..results import RESULTS
from ..sources import Book, tags_of
from .markdown import badge, directive, escaped, fenced, table
from .prose import Block, definition_heading, expand_blocks, fill
from .reference import anchor

_FOLDED = {
    "parameters": "Parameters of this page",
    "imports": "Imports",
    "sharp": "Code of this example",
    "hide-input": "Code",
}
_LONGEST_OPEN_CELL = 18

# The first alternatives are what must be left alone: code, mathematics, links, headings and block headers.
_MENTION = re.compile(
    r"(?m)^```(?s:.*?)^```|`[^`]*`|\$\$(?s:.*?)\$\$|\$[^$]*\$|\[[^\]]*\]\([^)]*\)|^[#:].*$"
    r"|\b(Lemma|Theorem|Proposition|Corollary|Definition|Assumption)\s(\d+)\b"
)


class PageWriter:
    """Writes one page, and its images into `assets`."""

    def __init__(
        self,
        book: Book,
        run: Execution,
        record: Json,
        anchors: set[str],
        assets: Path,
        generated: Mapping[str, Callable[[], str]],
    ) -> None:
        self.book, self.run, self.record, self.anchors = book, run, record, anchors
        self.assets, self.generated = assets, generated
        self._pictures: dict[str, list[Json]] = {}
        self._solution, self._drawing, self._exercises = "", "", 0

    def markdown(self) -> str:
        outputs, parts = iter(self.run.outputs), []
        for cell in self.run.page.notebook.cells:
            if cell.cell_type == "code":
                parts.append(self._code(cell, next(outputs)))
            else:
                parts.append(expand_blocks(_MENTION.sub(self._link, fill(cell.source, self.run)), self._block))
        if self._pictures:
            raise BookError(f"{self.run.page.name}: the figures {list(self._pictures)} have no `plot` block.")
        return "\n\n".join([*parts, self._footer()])

    def _link(self, match: re.Match[str]) -> str:
        target = f"{match[1]}-{match[2]}".lower()
        return f"[{match[1]}\u00a0{match[2]}](#{target})" if target in self.anchors else match[0]

    def _footer(self) -> str:
        name, repository = self.run.page.name, self.book.repository
        links = {"Download this page as a notebook": f"_sources/{name}.ipynb"} if self.run.outputs else {}
        if repository:
            branch = quote(str(self.book.config["repository"].get("branch", "main")))
            links["Source"] = f"{repository}/blob/{branch}/book/{name}.md"
            if self.run.outputs:
                path = f"{quote(repository, safe='')}/{branch}?urlpath=lab/tree/book/{name}.md"
                links["Open in Binder"] = f"https://mybinder.org/v2/git/{path}"
        items = [f'<a href="{html.escape(address)}">{text}</a>' for text, address in links.items()]
        items += [f"Rerun it with <code>reservoir-book run {name}</code>"] * bool(self.run.outputs)
        return f'<p class="page-links">{" · ".join(items)}</p>' if items else ""

    def _code(self, cell: Any, outputs: list[Json]) -> str:
        code, shown, tags, draws = fenced(cell.source, "python"), [], tags_of(cell), False
        for output in outputs:
            facts = facts_of(output)
            if "figure" in facts:
                self._pictures.setdefault(facts["figure"], []).append(output)
                draws = True
            elif "check" in facts:
                shown.append(_check_line(facts["check"]))
            elif "table" in facts:
                shown.append(table([list(map(escaped, row)) for row in facts["table"]]))
            elif "values" not in facts and output.get("name") != "stderr":
                shown.append(fenced(output.get("text") or output["data"]["text/plain"], "text"))
        if "remove-cell" in tags:
            return ""
        if "solution" in tags:
            self._solution = "\n\n".join([code, *shown])
            return ""
        if draws and "hide-input" in tags:
            self._drawing, code = directive("dropdown", "Code of this figure", code, class_container="folded"), ""
        elif title := _folded_title(cell):
            code = directive("dropdown", title, code, class_container="folded")
        return "\n\n".join([code, *shown])

    def _block(self, block: Block) -> str:
        match block.kind:
            case "result":
                return self._result(block)
            case "definition":
                anchors, title = definition_heading(block)
                names = ", ".join(f"[`ru.{name}`](#{anchor(name)})" for name in block.options["library"].split())
                box = directive(
                    "admonition", title, f"{block.body}\n\nIn the library: {names}.", **{"class": "definition"}
                )
                return "".join(f"({name})=\n" for name in anchors) + box
            case "plot":
                return self._plot(block)
            case "exercise":
                self._exercises += 1
                return f"**Exercise {self._exercises}.** {block.body}"
            case "solution":
                code, self._solution = self._solution, ""
                return directive("dropdown", "Solution", f"{code}\n\n{block.body}", class_container="solution")
            case "generated":
                return self.generated[block.argument]()
        return block.source

    def _result(self, block: Block) -> str:
        result, entry = RESULTS[block.argument], self.record["results"][block.argument]
        rows = [[escaped(text) for text in (c["name"], comparison(c), qualities(c))] for c in entry["checks"]]
        checks = table([["Check", "Measured against bound", "Evidence"], *rows])
        formats = (citation.bibtex, "bibtex"), (citation.plain_text, "text")
        cite = "\n\n".join(fenced(write(result, entry, self.book.repository), language) for write, language in formats)
        body = [
            block.body,
            result.caveat and f"*{escaped(result.caveat)}*",
            directive("dropdown", f"What was checked ({len(rows)})", checks, class_container="folded"),
            directive("dropdown", "Cite this result", cite, class_container="folded cite"),
        ]
        label = result.label if result.from_paper else "Not in the paper"
        title = f"{label} · {escaped(result.title)} {badge(result, entry['verdict'])}"
        return f"({result.id})=\n" + directive("admonition", title, "\n\n".join(body), **{"class": "result"})

    def _image(self, name: str, data: str, alt: str, size: tuple[int, int], extra: str = "") -> str:
        file = f"{self.run.page.name}-{name}"
        (self.assets / file).write_bytes(base64.b64decode(data))
        return f'<img src="figures/{file}" alt="{html.escape(alt)}" width="{size[0]}" height="{size[1]}"{extra}>'

    def _plot(self, block: Block) -> str:
        name, alt = block.argument, block.options.get("alt")
        if name not in self._pictures or not alt or not block.body:
            raise BookError(f"{self.run.page.name}: the plot {name!r} needs a figure above it, an :alt: and a caption.")
        panels = self._pictures.pop(name)
        width, height = struct.unpack(">II", base64.b64decode(panels[0]["data"]["image/png"][:32])[16:24])
        facts, size = facts_of(panels[0]), (width * 5 // 8, height * 5 // 8)
        if "frames" in facts:
            frames, still = facts["frames"], facts["still"]
            images = [
                self._image(
                    f"{name}-{i}.webp",
                    frame["webp"],
                    f"{alt} {frame['label']}.",
                    size,
                    f' data-label="{frame["label"]}"' + " hidden" * (i != still),
                )
                for i, frame in enumerate(frames)
            ]
            label = frames[still]["label"]
            control = f'<input type="range" min="0" max="{len(frames) - 1}" value="{still}" aria-valuetext="{label}">'
            picture = (
                f'<div class="panels slider">{"".join(images)}<label>{control}<output>{label}</output></label></div>'
            )
        else:
            alts = alt.split(" | ") if " | " in alt else [alt] * len(panels)
            images = [
                self._image(f"{name}-{i}.png", p["data"]["image/png"], alts[i], size) for i, p in enumerate(panels)
            ]
            picture = f'<div class="panels">{"".join(images)}</div>'
        drawing, self._drawing = self._drawing, ""
        return f'<figure class="plot">{picture}<figcaption>\n\n{block.body}\n\n</figcaption></figure>\n\n{drawing}'


def _folded_title(cell: Any) -> str | None:
    """Code that would interrupt the reading is folded away under a title."""
    titles = [_FOLDED[tag] for tag in _FOLDED if tag in tags_of(cell)]
    if cell.source.count("\n") >= _LONGEST_OPEN_CELL:
        titles.append("Code of this experiment")
    return cell.metadata.get("title", titles[0]) if titles else None


def _check_line(check: Json) -> str:
    result = RESULTS[check["result"]]
    text = html.escape(f"{result.label}{' (variant)' * result.is_variant}, {check['name']}: ")
    numbers = f"<b>{html.escape(comparison(check))}</b> <small>{qualities(check)}</small>"
    return f'<p class="check">{text}{numbers}</p>'
