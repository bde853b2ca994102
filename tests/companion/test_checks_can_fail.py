"""Run the chapters' own cells, with a constant lowered or a fault planted, and see their checks object."""

import math
import re
from dataclasses import replace
from pathlib import Path

import pytest

import reservoir_universality as ru
from reservoir_universality.companion import record, trials
from reservoir_universality.companion.chapter import Chapter
from reservoir_universality.companion.results import RESULTS
from reservoir_universality.companion.sources import Book
from reservoir_universality.design.window.chain import Chain
from reservoir_universality.theory import barron, universal

PAGES = {page.name: page for page in Book(Path(__file__).parents[2]).pages}
SHARP = {name: page for name, page in PAGES.items() if any("sharp" in c.metadata.get("tags", ()) for c in page.code)}
QUICK = {
    "03-networks": {"sizes": [256, 4096], "dimensions": [1, 2], "draws": 4, "N_sigmoid": 1024},
    "05-coverings": {"trials": 4},
    "05-reservoir": {"n_targets": 2, "T": 5},
    "06-cascades": {"orders": [2, 4]},
}
RULE = "R = ru.UniversalReservoir(G, N, Gamma,", '"lemma-35"', "max_draws=1)\n    errors"
RECORD = record.read(Path(__file__).parents[2] / "book/results.json")["results"]


def checks_of(name, *texts):
    """The checks of a page's cells that hold one of these texts, or else of its sharp cells."""
    names = {}
    for cell in PAGES[name].code:
        tags = set(cell.metadata.get("tags", ()))
        if (
            tags & {"parameters", "defaults", "imports"}
            or any(text in cell.source for text in texts)
            or (not texts and "sharp" in tags)
        ):
            exec(cell.source, names)
            names |= QUICK.get(name, {}) if "parameters" in tags else {}
    return names["book"].checks


def failed(checks):
    return {check["result"] for check in checks if check["verdict"] == "fails"}


def failed_by_name(checks):
    return {f"{check['result']}: {check['name']}" for check in checks if check["verdict"] == "fails"}


def test_every_result_is_stated_once_and_checked_on_that_page():
    stated = []
    for page in PAGES.values():
        statements = [block.argument for block in page.blocks if block.kind == "result"]
        assert set(statements) == {id for id, entry in RECORD.items() if entry["page"] == page.name}, page.name
        stated += statements
    assert sorted(stated) == sorted(RESULTS)
    assert sum(result.from_paper and result.number.isdigit() for result in RESULTS.values()) == 29


@pytest.mark.parametrize("name", SHARP)
def test_sharp_checks_hold_and_fail_once_the_constant_is_off_by_a_tenth(name, monkeypatch):
    sharp = [check for check in checks_of(name) if check.get("sharp")]
    assert sharp and all(c["verdict"] == "holds" and c["measured"] >= 0.95 * c["bound"] for c in sharp)
    check = Chapter.check
    for factor in (0.9, 1.1):
        monkeypatch.setattr(Chapter, "check", lambda me, *a, by=factor, **k: check(me, *a[:3], by * a[3], *a[4:], **k))
        assert [c["verdict"] for c in checks_of(name) if c.get("sharp")] == ["fails"] * len(sharp)


@pytest.mark.parametrize(
    ("formula", "name", "results"),
    [
        ("filter_error_bound", "04-weak-universality", {"lemma-21"}),
        ("memory_error_bound", "06-cascades", {"lemma-43"}),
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

    cells = "line, z = ru.Domain", "def trial", '"proposition-11"'
    assert not failed(checks_of("03-networks", *cells))
    monkeypatch.setattr(ru.StepMeasure, "draw", flipped)
    assert failed(checks_of("03-networks", *cells)) == {"proposition-10", "proposition-11"}
    monkeypatch.setitem(QUICK, "05-reservoir", {"n_targets": 2, "T": 1})
    assert "theorem-38: draws for 10 targets" in failed_by_name(checks_of("05-reservoir", *RULE, "nbinom.isf"))


def test_a_grid_that_is_too_coarse_is_caught(monkeypatch):
    per_axis = ru.Grid.per_axis.fget
    monkeypatch.setattr(ru.Grid, "per_axis", property(lambda grid: per_axis(grid) * 9 // 10))
    assert failed(checks_of("05-coverings")) == {"lemma-30", "lemma-32", "lemma-33"}


def test_a_cascade_that_is_one_stage_short_is_caught(monkeypatch):
    make = ru.Cascade.__init__
    monkeypatch.setattr(trials, "SETTINGS", trials.SETTINGS[:1])
    monkeypatch.setattr(ru.Cascade, "__init__", lambda self, system, x, order: make(self, system, x, order - 1))
    assert failed(checks_of("06-cascades", "uneven", "def fixed")) == {"lemma-43", "theorem-44"}


def test_a_readout_on_the_wrong_component_is_caught(monkeypatch):
    locate = ru.Covering.locate

    def with_signs_swapped(cover, f):
        address = locate(cover, f)
        address[: 4 * cover.N] = cover.grids.a.per_axis - 1 - address[: 4 * cover.N]
        return address

    assert not failed(checks_of("05-reservoir", *RULE))
    monkeypatch.setattr(ru.Covering, "locate", with_signs_swapped)
    assert failed_by_name(checks_of("05-reservoir", *RULE)) >= {
        "lemma-35: distance to the rounded draw",
        "lemma-36: distance of the filters",
        "theorem-38: worst filter error",
    }


def swapped(domain):
    return ru.Domain(domain.D, domain.E, domain.I, domain.S, domain.p)


def conjugate(domain):
    return ru.Domain(domain.D, domain.E, domain.S, domain.I, domain.q)


def without_the_factor(domain):
    return ru.Domain(domain.D, domain.E, domain.S, domain.I, math.inf)


def in_method(owner, name, distort):
    """A fault: this method sees a distorted domain."""

    def plant(monkeypatch):
        true = vars(owner)[name]
        function = getattr(true, "fget", true)

        def faulty(self, *arguments):
            return function(
                distort(self) if owner is ru.Domain else replace(self, domain=distort(self.domain)), *arguments
            )

        monkeypatch.setattr(owner, name, property(faulty) if isinstance(true, property) else faulty)

    return plant


def in_lemma_18(distort):
    true = ru.map_error_bound
    return lambda monkeypatch: monkeypatch.setattr(ru, "map_error_bound", lambda domain, *a: true(distort(domain), *a))


def grid_without_the_factor(monkeypatch):
    make = ru.Covering.__init__

    def faulty(self, domain, M, N, Gamma, **options):
        make(self, domain, M, N, Gamma * domain.D ** (1 / domain.p), **options)
        self._set(Gamma=Gamma)

    monkeypatch.setattr(ru.Covering, "__init__", faulty)


def forgetting_by_I(monkeypatch):
    true, (setting, *_) = universal.memory_error_bound, trials.SETTINGS
    monkeypatch.setattr(universal, "memory_error_bound", lambda S, *rest: true(setting.G.domain.I, *rest))


def ignoring_x_init(owner, name):
    def plant(monkeypatch):
        true = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments, x_init=None, **options: true(*arguments, **options))

    return plant


def restarting_from_zero(monkeypatch):
    monkeypatch.setattr(universal, "cascade", lambda system, x_init, order: ru.cascade(system, None, order))


WEIGHTS, CORNER = "corollary-16: a node's weights against √M, for p = 1", "lemma-31: corner network, abcde lowered"
FACTOR, TWINS = (
    "lemma-18: 32 outputs that err alike",
    "lemma-33: two corner networks, rounded",
)
AGAIN, CLASSES = "each worst input, run again from its class's start", "in each class, as a share of the bound"
FAULTS = {
    "S and I in the norm of a weight": (in_method(ru.Domain, "dual_norm", swapped), WEIGHTS),
    "S and I in the limits": (in_method(ru.Family, "limits", swapped), CORNER),
    "S and I in Lemma 31": (in_method(ru.Family, "sensitivities", swapped), CORNER),
    "I for S in Theorem 44": (forgetting_by_I, f"theorem-44: {CLASSES}"),
    "no D^(1/p) in Lemma 18": (in_lemma_18(without_the_factor), FACTOR),
    "no D^(1/p) in the grid": (grid_without_the_factor, TWINS),
    "q for p in Lemma 18": (in_lemma_18(conjugate), FACTOR),
    "q for p in the norm": (in_method(ru.Domain, "norm", conjugate), TWINS),
    "p for q everywhere": (lambda patch: patch.setattr(ru.Domain, "q", property(lambda domain: domain.p)), WEIGHTS),
    "x_init in the measurement": (ignoring_x_init(trials, "filter_distance"), f"theorem-13: {AGAIN}"),
    "x_init in the reservoir": (ignoring_x_init(ru.UniversalReservoir, "__init__"), f"theorem-38: {AGAIN}"),
    "x_init in the sizing": (ignoring_x_init(ru, "reservoir_for"), f"theorem-41: {AGAIN}"),
    "x_init in the cascade": (restarting_from_zero, f"theorem-44: {AGAIN}"),
}
CELLS = {
    "corollary-16": ("04-weak-universality", "uneven"),
    "lemma-18": ("04-weak-universality", "crowd"),
    "theorem-13": ("04-weak-universality", "Classes(book", "def recipe"),
    "lemma-31": ("05-coverings", "def corner"),
    "lemma-33": ("05-coverings", "twins"),
    "theorem-38": ("05-reservoir", "def fixed"),
    "theorem-44": ("06-cascades", "def fixed"),
    "theorem-41": ("06-cascades", "def fixed", "def asked"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_a_named_check_of_the_book(fault, monkeypatch):
    plant, check = FAULTS[fault]
    result, _, name = check.partition(": ")
    assert [entry["verdict"] for entry in RECORD[result]["checks"] if entry["name"] == name] == ["holds"]
    monkeypatch.setattr(trials, "SETTINGS", trials.SETTINGS[:1])
    plant(monkeypatch)
    assert check in failed_by_name(checks_of(*CELLS[result]))


def test_a_window_that_rounds_to_the_wrong_letters_is_caught(monkeypatch):
    monkeypatch.setitem(QUICK, "window", {"n_targets": 2})
    cells = "Only this depends", '"worst filter error"', "by_matrices", '"book-window", "by words'
    assert not failed(checks_of("window", *cells))
    tables = Chain.tables
    monkeypatch.setattr(
        Chain, "tables", lambda chain, *a: tables(chain._replace(first=chain.first + 2 * chain.gap), *a)
    )
    assert failed_by_name(checks_of("window", *cells)) == {"book-window: worst filter error"}
    write = Chain.write
    monkeypatch.setattr(Chain, "write", lambda chain, *a: write(chain._replace(ramp=0.9), *a))
    assert failed_by_name(checks_of("window", "by_matrices", '"book-window", "by words')) == {
        "book-window: by words against the matrices"
    }


def test_independent_draws_fail_the_bound_for_strata(monkeypatch):
    monkeypatch.setattr(barron, "_one_from_each_stratum", barron._from_the_whole)
    assert failed(checks_of("03-networks", "def example", '"rate"', "stratified")) == {"book-strata"}


WINDOWS = "book-window", "book-refined"
NO_ERRORS = re.compile(r"limit|weights against|largest state|size|count|draws|points for|packing|shattered|centres")


def test_each_check_of_an_approximation_error_has_a_control_that_fails():
    about_errors = {10, 11, 13, 16, 18, 21, 25, 31, 32, 33, 35, 36, 38, 41, 43, 44, 45, 46, 47, 52}
    ids = [id for id, result in RESULTS.items() if result.number in map(str, about_errors)]
    for id in [*ids, "section-7-3", "book-strata", "book-pendulum", "book-gallery", "book-design", *WINDOWS]:
        checks = [
            c for c in RECORD[id]["checks"] if not ({"residual", "expect"} & set(c) or NO_ERRORS.search(c["name"]))
        ]
        assert checks and all(check["control"] > check["bound"] for check in checks), id


def test_the_classes_cover_the_theorems_range():
    classes = [(setting.G, setting.G.domain, setting.x_init) for setting in trials.SETTINGS]
    assert any(G.L >= 1 for G, _, _ in classes)
    contracting = [(domain, x_init) for G, domain, x_init in classes if G.L < 1]
    assert any(d.S > d.I for d, _ in contracting) and any(d.S < d.I for d, _ in contracting)
    assert any(d.E > 1 for d, _ in contracting) and any(d.D > 1 and d.p not in (2, math.inf) for d, _ in contracting)
    assert any(any(x_init) for _, x_init in contracting)
