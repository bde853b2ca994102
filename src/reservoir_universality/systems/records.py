"""The one rule by which every reservoir reads its inputs.

Inputs are an array (..., T, E), or a list of records (T, E) that differ in length. Nested lists of numbers mean what
their array means. With E = 1 the last axis may be left out: of a single sequence, of the records in a list that differ
in length, and of the arrays in a list.
"""

from collections.abc import Callable
from typing import Any

from .arguments import Array, finite


def as_sequences(u: Any, E: int) -> Array | list[Array]:
    """`u` as an array (..., T, E), or as a list of arrays (T, E) if its records differ in length."""
    return as_records("u", u, E) or as_inputs(u, E)


def for_each(function: Callable[[Array], Array], sequences: Array | list[Array]) -> Any:
    """The function of an array, or of each record in a list."""
    if isinstance(sequences, list):
        return [function(record) for record in sequences]
    return function(sequences)


def as_inputs(u: Any, E: int) -> Array:
    """`u` as an array (..., T, E). With E = 1, a number is one step."""
    inputs = finite("u", u)
    if E == 1 and inputs.ndim <= 1:
        return inputs.reshape(-1, 1)
    if E == 1 and lists_plain_records(u) and inputs.shape[1] > 1:
        return inputs[..., None]
    if inputs.ndim < 2 or inputs.shape[-1] != E:
        advice = " For one sequence in each row, pass np.asarray(u)[..., None]." if E == 1 else ""
        raise ValueError(
            f"u must have shape (T, E) or (n, T, E) with E = {E}, but its shape is {inputs.shape}. "
            f"Time is the second-last axis.{advice}"
        )
    return inputs


def lists_plain_records(u: Any) -> bool:
    """Whether `u` is a list of one-dimensional arrays, such as NumPy's or pandas', and not of lists of numbers."""
    return isinstance(u, list | tuple) and bool(u) and all(getattr(record, "ndim", None) == 1 for record in u)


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
