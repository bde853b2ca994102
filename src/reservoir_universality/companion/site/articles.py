"""Take the bodies out of rendered pages, so that they can stand in one document."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag

_FOR_THE_SITE = ".headerlink, .page-links, .viewcode-link, .toctree-wrapper"


def articles(site: Path, names: Sequence[str]) -> dict[str, Tag]:
    """Links between these pages stay, and others within the site become text. Images get their full addresses.

    An anchor that several pages have gets the page's name in front.
    """
    addresses = {name: (site / f"{name}.html").as_uri() for name in names}
    documents = {name: BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser") for name in names}
    bodies = {name: document.select("article.bd-article")[0] for name, document in documents.items()}
    uses = Counter(element["id"] for body in bodies.values() for element in body.select("[id]"))
    pages = {address: name for name, address in addresses.items()}

    def anchor(name: str, id: str) -> str:
        return id if uses[id] == 1 else f"{name}--{id}"

    for name, body in bodies.items():
        for element in body.select(_FOR_THE_SITE):
            element.decompose()
        for element in body.select("[id]:not(marker)"):
            element["id"] = anchor(name, str(element["id"]))
        for link in body.select("a[href]"):
            file, fragment = urldefrag(urljoin(addresses[name], str(link["href"])))
            if file in pages:
                link["href"] = f"#{anchor(pages[file], fragment)}"
            elif file.startswith("file:"):
                link.unwrap()
        for image in body.select("img[src]"):
            image["src"] = urljoin(addresses[name], str(image["src"]))
        body["id"] = anchor(name, "")
    return bodies
