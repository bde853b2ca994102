"""A user's run, sweep, citation and replay, on a book of two small pages and on the manual's examples."""

import base64
import datetime
import json
import re
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from small_book import ROOT, edit

COMMAND = Path(sys.executable).with_name("reservoir-book")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def text_of(path):
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    for element in page.select("script, style"):
        element.decompose()
    for cell in page.select("td"):
        cell.append(" ")
    return " ".join(page.get_text().split())


def test_a_run_is_read_cited_and_replayed(book, cli, tmp_path):
    assert cli("verify", "--update")[0] == 0
    out = tmp_path / "a run"
    assert cli("run", "2", "-p", "shift", "0.25", "--out", str(out))[0] == 0
    kept = contents(out)
    assert set(kept) == {"02-setting.ipynb", "record.json", "report.html"}
    text = text_of(out / "report.html")
    for part in ("The shift is 0.25", "0.01 ≤ 0.5 0.25 ≤ 0.5", "twice 02-setting 0.020 0.5 "):
        assert part in text
    made = json.loads(kept["record.json"])["run"]
    assert made["command"] == "reservoir-book run 2 -p shift 0.25" and made["edited"] is True
    assert len(made["sources"]) == 64 and "numpy" in made["dependencies"] and str(tmp_path) not in str(made)

    published, own = (cli("cite", "21", "--text", *more)[1] for more in ([], ["--run", str(out)]))
    assert (
        "0.01 ≤ 0.5" in published
        and ", edited." in published
        and "0.25 ≤ 0.5" in own
        and own.endswith(f"{made['command']}\n")
    )
    assert "It has: lemma-21" in cli("cite", "38", "--run", str(out))[1]

    status, text = cli("run", "2", "-p", "shift", "25e-2", "--out", str(out))
    assert status == 0 and "Executing" not in text and "(lemma-21): holds" in text
    status, text = cli("run", "2", "-p", "shift", "0.3", "--out", str(out))
    assert status == 2 and "another run" in text

    alone = Path(shutil.copy(out / "record.json", tmp_path))
    status, text = cli("verify", "--run", str(alone))
    assert status == 0 and "All 1 checks agree" in text and "differs" not in text
    edit(alone, '"numpy": "', '"numpy": "0.')
    edit(book / "book/02-setting.md", '"the shift", shift', '"the shift", 1.5 * shift')
    status, text = cli("verify", "--run", str(alone))
    assert status == 1 and re.search(r"lemma-21: the shift +0.25 +0.375", text)
    assert re.search(r"numpy +0\.", text) and "the sources' hash" in text
    status, text = cli("run", "2", "-p", "shift", "0.25", "--out", str(out))
    assert status == 2 and "other software" in text and contents(out) == kept


def test_a_run_of_an_authors_page_knows_its_data_and_its_author(book, cli, tmp_path, monkeypatch):
    page, rate = book / "book/02-setting.md", book / "book/rate.txt"
    edit(page, ":::{result} lemma-21\n", ":::{result} lemma-21\n:title: Mine\n")
    edit(page, "lemma-21", "my-own")
    edit(page, '"the shift", shift', '"the shift", float(open("rate.txt").read())')
    edit(book / "_config.yml", "The project contributors", "A One, B Two and Three, C")
    for out, text in [("old", "0.1"), ("new", "0.9")]:
        rate.write_text(text)
        assert cli("run", "2", "--out", out)[0] == (out == "new")
    status, text = cli("run", "2", "--out", "old")
    assert status == 2 and "what differs: the data" in text
    status, text = cli("verify", "--run", "old")
    assert status == 1 and "The data differ: book/rate.txt" in text

    rate.write_text("no number")
    assert cli("run", "2", "--out", "broken")[0] == 1 and "a page failed" in cli("run", "2", "--out", "broken")[1]
    status, text = cli("verify", "--run", "broken")
    assert status == 1 and "ValueError" in text
    monkeypatch.chdir(tmp_path)
    old, new, broken = (cli("cite", "my-own", "--run", str(book / out))[1] for out in ("old", "new", "broken"))
    assert "{A One and B Two and Three, C}" in old and "inconclusive, stopped early" in broken
    assert len({re.search(r"my-own-\w+", entry)[0] for entry in (old, new, broken)}) == 3


@pytest.mark.parametrize("name", ["notes.txt", ".hidden", "record.json", "report.html", "shift=0.1/record.json"])
def test_a_folder_with_other_files_is_refused_and_left_alone(name, book, cli):
    (book / "out" / name).parent.mkdir(parents=True)
    (book / "out" / name).write_text("mine")
    status, text = cli("run", "2", "--sweep", "shift", "0.1", "--out", "out")
    assert status == 2 and "other files" in text and contents(book / "out") == {name: b"mine"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"shift": 0.01', '"shift": "__import__(\'os\')"', "must be a number"),
        ('"parameters"', '"other"', "damaged"),
        ('"checks": [', '"checks": [7, ', "damaged"),
        ('"02-setting": {', '"../mine": {', "has a page '../mine'"),
        ('"format": 1', '"format": 9', "format 1"),
        ("}", "", "not valid JSON"),
    ],
)
def test_a_damaged_record_is_refused_before_any_kernel(old, new, cause, book, cli):
    check = {"name": "x", "measured": 0.01, "bound": 0.5, "evidence": "exact", "rtol": 1e-4, "verdict": "holds"}
    results = {"lemma-21": {"verdict": "holds", "page": "02-setting", "checks": [check]}}
    whole = {"format": 1, "results": results, "chapters": {"02-setting": {"parameters": {"shift": 0.01}, "values": {}}}}
    (book / "record.json").write_text(json.dumps(whole).replace(old, new))
    status, text = cli("verify", "--run", ".")
    assert status == 2 and cause in text and "Executing" not in text


def test_a_report_holds_the_images_of_a_notebook(book, cli):
    picture = base64.b64encode((ROOT / "book/one-reservoir.png").read_bytes()).decode()
    shutil.copy(ROOT / "book/one-reservoir.png", book / "book/beside.png")
    prose = new_markdown_cell("# Mine\n\n![a](attachment:x.png) ![b](beside.png)")
    prose.attachments = {"x.png": {"image/png": picture}}
    nbformat.write(new_notebook(cells=[prose, new_code_cell("6 * 7")]), book / "book/mine.ipynb")
    assert "not in _toc.yml" in cli("run", "mine")[1]
    edit(book / "_toc.yml", "  - file:", "  - file: book/mine\n  - file:")
    assert cli("run", "mine", "--out", "out")[0] == 0
    assert Path("out/report.html").read_text().count(f'src="data:image/png;base64,{picture}"') == 2


def test_a_released_record_is_replayed_with_its_own_parameters(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, text = cli("verify", "--run", str(ROOT / "tests/released"))
    assert status == 1 and "does not say which versions" in text
    assert "12 ordinary components" in text and "parameter seed" not in text and "shattered by selecting" not in text


@pytest.mark.parametrize("name", ["run", "sweep"])
def test_the_records_of_version_0_2_are_replayed(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, text = cli("verify", "--run", str(ROOT / "tests/released" / name))
    assert status == 0 and re.search(r"All [1-9]\d* checks agree", text), text


def declare(book, parameters, defaults="pass"):
    cells = f"0 to 9\n{parameters}\n```\n\n```{{code-cell}} ipython3\n:tags: [defaults]\n{defaults}\n```\n"
    edit(book / "book/02-setting.md", "0 to 9\n```\n", cells)


def test_an_edited_command_or_verdict_is_neither_verified_nor_cited(book, cli):
    declare(book, "K: int = None  # count; 1 to 9", "K = K or 3")
    assert cli("run", "2", "-p", "shift", "0.7", "-p", "K", "4", "--out", "out")[0] == 1
    path, honest = Path("out/record.json"), cli("cite", "21", "--run", "out", "--text")[1]
    status, text = cli("verify", "--run", "out")
    assert status == 0 and "Checks that do not hold, there as here: 1." in text
    assert "Verdict: fails" in honest and honest.endswith("run 2 -p shift 0.7 -p K 4\n")
    original = path.read_text()
    for old, new, cause in [
        ("-p shift 0.7", "-p shift 0.1", "the command"),
        (" -p K 4", "", "the command"),
        ("-p K 4", "-p K 4; echo", "the command"),
        ('"fails"', '"holds"', "holds, but its numbers say fails"),
    ]:
        path.write_text(original.replace(old, new))
        status, text = cli("verify", "--run", "out")
        assert status == 1 and cause in text and "agree" not in text
        status, text = cli("cite", "21", "--run", "out", "--text")
        assert status == 0 and text.startswith(honest) and "do not follow" in text
    whole = json.loads(original.replace(" -p K 4", ""))
    del whole["run"]["given"]["K"]
    path.write_text(json.dumps(whole))
    status, text = cli("verify", "--run", "out")
    assert status == 1 and re.search("parameter K, as the command sets it +4 +3", text)


def test_a_refused_run_changes_no_parameter_to_auto_and_verifies_nothing(book, cli):
    declare(book, "Gamma: float = None  # radius; 0 to 9", "Gamma = Gamma or 60 * shift")
    assert cli("verify", "--update")[0] == 0 and cli("run", "2", "-p", "shift", "0.5", "--out", "out")[0] == 2
    text = text_of(Path("out/report.html")).partition("What differs")[2].partition("The executed notebook")[0]
    assert "0.01 0.5" in text and "before it chose a value for: Gamma" in text and "auto" not in text
    status, text = cli("verify", "--run", "out")
    assert status == 2 and "No check was made" in text and "agree" not in text


def test_a_report_lists_just_the_checks_that_read_differently(book, cli):
    checks = """book.check("lemma-21", "same", 0.1, 0.5, "exact", control=1 + shift)
book.check("lemma-21", "narrower", ru.Distance(0.05, 0.12 if shift < 0.1 else 0.091, True, None), 0.5, "certified")"""
    edit(book / "book/02-setting.md", 'book.check("lemma-21", "the shift", shift, 0.5, "exact")', checks)
    assert cli("verify", "--update")[0] == 0 and cli("run", "2", "-p", "shift", "0.3", "--out", "out")[0] == 0
    text = text_of(Path("out/report.html"))
    assert "Checks that differ (1)" in text and "narrower 0.12 ≤ 0.5 0.091 ≤ 0.5" in text


def test_words_that_look_alike_stay_apart_and_stay_text(book, cli):
    page = book / "book/02-setting.md"
    declare(book, 'f = "x/2"  # the map; x/2, x*2 or <u>x</u>')
    edit(page, '"the shift", shift', '"the shift", 2 if f == "x*2" else shift')
    edit(
        page,
        ":::{result} lemma-21\n",
        ":::{result} lemma-21\n:title: Below $2^{-T}$ <b>\n:parameters: f\nFor {{ f }}.\n",
    )
    edit(page, "lemma-21", "my-own")
    words = ["run", "2", "--sweep", "f", "x/2", "x*2", "<u>x</u>", "--out", "out"]
    assert cli(*words)[0] == 1
    assert list(pd.read_csv("out/sweep.csv").verdict) == ["holds", "fails", "holds"]
    summary = BeautifulSoup(Path("out/report.html").read_bytes(), "html.parser")
    reports = [Path("out", unquote(link["href"])) for link in summary.select("td a")]
    for report, word in zip(reports, words[4:7], strict=True):
        assert f"For {word}." in text_of(report) and f"f = {word}." in text_of(report)
    for report in (summary, BeautifulSoup(reports[2].read_bytes(), "html.parser")):
        assert report.select_one("td .math").text == r"\(2^{-T}\)" and not report.select("u")
    assert report.select_one("#my-own .admonition-title .math").text == r"\(2^{-T}\)"


def test_a_sweep_goes_on_past_a_broken_hypothesis_and_its_text_stays_text(book, cli):
    name = "=1+1, ε <script>x</script>"
    edit(book / "book/02-setting.md", '"the shift"', repr(name))
    status, text = cli("run", "2", "--sweep", "shift", "0.1", "2", "0.3", "--out", "out")
    assert status == 0 and "A2-3" in text
    table = pd.read_csv("out/sweep.csv")
    assert list(table)[:6] == ["shift", "result", "check", "measured", "bound", "verdict"]
    assert list(table["shift"]) == [0.1, 2, 0.3] and list(table.verdict) == ["holds", "not-applicable", "holds"]
    assert list(table.measured.dropna()) == [0.1, 0.3] and "A2-3" in table.reason[1] and table.check[0] == f"'{name}"
    assert Path("out/sweep.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    for page in (Path("out/report.html"), Path("out/shift=0.3/report.html")):
        assert name in text_of(page) and b"<script>x" not in page.read_bytes()
    assert b"data:image/png" in Path("out/report.html").read_bytes()
    assert "stopped early" in text_of(Path("out/shift=2/report.html"))
    cited = cli("cite", "21", "--run", "out", "--text")[1]
    assert "holds in 2, not-applicable in 1 of 3 runs" in cited and "at shift = 0.3" in cited
    assert cli("verify", "--run", "out")[0] == 0
    edit(Path("out/record.json"), '"measured": 0.3', '"measured": 0.4')
    status, text = cli("verify", "--run", "out")
    assert status == 1 and "shift = 0.3: lemma-21" in text and "shift = 0.1" not in text
    assert cli("run", "2", "--sweep", "shift", "0.7", "2")[0] == 1 and cli("run", "2", "--sweep", "shift", "2")[0] == 2


@pytest.mark.parametrize(("stop", "out"), [(signal.SIGINT, []), (signal.SIGKILL, ["--out", "_build/runs/mine"])])
def test_an_interrupted_sweep_keeps_its_runs_and_resumes(stop, out, book, cli):
    (book / "book/data").write_text("same")
    waiting = "import os, time\nopen('data').read()\n"
    waiting += "while shift == 0.2 and not os.path.exists('g' + 'o'): time.sleep(0.1)\n"
    edit(
        book / "book/02-setting.md",
        "book = Chapter()\n",
        f"{waiting}open(f'ran {{shift}}', 'a').write('x')\nbook = Chapter()\n",
    )
    words = ["run", "2", "--sweep", "shift", "0.1", "0.2", *out]
    process = psutil.Popen([COMMAND, *words], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not (first := next(book.glob("_build/runs/*/shift=0.1"), None)):
        assert process.poll() is None
        time.sleep(0.05)
    if out:
        assert "Another command" in cli(*words)[1]
    kernels, kept = process.children(recursive=True), contents(first)
    process.send_signal(stop)
    assert process.wait(60) != 0
    for kernel in filter(psutil.Process.is_running, kernels):
        kernel.kill()
    if out:
        (book / "book/data").write_text("other")
        assert "the data" in cli(*words)[1]
    (book / "book/data").write_text("same")
    (book / "book/go").touch()
    status, text = cli(*words)
    assert status == 0 and "1 of 2 runs are finished" in text
    assert contents(first) == kept and (book / "book/ran 0.1").read_text() == "x"
    assert list(pd.read_csv(first.parent / "sweep.csv").measured) == [0.1, 0.2]
    assert {path.name for path in first.parent.iterdir()} == {
        "shift=0.1", "shift=0.2", "sweep.csv", "report.html", "record.json",
    }  # fmt: skip
    assert list(first.parent.parent.iterdir()) == [first.parent]
    assert out or first.parent.name == f"2-{datetime.date.today()}"


def test_a_page_that_a_sweep_does_not_reach_runs_once_and_chosen_values_are_recorded(book, cli):
    first = book / "book/02-setting.md"
    (book / "book/02-more.md").write_text(first.read_text().replace("lemma-21", "lemma-18"))
    edit(book / "_toc.yml", "  - file:", "  - file: book/02-more\n  - file:")
    declared = 'shape = "a"  # its form; a or b\nK: int = None  # count; 1 to 9\n```\n'
    defaults = '\n```{code-cell} ipython3\n:tags: [defaults]\nK = K or {"a": 3, "b": 30}[shape]\n```\n'
    edit(first, "0 to 9\n```\n", f"0 to 9\n{declared}{defaults}\nIt is {{{{ shape }}}}, with {{{{ K }}}}.\n")
    status, text = cli("run", "2", "--sweep", "shape", "a", "B", "--out", "out")
    assert status == 0 and text.count("02-more: ") == 1 and "call for K = 30" in text
    assert list(pd.read_csv("out/sweep.csv").verdict) == ["holds", "holds", "holds", "not-applicable"]
    assert "It is a, with 3." in text_of(Path("out/shape=a/report.html"))
    recorded = json.loads(Path("out/shape=a/record.json").read_bytes())["chapters"]["02-setting"]["parameters"]
    assert recorded == {"shift": 0.01, "shape": "a", "K": 3}


def test_the_manuals_examples_work(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "book/commands.md").read_text()
    for line in "".join(re.findall(r"```bash\n(.*?)```", manual, re.DOTALL)).splitlines():
        status, text = cli(*shlex.split(line, comments=True)[1:])
        assert status == 0 and "WARNING" not in text, text
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out.count("holds") == 2
    whole = json.loads(Path("plane/record.json").read_bytes())
    assert {entry["verdict"] for entry in whole["results"].values()} == {"holds"}
    assert whole["chapters"]["05-reservoir"]["parameters"]["N"] >= (2**0.5 * 3.6 * 3**0.5 * 2 / 0.18) ** 2
    assert r"\(D = 2\)" in text_of(Path("plane/report.html"))


@pytest.mark.parametrize(
    "words",
    [
        "2 -p D 3 -p E 2 -p p 1 -p activation logistic -p target random",
        "3 -p p 2 -p dimensions [2,8] -p sizes [256,4096] -p draws 4",
        "07-limits -p S 150 -p I 150 -p P 100 -p M 300",
        "07-cost -p M 0.1 -p scale 0.001",
        "4 -p S 3 -p I 0.5 -p M 1.5 -p L 0.4 -p P 2 -p activation normal-cdf -p target cosine -p epsilon 0.5",
        "5 -p D 2 -p E 3 -p M 1 -p T 5 -p n_targets 2 -p trials 4 -p epsilons [0.5,0.4]",
        "6 -p activation logistic -p E 2 -p epsilons [0.6,0.5] -p orders [2,4]",
        "7 -p D 2 -p S 2 -p I 3 -p P 1 -p sizes [256,4096] -p sizes_sigmoid [1024,4096] -p degrees [2,3]",
    ],
)
def test_the_chapters_take_other_settings(words, cli, tmp_path):
    status, text = cli("run", *words.split(), "--out", str(tmp_path))
    whole = json.loads((tmp_path / "record.json").read_bytes())
    assert status == 0 and {entry["verdict"] for entry in whole["results"].values()} <= {"holds"}, text
    assert not re.search(r"\{\{ |not computed|(?<!is )not a number", text_of(tmp_path / "report.html"))
