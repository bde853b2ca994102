"""The `_build` folder: one writer at a time, a cache of outputs, and replacement that is all or nothing."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from ..systems.files import write_bytes
from . import BookError, ChecksFailed, reads
from .execution import Execution, execute
from .page import Page
from .plans import Plan, plan
from .record import objections
from .sources import Book

_MANIFEST = ".made-by-reservoir-book.json"
_CACHED = ("parameters", "outputs", "seconds", "files_read", "metadata", "checks")


class Workspace:
    """A site is rendered into `draft`, beside the folder `site` that it will replace."""

    def __init__(self, book: Book, site: Path | None = None) -> None:
        self.book, self.site = book, (site or book.output / "html").resolve()
        self.draft, self._replaced = (self.site.with_name(f".{self.site.name}-{state}") for state in ("draft", "old"))
        self.private = book.output.resolve() / ".reservoir-book"

    @contextmanager
    def locked(self) -> Iterator["Workspace"]:
        self.book.require_current_config()
        (self.private / "outputs").mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.private / "lock", is_singleton=True)  # A command holds it while its Sphinx takes it.
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print("Waiting for another command that builds this book", file=sys.stderr, flush=True)
            lock.acquire()
        try:
            self._clear_drafts()
            yield self
        finally:
            self._clear_drafts()
            lock.release()

    def _clear_drafts(self) -> None:
        # An interruption between the two renames of `publish` leaves the last good book here.
        if self._replaced.exists() and not any(self.site.glob("*")):
            self._replaced.replace(self.site)
        for folder in (self.draft, self._replaced):
            shutil.rmtree(folder, ignore_errors=True)

    def _cache_of(self, page: Page) -> Path:
        return self.private / "outputs" / f"{quote(page.document, safe='')}.json"

    def forget_outputs(self) -> None:
        for path in (self.private / "outputs").iterdir():
            path.unlink()

    def _cached(self, page: Page) -> Execution | None:
        try:
            kept = json.loads(self._cache_of(page).read_bytes())
        except (OSError, ValueError):
            return None
        is_current = kept.pop("key") == self.book.execution_key(page) and reads.are_current(kept["files_read"])
        if not is_current or self.book.settings(page).is_forced:
            return None
        return Execution(Plan(page, {}, kept.pop("parameters")), **kept)

    def executions(self) -> list[Execution]:
        """The pages that a build executes, with their defaults, in reading order. Any objection is an error."""
        pages = [page for page in self.book.pages if self.book.settings(page).is_executed]
        runs = {page: run for page in pages if (run := self._cached(page))}
        # A long page that starts last would leave the other cores idle.
        stale = sorted((page for page in pages if page not in runs), key=lambda page: -_length(page))
        with closing(execute(self.book, [plan(page, {}) for page in stale])) as finishing:
            for run in finishing:
                runs[run.page] = run
                if objections(run):
                    self._cache_of(run.page).unlink(missing_ok=True)
                    break
                kept = {name: getattr(run, name) for name in _CACHED} | {"key": self.book.execution_key(run.page)}
                write_bytes(self._cache_of(run.page), json.dumps(kept).encode())
        idle = [Execution(Plan(page, {}, {}), [], 0.0) for page in self.book.pages if page not in pages]
        if found := [objection for run in [*runs.values(), *idle] for objection in objections(run)]:
            raise ChecksFailed("\n".join(found))
        return [runs[page] for page in pages]

    def stamp(self, fingerprint: str, runs: Sequence[Execution]) -> None:
        """Note what the site was made from. The paths of its data are private, so this is not in the site."""
        made_from = {"sources": fingerprint, "reads": [run.files_read for run in runs], "record": self._record_digest()}
        write_bytes(self.private / "built", json.dumps(made_from).encode())

    def _record_digest(self) -> str:
        return hashlib.sha256((self.site / "results.json").read_bytes()).hexdigest()

    def is_built(self) -> bool:
        """Whether the site is from today's sources and data."""
        try:
            made_from = json.loads((self.private / "built").read_bytes())
            is_same = (made_from["sources"], made_from["record"]) == (self.book.fingerprint(), self._record_digest())
        except (OSError, ValueError):
            return False
        return is_same and all(map(reads.are_current, made_from["reads"]))

    def add(self, name: str, content: bytes) -> None:
        """Put one more file into the published site. The next build drops it, as it does the others."""
        ours = json.loads((self.site / _MANIFEST).read_text())
        self._require_ours(name, ours)
        write_bytes(self.site / _MANIFEST, json.dumps(sorted({*ours, name})).encode())
        write_bytes(self.site / name, content)

    def _require_ours(self, name: str, ours: Sequence[str]) -> None:
        if name not in ours and os.path.lexists(self.site / name):
            raise BookError(f"{self.site / name} was not made by this book, so it is not replaced. Move it away.")

    def publish(self) -> None:
        """Put the draft in place of the last site, and carry over any files that someone else put there."""
        (self.draft / _MANIFEST).write_text(json.dumps(sorted([*_files(self.draft), _MANIFEST])))
        ours = json.loads((self.site / _MANIFEST).read_text()) if (self.site / _MANIFEST).exists() else []
        for name in sorted(_files(self.site) - set(ours)):
            if (self.draft / name).exists():
                self._require_ours(name, ours)
            (self.draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.site / name, self.draft / name, follow_symlinks=False)
        if self.site.exists():
            self.site.rename(self._replaced)
        self.draft.rename(self.site)


def _length(page: Page) -> int:
    return sum(len(cell.source) for cell in page.code)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or path.is_file()}
