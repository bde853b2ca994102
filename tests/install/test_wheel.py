"""The wheel, installed in a new environment outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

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

    assert call("git", "rev-parse", "HEAD", cwd=ROOT).strip() in call(command, "cite", "38")
    assert "(proposition-52): holds" in call(command, "run", "07-limits", "-p", "seed", "1")
    call(command, "init", "my book")
    call(command, "build", cwd=home / "my book")
    assert "agree" in call(command, "verify", "--built", cwd=home / "my book")

    notebook = home / "my book/_build/html/_sources/04-weak-universality.ipynb"
    prose = "".join(
        "".join(c["source"]) for c in json.loads(notebook.read_bytes())["cells"] if c["cell_type"] == "markdown"
    )
    assert not [mark for mark in (":::", "{{ ", "{cite") if mark in prose]
    call(home / "env/bin/jupyter", "execute", notebook)
