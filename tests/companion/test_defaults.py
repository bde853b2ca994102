"""The values that the book's pages choose, for classes from all over the range."""

import math

import pytest
from hypothesis import assume, given, settings, strategies as st

import reservoir_universality as ru
from reservoir_universality.companion import forecast
from reservoir_universality.companion.plans import plan
from reservoir_universality.companion.sources import Book
from small_book import ROOT

PAGES = {page.name: page for page in Book(ROOT).pages}
SIGMOIDS = {"relu": None, "logistic": ru.Logistic, "normal-cdf": ru.NormalCDF}


@st.composite
def symbols(draw):
    S = draw(st.sampled_from([0.05, 1.0, 30.0]))
    given = {"D": draw(st.integers(1, 4)), "E": draw(st.integers(1, 4)), "S": S, "I": draw(st.floats(0.01, 100))}
    given |= {"M": S * draw(st.floats(0.1, 4)), "L": draw(st.floats(0.01, 0.99)), "P": S * draw(st.floats(0.05, 0.9))}
    return given | {"p": draw(st.sampled_from([1, 2, 3.5, math.inf])), "activation": draw(st.sampled_from([*SIGMOIDS]))}


def class_of(values):
    return ru.TargetClass(ru.Domain(*map(values.get, "DESIp")), *map(values.get, "MLP"))


@settings(max_examples=60)
@given(symbols(), st.sampled_from(["05-reservoir", "06-cascades"]))
def test_the_chosen_reservoir_meets_its_theorems_hypothesis(values, name):
    chosen = plan(PAGES[name], values)
    assume("call for N" not in (chosen.refusal or ""))
    N, Gamma, order = map(chosen.parameters.get, ("N", "Gamma", "order"))
    sigmoid = (kind := SIGMOIDS[values["activation"]]) and kind(math.sqrt(N))
    assert ru.UniversalReservoir(class_of(values), N, Gamma, order, activation=sigmoid).error_bound(20) > 0
    assert plan(PAGES[name], chosen.parameters).parameters == chosen.parameters


@given(symbols())
def test_the_chosen_sizes_meet_proposition_45s_hypothesis(values):
    assume(values["activation"] != "relu")
    chosen = plan(PAGES["07-cost"], values)
    assume("call for sizes" not in (chosen.refusal or ""))
    for name, kind in [("sizes", None), ("sizes_sigmoid", SIGMOIDS[values["activation"]])]:
        N = min(chosen.parameters[name])
        assert ru.balanced_cascade(class_of(values), N, chosen.parameters["scale"], sigmoid=kind).error_bound() > 0


@pytest.mark.parametrize("activation", SIGMOIDS)
def test_the_advice_for_too_small_an_N_works(activation):
    refusal = plan(PAGES["05-reservoir"], {"N": 256, "activation": activation}).refusal
    N = int(refusal.rpartition("N ≥ ")[2].rstrip("."))
    fixed = {"Gamma": 0.02, "activation": activation}
    assert [plan(PAGES["05-reservoir"], fixed | {"N": n}).refusal is None for n in (N - 1, N)] == [False, True]


def test_gamma_makes_room_for_an_N_that_only_just_serves():
    assert plan(PAGES["05-reservoir"], {"N": 2700}).parameters["Gamma"] <= 0.2 - 3.6 * math.sqrt(2) * 2 / 2700**0.5


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if page.parameters])
def test_no_published_page_is_slow_or_left_without_a_value(name):
    chosen = plan(PAGES[name], {})
    assert None not in chosen.parameters.values() and forecast.warning([chosen], 1) is None


def test_a_long_run_and_a_long_sweep_are_announced():
    long = plan(PAGES["05-reservoir"], {"D": 3, "N": 131072, "n_targets": 2000})
    seeds = [plan(PAGES["05-reservoir"], {"seed": seed}) for seed in range(80)]
    assert "more than ten minutes" in forecast.warning([long], 2) and "ten minutes" in forecast.warning(seeds, 2)
    assert forecast.warning(seeds[:8], 2) is None
