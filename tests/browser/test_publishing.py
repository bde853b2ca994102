"""An author's small book, built as the workflow builds it."""

from bs4 import BeautifulSoup
from pypdf import PdfReader

from small_book import edit

REPOSITORY, SITE = "https://example.org/group/book", "https://group.example.org/book"


def test_a_published_book_has_its_addresses_its_pdf_and_its_authors(book, cli, monkeypatch):
    monkeypatch.setenv("RESERVOIR_BOOK_REPOSITORY", REPOSITORY)
    monkeypatch.setenv("RESERVOIR_BOOK_SITE", SITE)
    edit(book / "_config.yml", "Universality of reservoir systems", "Maps <b>& filters")
    edit(book / "_config.yml", "The project contributors", "Štefan Novák")
    assert cli("build", "--pdf")[0] == 0 and cli("verify", "--built", "--update")[0] == 0
    path = book / "_build/html/book/02-setting.html"
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    links = {link.text: link["href"] for link in page.select(".page-links a")}
    assert links["Source"] == f"{REPOSITORY}/blob/main/book/02-setting.md"
    assert f"{SITE}/" in page.select_one("#lemma-21 .cite").text
    assert page.select_one("link[rel=canonical]")["href"] == f"{SITE}/book/02-setting.html"
    pdf = (path.parent / links["The whole book as a PDF"]).resolve()
    first = " ".join(PdfReader(pdf).pages[0].extract_text().replace("ﬁ", "fi").split())
    assert "Maps <b>& filters Štefan Novák ·" in first and SITE in first

    assert cli("build")[0] == 0 and not pdf.exists() and "as a PDF" not in path.read_text()
    pdf.write_text("mine")
    status, text = cli("build", "--pdf")
    assert status == 2 and "not made by this book" in text and pdf.read_text() == "mine"
