"""The commands, on a book of two small pages."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from reservoir_universality.companion.run_folder import folder_names
from reservoir_universality.companion.sources import Book
from reservoir_universality.companion.workspace import Workspace
from small_book import edit


def test_the_life_of_a_book(book, cli):
    page, site = book / "book/02-setting.md", book / "_build/html"
    edit(book / "_config.yml", 'url: ""', 'url: "https://example.org/book"')
    assert cli("build")[0] == 0 and cli("verify", "--built", "--update")[0] == 0
    html = (site / "book/02-setting.html").read_text()
    assert (
        "The shift is 0.01" in html and 'id="lemma-21"' in html and "https://example.org/book/blob/main/book/" in html
    )
    notebook = (site / "_sources/02-setting.ipynb").read_text()
    assert "twice that is $0.020$" in notebook and ":::" not in notebook

    (site / "CNAME").write_text("mine")
    edit(page, "A page", "Reworded")
    status, text = cli("verify", "--built")
    assert status == 2 and "stale" in text
    edit(book / "book/index.md", "0.01  #", "0.02  #")
    status, text = cli("build")
    assert status == 0 and "Executing index\n" in text
    assert "Reworded" in (site / "book/02-setting.html").read_text() and (site / "CNAME").read_text() == "mine"
    status, text = cli("verify", "--built")
    assert status == 1 and "lemma-20: the shift" in text and "lemma-21" not in text

    good = (site / "results.json").read_text(), (book / "book/results.json").read_text()
    edit(page, "0.01  #", "0.75  #")
    for command in (["build"], ["verify", "--update"]):
        status, text = cli(*command)
        assert status == 1 and all(part in text for part in ("02-setting", "Lemma 21", "0.75 > 0.5"))
    assert good == ((site / "results.json").read_text(), (book / "book/results.json").read_text())


def test_a_site_that_someone_else_made_is_left_alone(book, cli):
    (book / "_build/html").mkdir(parents=True)
    (book / "_build/html/index.html").write_text("mine")
    status, text = cli("build")
    assert status == 2 and "not made by" in text and (book / "_build/html/index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("shift", "status", "verdict"), [("3e-1", 0, "holds"), ("0.7", 1, "fails"), ("2", 2, "not-applicable")]
)
def test_run_tells_a_failure_from_a_broken_hypothesis(shift, status, verdict, book, cli, monkeypatch):
    (book / "jupyter/kernels/python3").mkdir(parents=True)
    (book / "jupyter/kernels/python3/kernel.json").write_text('{"argv": ["/no/such/python"], "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(book / "jupyter"))
    found, text = cli("run", "2", "-p", "shift", shift)
    assert text.index("Executing") > text.index(f"shift = {float(shift)}  (the default is 0.01)")
    assert found == status and f"(lemma-21): {verdict}" in text and ("A2-3" in text) == (status == 2)
    cells = json.loads(next(book.glob("_build/runs/*/02-setting.ipynb")).read_text())["cells"]
    assert any(f"shift = {float(shift)}  #" in "".join(cell["source"]) for cell in cells)
    assert not (book / "book/results.json").exists()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["run", "55"], "nearest: 5"),
        (["run", "5", "-p", "gama", "1"], "nearest: Gamma"),
        (["run", "5", "-p", "N", "0"], "from 1 to"),
        (["run", "5", "-p", "seed", "print(1)"], "whole number"),
        (["run", "5", "-f", "absent.yaml"], "absent.yaml"),
        (["run", "5", "-p", "N", "1.000"], "ambiguous"),
        (["run", "3", "-p", "sizes", "[256, 1,024]"], "1,024 is ambiguous"),
        (["run", "5", "-p", "N", "8", "-p", "N", "9"], "twice"),
        (["run", "5", "--timeout", "0"], "positive"),
        (["run", "5", "-p", "activation", "tanh"], "relu, logistic or normal-cdf"),
        (["run", "5", "--sweep", "N"], "1 to 256 values"),
        (["run", "5", "--sweep", "N", "4096,8192"], "with spaces between"),
        (["run", "5", "--sweep", "n", "1", "2"], "nearest: N"),
        (["run", "5", "--sweep", "N", "64", "64.0"], "N = 64 twice"),
        (["run", "5", "--sweep", "N", "64", "-p", "N", "8"], "twice"),
        (["run", "5", "--sweep", "N", "64", "--sweep", "seed", "8"], "one parameter"),
        (["verify", "--run", "absent"], "There is no absent"),
        (["verify", "--run", ".", "--update"], "leave them out"),
        (["cite", "38", "--run", "."], "finished run"),
        (["cite", "lemma-38"], "nearest: theorem-38"),
        (["build"], "init"),
    ],
)
def test_refusals_come_before_any_kernel(arguments, hint, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, text = cli(*arguments)
    assert status == 2 and hint in text and "Executing" not in text and not list(tmp_path.iterdir())


LAST_CELL = "\n```{code-cell} ipython3\nCODE\nbook.check('lemma-21', 'more', 0.1, 0.5, 'exact')\n```\n".replace(
    "'", '"'
)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import sys; sys.exit(0)", "ended the page early"),
        ("import os; os._exit(0)", "kernel died"),
        ("import time; time.sleep(99)", "limit of 5 s"),
    ],
)
def test_a_page_that_ends_early_fails_and_its_result_does_not_hold(code, cause, book, cli):
    with (book / "book/02-setting.md").open("a") as page:
        page.write(LAST_CELL.replace("CODE", code))
    status, text = cli("run", "2", *["--timeout", "5"] * ("sleep" in code))
    assert status == 1 and cause in text and "(lemma-21): inconclusive" in text


@pytest.mark.parametrize("allow_errors", [False, True])
def test_no_result_holds_on_a_page_that_stopped_however_its_checks_are_called(allow_errors, book, cli):
    edit(book / "_config.yml", "  timeout:", f"  allow_errors: {allow_errors}\n  timeout:")
    with (book / "book/02-setting.md").open("a") as page:
        page.write(
            '\n```{code-cell} ipython3\n1 / 0\ngetattr(book, "check")("lemma-" + "21", "more", 9, 1, "exact")\n```\n'
        )
    status, text = cli("run", "2")
    assert status == 1 and "ZeroDivisionError" in text and "(lemma-21): inconclusive" in text


@pytest.mark.parametrize(("code", "verdict"), [("harmless()", "holds"), ("later()", "inconclusive")])
def test_a_cell_that_is_meant_to_raise_may_not_skip_a_check(code, verdict, book, cli):
    helpers = """def later(): harmless(), last()
def last(): book.check("lemma-21", "more", 9, 1, "exact")
def harmless(): 1 / 0"""
    with (book / "book/02-setting.md").open("a") as page:
        for source in (helpers, f":tags: [raises-exception]\n{code}"):
            page.write(f"\n```{{code-cell}} ipython3\n{source}\n```\n")
    assert f"(lemma-21): {verdict}" in cli("run", "2")[1]


def test_a_vacuous_check_stops_the_build_and_is_only_labelled_in_a_readers_run(book, cli):
    page = book / "book/02-setting.md"
    edit(page, '0.5, "exact")', '0.5, "exact", control=100 * shift)')
    status, text = cli("run", "2", "-p", "shift", "0.002")
    assert status == 0 and "(lemma-21): vacuous" in text and "a zero output gives 0.2, which passes too" in text
    edit(page, "100 * shift", "10 * shift")
    status, text = cli("build")
    assert status == 1 and "(lemma-21) vacuous" in text and "Choose a setting" in text


def test_a_refusal_names_the_parameter_at_fault(book, cli):
    page = book / "book/02-setting.md"
    edit(
        page, "shift = 0.01", "N = 9999  # for one state; 1 to 1e12\nN_plane = 9999  # for two; 1 to 1e12\nshift = 0.01"
    )
    code = "G = ru.TargetClass(ru.Domain(D=2), 2.0, 0.6, 0.8)\nR = ru.UniversalReservoir(G, N=N_plane, Gamma=0.02)\n"
    page.write_text(
        page.read_text() + LAST_CELL.replace("CODE", code + "R.error_bound(5), R.covering.random_address()")
    )
    status, text = cli("run", "2", "-p", "N_plane", "64")
    assert status == 2 and "take N_plane ≥ 4800" in text and "N_plane = 64  # for two" in text
    status, text = cli("run", "2", "-p", "N_plane", "1e11")
    assert status == 2 and "N_plane = 100,000,000,000 is too large" in text and "not-applicable" in text


def test_a_page_is_executed_again_when_its_data_change(book, cli):
    (book / "book/data").mkdir()
    files = {"data/a.txt": "1", "named.txt": "2", "helper.py": "x = 3", "unread.txt": "0"}
    for name, content in files.items():
        (book / "book" / name).write_text(content)
    code = """import helper, pathlib, subprocess, tempfile, numpy as np
with tempfile.TemporaryDirectory() as folder:
    ru.save(f"{folder}/f.npz", 1.0), ru.load(f"{folder}/f.npz")
pathlib.Path("written.txt").write_text(str(np.random.default_rng().random()))
total = sum(np.loadtxt(path) for path in pathlib.Path("data").iterdir()) + helper.x + pathlib.Path("later").exists()
book.values(total=total + float(subprocess.check_output(["cat", "named.txt"])))"""
    with (book / "book/02-setting.md").open("a") as page:
        page.write(LAST_CELL.replace("CODE", code))

    def total():
        with Workspace(Book(book)).locked() as workspace:
            run = workspace.executions()[1]
        return run.values["total"]["value"], run.seconds

    assert cli("build")[0] == 0
    first = total()
    for name in ("unread.txt", "written.txt"):
        (book / "book" / name).write_text("9")
    assert total() == first and first[0] == 6 and cli("verify", "--built", "--update")[0] == 0
    for name, content, expected in [
        ("data/a.txt", "4", 9),
        ("data/b.txt", "10", 19),
        ("named.txt", "3", 20),
        ("helper.py", "x = 13", 30),
        ("later", "", 31),
    ]:
        (book / "book" / name).write_text(content)
        assert "stale" in cli("verify", "--built")[1] and total()[0] == expected


def test_a_long_temporary_folder(book, cli, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr(tempfile, "tempdir", None)
    assert cli("run", "2")[0] == 0


def test_the_prose_follows_the_run(book, cli):
    page = book / "book/02-setting.md"
    edit(page, "The shift is", "{{ if large }}A large {{ shift }}{{ else }}A small one{{ end }}. The shift is")
    edit(page, "twice=2 * shift", "twice=2 * shift, large=shift > 0.1")
    for shift, wording in [("0.2", "A large 0.2."), ("0.05", "A small one.")]:
        folder = Path(cli("run", "2", "-p", "shift", shift)[1].partition("notebooks are in ")[2].splitlines()[0])
        assert wording in (folder / "02-setting.ipynb").read_text()


@pytest.mark.parametrize("module", ["argparse", "yaml", "papermill"])
def test_ctrl_c_during_the_first_imports(module, book):
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, facts: event == "import" and facts[0] == {module!r} and signal.raise_signal(2))
from reservoir_universality.companion.cli import main
sys.exit(main(["run", "2"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 130 and "Traceback" not in done.stderr


def test_init_never_overwrites(cli, tmp_path):
    assert cli("init", str(tmp_path))[0] == 0
    (tmp_path / "book/index.md").write_text("mine")
    assert cli("init", str(tmp_path))[0] == 2 and (tmp_path / "book/index.md").read_text() == "mine"


def test_pdf_without_chromium_says_what_to_install(book, cli, monkeypatch):
    monkeypatch.setenv("CHROMIUM", "no-such-browser")
    assert "apt install chromium" in cli("build", "--pdf")[1]


@pytest.mark.parametrize("start_method", [None, "spawn"])  # macOS has `spawn`.
@pytest.mark.parametrize("victim", ["command", "kernel"])
def test_an_interruption_leaves_no_process(victim, start_method, book):
    started = book / "started"
    edit(
        book / "book/02-setting.md",
        "book = Chapter()",
        f"import time; open({str(started)!r}, 'w').close(); time.sleep(99)",
    )
    code = f"""
import multiprocessing, sys
multiprocessing.set_start_method({start_method!r}, force=True)
from reservoir_universality.companion.cli import main
sys.exit(main(["run", "2"]))
"""
    command = [sys.executable, "-c", code]
    process = psutil.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.05)
    kernels = process.children(recursive=True)
    assert len(kernels) == 1
    if victim == "command":
        process.send_signal(signal.SIGINT)
    else:
        kernels[0].kill()
    text = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in text) == (130 if victim == "command" else 1, False)
    assert not psutil.wait_procs(kernels, timeout=10)[1]


def test_a_failed_check_counts_although_its_output_is_cleared(book, cli):
    code = 'book.check("lemma-21", "more", 9, 0.5, "exact")\nimport IPython; IPython.display.clear_output()'
    with (book / "book/02-setting.md").open("a") as page:
        page.write(LAST_CELL.replace("CODE", code))
    status, text = cli("run", "2")
    assert status == 1 and "(lemma-21): fails" in text


def test_each_run_of_a_sweep_has_its_own_folder():
    labels = ["f = x/2", "f = x*2", "f = a", "f = A", "f = a b", "f = ab", *(f"f = {'ü' * 200}{k}" for k in "12")]
    names = folder_names([*labels, "N = 4096", "N = [1, 2]"])
    assert (
        len({name.casefold() for name in names.values()}) == 10 and max(len(x.encode()) for x in names.values()) < 256
    )
    assert (names["N = 4096"], names["N = [1, 2]"]) == ("N=4096", "N=1_2")
