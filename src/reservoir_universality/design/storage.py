"""Networks and readouts as plain arrays in a NumPy .npz file, without pickle.

A file has a format number and one item. An item is a "kind" and the arrays of that kind, and the items
inside it have names that start with "0/", "1/" and so on.
"""

import os
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..systems.activations import Logistic
from ..systems.arguments import count, finite
from ..systems.composition import Cascade, Concatenation, cascade, concatenate
from ..systems.network import Network
from .splines import Round, SplineReservoir, Splines

FORMAT = 1
_MARK = "reservoir_universality_format"
_WEIGHTS = ("A", "B", "C", "d", "e")


def save(path: str | os.PathLike[str], item: object, *, overwrite: bool = False) -> None:
    """Write a network, a concatenation or cascade of networks, a readout array, or a dict of those, for `load`.

    The file appears under exactly this name, whole or not at all. An existing one raises `FileExistsError`
    unless `overwrite` is set.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(f"{folder}/f.npz", Network([[2.0]], [[1.0]], [[1.0]], [0.0], [0.5]))
    ...     np.load(f"{folder}/f.npz")["A"]
    array([[2.]])
    """
    path, arrays = Path(path), {_MARK: FORMAT, **_flatten(item, "")}
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path} cannot be written, because there is no folder {path.parent}.")
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            draft.replace(path)
        else:
            _publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # Unlike a rename, this fails if the name is taken.
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(f"{path} exists already. Pass overwrite=True to replace it.") from None
        draft.replace(path)  # Some file systems have no links.


def load(path: str | os.PathLike[str]) -> Any:
    """What `save` wrote. A foreign, damaged or newer file raises `ValueError`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(f"{folder}/W.npz", {"readout": [[1.0, 2.0]]})
    ...     load(f"{folder}/W.npz")
    {'readout': array([[1., 2.]])}
    """
    with open(path, "rb") as file:
        try:
            if (broken := zipfile.ZipFile(file).testzip()) is not None:
                raise zipfile.BadZipFile(f"{broken} fails its checksum")
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                version = count("format", archive[_MARK].item()) if _MARK in archive else None
                item = _assemble(archive, "") if version == FORMAT else None
        except Exception as error:  # Damage surfaces as many kinds of error, from zipfile, NumPy and the constructors.
            raise ValueError(f"{path} is damaged, or was not written by `save`: {error}") from error
    if version is None:
        raise ValueError(f"{path} was not written by `save`: it has no format version.")
    if version > FORMAT:
        raise ValueError(f"{path} has the newer format {version}, and this library reads {FORMAT}. Upgrade it.")
    return item


def _flatten(item: Any, prefix: str) -> dict[str, Any]:
    own: dict[str, Any]
    parts: list[object] = []
    if isinstance(item, SplineReservoir):
        own = {"kind": "splines", **item.splines._asdict(), "weights": item.weights, "constant": item.constant}
        own["history"] = np.reshape(item.history, (-1, len(Round._fields)))
    elif isinstance(item, Network):
        own = {"kind": "relu", **{name: getattr(item, name) for name in _WEIGHTS}}
        if isinstance(item.activation, Logistic):
            own |= {"kind": "logistic", "Lambda": item.activation.Lambda}
    elif isinstance(item, Concatenation):
        own, parts = {"kind": "concatenation", "length": len(item.components)}, list(item.components)
    elif isinstance(item, Cascade):
        own, parts = {"kind": "cascade", "x_init": item.x_init, "order": item.order}, [item.system]
    elif isinstance(item, Mapping) and all(isinstance(name, str) for name in item):
        own, parts = {"kind": "dict", "names": np.array(list(item), dtype=str)}, list(item.values())
    elif isinstance(item, np.ndarray | list | tuple):
        own = {"kind": "array", "values": finite("A readout", item)}
        if np.asarray(item).dtype.kind in "iu":  # An address in a covering must stay exact.
            own["values"] = np.asarray(item)
    else:
        raise ValueError(
            "Only networks, their concatenations and cascades, arrays, and dicts of those with text keys "
            f"can be saved, but this is or holds a {type(item).__name__}."
        )
    arrays = {prefix + name: value for name, value in own.items()}
    for j, part in enumerate(parts):
        arrays |= _flatten(part, f"{prefix}{j}/")
    return arrays


def _assemble(archive: Mapping[str, Any], prefix: str) -> Any:
    def read(*names: str) -> dict[str, Any]:
        return {name: archive[prefix + name] for name in names}

    def part(j: int) -> Any:
        return _assemble(archive, f"{prefix}{j}/")

    match kind := archive[prefix + "kind"].item():
        case "splines":
            arrays = read(*Splines._fields, "weights", "constant")
            rounds = [Round(int(n), int(H), float(error)) for n, H, error in archive[prefix + "history"]]
            return SplineReservoir(**arrays, history=rounds)
        case "relu":
            return Network(**read(*_WEIGHTS))
        case "logistic":
            return Network(**read(*_WEIGHTS), activation=Logistic(archive[prefix + "Lambda"].item()))
        case "concatenation":
            return concatenate(map(part, range(archive[prefix + "length"].item())))
        case "cascade":
            return cascade(part(0), archive[prefix + "x_init"], archive[prefix + "order"].item())
        case "dict":
            return {name: part(j) for j, name in enumerate(archive[prefix + "names"].tolist())}
        case "array":
            finite("A readout", values := archive[prefix + "values"])
            return values
    raise ValueError(f"it holds an item of the unknown kind {kind!r}")
