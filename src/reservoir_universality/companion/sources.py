"""Find the book's sources, and tell when they have changed."""

import hashlib
import os
import platform
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from . import BookError
from .checks import Json
from .page import SUFFIXES, Page, tags_of
from .results import nearest_names
from .settings import Settings

PACKAGE = Path(__file__).resolve().parents[1]
# Through these a workflow tells the build what only it knows.
REPOSITORY_VARIABLE, SITE_VARIABLE = "RESERVOIR_BOOK_REPOSITORY", "RESERVOIR_BOOK_SITE"
_ADDRESS = re.compile(r"https?://[\w.~:/@%+-]+")
_EXECUTION_TAGS = {"defaults", "raises-exception", "skip-execution"}
_UNREAD = re.compile(r"(^|/)(\.|_build/)")
_BOOK_FILES = ("_config.yml", "_toc.yml", "book")
_DEPENDENCIES = (
    "numpy", "scipy", "numba", "llvmlite", "matplotlib", "pillow", "ipykernel", "papermill", "myst-nb", "jupyter-book",
)  # fmt: skip


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in _DEPENDENCIES}


def _address(name: str, given: object) -> str:
    address = str(given).rstrip("/")
    if address and not _ADDRESS.fullmatch(address):
        raise BookError(f"{name} must be a plain https address, not {address!r}.")
    return address


def _digest(files: Iterable[Path], *facts: object) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def library_files() -> list[Path]:
    """All that can change a cell's output. The code that only lays out the site cannot."""
    return [path for path in PACKAGE.rglob("*.py") if PACKAGE / "companion" / "site" not in path.parents]


@cache
def _library_digest() -> str:
    return _digest(library_files(), versions())


@dataclass(frozen=True)
class Book:
    """A folder with `_config.yml`, `_toc.yml` and `book/`. Sphinx passes on its own contents and settings."""

    root: Path
    site_map: Any = None
    execute: Json | None = None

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
        return self._yaml("_config.yml") if (self.root / "_config.yml").exists() else {}

    @property
    def repository(self) -> str:
        """The repository's address, if `_config.yml` or the environment gives one."""
        if configured := (self.config.get("repository") or {}).get("url"):
            return _address("repository.url in _config.yml", configured)
        return _address(REPOSITORY_VARIABLE, os.environ.get(REPOSITORY_VARIABLE, ""))

    @property
    def site_address(self) -> str:
        """Where the site is published, if `_config.yml` or the environment says so."""
        configured = str((self.config.get("html") or {}).get("baseurl"))
        # Jupyter Book also takes a relative path there, which no one could cite.
        address = configured if _ADDRESS.fullmatch(configured) else os.environ.get(SITE_VARIABLE, "")
        return address and _address(SITE_VARIABLE, address) + "/"

    @property
    def imprint(self) -> dict[str, str]:
        """What a citation needs to know of this edition."""
        named = {key: str(self.config.get(key) or "") for key in ("author", "title")}
        return named | {"address": self.site_address or self.repository}

    def page(self, name: str) -> Page | None:
        """Without reading the table of contents, which is slow."""
        paths = (folder / f"{name}{suffix}" for folder in (self.root / "book", self.root) for suffix in SUFFIXES)
        return next((Page(self.root, path) for path in paths if path.is_file()), None)

    @cached_property
    def bibliography(self) -> Json:
        """pybtex's entries, by key."""
        from pybtex.database import parse_file

        files = self.config.get("bibtex_bibfiles") or []
        paths = [self.root / file for file in ([files] if isinstance(files, str) else files)]
        return {key: entry for path in paths if path.exists() for key, entry in parse_file(path).entries.items()}

    def require_current_config(self) -> None:
        if self.config.get("bibtex_bibfiles") == ["references.bib"] and not (self.root / "references.bib").exists():
            raise BookError(
                f"{self.root / '_config.yml'} is from version 0.1.0. To upgrade, run `reservoir-book init NEW`, copy "
                "NEW/_config.yml over it, and make your own changes to it again. Your pages can stay as they are."
            )

    def settings(self, page: Page) -> Settings:
        return Settings.of(page, self.execute or self.config.get("execute") or {})

    def execution_key(self, page: Page) -> str:
        """Changes exactly when the outputs might. Prose is not part of it, since numbers are filled in later."""
        cells, settings = [(c.source, sorted({*tags_of(c)} & _EXECUTION_TAGS)) for c in page.code], self.settings(page)
        return _digest((), _library_digest(), cells, settings.allow_errors, settings.run_in_temp)

    @cached_property
    def pages(self) -> list[Page]:
        """In reading order. Jupyter Book reports an entry that is missing."""
        from sphinx_external_toc.api import FileItem, GlobItem
        from sphinx_external_toc.parsing import MalformedError, parse_toc_data

        try:
            site_map = self.site_map or parse_toc_data(self._yaml("_toc.yml"))
        except MalformedError as error:
            raise BookError(f"{self.root / '_toc.yml'} is malformed: {error}") from None

        def files(name: str) -> Iterator[Path]:
            yield from (self.root / f"{name}{suffix}" for suffix in ("", *SUFFIXES))
            for item in (item for tree in site_map[name].subtrees for item in tree.items):
                if isinstance(item, FileItem):
                    yield from files(item)
                elif isinstance(item, GlobItem):
                    from sphinx.util.matching import patmatch

                    found = (self.root / re.split(r"[*?[]", item)[0].rpartition("/")[0]).rglob("*")
                    pages = (Page(self.root, path) for path in sorted(found) if path.suffix in SUFFIXES)
                    yield from (p.path for p in pages if patmatch(p.document, item) and not _UNREAD.search(p.document))

        paths = dict.fromkeys(files(site_map.root.docname))
        return [Page(self.root, path) for path in paths if path.suffix in SUFFIXES and path.is_file()]

    def chapter(self, name: str) -> list[Page]:
        """The pages of a chapter such as `5`, or the one page with this name."""
        key = re.sub(r"^book/|\.md$|\.ipynb$", "", name.lower())
        named = [page for page in self.pages if key == page.name.lower() or key.lstrip("0") == page.chapter]
        if pages := [page for page in named if page.is_python]:
            return pages
        if not named and (unlisted := self.page(key)):
            raise BookError(f"{unlisted.path} is not in _toc.yml. Add it there to run it.")
        runnable = [page for page in self.pages if page.is_python]
        chapters = list(dict.fromkeys(page.chapter for page in runnable))
        nearest = nearest_names(name, [*chapters, *(page.name for page in runnable)])
        raise BookError(f"There is no chapter {name!r}. The nearest: {nearest}. All chapters: {', '.join(chapters)}.")

    def fingerprint(self) -> str:
        """Changes when anything that the rendered book is made from does."""
        files = [self.root / "_config.yml", self.root / "_toc.yml", *(page.path for page in self.pages)]
        files += [path for path in (self.root / "book").glob("*.*") if path.suffix in (".bib", ".json")]
        keys = list(map(self.execution_key, self.pages))
        return _digest({path for path in files if path.exists()} - {self.record_path}, keys)

    def copy_to(self, folder: Path) -> None:
        if taken := [name for name in _BOOK_FILES if (folder / name).exists() or (folder / name).is_symlink()]:
            raise BookError(f"{folder} already holds {', '.join(taken)}. Nothing was written; choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _BOOK_FILES:
            if (source := self.root / name).is_dir():
                shutil.copytree(source, folder / name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, folder / name)
