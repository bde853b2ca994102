"""Find the book's sources, and read its pages."""

import hashlib
import json
import math
import platform
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from . import BookError
from .checks import Json
from .parameters import Parameter, Value, declared
from .results import nearest_names

PACKAGE = Path(__file__).resolve().parents[1]
RECORD_FORMAT = 1
_CELL_SECONDS = 1800
_BOOK_FILES = ("_config.yml", "_toc.yml", "book")
_DEPENDENCIES = (
    "numpy", "scipy", "numba", "llvmlite", "matplotlib", "pillow", "ipykernel", "papermill", "jupytext", "jupyter-book",
)  # fmt: skip


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in _DEPENDENCIES}


def _digest(files: Iterable[Path], *facts: object) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


@cache
def _library_digest() -> str:
    """Everything that can change a cell's output. The code that only lays out the site cannot."""
    layout = PACKAGE / "companion" / "site"
    return _digest((path for path in PACKAGE.rglob("*.py") if layout not in path.parents), versions())


def time_limit(name: str, seconds: object) -> float:
    if seconds is None or seconds == -1:
        return math.inf
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise BookError(f"{name} must be a positive number of seconds, or -1 for no limit, but it is {seconds!r}.")
    return seconds


def tags_of(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", ()))


@dataclass(frozen=True)
class Page:
    """One MyST Markdown file of the book."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def chapter(self) -> str:
        """What `run` calls it: 5 for 05-coverings, and appendix for appendix-kappa."""
        return self.name.partition("-")[0].lstrip("0")

    @cached_property
    def notebook(self) -> Any:
        import jupytext  # Slow to import, and `cite` has no use for it.

        try:
            notebook = jupytext.reads(self.path.read_text("utf-8-sig"), "md:myst")
        except Exception as error:
            raise BookError(f"{self.path} cannot be read as a MyST notebook: {error}") from None
        notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        return notebook

    @property
    def code(self) -> list[Any]:
        return [cell for cell in self.notebook.cells if cell.cell_type == "code"]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        cells = [cell.source for cell in self.code if "parameters" in tags_of(cell)]
        return declared("\n".join(cells), self.name)

    @property
    def defaults(self) -> dict[str, Value]:
        return {name: parameter.default for name, parameter in self.parameters.items()}

    @property
    def execution_key(self) -> str:
        """Changes exactly when the outputs might. Prose is not part of it, since numbers are filled in later."""
        return _digest((), _library_digest(), [(cell.source, tags_of(cell)) for cell in self.code])


@dataclass(frozen=True)
class Book:
    """A folder with `_config.yml`, `_toc.yml` and `book/`."""

    root: Path

    @classmethod
    def here(cls) -> "Book | None":
        """The book that the working directory is in."""
        folders = (Path.cwd(), *Path.cwd().parents)
        marks = ("_toc.yml", "book/02-setting.md"), ("_toc.yml", "book/results.json")
        return next((cls(f) for f in folders if any(all((f / name).exists() for name in mark) for mark in marks)), None)

    @classmethod
    def packaged(cls) -> "Book":
        """The copy inside the wheel, or the checkout of an editable installation."""
        return cls(PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parents[1])

    @property
    def output(self) -> Path:
        return self.root / "_build"

    @property
    def record_path(self) -> Path:
        return self.root / "book" / "results.json"

    def _yaml(self, name: str) -> Json:
        try:
            return dict(yaml.safe_load((self.root / name).read_bytes()))
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise BookError(f"{self.root / name} is not a valid YAML mapping: {error}") from None

    @cached_property
    def config(self) -> Json:
        return self._yaml("_config.yml")

    @property
    def repository(self) -> str:
        """The repository's address, if `_config.yml` gives one."""
        return str((self.config.get("repository") or {}).get("url") or "").rstrip("/")

    @property
    def timeout(self) -> float:
        """The seconds that one cell may take: Jupyter Book's `execute.timeout`."""
        return time_limit("execute.timeout", (self.config.get("execute") or {}).get("timeout", _CELL_SECONDS))

    @cached_property
    def toc(self) -> Json:
        return self._yaml("_toc.yml")

    @cached_property
    def pages(self) -> list[Page]:
        """In reading order."""
        files = [self.toc["root"], *(entry["file"] for part in self.toc["parts"] for entry in part["chapters"])]
        return [Page(self.root / f"{file.removesuffix('.md')}.md") for file in files]

    def chapter(self, name: str) -> list[Page]:
        """The pages of a chapter such as `5`, or the one page with this name."""
        runnable = [page for page in self.pages if page.code]
        key = Path(name).stem.lower() if "-" in name else name.lower()
        if pages := [page for page in runnable if key == page.name or key.lstrip("0") == page.chapter]:
            return pages
        chapters = list(dict.fromkeys(page.chapter for page in runnable))
        nearest = nearest_names(name, [*chapters, *(page.name for page in runnable)])
        raise BookError(f"There is no chapter {name!r}. The nearest: {nearest}. All chapters: {', '.join(chapters)}.")

    def fingerprint(self) -> str:
        """Changes when anything that the rendered book is made from does."""
        files = [self.root / "_config.yml", self.root / "_toc.yml", *(page.path for page in self.pages)]
        files += [path for path in (self.root / "book").glob("*.*") if path.suffix in (".bib", ".json")]
        return _digest(set(files) - {self.record_path}, _library_digest())

    def copy_to(self, folder: Path) -> None:
        if taken := [name for name in _BOOK_FILES if (folder / name).exists() or (folder / name).is_symlink()]:
            raise BookError(f"{folder} already holds {', '.join(taken)}. Nothing was written; choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _BOOK_FILES:
            if (source := self.root / name).is_dir():
                shutil.copytree(source, folder / name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, folder / name)


def read_record(path: Path) -> Json:
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise BookError(f"{path} is not valid JSON ({error}). `reservoir-book verify --update` rewrites it.") from None
    if not isinstance(record, dict) or record.get("format") != RECORD_FORMAT or "results" not in record:
        raise BookError(f"{path} is not a record of format {RECORD_FORMAT}, the only one that this version reads.")
    return record
