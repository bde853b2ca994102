"""Every kind of reservoir reads its inputs by one rule."""

import numpy as np
import pandas as pd
import pytest

import reservoir_universality as ru
from objects import everything

U = np.random.default_rng(0).uniform(0, 1, (3, 6))


@pytest.fixture(params=["run", "noise", "reservoir", "window", "imitation"])
def run(request):
    made = everything()
    return {
        "run": lambda u: ru.run(made["esn"], u),
        "noise": lambda u: ru.run_with_noise(made["esn"], u, 1e-13, rng=0),
        "reservoir": lambda u: made["reservoir"].run(u, made["readout"]),
        "window": lambda u: made["window"].run(u, made["window"].readout(made["one sine"])),
        "imitation": made["imitation"].run,
    }[request.param]


def test_nested_lists_mean_what_their_array_means(run):
    for u in (U[0], U[0, :, None], U[..., None], U[:1, :1]):
        np.testing.assert_array_equal(run(u.tolist()), run(u))
    for u in (U, U.tolist(), tuple(map(tuple, U)), pd.DataFrame(U)):
        with pytest.raises(ValueError, match=r"E = 1, but its shape is \(3, 6\).*\[..., None\]"):
            run(u)


@pytest.mark.parametrize("lengths", [(6, 6, 6), (6, 2, 4), (6, 0, 1)])
@pytest.mark.parametrize("form", [np.asarray, pd.Series, lambda u: u[:, None], lambda u: u[:, None].tolist()])
def test_each_record_of_a_list_runs_as_it_would_alone(lengths, form, run):
    records = [u[:T] for u, T in zip(U, lengths, strict=True)]
    for together, u in zip(run([*map(form, records)]), records, strict=True):
        np.testing.assert_allclose(together, run(u), atol=1e-10)


def test_the_papers_reservoir_refuses_a_record_outside_the_ball():
    with pytest.raises(ru.HypothesisError, match="outside"):
        everything()["reservoir"].run([[0.5], [0.5, 1.5]], everything()["readout"])


def test_tuning_counts_the_inputs_by_the_same_rule():
    u = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    assert ru.tuned_esn((u.tolist(), u.tolist()), 5, trials=2).E == ru.tuned_esn((u, u), 5, trials=2).E == 2
