"""The `_build` folder: one writer at a time, a cache of outputs, and replacement that is all or nothing."""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..systems.files import write_bytes
from . import BookError, ChecksFailed, reads
from .execution import Execution, execute
from .record import objections
from .sources import Book, Page

_MANIFEST = ".made-by-reservoir-book.json"


class Workspace:
    def __init__(self, book: Book) -> None:
        self.book, self.site = book, book.output / "html"
        self.private = book.output / ".reservoir-book"
        self.scratch = self.private / "scratch"

    @contextmanager
    def locked(self) -> Iterator["Workspace"]:
        self.private.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.private / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print("Waiting for another reservoir-book command in this folder", file=sys.stderr, flush=True)
            lock.acquire()
        try:
            self._clear_scratch()
            self.scratch.mkdir()
            yield self
        finally:
            self._clear_scratch()
            lock.release()

    def _clear_scratch(self) -> None:
        # An interruption between the two renames of `publish` leaves the last good book here.
        if (self.scratch / "old").exists() and not self.site.exists():
            (self.scratch / "old").rename(self.site)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _cached(self, page: Page) -> Execution | None:
        try:
            kept = json.loads((self.private / f"{page.name}.json").read_bytes())
        except (OSError, ValueError):
            return None
        if kept["key"] != page.execution_key or not reads.are_current(kept["reads"]):
            return None
        return Execution(page, page.defaults, kept["outputs"], kept["seconds"], files_read=kept["reads"])

    def executions(self, fresh: bool) -> list[Execution]:
        """Every page that has code, with its default parameters, in reading order. Any objection is an error."""
        pages = [page for page in self.book.pages if page.code]
        for page in pages:
            page.parameters  # noqa: B018  A malformed declaration is refused before any kernel starts.
        runs = {page.name: run for page in pages if not fresh and (run := self._cached(page))}
        with closing(execute([page for page in pages if page.name not in runs], {}, self.book.timeout)) as finishing:
            for run in finishing:
                runs[run.page.name] = run
                if objections(run):
                    (self.private / f"{run.page.name}.json").unlink(missing_ok=True)
                    break
                kept = {"key": run.page.execution_key, "outputs": run.outputs, "seconds": run.seconds}
                write_bytes(
                    self.private / f"{run.page.name}.json", json.dumps(kept | {"reads": run.files_read}).encode()
                )
        if found := [objection for run in runs.values() for objection in objections(run)]:
            raise ChecksFailed("\n".join(found))
        return [runs[page.name] for page in pages]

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

    def publish(self, rendered: Path) -> None:
        """Put a rendered site in place of the last one, and carry over any files that someone else put there."""
        made = _files(rendered)
        (rendered / _MANIFEST).write_text(json.dumps(sorted([*made, _MANIFEST])))
        if self.site.is_symlink() or self.site.is_file():
            raise BookError(f"{self.site} is not a plain folder, so it is not replaced. Move it away.")
        if self.site.exists():
            ours = json.loads((self.site / _MANIFEST).read_text()) if (self.site / _MANIFEST).exists() else []
            for name in sorted(_files(self.site) - set(ours)):
                if (rendered / name).exists():
                    raise BookError(
                        f"{self.site / name} was not made by reservoir-book, so it is not replaced. Move it away."
                    )
                (rendered / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.site / name, rendered / name, follow_symlinks=False)
            self.site.rename(self.scratch / "old")
        rendered.rename(self.site)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or path.is_file()}
