"""One page of the book: a MyST Markdown file or a notebook, read as Jupyter Book reads it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import BookError
from .parameters import Parameter, Value, declared

if TYPE_CHECKING:
    from .markup import Block

SUFFIXES = (".md", ".ipynb")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def chapter_of(page_name: str) -> str:
    """What `run` calls a page's chapter: 5 for 05-coverings, and appendix for appendix-kappa."""
    return re.split("[-/]", page_name)[0].lstrip("0").lower()


def tags_of(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", ()))


@dataclass(frozen=True)
class Page:
    root: Path
    path: Path

    @property
    def document(self) -> str:
        """What Sphinx calls it, such as book/05-coverings."""
        return self.path.relative_to(self.root).with_suffix("").as_posix()

    @property
    def name(self) -> str:
        return self.document.removeprefix("book/")

    @property
    def chapter(self) -> str:
        return chapter_of(self.name)

    @cached_property
    def notebook(self) -> Any:
        # Slow to import, and `cite` has no use for them.
        from myst_nb.core.read import read_myst_markdown_notebook, standard_nb_read
        from myst_parser.config.main import MdParserConfig

        try:
            text = self.path.read_text("utf-8-sig")
            if self.path.suffix == ".ipynb":
                return standard_nb_read(text)
            config = MdParserConfig(enable_extensions={"colon_fence"})
            return read_myst_markdown_notebook(
                text if text.strip() else "%", config, add_source_map=True, path=self.path
            )
        except Exception as error:
            raise BookError(f"{self.path} cannot be read as a page: {error}") from None

    @property
    def code(self) -> list[Any]:
        return [cell for cell in self.notebook.cells if cell.cell_type == "code"]

    @property
    def is_python(self) -> bool:
        kernel = self.notebook.metadata.get("kernelspec", KERNEL)
        return bool(self.code) and str(kernel.get("language", kernel.get("name"))).lower().startswith("python")

    @property
    def keeps_a_record(self) -> bool:
        return any(re.search(r"\bChapter\(\)", cell.source) for cell in self.code)

    @cached_property
    def blocks(self) -> list["Block"]:
        from .markup import all_blocks

        prose = (cell.source for cell in self.notebook.cells if cell.cell_type == "markdown")
        return [block for text in prose for block in all_blocks(text)]

    def options_of(self, kind: str) -> dict[str, dict[str, str]]:
        """The options of each directive of this kind, by its argument."""
        return {block.argument: block.options for block in self.blocks if block.kind == kind}

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return declared("\n".join(cell.source for cell in self.code if "parameters" in tags_of(cell)))

    @property
    def defaults(self) -> dict[str, Value]:
        return {name: parameter.default for name, parameter in self.parameters.items()}
