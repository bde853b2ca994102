import os
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from reservoirpy.nodes import Reservoir

import reservoir_universality as ru
from objects import everything
from reservoir_universality.systems.immutable import Immutable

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


def test_the_example_for_reservoirpy():
    example = re.search(r"::\n\n(.*?)\n\n", ru.reservoirpy_arguments.__doc__, re.DOTALL)[1]
    exec(textwrap.dedent(example), names := {})
    np.testing.assert_allclose(names["states"].ravel(), [2.5, 1.75, 0.5], atol=1e-8)


def test_whatever_the_library_makes_comes_back(tmp_path):
    ru.save(tmp_path / "all.npz", everything())
    back = ru.load(tmp_path / "all.npz")
    assert list(back) == list(everything())
    for name, item in everything().items():
        assert type(back[name]) is type(item)
        if isinstance(item, Immutable):
            assert back[name]._fingerprint == item._fingerprint, name
        else:
            np.testing.assert_equal(back[name], item)
    R, W = everything()["reservoir"], everything()["readout"]
    np.testing.assert_array_equal(back["reservoir"].run(U, back["readout"]), R.run(U, W))
    ru.filter_distance(back["one sine"], back["network"], ru.Domain(), 2, map_distance=back["map distance"], effort=0.1)


def test_lists_texts_and_numbers_come_back(tmp_path):
    item = {"a/b": ru.sinusoid_family("F2").sample(3, rng=0), "": ("größe", None, np.float32(0.5), 2**70), "n": 3}
    ru.save(tmp_path / "f.npz", item | {"export": ru.reservoirpy_arguments(network())})
    back = ru.load(tmp_path / "f.npz")
    assert [g.M for g in back["a/b"]] == [g.M for g in item["a/b"]] and (back[""], back["n"]) == (item[""], 3)
    np.testing.assert_equal(back["export"], ru.reservoirpy_arguments(network()))


def test_records_masks_and_keys_keep_their_types(tmp_path):
    item = {256: (U, 2 * U), (1, "a"): U > 0, "ends": [1.0, np.inf], "counts": [2**70, 3]}
    ru.save(tmp_path / "f.npz", item)
    back = ru.load(tmp_path / "f.npz")
    np.testing.assert_equal(back, item)
    assert type(back[256]) is tuple and back[1, "a"].dtype == bool and type(back["counts"][0]) is int


def test_a_file_of_format_1_opens_whole(tmp_path):
    kept = ru.load(Path(__file__).parents[1] / "released" / "format-1.npz")
    ru.save(tmp_path / "new.npz", kept)
    for back in (kept, ru.load(tmp_path / "new.npz")):
        systems = back["systems"]
        assert list(systems) == ["relu", "sigmoid", "nested", "designed", "splines"]
        for name, f in systems.items():
            np.testing.assert_allclose(ru.run(f, back["u"]), back["states"][name], atol=1e-12)
        assert back["address"].item() == 2**62 + 1 and systems["sigmoid"].activation == ru.Logistic(7.0)
        assert len(systems["designed"].history) == 2 and systems["splines"].domain is None
        assert 1 <= systems["designed"].domain.I < 1.2  # It was designed for I = 1.


def test_a_file_of_format_2_with_every_kind_of_object_opens_whole(tmp_path):
    kept = ru.load(Path(__file__).parents[1] / "released" / "format-2.npz")
    ru.save(tmp_path / "new.npz", kept)
    for back in (kept, ru.load(tmp_path / "new.npz")):
        objects, plain, u, states = (back[key] for key in ("objects", "plain", "u", "states"))
        assert len(objects) == 42 and all(type(item) is type(everything()[name]) for name, item in objects.items())
        found = {name: ru.run(objects[name], u) for name in states if isinstance(objects[name], ru.System)}
        found["reservoir"] = objects["reservoir"].run(u, objects["readout"])
        found["window"] = objects["window"].run(u, objects["window"].readout(objects["one sine"]))
        found["imitation"] = objects["imitation"].run(abs(u))
        for name in states:
            np.testing.assert_allclose(found[name], states[name], atol=1e-12, err_msg=name)
        assert objects["imitation"].guarantee == pytest.approx(back["guarantee"], rel=1e-9)
        gap = objects["map distance"]
        ru.filter_distance(objects["one sine"], objects["network"], ru.Domain(), 2, map_distance=gap, effort=0.1)
        assert (plain["text"], plain["none"], plain["whole"], plain[1, "a"][1]) == ("größe", None, 2**70, np.inf)
        np.testing.assert_equal((plain["mask"], plain["pair"]), (u > 0, (u, 2 * u)))
        np.testing.assert_equal(plain["export"], ru.reservoirpy_arguments(objects["network"]))


def test_overwriting_keeps_the_mode_and_the_link(tmp_path):
    (tmp_path / "real").mkdir()
    ru.save(target := tmp_path / "real/W.npz", [[1.0]])
    target.chmod(0o640)
    (link := tmp_path / "link.npz").symlink_to("real/W.npz")
    ru.save(link, [[2.0]], overwrite=True)
    assert link.is_symlink() and ru.load(target) == 2 and target.stat().st_mode & 0o777 == 0o640
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(FileExistsError, match="device"):
        ru.save(pipe, [[2.0]], overwrite=True)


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
        ({"reservoir_universality_format": 3}, "newer format 3"),
        ({"reservoir_universality_format": 1, "kind": "tanh"}, "unknown kind"),
        ({"reservoir_universality_format": 1, "kind": "array", "values": np.array([{}])}, "allow_pickle=False"),
    ],
)
def test_refuses_foreign_and_newer_files(arrays, cause, tmp_path):
    np.savez(path := tmp_path / "other.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        ru.load(path)


class LinearSystem(ru.LinearSystem):
    """A reader's own class, which only has the name of the library's."""


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (LinearSystem(ru.Domain(), [[0.5]], [[0.1]]), "library's own"),
        (ru.TargetFamily(print, 1), "Python function"),
        ([np.nan], "NaN"),
        (np.ma.masked_equal([1.0, 2.0], 2.0), "masked"),
        ({1.0, 2.0}, "holds a set"),
    ],
)
def test_refuses_what_it_cannot_restore(item, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        ru.save(tmp_path / "f.npz", {"item": item})
    assert not os.listdir(tmp_path)
