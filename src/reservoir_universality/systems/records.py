"""Lists of sequences that differ in length."""

from collections.abc import Sized
from typing import Any

from .arguments import Array, finite


def as_records(name: str, value: Any, width: int | None = None) -> list[Array] | None:
    """Each as an array (T, width), where a 1-D record has one column. None unless the lengths differ."""
    if not (isinstance(value, list | tuple) and value and _has_length(value[0])):
        return None
    if not all(map(_has_length, value)) or len(set(map(len, value))) == 1:
        return None
    records = [finite(f"Record {j} of {name}", record) for j, record in enumerate(value)]
    records = [record[:, None] if record.ndim == 1 else record for record in records]
    width = records[0].shape[-1] if width is None else width
    for j, record in enumerate(records):
        if record.shape[1:] != (width,):
            raise ValueError(
                f"The rows of {name} differ in length, so each is taken for a record, of shape (T, {width}). But "
                f"record {j} has the shape {record.shape}."
            )
    return records


def _has_length(value: Any) -> bool:
    return isinstance(value, Sized) and getattr(value, "ndim", 1) > 0
