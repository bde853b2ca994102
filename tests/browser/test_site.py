"""The built book, opened from disk in Chromium. Run `make pdf` first."""

import functools
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from reservoir_universality.companion.results import RESULTS
from reservoir_universality.companion.site.pdf import find_browser
from reservoir_universality.companion.sources import Book

BOOK = Book(Path(__file__).parents[2])
SITE, NAMES = BOOK.output / "html", [page.name for page in BOOK.pages]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(browser):
    """Opens pages at phone width, and fails the test on any script error or any request that is not for a file."""
    context = browser.new_context(
        viewport={"width": 390, "height": 800}, permissions=["clipboard-read", "clipboard-write"], offline=True
    )
    page, faults = context.new_page(), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def open_page(name, query=""):
        page.goto((SITE / f"{name}.html").as_uri() + query)
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield open_page
    context.close()
    assert not faults


@functools.cache
def soup(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@pytest.mark.parametrize("name", NAMES)
def test_a_page_renders_whole_on_a_phone(name, visit):
    page = visit(name)
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (
        page.locator("[data-mml-node=merror], [data-mml-node=mtext][fill=red], .math:not(:has(mjx-container))").count()
        == 0
    )
    page.evaluate("document.querySelectorAll('pre, code, mjx-container').forEach(node => node.remove())")
    assert not [mark for mark in ("$", "\\", "{{", ":::") if mark in page.inner_text("article.bd-article")]


@pytest.mark.parametrize("name", NAMES)
def test_links_figures_and_size(name):
    path = SITE / f"{name}.html"
    for link in soup(path).select("a[href]"):
        address = urlsplit(link["href"])
        if not address.scheme:
            target = SITE / unquote(address.path) if address.path else path
            assert target.exists() and (not address.fragment or soup(target).find(id=unquote(address.fragment))), (
                address
            )
    for figure in soup(path).select("figure"):
        assert figure.figcaption.text.strip() and all(image["alt"] for image in figure.select("img"))
    assert (
        path.stat().st_size + sum((SITE / image["src"]).stat().st_size for image in soup(path).select("figure img"))
        < 2e6
    )


def test_the_site_is_small():
    assert sum(path.stat().st_size for path in SITE.rglob("*")) < 25e6


@pytest.mark.parametrize("name", ["03-networks", "05-coverings", "06-cascades", "07-limits"])
def test_sliders_move_from_the_keyboard(name, visit):
    sliders = visit(name).locator(".slider").all()
    assert sliders
    for slider in sliders:
        before = slider.locator("img:visible").get_attribute("src"), slider.locator("output").inner_text()
        slider.get_by_role("slider").press("ArrowRight")
        assert slider.locator("img:visible").get_attribute("src") != before[0]
        assert slider.locator("output").inner_text() != before[1]


def test_a_citation_can_be_copied(visit):
    page = visit("05-reservoir")
    page.locator("#theorem-38 .cite summary").click()
    page.locator("#theorem-38 .cite .copybtn").first.click()
    assert "@misc{reservoir-companion-theorem-38" in page.evaluate("navigator.clipboard.readText()")


def test_the_menu_opens_on_a_phone(visit):
    page = visit("index")
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="Notation").click()
    assert page.url.endswith("notation.html")


def test_search_finds_the_cascade(visit):
    visit("search", "?q=cascade").wait_for_selector("#search-results a[href*='06-cascades']")


def test_the_pdf_has_every_result_and_working_links():
    reader = PdfReader(BOOK.output / "book.pdf")
    text = " ".join(" ".join(page.extract_text() for page in reader.pages).split())
    assert all(result.label in text for result in RESULTS.values() if result.from_paper) and "\\(" not in text
    links = [note.get_object() for page in reader.pages for note in page.get("/Annots", ())]
    inner = [link["/Dest"] for link in links if "/Dest" in link]
    assert len(inner) > 100 and set(inner) <= set(reader.named_destinations)
    assert all(link["/A"]["/URI"].startswith("https://") for link in links if "/A" in link)
