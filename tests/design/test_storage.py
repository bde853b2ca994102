import os

import numpy as np
import pytest
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru

U = ru.probe_inputs(ru.Domain(), 1, 25, rng=0)[0]


def network(H=5, activation=None):
    rng = np.random.default_rng(H)
    return ru.Network(*(rng.normal(0, 0.4, shape) for shape in [(2, H), (H, 2), (H, 1), H, 2]), activation)


SYSTEMS = {
    "relu": network,
    "sigmoid": lambda: network(activation=ru.Logistic(7.0)),
    "nested": lambda: ru.concatenate([network(3), ru.cascade(ru.concatenate([network(4)] * 2), [0.1, 0.2], 3)]),
    "designed": lambda: ru.design_reservoir(ru.sinusoid_family("F1").sample(20, rng=0), 5, T=10, samples=500),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_round_trip_is_exact(name, tmp_path):
    f = SYSTEMS[name]()
    ru.save(tmp_path / "model", {"f": f, "W/1": np.arange(f.D)[None] / 3, "address": np.array([2**62 + 1])})
    back = ru.load(tmp_path / "model")
    assert type(back["f"]) is type(f) and back["f"].dense().activation == f.dense().activation
    assert getattr(back["f"], "history", None) == getattr(f, "history", None)
    np.testing.assert_array_equal(ru.run(back["f"], U), ru.run(f, U))
    np.testing.assert_array_equal(back["W/1"], np.arange(f.D)[None] / 3)
    assert back["address"].item() == 2**62 + 1
    assert os.listdir(tmp_path) == ["model"]


@pytest.mark.parametrize("name", SYSTEMS)
def test_reservoirpy_runs_the_same_network(name):
    f = SYSTEMS[name]()
    arguments, A = ru.reservoirpy_arguments(f)
    np.testing.assert_allclose(Reservoir(**arguments).run(U) @ A.T, ru.run(f, U), atol=1e-8)


def test_overwrites_only_when_asked(tmp_path):
    ru.save(path := tmp_path / "W.npz", [[1.0]])
    with pytest.raises(FileExistsError, match="overwrite=True"):
        ru.save(path, [[2.0]])
    assert ru.load(path) == 1
    ru.save(path, [[3.0]], overwrite=True)
    assert ru.load(path) == 3 and os.listdir(tmp_path) == ["W.npz"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left")

    ru.save(path := tmp_path / "W.npz", [[1.0]])
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="No space"):
        ru.save(path, [[2.0]], overwrite=True)
    assert ru.load(path) == 1 and os.listdir(tmp_path) == ["W.npz"]


def test_damage_is_refused_or_harmless(tmp_path):
    ru.save(path := tmp_path / "f.npz", f := network())
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 13):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="damaged"):
            ru.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(ru.run(ru.load(path), U), ru.run(f, U))
        except ValueError:
            refused += 1
    assert refused > len(whole) / 13 / 2


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.ones(3)}, "no format version"),
        ({"reservoir_universality_format": 2}, "newer format 2"),
        ({"reservoir_universality_format": 1, "kind": "tanh"}, "unknown kind"),
        ({"reservoir_universality_format": 1, "kind": "array", "values": np.array([{}])}, "allow_pickle=False"),
    ],
)
def test_refuses_foreign_and_newer_files(arrays, cause, tmp_path):
    np.savez(path := tmp_path / "other.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        ru.load(path)


@pytest.mark.parametrize(("item", "cause"), [(ru.PolynomialFeatures(2), "PolynomialFeatures"), ([np.nan], "NaN")])
def test_refuses_what_it_cannot_restore(item, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        ru.save(tmp_path / "f.npz", {"item": item})
    assert not os.listdir(tmp_path)
