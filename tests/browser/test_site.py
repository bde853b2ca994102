"""The built book, opened from disk in Chromium. Run `make pdf` first."""

import functools
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

import reservoir_universality as ru
from reservoir_universality.companion.results import RESULTS
from reservoir_universality.companion.site.pdf import find_browser
from reservoir_universality.companion.sources import Book

BOOK = Book(Path(__file__).parents[2])
SITE, NAMES = BOOK.output / "html", [page.document for page in BOOK.pages]

# The text of each such element that is wider than itself or than what holds it.
CLIPPED = """selector => [...document.querySelectorAll(selector)].filter(
    node => Math.max(node.scrollWidth, node.offsetWidth) > Math.min(node.offsetWidth, node.parentNode.clientWidth) + 1
).map(node => node.textContent.slice(0, 80))"""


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
    # A page that is left cancels the requests that it still has open.
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or faults.append(request.url))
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
    page.wait_for_function(f"!({CLIPPED})('article table').length", timeout=5000)
    formulas = page.locator("article span.math").evaluate_all(
        "spans => spans.map(span => [span, span.querySelector('svg')].map(node => node.getBoundingClientRect().width))"
    )
    assert all(drawn <= room + 1 for room, drawn in formulas)
    assert (
        page.locator("[data-mml-node=merror], [data-mml-node=mtext][fill=red], .math:not(:has(mjx-container))").count()
        == 0
    )
    page.evaluate("document.querySelectorAll('pre, code, mjx-container').forEach(node => node.remove())")
    assert not [
        mark for mark in ("$", "\\", "{{", ":::", "Addition (") if mark in page.inner_text("article.bd-article")
    ]


@pytest.mark.parametrize("name", NAMES)
def test_nothing_scrolls_sideways_on_a_laptop(name, visit):
    page = visit(name)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.wait_for_function(f"!({CLIPPED})('article pre, article table').length", timeout=5000)
    assert not page.locator("article table.stacked").count() or name == "book/performance"


def test_a_wide_table_keeps_its_headings_on_a_phone(visit):
    cell = visit("book/performance").locator("table.stacked td").first
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').content").strip('"') == cell.evaluate(
        "cell => cell.closest('table').querySelector('th').textContent.trim()"
    )


@pytest.mark.parametrize("name", NAMES)
def test_links_figures_and_size(name):
    path = SITE / f"{name}.html"
    for link in soup(path).select("a[href]"):
        address = urlsplit(link["href"])
        if not address.scheme:
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert target.exists() and (not address.fragment or soup(target).find(id=unquote(address.fragment))), (
                address
            )
    for figure in soup(path).select("figure"):
        assert figure.figcaption.text.strip() and all(image["alt"] for image in figure.select("img"))
    assert (
        path.stat().st_size
        + sum((path.parent / image["src"]).stat().st_size for image in soup(path).select("figure img"))
        < 2e6
    )


def test_the_site_is_small():
    sizes = {path: path.stat().st_size for path in SITE.rglob("*")}
    assert sizes.pop(SITE / "book.pdf") < 15e6  # A download, which no page loads.
    assert sum(sizes.values()) < 25e6


@pytest.mark.parametrize("name", ["03-networks", "05-coverings", "06-cascades", "07-limits", "window"])
def test_sliders_move_from_the_keyboard(name, visit):
    sliders = visit(f"book/{name}").locator(".slider").all()
    assert sliders
    for slider in sliders:
        before = slider.locator("img:visible").get_attribute("src"), slider.locator("output").inner_text()
        slider.get_by_role("slider", name=before[1].partition(" = ")[0], exact=True).press("ArrowRight")
        assert slider.locator("img:visible").get_attribute("src") != before[0]
        assert slider.locator("output").inner_text() != before[1]


def test_a_slider_agrees_with_its_picture_after_the_back_button(visit):
    page = visit("book/07-limits")
    page.get_by_role("slider").press("End")
    visit("book/notation").go_back()
    page.wait_for_function(
        """() => {
            const frames = [...document.querySelectorAll(".slider img")];
            const input = document.querySelector(".slider input");
            const shown = frames.find(frame => !frame.hidden), label = document.querySelector(".slider output").value;
            return input.value === input.max && shown === frames.at(-1) && label === shown.dataset.label;
        }""",
        timeout=5000,
    )


def test_each_result_has_a_folded_proof_that_its_link_opens(visit):
    proofs = {proof["id"]: proof for name in NAMES for proof in soup(SITE / f"{name}.html").select(".proof")}
    assert set(proofs) == {f"proof-{id}" for id in RESULTS}
    assert not any(proof.details.has_attr("open") or proof.summary.a for proof in proofs.values())
    visit("book/06-cascades", "#proof-theorem-44").wait_for_selector("#proof-theorem-44 details[open]", timeout=5000)


def test_a_theorems_verdict_shows_its_parameters(visit):
    text = visit("book/05-reservoir").inner_text("#theorem-38").replace("\u00a0", " ")
    assert all(value in text for value in ("D = 1", "M = 2", "L = 0.6", "N = 4,096", "Γ = 0.02", "T = 20"))


def test_a_citation_can_be_copied(visit):
    page = visit("book/05-reservoir")
    page.locator("#theorem-38 .cite summary").click()
    page.locator("#theorem-38 .cite .copybtn").first.click()
    assert "@misc{reservoir-companion-theorem-38" in page.evaluate("navigator.clipboard.readText()")


def test_a_runs_report_works_alone_on_a_phone(visit, tmp_path):
    command = [Path(sys.executable).with_name("reservoir-book"), "run", "07-limits", "-p", "D", "2", "--out", "run"]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = visit((tmp_path / "run/report.html").rename(tmp_path / "alone.html").with_suffix(""))
    assert page.locator("article mjx-container").count() > 20 and not page.locator("mjx-merror").count()
    assert page.evaluate("document.images.length > 3 && [...document.images].every(image => image.naturalWidth)")
    page.get_by_role("slider").press("ArrowRight")
    assert page.locator(".slider output").inner_text() == "radius = 0.15"
    page.locator("#proposition-52 .cite summary").click()
    page.locator("#proposition-52 .cite .copybtn").first.click()
    assert "run 07-limits -p D 2" in page.evaluate("navigator.clipboard.readText()")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    links = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(link => link.hash.slice(1))")
    assert links and all(page.evaluate("id => !!document.getElementById(decodeURI(id))", id) for id in links)


def test_the_menu_opens_on_a_phone(visit):
    page = visit("book/index")
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="Notation").click()
    assert page.url.endswith("notation.html")


def first_hit(visit, query):
    page = visit("search", f"?q={query}")
    page.wait_for_selector("#search-results li a")
    return page.locator("#search-results li a").first.get_attribute("href")


def test_a_search_for_a_name_lands_on_its_anchor(visit):
    anchors = {result.label: id for id, result in RESULTS.items() if result.from_paper}
    anchors |= {f"Definition {n}": f"definition-{n}" for n in (1, 17, 37)} | {"assumption 2": "assumption-2"}
    anchors |= {"weak universality": "definition-12", "cascade": "definition-42", "Coverings compose": "proposition-28"}
    for name in ("sup_distance", "ru.run", "TargetClass", "KAPPA"):
        anchors[name] = f"reservoir_universality.{name.removeprefix('ru.')}"
    assert {name: first_hit(visit, name).partition("#")[2] for name in anchors} == anchors


def test_each_statement_links_to_itself_and_to_the_paper_and_is_in_the_index():
    index = {link["href"] for link in soup(SITE / "genindex.html").select("a[href]")}
    boxes = [(name, box) for name in NAMES for box in soup(SITE / f"{name}.html").select(".result, .definition")]
    assert {box["id"] for _, box in boxes} > set(RESULTS)
    for name, box in boxes:
        assert f"{name}.html#{box['id']}" in index and box.select(f"a[href='#{box['id']}']")
        assert bool(box.select("a[href^='https://arxiv.org/abs/2403.01900']")) != box["id"].startswith("book-")


def test_the_first_screen_leads_to_the_paper_and_has_a_favicon(visit):
    page = visit("search")
    page.goto((SITE / "index.html").as_uri())
    page.wait_for_url("**/book/index.html")
    assert page.locator("article a[href*='arxiv.org']").first.bounding_box()["y"] < 800
    assert (SITE / "book" / page.locator("link[rel=icon]").get_attribute("href")).exists()
    page.set_viewport_size({"width": 1280, "height": 720})
    for place in ("[href='appendix-kappa.html']", "[href$='#book-echo']", "[href='window.html']", "#one-hour"):
        box = page.locator(f"article {place}").first.bounding_box()
        assert box["y"] + box["height"] < 720


def test_a_notebook_downloads_from_disk(visit):
    page = visit("book/04-weak-universality")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this page as a notebook").click()
    assert download.value.suggested_filename == "04-weak-universality.ipynb"
    assert download.value.path().read_bytes() == (SITE / "_sources/04-weak-universality.ipynb").read_bytes()


def test_a_solution_opens_with_its_code(visit):
    solution = visit("book/04-weak-universality").locator("div.solution").first
    closed = solution.bounding_box()["height"]
    solution.locator(".admonition-title").click(position={"x": 5, "y": 5})
    solution.locator(".cell_output").hover()
    assert solution.bounding_box()["height"] > 3 * closed


def test_commands_are_shown_as_they_are_typed():
    text = "".join(section.text for section in soup(SITE / "book/commands.html").select("section[id^=command-]"))
    assert "-p sizes '[64, 256]'" in text and "--fresh" in text and not set(text) & set("‘’“”–")


def test_the_reference_has_every_name_and_a_copied_example_runs(visit):
    reference = soup(SITE / "book/library.html")
    for name in ru.__all__:
        entry = reference.find(id=f"reservoir_universality.{name}")
        assert entry.find_next_sibling("dd").text.strip() and (name == "KAPPA" or entry.select(".viewcode-link"))
    page = visit("book/library")
    page.locator("[id='reservoir_universality.System'] + dd .copybtn").first.click()
    code = page.evaluate("navigator.clipboard.readText()") + "\n"
    done = subprocess.run([sys.executable, "-i"], input=code, capture_output=True, text=True)
    assert done.stdout.strip() == "array([0.381, 0.372])"


def test_the_pdf_has_every_result_and_working_links():
    reader = PdfReader(BOOK.output / "book.pdf")
    text = " ".join(" ".join(page.extract_text() for page in reader.pages).split())
    assert all(result.label in text for result in RESULTS.values() if result.from_paper) and "\\(" not in text
    assert text.count("Proof") >= 30 and "radius = 0.2" in text and "order T = 6" in text
    links = [note.get_object() for page in reader.pages for note in page.get("/Annots", ())]
    inner = [link["/Dest"] for link in links if "/Dest" in link]
    assert len(inner) > 100 and set(inner) <= set(reader.named_destinations)
    assert all(link["/A"]["/URI"].startswith("https://") for link in links if "/A" in link)
