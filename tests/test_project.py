import ast
import graphlib
import inspect
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

import reservoir_universality as ru
from reservoir_universality.companion.citation import PAPER_URL
from reservoir_universality.companion.provenance import RELEASE_DATE
from reservoir_universality.companion.sources import REPOSITORY_VARIABLE, SITE_VARIABLE

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_environment_yml_is_in_step_with_pyproject():
    python, *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {name.replace("matplotlib-base", "matplotlib") for name in [*conda, *pip["pip"]]}
    assert listed == {*PROJECT["dependencies"], "jupytext", "pip", "-e ."}
    # Binder honours only an exact version.
    assert SpecifierSet(PROJECT["requires-python"]).contains(re.fullmatch(r"python=(3\.\d+)", python)[1])


def test_the_citation_file_has_this_version_and_its_date():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert (cited["version"], cited["date-released"]) == (PROJECT["version"], RELEASE_DATE)


def test_the_readmes_examples_run():
    first, names = {}, {}
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    for example, scope in zip(examples, (first, names), strict=True):
        exec(example, scope)
    assert first["m"].error <= first["m"].guarantee <= 0.02 < first["y"].max()
    assert names["W"].certified and names["error"].upper <= names["R"].error_bound(T=20)


def test_the_library_loads_no_book_machinery():
    code = "import sys; from reservoir_universality import *; print(*sys.modules)"  # Names load at their first use.
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "reservoir_universality.design.storage" in loaded
    machinery = {"reservoir_universality.companion", "matplotlib", "sphinx", "IPython", "jupyter_client", "papermill"}
    assert not machinery & set(loaded)


def imports():
    """For each module of the package, those that it imports, also inside functions and for type checkers."""
    package, found = ROOT / "src/reservoir_universality", {}
    modules = {".".join(path.relative_to(package).with_suffix("").parts): path for path in package.rglob("*.py")}
    for name, path in modules.items():
        found[name] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = ".".join([*name.split(".")[: -node.level], *filter(None, [node.module])])
                found[name] |= {base, *(f"{base}.{alias.name}" for alias in node.names)} & set(modules)
    return found


def test_each_folder_imports_only_from_those_before_it():
    folders = ["systems", "measure", "theory", "design", "companion"]
    for name, used in imports().items():
        assert all(folders.index(other.split(".")[0]) <= folders.index(name.split(".")[0]) for other in used), name


def test_no_files_import_each_other_in_a_circle():
    graph = imports()
    assert "systems.system" in graph["systems.ridges"]
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("name", [name for name in ru.__all__ if name != "KAPPA"])
def test_a_public_name_documents_its_parameters(name):
    member = getattr(ru, name)
    parts = re.split(r"^(\w+)\n-+$", inspect.getdoc(member), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    if not (inspect.isclass(member) and issubclass(member, Exception)):
        lines = re.findall(r"^\w[\w, ]*?(?= :|$)", sections.get("Parameters", ""), re.MULTILINE)
        assert [word for line in lines for word in line.split(", ")] == list(inspect.signature(member).parameters)
    assert inspect.isclass(member) or {"Returns", "Raises"} <= set(sections)


def test_the_citation_file_cites_the_paper():
    paper = yaml.safe_load((ROOT / "CITATION.cff").read_text())["preferred-citation"]
    assert [author["family-names"] for author in paper["authors"]] == ["Yasumoto", "Tanaka"]
    assert paper["url"] == PAPER_URL


def test_the_workflow_passes_both_addresses_to_the_build_that_it_publishes():
    jobs = yaml.safe_load((ROOT / ".github/workflows/book.yml").read_text())["jobs"]
    *_, build, upload = jobs["site"]["steps"]
    assert {REPOSITORY_VARIABLE, SITE_VARIABLE} <= set(build["env"]) and "pdf" in build["run"]
    assert upload["with"]["path"] == "_build/html" and set(jobs["publish"]["needs"]) == {"check", "site"}
