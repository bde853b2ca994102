"""An author's book, built with Jupyter Book's own command."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

ROOT = Path(__file__).parents[2]
HEAD = """---
jupytext: {text_representation: {extension: .md, format_name: myst}}
kernelspec: {name: python3, display_name: Python 3}
---
"""
OWN = (
    HEAD
    + """# My result

```{code-cell} ipython3
:tags: [parameters]
x = 0.25
colour = "red"
```

::::{note}
:::{result} my-square
:title: Squares <b>shrink</b> & 100% so
For $x = {{ x }}$, the square is below $x$. Compare Lemma 21.
:::
::::

:::{definition} Small numbers
Those below 1.
:::

```{code-cell} ipython3
from reservoir_universality.companion.chapter import Chapter
book = Chapter()
book.check('my-square', "x <script>", x * x, 0.5, "exact")
with book.figure("unclaimed") as ax:
    ax.plot([0, x])
```
"""
)
ORDINARY = (
    HEAD.replace("---\n", "---\nmyst: {substitutions: {animal: a heron}}\n", 1)
    + """# Ordinary

![A picture](picture.png) of {{ animal }}, after {cite:p}`bare`, {cite:t}`bare` and {cite:t}`barron1992`.
It costs \\$5, and is {glue:text}`total`. See {numref}`shown`, and {ref}`my-square`.

```{figure} picture.png
:name: shown
A caption.
```

```{code-cell} ipython3
import matplotlib.pyplot as plt, numpy as np, sys
from IPython.display import HTML, Markdown
from myst_nb import glue
data = np.loadtxt("data/numbers.txt")
glue("total", int(data.sum()), display=False)
plt.plot(data)
plt.show()
print("to " + "stderr", file=sys.stderr)
display(Markdown("**bo" + "ld**"))
HTML("<kbd>" + "key</kbd>")
```

```{code-cell} ipython3
:tags: [raises-exception]
1 / 0
```

```{code-cell} ipython3
:tags: [skip-execution]
raise SystemExit(3)
```

```{code-cell} ipython3
:tags: [remove-input]
print("only " + "output")
```

```{code-cell} ipython3
:tags: [remove-output]
print("only " + "input")
```

```{code-cell} ipython3
:load: data/loaded.py
```

```{exercise}
:label: named
Think.
```

```{solution} named
Thought.
```
"""
)


def call(program, *arguments, cwd):
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def build(root):
    return call("jupyter-book", "build", ".", "-W", cwd=root)


def article(root, name):
    return BeautifulSoup((root / f"_build/html/book/{name}.html").read_bytes(), "html.parser").article


def site(root):
    return {path: path.read_bytes() for path in (root / "_build/html").rglob("*") if path.is_file()}


def contents(root, first, *entries):
    (root / "_toc.yml").write_text(f"format: jb-book\nroot: book/{first}\nchapters:\n- " + "\n- ".join(entries))


@pytest.fixture
def root(tmp_path):
    assert call("reservoir-book", "init", "my book", cwd=tmp_path)[0] == 0
    (tmp_path / "my book/book/own.md").write_text(OWN)
    return tmp_path / "my book"


def test_ordinary_pages(root):
    (folder := root / "book/extra/data").mkdir(parents=True)
    (root / ".venv").mkdir()
    (root / ".venv/stray.md").write_text("{unknown}`role`")
    (folder / "numbers.txt").write_text("20\n22\n")
    (folder / "loaded.py").write_text("print('from a ' + 'file')")
    shutil.copy(root / "book/one-reservoir.png", folder.parent / "picture.png")
    (folder.parent / "ordinary.md").write_text(ORDINARY)
    (folder.parent / "plain.rst").write_text("Plain\n=====\n\nRestructured.\n")
    stored = new_code_cell("print(6 * 7)", outputs=[new_output("stream", text="stored")])
    for name, metadata in [("own", {}), ("kept", {"mystnb": {"execution_mode": "off"}})]:
        metadata |= {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
        notebook = new_notebook(cells=[new_markdown_cell("# Notebook"), stored], metadata=metadata)
        nbformat.write(notebook, folder.parent / f"{name}.ipynb")
    with (root / "book/references.bib").open("a") as file:
        file.write("@misc{bare, title = {No author and no year}}")
    contents(root, "own", "glob: book/extra/*", "file: book/bibliography.md\n  sections:\n  - url: https://example.org")

    status, log = build(root)
    assert (status, re.findall("WARNING|Warning", log)) == (0, []), log
    page = article(root, "extra/ordinary")
    shown = "a heron", "$5", "is 42", "Fig. 1", "to stderr", "ZeroDivision", "only output", "from a file", "Thought."
    assert not [text for text in shown if text not in page.text]
    assert "only input" not in page.text and '"output"' not in page.text
    assert page.select_one(".cell_output strong").text == "bold" and page.kbd.text == "key"
    images = [root / "_build/html/book/extra" / image["src"] for image in page.select("img")]
    assert len(images) == 3 and all(image.exists() for image in images)
    assert [article(root, f"extra/{name}").select_one(".output").text.strip() for name in ("own", "kept")] == [
        "42",
        "stored",
    ]
    assert "Restructured" in article(root, "extra/plain").text

    own = article(root, "own")
    assert "Squares <b>shrink</b> & 100% so holds" in own.select_one("#my-square .admonition-title").text
    assert "x = 0.25" in own.text and own.select("#definition-small-numbers") and own.select(".cell_output img")
    assert not own.select(".cell script") and "x <script>" in own.select_one("p.check").text
    assert call("reservoir-book", "verify", "--built", "--update", cwd=root)[0] == 0
    assert r"\& 100\% so" in call("reservoir-book", "cite", "my-square", cwd=root)[1]
    assert call("reservoir-book", "run", "own", "-p", "x", "0.9", cwd=root)[0] == 1

    assert "{numref}" not in (root / "_build/html/_sources/extra/ordinary.ipynb").read_text()
    notebook = root / "_build/html/_sources/own.ipynb"
    assert call("papermill", notebook, "out.ipynb", cwd=root)[0] == 0
    status, log = call("papermill", notebook, "out.ipynb", "-p", "x", "0.9", cwd=root)
    assert status and "0.81 > 0.5" in log


def test_a_cut_down_book_is_the_same_from_both_commands_and_a_failed_build_leaves_it_whole(root):
    contents(root, "index", "file: book/own", "file: book/map", "file: book/notation")
    status, log = build(root)
    assert (status, "WARNING" in log) == (0, False), log
    good = site(root)
    assert "Yasumoto and Tanaka (2024)" in article(root, "index").text and "Section 3" in article(root, "index").text
    assert list(json.loads(good[root / "_build/html/results.json"])["results"]) == ["my-square"]
    cells = json.loads(good[root / "_build/html/_sources/index.ipynb"])["cells"]
    assert not re.search(r":::|\{grid|:link:|\{\{ |\{cite", "".join("".join(cell["source"]) for cell in cells))

    status, log = call("reservoir-book", "build", cwd=root)
    assert (status, "Executing" in log) == (0, False) and site(root) == good

    status, log = call("jupyter-book", "build", ".", "--builder", "singlehtml", cwd=root)
    whole = BeautifulSoup((root / "_build/singlehtml/book/index.html").read_bytes(), "html.parser")
    assert whole.select("#my-square") and (root / "_build/singlehtml/book" / whole.figure.img["src"]).exists(), log

    for old, new, cause in [
        ("x = 0.25", "x = 0.75", "0.5625 > 0.5"),
        ("Those below 1.", "[Nowhere](#nowhere)", "nowhere"),
        ("Those below 1.", ":library: Domian\nThose below 1.", "no Domian"),
        ("{result} my-square", "{result} my-cube", "my-cube is stated"),
        ("$x = {{ x }}$", "$x = {{ y }}$", "{{ y }}"),
    ]:
        (root / "book/own.md").write_text(OWN.replace(old, new))
        status, log = call("jupyter-book", "build", ".", "-W", "--keep-going", cwd=root)
        assert status and cause in log and "Traceback" not in log and site(root) == good, log


def test_the_released_configuration_gets_one_message_whose_step_works(root):
    shutil.copy(ROOT / "tests/released/_config.yml", root)
    manual = re.search(r"````markdown\n(.*?)````", (root / "book/own-book.md").read_text(), re.DOTALL)[1]
    (root / "book/halving.md").write_text(manual)
    contents(root, "halving", "file: book/bibliography")
    for command in (["jupyter-book", "build", ".", "-W"], ["reservoir-book", "build"], ["reservoir-book", "verify"]):
        status, log = call(*command, cwd=root)
        assert status and log.count("To upgrade") == 1 and "Traceback" not in log and "WARNING" not in log
    assert call("reservoir-book", "init", "../NEW", cwd=root)[0] == 0
    shutil.copy(root.parent / "NEW/_config.yml", root)
    status, log = build(root)
    assert status == 0 and "T = 10" in article(root, "halving").select_one("#my-halving").text, log
