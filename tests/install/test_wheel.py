"""The wheel, installed in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from reservoir_universality.companion import provenance

ROOT = Path(__file__).parents[2]
UV = ROOT / ".tools/bin/uv"


def test_every_command_works_from_the_wheel(tmp_path):
    home = tmp_path / "a földer"
    home.mkdir()

    def call(*command, cwd=home):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call(UV, "build", ROOT, "--out-dir", "dist")
    (home / "locked.txt").write_text(call(UV, "export", "--locked", "--no-emit-project", "--no-hashes", cwd=ROOT))
    call(UV, "venv", "--python", sys.executable, "env")
    call(UV, "pip", "install", "--python", "env", "--constraints", "locked.txt", next(home.glob("dist/*.whl")))
    command = home / "env/bin/reservoir-book"

    assert f"commit {provenance.commit()[:12]}" in call(command, "cite", "38")
    assert "(proposition-52): holds" in call(command, "run", "07-limits", "-p", "D", "2", "--out", "mine")
    made = json.loads((home / "mine/record.json").read_bytes())["run"]
    assert made["edited"] == provenance.commit().endswith("-dirty") and str(tmp_path) not in str(made)
    assert "Every pattern is a column" in (home / "mine/report.html").read_text()
    replay = call(Path(sys.executable).with_name("reservoir-book"), "verify", "--run", home / "mine", cwd=tmp_path)
    assert "agree" in replay and "hash" not in replay
    call(command, "init", "my book")
    call(command, "build", cwd=home / "my book")
    assert "agree" in call(command, "verify", "--built", cwd=home / "my book")

    notebook = home / "my book/_build/html/_sources/04-weak-universality.ipynb"
    prose = "".join(
        "".join(c["source"]) for c in json.loads(notebook.read_bytes())["cells"] if c["cell_type"] == "markdown"
    )
    assert not [mark for mark in (":::", "{{ ", "{cite") if mark in prose]
    call(home / "env/bin/jupyter", "execute", notebook)

    source = next(home.glob("env/lib/*/site-packages/reservoir_universality/theory/bounds.py"))
    text = source.read_text()
    source.unlink()  # It may be a link into uv's cache.
    source.write_text(text + "\n# An edit.\n")
    replay = call(command, "verify", "--run", "mine")
    assert "the sources' hash" in replay and (made["edited"] or "edited" in replay)


@pytest.mark.parametrize("place", ["archive", "no commit", "no git"])
def test_the_wheel_builds_without_a_commit(place, tmp_path):
    tree = shutil.copytree(ROOT, tmp_path / "tree", ignore=shutil.ignore_patterns(".*", "_build", "__pycache__"))
    if place != "archive":  # What `git init` leaves.
        for folder in ("objects", "refs"):
            (tree / ".git" / folder).mkdir(parents=True)
        (tree / ".git/HEAD").write_text("ref: refs/heads/main\n")
    environment = os.environ | ({"PATH": ""} if place == "no git" else {})
    subprocess.run([UV, "build", "--wheel", "--python", sys.executable], cwd=tree, env=environment, check=True)
    names = zipfile.ZipFile(next(tree.glob("dist/*.whl"))).namelist()
    assert "reservoir_universality/_book/_toc.yml" in names and "reservoir_universality/_commit.txt" not in names
