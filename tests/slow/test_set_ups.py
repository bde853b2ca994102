"""The package in places and settings other than a developer's checkout. Each test starts new interpreters."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import reservoir_universality as ru

DISTANCE = """
import reservoir_universality as ru
g, f = (ru.SinusoidSystem(ru.Domain(), [[a]], [[1.0, 2.0]], [0.0]) for a in (0.5, 0.3))
print(g.enclose(*[ru.Domain().radii[None] * share for share in (0.25, 0.0)]).value[0, 0])
"""
SINE = 0.5 * np.sin(0.75)


def python(code, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | settings
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


@pytest.fixture
def copy(tmp_path):
    """A copy of the package with nothing cached."""
    package = Path(ru.__file__).parent
    return shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))


def value(package, **settings):
    return float(python(DISTANCE, PYTHONPATH=str(package.parent), PYTHONDONTWRITEBYTECODE="1", **settings))


def cache_of(package):
    return {path: path.stat().st_mtime_ns for path in package.rglob("*.nbc")}


def test_compiled_code_follows_an_edit_in_another_file(copy):
    assert value(copy) == pytest.approx(SINE)
    cached = cache_of(copy)
    assert value(copy) == pytest.approx(SINE) and cached and cache_of(copy) == cached
    # The kernel's own file stays as it is, and so do this file's size and time.
    path = copy / "systems/curves.py"
    before = path.stat()
    path.write_text(path.read_text().replace("RELU, SINE, LINEAR,", "SINE, RELU, LINEAR,"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert value(copy) == pytest.approx(SINE)  # Stale code would take the sine for a ReLU, and give 0.375.


@pytest.mark.parametrize("kept", [0.0, 0.5])
def test_a_cache_that_a_full_disk_cut_short_is_made_again(kept, copy):
    value(copy)
    for path in cache_of(copy):
        os.truncate(path, int(kept * path.stat().st_size))
    cut = cache_of(copy)
    assert value(copy) == pytest.approx(SINE)
    assert all(time != cut[path] for path, time in cache_of(copy).items())


def test_a_full_disk_stops_nothing(copy):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert float(python(full + DISTANCE, PYTHONPATH=str(copy.parent))) == pytest.approx(SINE)
    assert not cache_of(copy) and not list(copy.rglob("*.tmp"))


def test_nowhere_to_write(copy):
    # A file in a folder's place stops root too, whom permissions do not.
    for folder in [copy, *(path for path in copy.iterdir() if path.is_dir())]:
        (folder / "__pycache__").touch()
    home = str(copy / "__pycache__/home")
    assert value(copy, HOME=home, XDG_CACHE_HOME=home) == pytest.approx(SINE)


@pytest.mark.parametrize(
    "name", ["_load_overload", "_index_key", "_cache_file", "filename_base", "_impl", "FunctionCache", "_cache"]
)
def test_a_numba_that_has_renamed_a_private_name_runs_without_the_cache(name, copy):
    # Only the package's side is renamed, which leaves Numba itself consistent.
    path = copy / "systems/compile_cache.py"
    path.write_text(re.sub(rf"\b{name}\b", f"{name}_of_old", path.read_text()))
    assert value(copy) == pytest.approx(SINE) and not cache_of(copy)


NUMBERS = """
import numpy as np, reservoir_universality as ru
domain, rng = ru.Domain(D=2), np.random.default_rng(0)
G = ru.TargetClass(domain, 2.0, 0.6, 0.8)
g = ru.random_members(G, 1, rng)[0]
for activation in (ru.ReLU(), ru.Logistic(20.0), ru.NormalCDF(9.0)):
    for N in (3, 40):  # Node by node, and by tables.
        f = ru.approximate(g, N, G.M, rng, activation=activation)
        gap = ru.sup_distance(g, f, domain, rtol=0.3)
        print(gap.lower, gap.upper, f.jacobian([0.1, 0.2], [0.3]).sum())
        for shape in [(3, 1), (1100, 1), (20, 9, 1)]:
            print(ru.run(f, rng.uniform(-1, 1, shape))[..., :3, :].sum())
print(ru.sup_norm(ru.Graft(g, 0.1), domain, 0.5).upper, ru.run(g, rng.uniform(-1, 1, (20, 9, 1))).sum())
for D, H, n, T in [(2, 300, 1, 300), (2, 300, 40, 90), (21, 30, 5, 3)]:  # One for each dense kernel.
    A, B, C = rng.normal(size=(D, H)) / H, rng.normal(size=(H, D)) / D, rng.normal(size=(H, 1))
    print(ru.run(ru.Network(A, B, C, C[::-1, 0], np.ones(D)), rng.uniform(-1, 1, (n, T, 1))).sum())
print(ru.SplineReservoir([[0.5, 1.0]], [0.0], [3], [[0, 0], [1, 0], [1.5, 0]], [[1.0, 0.0]], [0.0])(0.3, 1.5)[0])
"""


@pytest.mark.parametrize("setting", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CPU_NAME": "generic"}])
def test_the_numbers_are_the_same_without_the_compiler_and_on_another_processor(setting):
    there, here = (np.array(python(NUMBERS, **settings).split(), float) for settings in (setting, {}))
    np.testing.assert_allclose(there, here, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("words", ["--help", "cite 38", "run 5 --list"])
def test_quick_commands_load_nothing_heavy(words):
    code = f"""
import contextlib, sys
from reservoir_universality.companion.cli import main
with contextlib.suppress(SystemExit):
    assert main({words.split()}) == 0
print("loaded:", *{{"numpy", "numba", "scipy", "matplotlib", "papermill", "sphinx.application"}} & set(sys.modules))
"""
    output = python(code).splitlines()
    assert len(output) > 5 and output[-1] == "loaded:"


def test_the_readme_example_needs_no_compiler_the_second_time(tmp_path):
    example = (Path(__file__).parents[2] / "README.md").read_text("utf-8").split("```python")[2].split("```")[0]
    code = f"{example}\nimport sys; print('numba.np.linalg' in sys.modules or 'scipy.linalg' in sys.modules)"
    first, second = (python(code, NUMBA_CACHE_DIR=str(tmp_path)).split() for _ in range(2))
    assert first[:3] == second[:3] and (first[3], second[3]) == ("True", "False")


def test_a_large_run_leaves_the_start_method_to_the_program():
    code = """
import multiprocessing, threading, numpy as np, reservoir_universality as ru
f = ru.approximate(ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]]), 1000, rng=0)
ru.run(f, np.zeros((4000, 50, 1)))
threads = threading.active_count()
ru.WindowReservoir(ru.TargetClass(ru.Domain(), 2.0, 0.6, 0.8), 0.5).readout(lambda x, u: u / 2)  # With a progress bar.
multiprocessing.set_start_method("spawn")
print(threads)
"""
    assert int(python(code, NUMBA_NUM_THREADS="2")) == 2
