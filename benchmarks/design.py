"""A designed reservoir of 64 states against ReservoirPy's tuned echo state network and other baselines.

Every contender is chosen on one sample of a family and scored on 100 other members. The errors are searched,
and are medians of three seeds. `seconds` is the time to design or tune. Compare rows with the same `readout`.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median_low

import numpy as np
from reservoirpy import mat_gen
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru

STATES, T, SEEDS, TRIALS = 64, 40, (0, 1, 2), 120
FAMILIES = ("F1", "F2", "two tones", "slow", "coupled")


def reservoirpy_esn(rng: np.random.Generator) -> ru.EchoStateNetwork:
    """The weights of a ReservoirPy node, run on many sequences at once."""
    radius, gain, bias, leak = np.exp(rng.uniform(*np.log([[0.02, 0.3, 0.1, 0.6], [1.1, 4.0, 3.0, 2.5]])))
    node = Reservoir(
        STATES,
        lr=min(leak, 1.0),
        sr=radius,
        input_scaling=gain,
        input_connectivity=float(rng.choice([0.5, 1.0, 1.0])),
        rc_connectivity=float(rng.choice([0.1, 1.0])),
        Win=mat_gen.uniform if rng.random() < 0.75 else mat_gen.bernoulli,
        bias=bias * rng.uniform(-1, 1, STATES),
        seed=int(rng.integers(2**31)),
    )
    u = rng.uniform(-1, 1, (5, 1))
    expected = node.run(u)
    esn = ru.EchoStateNetwork.from_weights(node.W, node.Win @ np.eye(1), node.bias, node.lr)
    np.testing.assert_allclose(ru.run(esn, u), expected, atol=1e-12)
    return esn


def timed(make: Callable[[], ru.System]) -> tuple[ru.System, float]:
    start = time.perf_counter()
    return make(), time.perf_counter() - start


def contest(name: str, seed: int) -> Iterator[tuple[str, str, dict]]:
    """Each contender's name, kind of readout and figures."""
    family, rng = ru.sinusoid_family(name), np.random.default_rng(seed)
    known, unseen = family.sample(2000, rng), family.sample(100, rng)
    tuning = known[:100]

    def figures(reservoir: ru.System, seconds: float, **options: object) -> dict:
        proved = getattr(reservoir, "echo_state_proved", None)
        return {
            **ru.step_cost(reservoir)._asdict(),
            "error": ru.score(reservoir, unseen, T, seed, **options),
            "seconds": seconds,
            "echo_state_proved": all(g.L < 1 for g in reservoir.components) if proved is None else proved,
        }

    design = timed(lambda: ru.design_reservoir(known, STATES, T, seed))
    esn = timed(lambda: ru.best_reservoir([reservoirpy_esn(rng) for _ in range(TRIALS)], tuning, T, seed, finalists=2))
    members = timed(lambda: ru.concatenate(known[: STATES // known[0].D]))
    yield "design", "minimax", figures(*design)
    yield "ReservoirPy ESN", "minimax", figures(*esn)
    if name in ("F1", "F2"):
        yield "polynomials", "minimax", figures(*timed(lambda: ru.tuned_polynomials(tuning, STATES, T, seed)))
        yield "random members", "minimax", figures(*members)
        yield "random members", "component", figures(*members, method="component")
    if name == "F2":
        # A minimax fit to thousands of states takes too long, so both sides get ridge readouts.
        sparse = timed(lambda: ru.tuned_esn(tuning, design[0].H, T, seed, trials=16, links=8))
        options = {"method": "ridge", "samples": max(16_000, 4 * design[0].H)}
        yield "design", "ridge", figures(*design, **options)
        yield "sparse ESN, equal hidden nodes", "ridge", figures(*sparse, **options)


def measure() -> list[dict]:
    """One row for each family, contender and kind of readout. A proof counts only if it holds for every seed."""
    runs = defaultdict(list)
    for name in FAMILIES:
        for seed in SEEDS:
            for contender, readout, figures in contest(name, seed):
                runs[name, contender, readout].append(figures)
    return [
        {"family": name, "contender": contender, "readout": readout, "evidence": "searched"}
        | {key: (all if key == "echo_state_proved" else median_low)(run[key] for run in seeds) for key in seeds[0]}
        for (name, contender, readout), seeds in runs.items()
    ]


def table() -> Iterator[dict]:
    """`measure`, under the headings that the book prints."""
    headings = {"family": "Family", "contender": "Reservoir", "readout": "Readout", "error": "Error"}
    headings |= {"hidden_nodes": "Hidden nodes", "seconds": "Seconds", "echo_state_proved": "Echo state proved"}
    return ({heading: row[key] for key, heading in headings.items()} for row in measure())
