"""The package in places and settings other than a developer's checkout. Each test starts new interpreters."""

import os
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


NUMBERS = """
import numpy as np, reservoir_universality as ru
domain, rng = ru.Domain(D=2), np.random.default_rng(0)
G = ru.TargetClass(domain, 2.0, 0.6, 0.8)
g = ru.random_members(G, 1, rng)[0]
for activation in (ru.ReLU(), ru.Logistic(900.0), ru.NormalCDF(9.0)):
    f = ru.approximate(g, 9, G.M, rng, activation=activation)
    gap = ru.sup_distance(g, f, domain, rtol=0.2)
    print(gap.lower, gap.upper, f.jacobian([0.1, 0.2], [0.3]).sum(), ru.sup_norm(ru.Graft(g, 0.1), domain, 0.5).upper)
    for shape in [(3, 1), (700, 1), (40, 30, 1)]:  # One for each forward kernel.
        print(ru.run(f, rng.uniform(-1, 1, shape))[..., :3, :].sum(), ru.run(g, rng.uniform(-1, 1, shape)).sum())
print(ru.SplineReservoir([[0.5, 1.0]], [0.0], [3], [[0, 0], [1, 0], [1.5, 0]], [[1.0, 0.0]], [0.0])(0.3, 1.5)[0])
"""


def test_without_the_compiler_the_numbers_are_the_same():
    plain, compiled = (np.array(python(NUMBERS, NUMBA_DISABLE_JIT=off).split(), float) for off in "10")
    np.testing.assert_allclose(plain, compiled, rtol=1e-9)


def test_a_large_run_leaves_the_start_method_to_the_program():
    code = """
import multiprocessing, threading, numpy as np, reservoir_universality as ru
f = ru.approximate(ru.LinearSystem(ru.Domain(), [[0.5]], [[0.3]]), 1000, rng=0)
ru.run(f, np.zeros((400, 50, 1)))
multiprocessing.set_start_method("spawn")
print(threading.active_count())
"""
    assert int(python(code, NUMBA_NUM_THREADS="2")) == 2
