"""Memory: every estimate is within a factor of two, and what passes the limit is refused at once."""

import subprocess
import sys
import tracemalloc

import pytest

import large_requests
import reservoir_universality as ru
from reservoir_universality.systems import arguments

# Formulas, descriptions that hold no arrays, and functions that need less memory than their arguments take.
# `imitate` has limits of its own, on the dimension and on N.
NEED_NO_LIMIT = """
    KAPPA Cost Distance Family FittedSystem Floor Graft Grid Groups HypothesisError Logistic NormalCDF Sigmoid
    Rate ReLU Readout Round
    SigSAS TargetClass TooLargeError WorstCase allowed_map_error balanced_cascade covering_number_bound
    filter_error_bound linear_sign_patterns log10_nodes_bound map_error_bound memory_error_bound rate_constant
    require_holomorphic reservoir_for save scalar_error_bound sign_patterns sinusoid_family smallest_N smallest_order
    Imitation imitate step_cost tail_bound volterra_error_bound
"""


def test_every_public_name_is_accounted_for():
    requested = {name.replace(",", ".").partition(".")[0] for name in large_requests.REQUESTS}
    assert requested | set(NEED_NO_LIMIT.split()) == set(ru.__all__)


def peak_of(request):
    tracemalloc.start()
    try:
        request()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", large_requests.REQUESTS)
def test_the_estimate_is_within_a_factor_of_two(name, monkeypatch):
    size, _, make = large_requests.REQUESTS[name]
    make(size)()  # Compiling and importing take memory too, but only once.
    first, second, third = (make(size) for _ in range(3))
    peak = peak_of(first)
    monkeypatch.setattr(arguments, "MAX_BYTES", 2 * peak)
    second()
    monkeypatch.setattr(arguments, "MAX_BYTES", peak / 2)

    def refused():
        with pytest.raises(ru.TooLargeError):
            third()

    assert peak_of(refused) < peak / 3


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on the address space.")
def test_oversized_requests_are_refused_under_a_cap_on_memory():
    done = subprocess.run([sys.executable, large_requests.__file__], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("the limit is 8 GiB") == sum(bool(size) for _, size, _ in large_requests.REQUESTS.values())
