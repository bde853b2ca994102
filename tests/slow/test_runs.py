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
