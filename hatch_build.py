"""Put the book's sources into the wheel, and stamp the commit into the wheel and the source archive."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "reservoir_universality"


def _commit(root: Path) -> bytes | None:
    """None for an archive, for a repository with no commit, and on a machine without git."""
    command = ["git", "--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


class BookHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder, root = tempfile.TemporaryDirectory(), Path(self.root)
        if version == "editable":
            return
        if self.target_name == "wheel":
            for name in ("_config.yml", "_toc.yml", "book"):
                build_data["force_include"][str(root / name)] = f"{PACKAGE}/_book/{name}"
        if commit := _commit(root):
            stamp = Path(self.folder.name) / "_commit.txt"
            stamp.write_bytes(commit)
            build_data["force_include"][str(stamp)] = f"{'src/' * (self.target_name == 'sdist')}{PACKAGE}/_commit.txt"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
