import math

import pytest

from reservoir_universality.companion import BookError, parameters

DECLARED = parameters.declared(
    "N = 4  # steps; 1 to 1e6\n"
    "p = 2.0  # norm; 0 to inf\nsizes = [1, 2]  # sizes; 1 to 999\nrate = 0.5\nname = 'text'  # left alone\n"
    'shape = "round"  # a; b; round, normal-cdf or flat\nK: int = None  # count; 1 to 9\nradii: list[float] = None\n'
    "untyped = None"
)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("p", "1e-3", 0.001),
        ("p", "inf", math.inf),
        ("p", ".inf", math.inf),
        ("rate", "-7", -7.0),
        ("N", "1e3", 1000),
        ("N", "010", 10),
        ("N", "4096.0", 4096),
        ("p", "1.000", 1.0),
        ("sizes", "[64, 256]", [64, 256]),
        ("sizes", "[64,256,512]", [64, 256, 512]),
        ("shape", "flat", "flat"),
        ("shape", "NormalCDF", "normal-cdf"),
        ("K", "3", 3),
        ("K", "auto", None),
        ("radii", "[1, 0.5]", [1.0, 0.5]),
    ],
)
def test_values_mean_what_they_say(name, text, value):
    parsed = DECLARED[name].parse(parameters.from_command_line(name, text))
    assert parsed == value and type(parsed) is type(value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shape", "tanh"),
        ("shape", "[round, flat]"),
        ("shape", "__import__('os')"),
        ("K", "2.5"),
        ("radii", "1"),
        ("N", "auto"),
        ("N", "2.5"),
        ("N", "0"),
        ("N", "true"),
        ("N", "[1]"),
        ("N", ""),
        ("N", "2*3"),
        ("p", "nan"),
        ("p", "0,5"),
        ("sizes", "7"),
        ("sizes", "[7, 7]"),
        ("sizes", "[[1], 2]"),
        ("sizes", "[1, 2"),
        ("N", "1.000"),
        ("N", "1,000"),
        ("N", "1 000"),
        ("sizes", "[2, 16.000]"),
        ("sizes", "[256, 1,024]"),
        ("sizes", "[16,384, 65,536]"),
        ("sizes", "[256,1,024]"),
        ("sizes", "[16,384,65,536]"),
    ],
)
def test_bad_values_are_refused_by_name(name, text):
    with pytest.raises(BookError, match=name):
        DECLARED[name].parse(parameters.from_command_line(name, text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_files_from_windows(encoding, tmp_path):
    (tmp_path / "p.yaml").write_bytes("# Größe\r\nN:\t8\r\nsizes:\r\n  - 1\r\n  - 2\r\n".encode(encoding))
    assert parameters.from_file(tmp_path / "p.yaml") == {"N": "8", "sizes": ["1", "2"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("N: 1".encode("utf-16-le").decode(), "UTF-16"),
        ("N: 1\nN: 2", "twice"),
        ("N=1", "name: value"),
        ("N: [1", "not valid YAML"),
    ],
)
def test_ambiguous_files_are_refused(text, cause, tmp_path):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(BookError, match=cause):
        parameters.from_file(tmp_path / "p.yaml")


def test_a_range_that_cannot_be_read_is_refused():
    with pytest.raises(BookError, match="range of N"):
        parameters.declared("N = 4  # steps; 1 to 1,000")


@pytest.mark.parametrize("value", [1e-7, 0.1 + 0.2, 1e22, math.inf, 3.0])
def test_a_value_is_spelt_so_that_it_comes_back_exactly(value):
    assert DECLARED["p"].checked(value) == value


def test_only_declared_words_are_choices():
    assert set(DECLARED) == {"N", "p", "sizes", "rate", "shape", "K", "radii"}
    assert DECLARED["shape"].allowed == "round, normal-cdf or flat" and DECLARED["shape"].meaning == "a; b"
