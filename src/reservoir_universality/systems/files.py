"""Write a file so that a reader sees the old one or the new one, and never a part."""

import os
import stat
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def write_whole(path: Path, write: Callable[[BinaryIO], object], *, overwrite: bool = True) -> None:
    """Have `write` fill the file. Symbolic links are followed, and an existing file keeps its mode and owner."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path} cannot be written, because there is no folder {target.parent}.")
    old = target.stat() if os.path.lexists(target) else None
    if old and not stat.S_ISREG(old.st_mode):
        raise FileExistsError(f"{path} is a folder or a device, so it is not replaced.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # The draft of a private file must be private from the start.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _take_over(draft, old)
        if overwrite:
            draft.replace(target)
        else:
            _publish(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    write_whole(path, lambda file: file.write(content))


def _take_over(draft: Path, old: os.stat_result) -> None:
    if os.name == "posix":
        for owner in (-1, old.st_uid):  # Anyone may keep a group of theirs, and only root another's ownership.
            with suppress(OSError):
                os.chown(draft, owner, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # Unlike a rename, this fails if the name is taken.
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(f"{path} exists already. Pass overwrite=True to replace it.") from None
        draft.replace(path)  # Some file systems have no links.
