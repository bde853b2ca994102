"""Run the chapters' own cells, with a constant lowered or a fault planted, and see their checks object."""

import re
from pathlib import Path

import pytest

import reservoir_universality as ru
from reservoir_universality.companion.chapter import Chapter
from reservoir_universality.companion.page import CHECK_CALL
from reservoir_universality.companion.results import RESULTS
from reservoir_universality.companion.sources import Book

PAGES = {page.name: page for page in Book(Path(__file__).parents[2]).pages}
SHARP = {name: page for name, page in PAGES.items() if any("sharp" in c.metadata.get("tags", ()) for c in page.code)}
QUICK = {
    "03-networks": {"sizes": [256, 1024], "dimensions": [1, 2], "draws": 4, "N_sigmoid": 1024},
    "05-coverings": {"trials": 4},
    "05-reservoir": {"n_targets": 2, "T": 5},
    "06-cascades": {"orders": [2, 3]},
}


def checks_of(name, until=None):
    """The checks of a page's sharp cells, or of its cells up to the one that holds the text `until`."""
    names = {}
    for cell in PAGES[name].code:
        tags = set(cell.metadata.get("tags", ()))
        is_experiment = tags <= {"hide-input"} and not re.search(r"book\.(figure|slider|table|values)", cell.source)
        if tags & {"parameters", "imports", "sharp"} or (until and (is_experiment or "book.check" in cell.source)):
            exec(cell.source, names)
            names |= QUICK.get(name, {}) if "parameters" in tags else {}
        if until and until in cell.source:
            break
    return names["book"].checks


def failed(checks):
    return {check["result"] for check in checks if check["verdict"] == "fails"}


def test_every_result_is_stated_once_and_checked_on_that_page():
    stated = []
    for page in PAGES.values():
        statements = [block.argument for block in page.blocks if block.kind == "result"]
        assert set(statements) == {id for cell in page.code for id in CHECK_CALL.findall(cell.source)}, page.name
        stated += statements
    assert sorted(stated) == sorted(RESULTS)
    assert sum(result.from_paper and result.number.isdigit() for result in RESULTS.values()) == 29


@pytest.mark.parametrize("name", SHARP)
def test_sharp_checks_hold_and_fail_once_the_constant_is_a_tenth_lower(name, monkeypatch):
    sharp = [check for check in checks_of(name) if check.get("sharp")]
    assert sharp and all(c["verdict"] == "holds" and c["measured"] >= 0.95 * c["bound"] for c in sharp)
    check = Chapter.check
    monkeypatch.setattr(Chapter, "check", lambda self, *a, **k: check(self, *a[:3], 0.9 * a[3], *a[4:], **k))
    assert [c["verdict"] for c in checks_of(name) if c.get("sharp")] == ["fails"] * len(sharp)


@pytest.mark.parametrize(
    ("formula", "name", "results"),
    [
        ("filter_error_bound", "04-weak-universality", {"lemma-21"}),
        ("filter_error_bound", "05-reservoir", {"lemma-36", "theorem-38"}),
        ("memory_error_bound", "06-cascades", {"lemma-43", "theorem-44"}),
        ("volterra_error_bound", "07-cost", {"corollary-46"}),
        ("covering_number_bound", "appendix-lemmas", {"lemma-56"}),
    ],
)
def test_a_lowered_formula_in_the_library_is_caught(formula, name, results, monkeypatch):
    true = getattr(ru, formula)
    monkeypatch.setattr(ru, formula, lambda *arguments: 0.9 * true(*arguments))
    assert failed(checks_of(name)) == results


def test_a_wrong_sign_in_the_sampler_is_caught(monkeypatch):
    draw = ru.StepMeasure.draw

    def flipped(*arguments):
        steps = draw(*arguments)
        return steps._replace(heights=-steps.heights)

    until = '"proposition-11"'
    assert not failed(checks_of("03-networks", until))
    monkeypatch.setattr(ru.StepMeasure, "draw", flipped)
    assert failed(checks_of("03-networks", until)) == {"proposition-10", "proposition-11"}


def test_a_grid_that_is_too_coarse_is_caught(monkeypatch):
    per_axis = ru.Grid.per_axis.fget
    monkeypatch.setattr(ru.Grid, "per_axis", property(lambda grid: per_axis(grid) * 9 // 10))
    assert failed(checks_of("05-coverings")) == {"lemma-32", "lemma-33"}


def test_a_cascade_that_is_one_stage_short_is_caught(monkeypatch):
    make = ru.Cascade.__init__
    monkeypatch.setattr(ru.Cascade, "__init__", lambda self, system, x, order: make(self, system, x, order - 1))
    assert failed(checks_of("06-cascades")) == {"lemma-43", "theorem-44"}


def test_a_readout_on_the_wrong_component_is_caught(monkeypatch):
    locate = ru.Covering.locate

    def with_signs_swapped(cover, f):
        address = locate(cover, f)
        address[: 4 * cover.N] = cover.grids.a.per_axis - 1 - address[: 4 * cover.N]
        return address

    until = "def serve"
    assert not failed(checks_of("05-reservoir", until))
    monkeypatch.setattr(ru.Covering, "locate", with_signs_swapped)
    monkeypatch.setitem(ru.UniversalReservoir.readout.__kwdefaults__, "max_draws", 1)
    assert "theorem-38" in failed(checks_of("05-reservoir", until))
