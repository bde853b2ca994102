"""Lists of sequences that differ in length."""

from typing import Any

from .arguments import Array, finite


def as_records(name: str, value: Any, width: int | None = None) -> list[Array] | None:
    """Each as an array (T, width), where a 1-D record has one column. None unless the lengths differ."""
    try:
        if not isinstance(value, list | tuple) or len(set(map(len, value))) < 2:
            return None
    except TypeError:  # Its entries are numbers.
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
