import contextlib
import copy
import math
from pathlib import Path

import pytest

import reservoir_universality as ru
from reservoir_universality.companion import BookError, record
from reservoir_universality.companion.chapter import Chapter, require_no_failure
from reservoir_universality.companion.checks import describe
from reservoir_universality.companion.comparison import moved
from reservoir_universality.companion.controls import Case, shares, telling
from reservoir_universality.companion.execution import Execution
from reservoir_universality.companion.plans import Plan
from reservoir_universality.companion.site.prose import fill
from reservoir_universality.companion.sources import Book

BOOK = Book(Path(__file__).parents[2])
COMMITTED = record.read(BOOK.record_path)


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
    assert [row[0] for row in moved(COMMITTED, fresh)] == ["lemma-36: distance of the filters (control)"]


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
    assert [name in row[0] for row in moved(COMMITTED, fresh)] == [True] * moves


def test_of_a_noisy_check_only_the_verdict_counts():
    fresh = copy.deepcopy(COMMITTED)
    check = next(check for check in fresh["results"]["book-pendulum"]["checks"] if check.get("noisy"))
    check["measured"] *= 1.2
    assert not list(moved(COMMITTED, fresh))
    check["verdict"] = "fails"
    assert len(list(moved(COMMITTED, fresh))) == 1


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
    assert list(moved(old, new)) == [("my-bound: in a loop", "5", "6")]


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{{ w }} and ${{ w }}$", r"flat and $\text{flat}$"),
        ("{{ x }} and {{x}}, but {{ other }}", "1×10⁻⁵ and 1×10⁻⁵, but {{ other }}"),
        (r"${{ x }}$, $2^{{x}} {{y}}$ and {math}`{{ x }}`", r"$TEX$, $2^{TEX} {{y}}$ and {math}`TEX`"),
        ("::::{note}\n```{math}\n{{ x }}\n```\n{{ x }}\n::::", "::::{note}\n```{math}\nTEX\n```\n1×10⁻⁵\n::::"),
        ("`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 {{ x }} $a$", "`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 1×10⁻⁵ $a$"),
    ],
)
def test_numbers_become_text_or_tex_and_leave_code_alone(text, filled):
    run = Execution(Plan(BOOK.pages[0], {}, {"x": 1e-5, "w": "flat"}), [], 0.0)
    assert fill(text, run) == filled.replace("TEX", r"1\times10^{-5}")


def test_an_open_enclosure_shows_both_its_ends():
    book = Chapter()
    book.check("lemma-21", "wide", ru.Distance(0.25, math.inf, False, None), 1.0, "certified")
    assert describe(book.checks[0]) == "wide: between 0.25 and ∞, against 1 (certified)"


def test_a_search_counts_only_the_lower_end_and_claims_no_enclosure():
    book = Chapter()
    book.check("lemma-21", "wide", [ru.Distance(low, math.inf, False, None) for low in (0.2, 0.4)], 1.0, "searched")
    assert (book.checks[0]["measured"], book.checks[0]["verdict"]) == (0.4, "holds") and "enclosure" not in book.checks[
        0
    ]
