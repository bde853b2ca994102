import contextlib
import copy
import json
import math
import re
from pathlib import Path

import pytest

import reservoir_universality as ru
from reservoir_universality.companion import BookError, chapter, citation, record
from reservoir_universality.companion.chapter import Chapter, require_no_failure
from reservoir_universality.companion.checks import comparison, describe
from reservoir_universality.companion.comparison import moved
from reservoir_universality.companion.controls import Case, shares, telling
from reservoir_universality.companion.execution import Execution
from reservoir_universality.companion.formatting import LowerBound, UpperBound
from reservoir_universality.companion.plans import Plan
from reservoir_universality.companion.results import RESULTS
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
        ("worst filter error", 0.85, True),  # The two enclosures no longer overlap.
        ("worst filter error", 0.1, True),
    ],
)
def test_what_counts_as_moved(name, factor, moves):
    fresh = copy.deepcopy(COMMITTED)
    check = next(check for check in fresh["results"]["theorem-38"]["checks"] if check["name"] == name)
    check["measured"] *= factor
    if "enclosure" in check:
        check["enclosure"] = [end * factor for end in check["enclosure"]]
    rows = [row[0] for row in moved(COMMITTED, fresh)]
    if check["measured"] > check["bound"]:
        assert rows.pop(0) == "theorem-38: verdict"
    assert [name in row for row in rows] == [True] * moves


def record_of(*arguments, **options):
    book = Chapter()
    book.check("lemma-21", "c", *arguments, **options)
    entry = {"verdict": book.checks[0]["verdict"], "page": "02-setting", "checks": book.checks}
    return json.loads(record.dumps({"results": {"lemma-21": entry}, "chapters": {}}))


def only_check(whole):
    return whole["results"]["lemma-21"]["checks"][0]


@pytest.mark.parametrize(
    ("old", "moves"),
    [
        ((0.03, 0.033), False),
        ((0.025, 0.041), False),
        ((0.03, 0.042), True),
        ((0.001, 0.033), True),
        ((0.001, 0.44), True),
        ((0.0, 0.0), True),
        ((0.03, math.inf), True),
    ],
)
def test_both_ends_of_an_enclosure_are_compared(old, moves):
    one, other = (record_of(ru.Distance(*ends, True, None), 1.0, "certified") for ends in (old, (0.03, 0.033)))
    assert bool(list(moved(one, other))) == bool(list(moved(other, one))) == moves
    assert not list(moved(one, one))


KINDS = {
    "exact": (0.123, 0.5, "exact", {}),
    "sharp": (0.499, 0.5, "exact", {"sharp": True}),
    "searched": (0.123, 0.5, "searched", {"control": 0.9}),
    "enclosed": (ru.Distance(0.11, 0.123, True, None), 0.5, "certified", {}),
    "open": (ru.Distance(0.11, 0.9, True, None), 0.5, "certified", {}),
    "counterexample": (ru.Distance(0.8, 0.9, True, None), 0.5, "certified", {"expect": "violated"}),
    "noisy": (0.123, 0.5, "searched", {"noisy": True}),
    "failing and noisy": (0.9, 0.5, "searched", {"noisy": True}),
    "residual": (1e-12, 1e-9, "exact", {"residual": True}),
    "failing residual": (1e-3, 1e-9, "exact", {"residual": True}),
}


def edits(check):
    """Each number moved by more than a quarter, each word changed, and each flag turned over."""
    for factor in (1e-3, 0.78, 1.27, 10):
        yield from ({key: value * factor} for key, value in check.items() if isinstance(value, float))
        for low, high in [check["enclosure"]] if "enclosure" in check else []:
            for ends in ([low * factor, high], [low, high * factor]):
                yield {"enclosure": ends, "measured": ends["expect" not in check]}
    yield from ({"verdict": verdict} for verdict in ("holds", "fails", "vacuous"))
    yield from ({flag: True} for flag in ("sharp", "noisy", "residual"))
    yield from ({"name": "d"}, {"evidence": "estimated"}, {"measured": 1e6, "bound": 1e-9}, {"measured": None})


@pytest.mark.parametrize("kind", KINDS)
def test_no_edit_changes_a_citation_and_passes_verify(kind):
    def cited(whole):
        return citation.reference(RESULTS["lemma-21"], record.with_derived_verdicts(whole) | made, BOOK).note

    *arguments, options = KINDS[kind]
    honest, made, changed = record_of(*arguments, **options), {"run": {"command": "c"}}, 0
    for edit in edits(only_check(honest)):
        only_check(edited := copy.deepcopy(honest)).update(edit)
        if cited(edited) != cited(honest):
            changed += 1
            assert list(moved(edited, honest)), edit
    assert changed >= 5


def test_a_noisy_measurement_is_neither_compared_nor_cited():
    one, other = (record_of(measured, 0.5, "searched", noisy=True) for measured in (0.1, 0.3))
    assert not list(moved(one, other)) and comparison(only_check(one), only_stable=True) == "at most 0.5"
    only_check(other)["measured"] = 1e6
    assert ("lemma-21: c (verdict)", "holds, but its numbers say fails", "holds") in moved(other, one)
    assert record.with_derived_verdicts(other)["results"]["lemma-21"]["verdict"] == "fails"


@pytest.mark.parametrize(
    ("measured", "evidence", "options", "verdict"),
    [
        (0.1 + 0.2, "searched", {}, "fails"),
        (0.1 + 0.2, "exact", {}, "holds"),
        (0.1, "searched", {"control": 0.1 + 0.2}, "holds"),
        (math.inf, "searched", {"expect": "violated"}, "holds"),
    ],
)
def test_a_stored_check_gives_its_own_verdict_also_at_a_tie(measured, evidence, options, verdict):
    whole = record_of(measured, 0.3, evidence, **options)
    assert only_check(whole)["verdict"] == verdict and record.with_derived_verdicts(whole) == whole


@pytest.mark.parametrize(
    ("measured", "bound", "options", "shown"),
    [
        ((0.169, 0.17101), 0.44773, {}, "0.18 ≤ 0.448"),
        ((0.09, 0.101), 0.10701, {}, "0.101 ≤ 0.108"),  # Two digits would give 0.11.
        ((0.5668, 0.566845), 0.567, {}, "0.5669 ≤ 0.567"),
        ((0.3, 1 / 3), 1 / 3, {}, "0.334 ≤ 0.334"),
        ((0.1299, 0.2), 0.1, {}, "0.12 > 0.1"),
        ((0.1099, 0.2), 0.1, {"expect": "violated"}, "0.109 > 0.1"),
        ((0.1299, 0.201), 0.15, {}, "between 0.12 and 0.21, against 0.15"),
    ],
)
def test_a_check_is_printed_as_a_true_inequality(measured, bound, options, shown):
    whole = record_of(ru.Distance(*measured, True, None), bound, "certified", **options)
    assert comparison(only_check(whole)) == shown


def test_a_measurement_that_is_a_bound_keeps_its_direction():
    for measured, shown in [(UpperBound(0.17101), "0.18 ≤ 0.2"), (LowerBound(0.17999), "0.17 ≤ 0.2")]:
        assert comparison(only_check(record_of(measured, 0.2, "estimated"))) == shown


def test_verify_sees_an_edit_of_why_a_result_was_cut_short():
    whole = record_of(0.1, 0.5, "exact")
    whole["chapters"]["02-setting"] = {"parameters": {}, "values": {}, "stopped": {"reason": "r", "refused": False}}
    honest = record.with_derived_verdicts(whole)
    assert honest["results"]["lemma-21"]["verdict"] == "inconclusive" and not list(moved(honest, honest))
    (reworded := copy.deepcopy(honest))["results"]["lemma-21"]["reason"] = "another"
    (moved_away := copy.deepcopy(whole))["results"]["lemma-21"] |= {"page": "other", "verdict": "inconclusive"}
    assert list(moved(reworded, honest)) and list(moved(moved_away, honest))


def test_the_prose_and_the_tables_round_proved_ends_outwards(monkeypatch):
    outputs, gap = [], ru.Distance(0.16901, 0.17101, True, None)
    monkeypatch.setattr(chapter, "publish_display_data", lambda data, metadata: outputs.append(locals()))
    Chapter().values(low=gap.lower, high=gap.upper, plain=0.17101)
    Chapter().table("t", {"Found": 0.05, "At most": 0.05}, [(gap.lower, gap.upper)])
    stored = json.loads(json.dumps([{"metadata": output["metadata"]} for output in outputs]))
    run = Execution(Plan(BOOK.pages[0], {}, {}), [stored], 0.0)
    assert fill("{{ low }} ${{ high }}$ {{ plain }}", run) == "0.16 $0.18$ 0.17"
    assert "0.16 | 0.18" in outputs[1]["data"]["text/plain"]


def test_the_books_proved_ends_are_marked_in_its_record():
    values = COMMITTED["chapters"]["02-setting"]["values"]
    assert (values["worst_error"]["rounding"], values["at_most"]["rounding"]) == ("down", "up")
    for chapter_record in COMMITTED["chapters"].values():
        for name, entry in chapter_record["values"].items():
            assert entry.get("rounding") == "up" or not re.search("At most|proved|guarantee", name), name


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
        ("- from $5\n- {{ w }}, at $6", "- from $5\n- flat, at $6"),
        ("a|b|c\n-|-|-\n$5|{{ w }}|${{ w }}$", "a|b|c\n-|-|-\n$5|flat|$\\text{flat}$"),
        ("$$\n1\n- {{ x }}\n$$", "$$\n1\n- TEX\n$$"),
        (
            r"$\text{a {{ w }}} \text{{w}} \mbox{ {{ x }} } {{ w }}$",
            r"$\text{a flat} \text{flat} \mbox{ \(TEX\) } \text{flat}$",
        ),
        ("{{ tag }} ${{ tag }}$", r"&#60;u&#62;a_1&#42;&#60;/u&#62; $\text{<u>a}\_\text{1*</u>}$"),
        ("{{ x }} and {{x}}, but {{ other }}", "1×10⁻⁵ and 1×10⁻⁵, but {{ other }}"),
        (r"${{ x }}$, $2^{{x}} {{y}}$ and {math}`{{ x }}`", r"$TEX$, $2^{TEX} {{y}}$ and {math}`TEX`"),
        ("::::{note}\n```{math}\n{{ x }}\n```\n{{ x }}\n::::", "::::{note}\n```{math}\nTEX\n```\n1×10⁻⁵\n::::"),
        ("`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 {{ x }} $a$", "`{{ x }}`\n```sh\n$ {{ x }}\n```\n\\$5 1×10⁻⁵ $a$"),
    ],
)
def test_numbers_become_text_or_tex_and_leave_code_alone(text, filled):
    run = Execution(Plan(BOOK.pages[0], {}, {"x": 1e-5, "w": "flat", "tag": "<u>a_1*</u>"}), [], 0.0)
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
