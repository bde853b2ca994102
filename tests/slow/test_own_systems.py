"""Ordinary systems go through as they are typed, and the advice of every refusal works."""

import ast
import re

import numpy as np
import pytest

import reservoir_universality as ru
from own_systems import FORGETFUL, REFUSED, narma_10, require_guarantee, true_outputs


@pytest.mark.parametrize("name", FORGETFUL)
def test_a_forgetful_system_gets_a_guarantee_that_holds(name):
    m = ru.imitate(**FORGETFUL[name], rng=0)
    assert m.guarantee <= 0.06 * require_guarantee(FORGETFUL[name], m, 400)
    assert m.epsilon == 0.05 * np.ptp(m.ranges, axis=1).max() and m.L < 1
    assert np.linalg.norm(np.linalg.solve(m.axes, (m.states - m.centre).T), axis=0).max() < 1


def refusal_of(model):
    with pytest.raises(ru.HypothesisError) as refusal:
        ru.imitate(**model, rng=0)
    return str(refusal.value)


def followed(model, message):
    name, value = re.search(r"Pass (\w+)=(.*), which was tried", message).groups()
    return model | {name: ast.literal_eval(value)}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_has_true_evidence_and_advice_that_works(name):
    message = refusal_of(model := REFUSED[name])
    first, second, third, *_ = (np.array(ast.literal_eval(text)) for text in re.findall(r"\[[^][]*]", message))
    if "diverges" in message:
        steps = int(re.search(r"in (\d+) steps", message)[1])
        assert true_outputs(model, [first] * steps, second)[-1] == pytest.approx(third, rel=0.5) and abs(third[0]) > 1e6
    else:
        one, other = (true_outputs(model, [third] * 2000, start)[-100:] for start in (first, second))
        assert "does not forget" in message and np.abs(one - other).max() > 0.1
    m = ru.imitate(**(model := followed(model, message)), rng=5)
    require_guarantee(model, m, m.T or 200)


def test_an_error_that_is_too_fine_names_one_that_serves():
    message = refusal_of(model := FORGETFUL["NARMA-2"] | {"epsilon": 1e-7})
    assert "Pass epsilon=" in message
    m = ru.imitate(**(model := followed(model, message)), rng=5)
    require_guarantee(model, m, 50)


def test_narma_10_is_refused_with_the_input_that_makes_it_diverge():
    assert "constant input u = [0.5]" in refusal_of({"step": narma_10, "inputs": [(0, 0.5)], "x_init": [0] * 19})


def test_a_jump_is_located():
    message = refusal_of({"step": lambda x, u: 0.5 * x + (u > 0.3), "inputs": (0, 1), "x_init": 0, "vectorized": True})
    assert "jump" in message and "u = [0.3]" in message
