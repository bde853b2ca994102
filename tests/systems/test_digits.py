import math
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

import reservoir_universality as ru
from reservoir_universality.systems.digits import LowerBound, UpperBound


@pytest.mark.parametrize(
    ("value", "specification", "down", "up"),
    [
        (0.17101, ".2f", "0.17", "0.18"),
        (-0.17101, ".2g", "-0.18", "-0.17"),
        (0.17101, ">7.0%", "    17%", "    18%"),
        (9991.0, ",.2g", "9.9e+03", "1e+04"),
        (1234.5, ",.0f", "1,234", "1,235"),
        (1.23e-7, ".1e", "1.2e-07", "1.3e-07"),
        (1 / 3, "g", "0.333333", "0.333334"),
        (1 / 3, ".2", "0.33", "0.34"),
        (0.1 + 0.2, ".2g", "0.3", "0.3"),
        (0.17101, "", "0.17101", "0.17101"),
        (math.inf, ".2f", "inf", "inf"),
        (math.inf, ".0%", "inf%", "inf%"),
    ],
)
def test_bounds_are_rounded_outwards(value, specification, down, up):
    assert (format(LowerBound(value), specification), format(UpperBound(value), specification)) == (down, up)


@settings(max_examples=300)
@given(st.integers(1, 10**12), st.integers(-40, 40), st.integers(1, 8))
def test_the_printed_ends_enclose_the_number_tightly(mantissa, exponent, digits):
    exact = mantissa * Fraction(10) ** exponent
    down, up = (Fraction(f"{kind(float(exact)):.{digits}g}") for kind in (LowerBound, UpperBound))
    assert down <= exact <= up <= down * (1 + Fraction(10) ** (1 - digits))


@pytest.mark.parametrize("specification", [".17g", ".16e", ".20f", ".15g"])
@pytest.mark.parametrize("value", [1 / 3, 0.1 + 0.2, 12345.678901234567])
def test_a_format_with_all_the_digits_loses_none(value, specification):
    assert {format(kind(value), specification) for kind in (LowerBound, UpperBound)} == {format(value, specification)}


def test_what_the_library_proves_prints_as_a_true_statement(tmp_path):
    ru.save(tmp_path / "gap.npz", gap := ru.Distance(0.16901, 0.17101, True, None))
    for each in (gap, ru.load(tmp_path / "gap.npz"), (gap / 3) / (1 / 3)):
        assert f"{each.lower:.2f} to {each.upper:.2f}" == "0.16 to 0.18"
    G = ru.TargetClass(ru.Domain(D=2), 2.0, 0.6, 0.8)
    assert f"{ru.UniversalReservoir(G, 8192, 0.02).error_bound(T=20):.3f}" == "0.395"  # It is 0.39445.
    assert f"{ru.error_floor([[1.0, 0.0], [0.0, 0.36]], 1, rounds=0).value:.1f}" == "0.1"  # It is 0.18.
    assert "M=0.3334" in repr(ru.SinusoidSystem(ru.Domain(), [[1 / 3]], [[1.0, 0.0]], [0.0]))
