import copy
import json
import re
import shutil
from pathlib import Path

import pybtex
import pytest
from pybtex.database import parse_string

from reservoir_universality.companion import BookError, authors, citation, latex, record
from reservoir_universality.companion.checks import comparison
from reservoir_universality.companion.comparison import moved
from reservoir_universality.companion.results import RESULTS, find_results
from reservoir_universality.companion.sources import Book

ROOT = Path(__file__).parents[2]
BOOK, RELEASED = Book(ROOT), ROOT / "tests/released"
COMMITTED = record.read(BOOK.record_path)
ADDRESS = "https://example.org/a-research-group/reservoir_universality"


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    (tmp_path / "book").mkdir()
    for name in ("_toc.yml", "book/results.json"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "_config.yml").write_text(f"repository:\n  url: {ADDRESS}\n")
    monkeypatch.chdir(tmp_path)


def test_the_plain_style_keeps_the_arxiv_number_and_the_results(cli, hosted):
    status, text = cli("cite", "38", "44")
    paper, *results = pybtex.format_from_string(text, style="plain", output_backend="plaintext").splitlines()
    assert status == 0 and len(results) == 2 and text.count("@misc{yasumoto") == 1
    paper, *results = sorted([paper, *results], key=lambda line: ("Theorem" in line, "Theorem 44" in line))
    for number, line in zip((38, 44), results, strict=True):
        assert all(part in line for part in (f"Theorem {number} of", "2027", ADDRESS, "Verdict: holds", "run 0"))
    # BibTeX's own `plain` reads fewer fields than pybtex's.
    assert (
        "2403.01900v1" in paper
        and "2403.01900v1" in parse_string(text, "bibtex").entries["yasumoto2024universality"].fields["note"]
    )


def test_every_entry_is_short_ascii_with_a_year_an_address_and_numbers(cli, hosted):
    text = cli("cite", *RESULTS)[1]
    assert text.isascii() and max(map(len, text.split("\n\n"))) < 600
    entries = parse_string(text, "bibtex").entries
    assert list(entries)[1:] == [f"reservoir-companion-{id}" for id in RESULTS]
    for entry in list(entries.values())[1:]:
        assert (entry.fields["year"], entry.fields["url"]) == ("2027", ADDRESS)
        assert re.search(r"Check: .*\d.* Version", entry.fields["note"])


def test_a_citation_leads_with_the_main_check_or_with_one_that_does_not_hold():
    def note(whole):
        return citation.reference(RESULTS["theorem-38"], whole, BOOK).note

    whole = copy.deepcopy(COMMITTED)
    checks = {check["name"]: check for check in whole["results"]["theorem-38"]["checks"]}
    assert f"worst filter error, {comparison(checks['worst filter error'])}" in note(whole)
    checks["draws for 40 targets"] |= {"measured": 99, "verdict": "fails"}
    assert "draws for 40 targets, 99 >" in note(whole)


def test_csl_json(cli, hosted):
    paper, result = json.loads(cli("cite", "38", "--format", "csl-json")[1])
    assert paper["author"][1] == {"family": "Tanaka", "given": "Toshiyuki"} and "2403.01900" in paper["number"]
    assert result["issued"] == {"date-parts": [[2027]]} and result["URL"] == ADDRESS
    assert result["title"].startswith("Theorem 38") and "≤" in result["note"]


@pytest.mark.parametrize(
    ("line", "people"),
    [
        (
            "Štefan Novák, Мария Иванова",
            [{"family": "Novák", "given": "Štefan"}, {"family": "Иванова", "given": "Мария"}],
        ),
        ("Jan van der Berg", [{"family": "Berg", "given": "Jan", "non-dropping-particle": "van der"}]),
        (
            "García Márquez, Ana Luz; 山田, 太郎",
            [{"family": "García Márquez", "given": "Ana Luz"}, {"family": "山田", "given": "太郎"}],
        ),
        ("Martin Luther King, Jr.", [{"family": "King", "given": "Martin Luther", "suffix": "Jr."}]),
        ("The Reservoir Group and Plato", [{"literal": "The Reservoir Group"}, {"literal": "Plato"}]),
    ],
)
def test_csl_json_gives_people_their_family_and_given_names(line, people):
    assert [authors.for_csl(name) for name in authors.split(line)] == people


@pytest.mark.parametrize(
    ("title", "tex"),
    [
        (r"Within $\varepsilon_n \le 2^{-T}$ & 5%", r"Within $\varepsilon_n \le 2^{-T}$ \& 5\%"),
        (r"$\left(\frac{a}{b}\right) ≤ \delta$", r"$\left(\frac{a}{b}\right) {\le} \delta$"),
        (r"$\begin{pmatrix}a\end{pmatrix}$", r"$\begin{pmatrix}a\end{pmatrix}$"),
        ("From $5 to $6", r"From \$5 to \$6"),
        (r"$\input{x}$", r"\${\textbackslash}input{\textbraceleft}x{\textbraceright}\$"),
        ("$a}$ $b%$", r"\$a{\textbraceright}\$ \$b\%\$"),
        ("Оценка ε, σφάλμα", r"Оценка \ensuremath{\varepsilon}, σφάλμα"),
        ("S\u030ctefan Łukasz", r"{\v{S}}tefan {\L}ukasz"),
    ],
)
def test_a_title_in_latex(title, tex):
    assert latex.title(title) == tex


def test_the_workflows_addresses_reach_a_citation_unless_the_book_names_its_own(cli, hosted, monkeypatch):
    monkeypatch.setenv("RESERVOIR_BOOK_REPOSITORY", "https://example.org/a/fork")
    assert f"url = {{{ADDRESS}}}" in cli("cite", "38")[1]
    monkeypatch.setenv("RESERVOIR_BOOK_SITE", "https://a.example.org/site")
    assert "url = {https://a.example.org/site/}" in cli("cite", "38")[1]
    Path("_config.yml").write_text("html:\n  baseurl: https://example.org/mine/\n")
    assert "url = {https://example.org/mine/}" in cli("cite", "38")[1]
    Path("_config.yml").write_text("title: Mine\n")
    monkeypatch.setenv("RESERVOIR_BOOK_SITE", 'https://a.example.org/"><b>')
    status, text = cli("cite", "38")
    assert status == 2 and "RESERVOIR_BOOK_SITE must be" in text


@pytest.mark.parametrize("name", ["run", "sweep"])
def test_a_released_command_is_cited_as_it_is_and_an_edited_one_is_not(name, cli, tmp_path):
    text = (RELEASED / name / "record.json").read_text("utf-8")
    command = json.loads(text)["run"]["command"]
    for edited in (
        text,
        text.replace("-p K 3", "-p K 5"),
        text.replace(" -p K 3", ""),
        text.replace("run 07-limits", "run 5"),
    ):
        (tmp_path / "record.json").write_text(edited, "utf-8")
        status, cited = cli("cite", "52", "--run", str(tmp_path), "--text")
        assert status == 0 and f"Reproduce with: {command}\n" in cited and "commit 81aa858a3831." in cited
        assert ("do not follow" in cited) == (edited != text)


@pytest.mark.parametrize("name", ["results.json", "record.json", "run/record.json", "sweep/record.json"])
def test_records_of_the_released_format_open_whole(name):
    old = record.read(RELEASED / name)
    assert old == json.loads((RELEASED / name).read_bytes()) == record.with_derived_verdicts(old)
    run = next(iter(record.runs_in(old).values()))
    assert not list(moved(run, run))
    for id, entry in run["results"].items():
        note = citation.reference(RESULTS[id], old, BOOK).note
        assert any(comparison(check) in note for check in entry["checks"])


def test_a_released_run_is_cited_with_its_own_numbers_and_no_invented_version(cli):
    status, text = cli("cite", "52", "--run", str(RELEASED), "--text")
    assert status == 0 and "0.21 ≤ 1" in text and "Version not recorded" in text and "run 07-limits -p" in text


@pytest.mark.parametrize("id", ["corollary-46", "corollary-47"])
@pytest.mark.parametrize("write", citation.FORMATS.values())
def test_a_variant_is_not_cited_as_the_papers_statement(id, write):
    for whole in (COMMITTED, record.read(RELEASED / "results.json")):
        text = write([citation.reference(RESULTS[id], whole, BOOK)])
        assert all(part in text for part in ("A variant of Corollary", "Verdict: variant holds", "counterexample"))
    assert "holomorphic" in COMMITTED["results"][id]["variant"]


def test_every_caveat_has_a_brief_form():
    assert all(bool(result.caveat) == bool(result.brief_caveat) for result in RESULTS.values())


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        *(([name], ["theorem-38"]) for name in ["theorem-38", "Theorem 38", "38", "thm. 38", "THEOREM_38"]),
        (["Theorem", "38", "Lemma", "21"], ["theorem-38", "lemma-21"]),
        (["38,", "44", "theorem-38"], ["theorem-38", "theorem-44"]),
        (["Theorems 38 and 44"], ["theorem-38", "theorem-44"]),
        (["section", "7.3", "book", "kappa", "my-own"], ["section-7-3", "book-kappa", "my-own"]),
    ],
)
def test_results_have_many_names(words, ids):
    assert [result.id for result in find_results(words, {"my-own": {}})] == ids


@pytest.mark.parametrize(("words", "named"), [(["38", "99"], "'99'"), (["lemma", "38"], "'lemma 38'"), ([","], "''")])
def test_the_name_that_is_wrong_is_the_one_refused(words, named):
    with pytest.raises(BookError, match=named):
        find_results(words, {})


def test_a_checks_name_and_a_command_stay_text_in_bibtex():
    whole = copy.deepcopy(COMMITTED) | {"run": {"command": "run 3 --sweep sizes '[1, 2]' N_x"}}
    whole["results"]["lemma-21"]["checks"][0]["name"] = r"50% of } \input{x} $"
    text = citation.bibtex([citation.reference(RESULTS["lemma-21"], whole, BOOK)])
    note = list(parse_string(text, "bibtex").entries.values())[1].fields["note"]
    assert r"50\% of {\textbraceright} {\textbackslash}input{\textbraceleft}x{\textbraceright} \$" in note
    assert r"-{}-sweep sizes {\textquotesingle}[1, 2]{\textquotesingle} N\_x" in note


def test_a_misprint_is_not_what_its_lemma_is_cited_for():
    assert "counterexample" not in citation.reference(RESULTS["lemma-53"], COMMITTED, BOOK).note


def test_a_sweep_is_cited_where_it_is_nearest_to_its_bound():
    def run(measured):
        check = {"name": "x", "measured": measured, "bound": -1, "evidence": "exact", "rtol": 1e-4, "verdict": "holds"}
        return {"results": {"lemma-21": {"verdict": "holds", "checks": [check]}}}

    whole = {"run": {"command": "c"}, "runs": {"a = 1": run(-50), "a = 2": run(-1.5), "a = 3": run(-9)}}
    assert "Check at a = 2: x, −1.5 ≤ −1" in citation.reference(RESULTS["lemma-21"], whole, BOOK).note
