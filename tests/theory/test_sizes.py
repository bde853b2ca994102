import math

import pytest
from hypothesis import example, given, settings, strategies as st

import reservoir_universality as ru


@settings(max_examples=300)
@example(0.5, 0.9, 4)
@given(st.floats(1e-3, 1e3), st.floats(0.05, 0.9999), st.integers(1, 200))
def test_the_smallest_order_inverts_lemma_43s_bound(S, L, order):
    error = ru.memory_error_bound(S, L, order)
    assert ru.smallest_order(S, L, error) == order
    assert ru.smallest_order(S, L, error * (1 - 1e-13)) == order + 1


def test_an_order_that_is_enough_on_paper_is_enough():
    assert ru.smallest_order(1, 0.1, 0.002) == 3 and ru.smallest_order(0.5, 0.2, 0.04) == 2


@pytest.mark.parametrize("kind", [ru.ReLU(), ru.Logistic(30.0), ru.Logistic])
@given(M=st.floats(0.01, 100), N=st.integers(1, 10**9))
def test_the_smallest_N_inverts_lemma_18s_bound(kind, M, N):
    domain, activation = ru.Domain(2, 1, p=2), kind(math.sqrt(N)) if kind is ru.Logistic else kind
    error, next_error = (ru.map_error_bound(domain, M, n, activation) for n in (N, N + 1))
    assert ru.smallest_N(domain, M, error, kind) == N
    assert kind is ru.Logistic or ru.smallest_N(domain, M, (error + next_error) / 2, kind) == N + 1
