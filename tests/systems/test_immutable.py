import copy
import pickle

import numpy as np
import pytest

import reservoir_universality as ru
from objects import everything
from reservoir_universality.systems.immutable import Immutable

COPIES = {"same": lambda x: x, "copy": copy.copy, "deepcopy": copy.deepcopy} | {
    f"pickle {protocol}": lambda x, protocol=protocol: pickle.loads(pickle.dumps(x, protocol)) for protocol in (2, 5)
}


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple | Immutable):
        for part in value if isinstance(value, tuple) else value.__getstate__().values():
            yield from arrays_in(part)
    else:
        assert not isinstance(value, list | dict | set)


def test_every_public_class_is_tried_and_is_immutable():
    classes = {kind for name in ru.__all__ if isinstance(kind := getattr(ru, name), type)}
    classes -= {ru.System, ru.Target, ru.Sigmoid, ru.HypothesisError, ru.TooLargeError}
    assert classes <= set(map(type, everything().values()))
    assert all(issubclass(kind, Immutable | tuple) for kind in classes)


@pytest.mark.parametrize("how", COPIES)
def test_copies_are_as_immutable_as_originals(how):
    u = np.linspace(-1, 1, 5)
    for name, original in everything().items():
        if not isinstance(original, Immutable):
            continue
        states = ru.run(original, u) if isinstance(original, ru.System) else None  # This fills its caches.
        made = COPIES[how](original)
        assert not any(array.flags.writeable for array in arrays_in(made)), name
        with pytest.raises(AttributeError):
            made.D = 3
        if states is not None:
            np.testing.assert_array_equal(ru.run(made, u), states)


def test_a_copy_carries_no_caches():
    f = ru.Network([[0.07]], [[1.0]], [[1.0]], [0.0], [0.0])
    fresh = pickle.dumps(f)
    ru.sup_norm(f, ru.Domain())
    assert pickle.dumps(f) == fresh
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(f).A[0, 0] = 0.7


@pytest.mark.filterwarnings("ignore:Changing the sparsity")
@pytest.mark.parametrize("how", COPIES)
@pytest.mark.parametrize("links", [None, 2])
def test_a_proof_of_the_echo_state_property_cannot_go_stale(links, how):
    esn = COPIES[how](ru.EchoStateNetwork(8, radius=0.2, links=links, rng=0))
    before, W = esn.W @ np.eye(8), esn.W
    assert esn.echo_state_proved
    with pytest.raises(ValueError, match="read-only"):
        W *= 100
    with pytest.raises(ValueError, match="read-only"):
        W[np.unravel_index(np.abs(before).argmin(), (8, 8))] = 100.0
    if links:
        W.data = 100 * W.data
    np.testing.assert_array_equal(esn.W @ np.eye(8), before)
    assert not ru.EchoStateNetwork.from_weights(100 * esn.W, esn.W_in, esn.bias).echo_state_proved


def test_a_result_owns_its_arrays():
    witness = np.ones(3)
    gap = ru.Distance(0.0, 1.0, True, witness)
    witness[0] = 5.0
    assert gap.witness[0] == 1.0
