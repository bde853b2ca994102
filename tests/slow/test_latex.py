"""Citations, typeset with real BibTeX and biber."""

import shutil
import subprocess
import unicodedata

import pytest
from pypdf import PdfReader

from reservoir_universality.companion import authors, citation, record
from reservoir_universality.companion.results import RESULTS
from reservoir_universality.companion.sources import Book
from small_book import ROOT

pytestmark = pytest.mark.skipif(
    not shutil.which("biber"), reason="It needs TeX Live and biber, which .ci/run installs."
)

BOOK = Book(ROOT)
LATIN = "Štefan Čech, Émile García, Łukasz Øre and Ștefan van der Berg"


def own(line, title=r"Within $\varepsilon^{2} ≤ δ$ & 5% of x_1"):
    note = "Check: κ, ΛΓ ≤ 1×10⁻⁹. Reproduce with: run 3 --sweep sizes '[1, 2]'"
    return citation.Reference("own", authors.split(line), title, "A <book>", 2027, "https://example.org/a_b/", note)


def typeset(folder, references, preamble, ending, programs):
    """The PDF's text, and the bibliography that it was made from."""
    (folder / "refs.bib").write_text(citation.bibtex(references), "utf-8")
    (folder / "a.tex").write_text(
        rf"\documentclass{{article}}{preamble}\begin{{document}}\nocite{{*}}{ending}\end{{document}}"
    )
    for program in programs:
        flags = ["-interaction=nonstopmode", "-halt-on-error"] * program.endswith("latex")
        done = subprocess.run([program, *flags, "a"], cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / "a.log").read_text(errors="replace")
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(folder / "a.pdf").pages).split())
    return unicodedata.normalize("NFKC", text), " ".join((folder / "a.bbl").read_text("utf-8").split())


def published():
    whole = record.read(BOOK.record_path)
    return [citation.reference(result, whole, BOOK) for result in RESULTS.values()]


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("plain", r"{\v{S}}tefan {\v{C}}ech"),
        ("abbrv", r"{\v{S}}.~{\v{C}}ech"),
        ("alpha", r"\bibitem[{\v{C}}G{\O}vdB27]"),
    ],
)
def test_bibtex(style, expected, tmp_path):
    ending = rf"\bibliographystyle{{{style}}}\bibliography{{refs}}"
    preamble = r"\usepackage[T1]{fontenc}\usepackage{lmodern}"
    references = [own(LATIN), *published()[: 26 if style == "alpha" else None]]  # Its labels end in a to z.
    text, listed = typeset(tmp_path, references, preamble, ending, ["pdflatex", "bibtex", "pdflatex"])
    assert expected in listed and r"$\varepsilon^{2}" in listed and listed.count(r"\bibitem") == len(references) + 1
    assert "& 5% of x_1" in text and "varepsilon" not in text and "García" in text and r"{\relax{}Ș}" in listed


BIBLATEX = r"\usepackage[maxnames=9,giveninits]{biblatex}\addbibresource{refs.bib}"


def test_biber_with_pdflatex(tmp_path):
    preamble, programs = r"\usepackage[T1]{fontenc}\usepackage{lmodern}" + BIBLATEX, ["pdflatex", "biber", "pdflatex"]
    text, _ = typeset(tmp_path, [own(LATIN), *published()], preamble, r"\printbibliography", programs)
    assert "Š. Čech, É. García, Ł. Øre" in text and "varepsilon" not in text and "relax" not in text


def test_biber_with_names_in_other_alphabets(tmp_path):
    reference = own("Мария Иванова, Γ. Παππάς and Ștefan Nguyễn", "Оценка $x^2$")
    preamble, programs = r"\usepackage{fontspec}\setmainfont{DejaVu Sans}" + BIBLATEX, ["lualatex", "biber", "lualatex"]
    text, _ = typeset(tmp_path, [reference], preamble, r"\printbibliography", programs)
    assert all(part in text for part in ("М. Иванова", "Γ. Παππάς", "Ș. Nguyễn", "Оценка"))
