import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_environment_yml_is_in_step_with_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {name.replace("matplotlib-base", "matplotlib") for name in [*conda, *pip["pip"]]}
    assert listed == {*PROJECT["dependencies"], f"python{PROJECT['requires-python']}", "pip", "-e ."}


def test_the_citation_file_has_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]


def test_the_readmes_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], names)
    assert names["W"].certified and names["error"].upper <= names["R"].error_bound(T=20)


def test_the_library_loads_no_book_machinery():
    code = "import sys, reservoir_universality; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "sphinx", "IPython", "jupyter_client", "papermill"} & set(loaded)


def test_each_folder_imports_only_from_those_before_it():
    folders = ["systems", "measure", "theory", "design", "companion"]
    for rank, folder in enumerate(folders):
        for path in (ROOT / "src/reservoir_universality" / folder).glob("*.py"):
            assert set(re.findall(r"from \.\.(\w+)", path.read_text())) <= set(folders[:rank]), path
