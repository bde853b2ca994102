import contextlib
import copy
import json
import math
from pathlib import Path

import pytest
from pybtex.database import parse_string

import reservoir_universality as ru
from reservoir_universality.companion import BookError, citation, parameters, record
from reservoir_universality.companion.chapter import Chapter, require_no_failure
from reservoir_universality.companion.checks import describe
from reservoir_universality.companion.controls import Case, shares, telling
from reservoir_universality.companion.execution import Execution
from reservoir_universality.companion.results import RESULTS, find_result
from reservoir_universality.companion.site.prose import fill
from reservoir_universality.companion.sources import Book, read_record

BOOK = Book(Path(__file__).parents[2])
COMMITTED = read_record(BOOK.record_path)


@pytest.mark.parametrize(
    ("measured", "expect", "verdict"),
    [
        (0.5, "holds", "holds"),
        (1.5, "holds", "fails"),
        (math.nan, "holds", "fails"),
        (math.inf, "holds", "fails"),
        (1.5, "violated", "holds"),
        (0.5, "violated", "fails"),
        (math.nan, "violated", "fails"),
        ((0.5, 0.9), "holds", "holds"),
        ((0.9, 1.1), "holds", "inconclusive"),
        ((1.1, 1.2), "holds", "fails"),
        ((0.9, 1.1), "violated", "inconclusive"),
    ],
)
def test_verdicts(measured, expect, verdict):
    book, enclosed = Chapter(), isinstance(measured, tuple)
    measured = ru.Distance(*measured, True, None) if enclosed else measured
    book.check("lemma-21", "a check", measured, 1.0, "certified" if enclosed else "searched", expect=expect)
    assert book.checks[0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("measured", "control", "verdict"),
    [(0.5, 1.2, "holds"), (0.5, 1.0, "vacuous"), (0.5, 0, "vacuous"), (1.5, 0.9, "fails")],
)
def test_a_check_that_a_zero_output_passes_is_vacuous(measured, control, verdict):
    book = Chapter()
    book.check("lemma-21", "a check", measured, 1.0, "searched", control=control)
    assert (book.checks[0]["verdict"], book.checks[0]["control"]) == (verdict, control)
    assert "a zero output gives" in describe(book.checks[0])


@pytest.mark.parametrize("options", [{"control": math.nan}, {"control": [2.0]}, {"control": 2.0, "expect": "violated"}])
def test_a_control_that_means_nothing_is_refused(options):
    with pytest.raises(ValueError, match="A control is"):
        Chapter().check("lemma-21", "a check", 0.5, 1.0, "searched", **options)


def test_a_check_of_several_cases_has_the_weakest_control_and_hides_no_failure():
    good, better, empty, broken = Case(0.2, 1.0, 2.0), Case(0.1, 0.2, 2.0), Case(0.1, 4.0, 2.0), Case(6.0, 4.0, 2.0)
    assert shares(telling([good, better, empty])) == {"measured": 0.5, "bound": 1, "control": 2.0}
    assert shares([good, empty])["control"] == shares(telling([empty]))["control"] == 0.5
    assert shares(telling([good, broken]))["measured"] == 1.5
    assert math.isnan(shares(telling([good, Case(math.nan, 4.0, 2.0)]))["measured"])


def test_a_control_that_moves_is_reported():
    fresh = copy.deepcopy(COMMITTED)
    fresh["results"]["lemma-36"]["checks"][0]["control"] *= 1.2
    assert [row[0] for row in record.moved(COMMITTED, fresh)] == ["lemma-36: distance of the filters (control)"]


@pytest.mark.parametrize(
    ("measured", "bound", "evidence"), [(0.5, 1, "certified"), (0.5, math.inf, "searched"), (0.5, 1, "seen")]
)
def test_a_dishonest_check_is_refused(measured, bound, evidence):
    with pytest.raises(ValueError, match="a check"):
        Chapter().check("lemma-21", "a check", measured, bound, evidence)


@pytest.mark.parametrize(
    ("name", "factor", "moves"),
    [
        ("draws for 40 targets", 1.03, False),
        ("draws for 40 targets", 1.07, True),
        ("by address against block matrices", 50, False),
        ("by address against block matrices", 1e20, True),
        ("worst filter error", 0.95, False),
        ("worst filter error", 0.1, True),
    ],
)
def test_what_counts_as_moved(name, factor, moves):
    fresh = copy.deepcopy(COMMITTED)
    check = next(check for check in fresh["results"]["theorem-38"]["checks"] if check["name"] == name)
    check["measured"] *= factor
    if "enclosure" in check:
        check["enclosure"] = [end * factor for end in check["enclosure"]]
    assert [name in row[0] for row in record.moved(COMMITTED, fresh)] == [True] * moves


def test_checks_that_share_a_name_each_count():
    with contextlib.suppress(BookError):
        require_no_failure()  # Other tests have failed checks on purpose.
    book = Chapter()
    for measured in (5, 1):
        book.check("my-bound", "in a loop", measured, 2, "exact")
    with pytest.raises(BookError, match="5 > 2"):
        require_no_failure()
    old = {"results": {"my-bound": {"verdict": "fails", "checks": book.checks}}, "chapters": {}}
    new = copy.deepcopy(old)
    new["results"]["my-bound"]["checks"][0]["measured"] = 6
    assert list(record.moved(old, new)) == [("my-bound: in a loop", "5", "6")]


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{{ x }} and {{x}}, but {{ other }}", "1×10⁻⁵ and 1×10⁻⁵, but {{ other }}"),
        (r"${{ x }}$, $2^{{x}} {{y}}$ and {math}`{{ x }}`", r"$TEX$, $2^{TEX} {{y}}$ and {math}`TEX`"),
        ("::::{note}\n```{math}\n{{ x }}\n```\n{{ x }}\n::::", "::::{note}\n```{math}\nTEX\n```\n1×10⁻⁵\n::::"),
        ("`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 {{ x }} $a$", "`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 1×10⁻⁵ $a$"),
    ],
)
def test_numbers_become_text_or_tex_and_leave_code_alone(text, filled):
    run = Execution(BOOK.pages[0], {"x": 1e-5}, [], 0.0)
    assert fill(text, run) == filled.replace("TEX", r"1\times10^{-5}")


@pytest.mark.parametrize("id", RESULTS)
def test_every_citation_is_plain_ascii_bibtex(id):
    text = citation.bibtex(RESULTS[id], COMMITTED["results"][id], BOOK)
    assert (
        text.isascii()
        and f"Result {id}" in parse_string(text, "bibtex").entries[f"reservoir-companion-{id}"].fields["note"]
    )


RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("name", ["results.json", "record.json"])
def test_records_of_the_released_format_open_whole(name):
    old = read_record(RELEASED / name)
    assert old == json.loads((RELEASED / name).read_bytes()) and not list(record.moved(old, old))
    assert all(
        entry["checks"][0]["name"] in citation.plain_text(RESULTS[id], entry, BOOK)
        for id, entry in old["results"].items()
    )


@pytest.mark.parametrize("id", ["corollary-46", "corollary-47"])
@pytest.mark.parametrize("write", [citation.bibtex, citation.plain_text])
def test_a_variant_is_not_cited_as_the_papers_statement(id, write):
    for results in (COMMITTED["results"], read_record(RELEASED / "results.json")["results"]):
        text = write(RESULTS[id], results[id], BOOK)
        assert all(part in text for part in ("A variant of Corollary", "verdict: variant holds", "counterexample"))
    assert "holomorphic" in COMMITTED["results"][id]["variant"]


@pytest.mark.parametrize("name", ["theorem-38", "Theorem 38", "38", "thm. 38", "THEOREM_38"])
def test_a_result_has_many_names(name):
    assert find_result(name).id == "theorem-38"


DECLARED = parameters.declared(
    "N = 4  # steps; 1 to 1e6\n"
    "p = 2.0  # norm; 0 to inf\nsizes = [1, 2]  # sizes; 1 to 999\nrate = 0.5\nname = 'text'  # left alone"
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
    ],
)
def test_values_mean_what_they_say(name, text, value):
    parsed = DECLARED[name].parse(parameters.from_command_line(name, text))
    assert parsed == value and type(parsed) is type(value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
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


def test_a_checks_name_stays_text_in_bibtex():
    entry = copy.deepcopy(COMMITTED["results"]["lemma-21"])
    entry["checks"][0]["name"] = r"50% of } \input{x} $"
    text = citation.bibtex(RESULTS["lemma-21"], entry, BOOK)
    note = parse_string(text, "bibtex").entries["reservoir-companion-lemma-21"].fields["note"]
    assert r"50\% of {\textbraceright} {\textbackslash}input{\textbraceleft}x{\textbraceright} \$" in note


def test_a_range_that_cannot_be_read_is_refused():
    with pytest.raises(BookError, match="range of N"):
        parameters.declared("N = 4  # steps; 1 to 1,000")
