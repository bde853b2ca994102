"""The folder of a run. Nothing in it is ever replaced, and its record is the last file to arrive."""

import hashlib
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ..systems.files import write_bytes
from . import BookError, reads, record
from .checks import Json
from .provenance import differences

REPORT = "report.html"
_UNFINISHED = ".unfinished"
_LONGEST_NAME = 200  # Bytes. With a hash after it, that is within the 255 that file systems take.


def _folder_name(label: str) -> str:
    """Such as N=4096."""
    name = re.sub(r"[^\w.=+-]+", "_", re.sub(r"[\[\] ]", "", label))
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """A folder for each run of a sweep. Names that a file system could confuse end in a hash of their labels."""
    names = {label: _folder_name(label) for label in labels}
    uses = Counter(name.casefold() for name in names.values())
    for label, name in names.items():
        if uses[name.casefold()] > 1:
            names[label] = f"{name}~{hashlib.sha256(label.encode()).hexdigest()[:8]}"
    return names


class RunFolder:
    """`facts` say which run it is for: the command, and its provenance. `root` is the book's folder."""

    def __init__(self, path: Path, facts: Json, root: Path, *, is_new: bool = False) -> None:
        self.path, self._facts, self._root, self._private = path, facts, root, path / _UNFINISHED
        self._note = self._private / "run.json"  # The facts, and the paths of the data, until the record is there.
        self._is_new = is_new or not path.exists()
        self._lock = FileLock(self._private / "lock", timeout=0)

    @classmethod
    def under(cls, parent: Path, chapter: str, facts: Json, root: Path) -> "RunFolder":
        """A new one that is named for the chapter and the date, or the one that this command left unfinished."""
        for path in sorted(parent.glob(f"*/{_UNFINISHED}")):
            folder = cls(path.parent, facts, root)
            with suppress(BookError, Timeout), folder._lock:
                if folder._contents() and not folder.is_finished():
                    return folder
        parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                (path := parent / _folder_name(f"{chapter}-{facts['date']}" + f"-{number}" * (number > 1))).mkdir()
                break
        return cls(path, facts, root, is_new=True)

    def _contents(self) -> list[str]:
        return sorted({path.name for path in self.path.iterdir()} - {_UNFINISHED}) if self.path.exists() else []

    def _objection(self, held: Json) -> str | None:
        """Why the run that this record describes cannot stand for the one that was asked for."""
        made, runs = held["run"], record.runs_in(held).values() if "format" in held else ()
        if made["command"] != self._facts["command"]:
            return f"another run, `{made['command']}`"
        changes = [name for name, _, _ in differences(made, self._facts) if name not in ("commit", "edited")]
        data = held.get("reads") or {str(self._root / name): digest for name, digest in made.get("data", {}).items()}
        if changes or not reads.are_current(data):
            return f"this run as other software or data made it (what differs: {', '.join(changes) or 'the data'})"
        if any(map(record.has_failed_page, runs)):
            return "this run, in which a page failed"
        return "this run without its report" if runs and not (self.path / REPORT).exists() else None

    def is_finished(self) -> bool:
        """Whether it holds this very run, whole. It refuses a folder that holds anything else."""
        if file := next((path for path in (self.path, *self.path.parents) if path.is_file()), None):
            raise BookError(f"{file} is a file. Nothing was written; give --out a folder.")
        if not (names := self._contents()):
            return False
        is_whole = record.RUN_RECORD in names
        try:
            cause = self._objection(
                json.loads((self.path / record.RUN_RECORD if is_whole else self._note).read_bytes())
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            cause = f"other files, such as {names[0]}"
        if cause:
            raise BookError(f"{self.path} holds {cause}. Nothing was written; choose a new or empty folder.")
        return is_whole

    @contextmanager
    def held(self) -> Iterator[None]:
        """For one command at a time. One that leaves early keeps the runs that it finished, or else leaves nothing."""
        self._private.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise BookError(f"Another command is writing to {self.path}. Wait for it, or choose another.") from None
        try:
            self.is_finished()
            if not self._contents():
                write_bytes(self._note, json.dumps({"run": self._facts, "reads": {}}).encode())
            yield
        finally:
            self._lock.release()
            if not (names := self._contents()) or record.RUN_RECORD in names:
                shutil.rmtree(self._private, ignore_errors=True)
            if self._is_new and not names:
                self.path.rmdir()

    def finished(self, subfolder: str, command: str) -> Json | None:
        """The record of the run of a sweep that has this command, if it is there."""
        path = self.path / subfolder / record.RUN_RECORD
        if not path.exists():
            return None
        remedy = f"Move {path.parent} away to run it again."
        with record.reading(path, remedy) as kept:
            if kept["run"]["command"] != command:
                raise BookError(f"{path.parent} holds another run than `{command}`. {remedy}")
            return record.with_derived_verdicts(kept)

    def note_reads(self, files_read: reads.Reads) -> None:
        """So that a sweep is not resumed on other data."""
        note = json.loads(self._note.read_bytes())
        write_bytes(self._note, json.dumps(note | {"reads": files_read | note["reads"]}).encode())

    def publish(self, files: dict[str, bytes], subfolder: str = "") -> None:
        """A sweep's run arrives in its `subfolder` in one step."""
        shutil.rmtree(draft := self._private / "draft", ignore_errors=True)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_bytes(draft / name, content)
        in_order = sorted(draft.iterdir(), key=lambda path: path.name == record.RUN_RECORD)
        moves = {draft: self.path / subfolder} if subfolder else {path: self.path / path.name for path in in_order}
        if taken := [target for target in moves.values() if target.exists() or target.is_symlink()]:
            raise BookError(f"{taken[0]} was not made by this run, so it is not replaced. Move it away, and run again.")
        for source, target in moves.items():
            source.rename(target)
