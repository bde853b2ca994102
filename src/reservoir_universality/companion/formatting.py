"""Print a number with no more digits than its tolerance supports, and a bound so that it stays one."""

import math
import re
from collections.abc import Mapping
from typing import Any

from ..systems.digits import LowerBound, UpperBound

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_ROUNDINGS = {"up": UpperBound, "down": LowerBound}  # By their names in a record.
# These mean something to TeX even in \text, and a bar would end a table's cell.
_TEX_MARKS = {mark: f"\\{mark}" for mark in "#$%&_{}"} | {
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "|": r"\vert ",
    "`": r"\grave{\ }",
}


def _digits(rtol: float) -> int:
    return min(6, math.ceil(-math.log10(rtol or 1e-6) - 1e-9))


def rounded(value: float, rtol: float) -> float:
    """The number that `format_number` shows."""
    return value if isinstance(value, int) else float(f"{value:.{_digits(rtol)}g}")


def _tex_word(word: str) -> str:
    parts = re.split(f"([{re.escape(''.join(_TEX_MARKS))}])", word)
    return "".join(_TEX_MARKS.get(part) or rf"\text{{{part}}}" for part in parts if part)


def rounding_of(number: object) -> dict[str, str]:
    """What a record must keep beside a number, if it is a bound."""
    names = [name for name, kind in _ROUNDINGS.items() if isinstance(number, kind)]
    return {"rounding": names[0]} if names else {}


def with_rounding(value: Any, rounding: str | None) -> Any:
    """A stored number as the bound that it was. Whole numbers are printed whole, and stay as they are."""
    return _ROUNDINGS[rounding](value) if rounding and isinstance(value, float) else value


def format_quantity(entry: Mapping[str, Any], *, tex: bool = False) -> str:
    """One of a record's `values`, or a parameter in the same form."""
    value = with_rounding(entry["value"], entry.get("rounding"))
    items = value if isinstance(value, list) else [value]
    return "; ".join(format_number(item, entry["rtol"], tex=tex) for item in items)


def format_number(value: float | str | None, rtol: float = 0.0, *, tex: bool = False) -> str:
    """Two significant digits at a tolerance of 5%, three at 0.1%, and so on up to six. Whole numbers stay whole.

    An `UpperBound` is rounded up, a `LowerBound` down, and any other number to the nearest.

    >>> from reservoir_universality.companion.formatting import format_number
    >>> format_number(0.0456, 0.05), format_number(4096), format_number(1.234e-7, 1e-3, tex=True)
    ('0.046', '4,096', '1.23\\\\times10^{-7}')
    """
    if isinstance(value, str):  # A record holds infinity as "inf", and a choice as its word.
        return format_number(math.inf, tex=tex) if value == "inf" else _tex_word(value) if tex else value
    if value is None or math.isnan(value):
        return "not a number"
    if math.isinf(value):
        return "-" * (value < 0) + (r"\infty" if tex else "∞")
    digits = _digits(rtol)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if isinstance(value, int) and abs(value) < 10**12:
        text = f"{value:,}"
    elif -4 < int(exponent) < 7:
        text = f"{float(f'{mantissa}e{exponent}'):,.{max(0, digits - 1 - int(exponent))}f}"
        text = text.rstrip("0").rstrip(".") if "." in text and (digits > 2 or value == round(value, 1)) else text
    else:
        mantissa, power = mantissa.rstrip("0").rstrip("."), str(int(exponent))
        text = rf"{mantissa}\times10^{{{power}}}" if tex else f"{mantissa}×10{power.translate(SUPERSCRIPTS)}"
    return text.replace(",", "{,}") if tex else text.replace("-", "−")
