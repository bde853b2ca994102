"""Bounds that stay true when they are printed with few digits.

Python rounds to the nearest, so "at most 0.17101" would be printed as "at most 0.17", which is false. The two floats
here round away from the quantity that they bound. Messages, prose, tables and citations all get their rounding from
them. Arithmetic gives a plain float, because the result need not be a bound.
"""

import decimal
import math
import re
from typing import ClassVar

_PRECISION_AND_TYPE = re.compile(r"(?:\.(\d+))?([eEfFgG%])?$")
_TRUSTED_DIGITS = 13  # Later digits are float64's own noise, which must not turn 0.1 + 0.2 into 0.31.


class _Bound(float):
    _rounding: ClassVar[str]

    def __format__(self, specification: str) -> str:
        ending = _PRECISION_AND_TYPE.search(specification)
        if not (ending and ending[0] and math.isfinite(self)):  # No digits are dropped.
            return format(float(self), specification)
        precision, kind = ending[1] or "6", ending[2] or "g"
        trusted = decimal.Decimal(f"{float(self):.{_TRUSTED_DIGITS - 1}e}")
        with decimal.localcontext(rounding=self._rounding):
            rounded = format(trusted, f".{precision}{kind}")
        number = decimal.Decimal(rounded.replace("%", "e-2"))
        if len(number.as_tuple().digits) >= _TRUSTED_DIGITS:  # Such a format is meant to keep the float as it is.
            return format(float(self), specification)
        # Decimal has its own style for exponents and zeros, so float does the layout.
        return format(float(number), specification)


class UpperBound(_Bound):
    """A float that is rounded up when it is formatted.

    >>> from reservoir_universality.systems.digits import UpperBound
    >>> f"{UpperBound(0.17101):.2f}"
    '0.18'
    """

    _rounding = decimal.ROUND_CEILING


class LowerBound(_Bound):
    """A float that is rounded down when it is formatted."""

    _rounding = decimal.ROUND_FLOOR
