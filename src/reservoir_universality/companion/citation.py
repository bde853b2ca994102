"""Cite the paper, and results of the book or of a user's run."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from . import authors, latex, provenance
from .checks import Json, comparison, prominence, qualities
from .record import runs_in
from .results import RESULTS, Result
from .sources import Book

TITLE = "Universality of reservoir systems: an executable companion"
AUTHOR = "The project contributors"
PAPER_URL = "https://arxiv.org/abs/2403.01900v1"
_LONGEST_ENTRY = 599
_PAPER_KEY = "yasumoto2024universality"
_PAPER_TITLE = "Universality of reservoir systems with recurrent neural networks"
# BibTeX's classic styles print no `eprint`, so the note has the number too.
_NUMBERING = (
    "Results are numbered as in the preprint arXiv:2403.01900v1, and not as in the journal version "
    "(Neural Networks, 2025)"
)
_PAPER_BIBTEX = f"""@misc{{{_PAPER_KEY},
  author = {{Yasumoto, Hiroki and Tanaka, Toshiyuki}},
  title = {{{_PAPER_TITLE}}},
  year = {{2024}},
  eprint = {{2403.01900v1}},
  archivePrefix = {{arXiv}},
  note = {{{_NUMBERING.replace("arXiv", "{arXiv}")}}}
}}"""
_PAPER_CSL = {
    "id": _PAPER_KEY,
    "type": "article",
    "author": [{"family": "Yasumoto", "given": "Hiroki"}, {"family": "Tanaka", "given": "Toshiyuki"}],
    "title": _PAPER_TITLE,
    "issued": {"date-parts": [[2024]]},
    "publisher": "arXiv",
    "number": "arXiv:2403.01900v1",
    "URL": PAPER_URL,
    "note": _NUMBERING,
}


class Reference(NamedTuple):
    """One result, in plain text."""

    key: str
    authors: list[str]
    title: str
    book: str
    year: int
    address: str
    note: str


def title_of(imprint: Json) -> str:
    """An edition's title. The book's own `_config.yml` leaves out the subtitle, for the sake of the site's sidebar."""
    title = imprint.get("title", "")
    return TITLE if title in ("", TITLE.partition(":")[0]) else title


def _bibtex_name(name: str) -> str:
    """Braces keep BibTeX from reading a group's words as given names."""
    tex = latex.text(name, is_name=True)
    return f"{{{tex}}}" if " " in name and authors.is_one_piece(name) else tex


def _entry(reference: Reference) -> str:
    fields = {
        "author": " and ".join(map(_bibtex_name, reference.authors)),
        "title": f"{{{latex.title(reference.title)}}}",
        "howpublished": f"In: {latex.title(reference.book)}",
        "year": reference.year,
        "url": quote(reference.address, safe=":/@%+"),
        "note": latex.text(reference.note),
    }
    body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items() if value)
    return f"@misc{{{reference.key},\n{body}\n}}"


def _verdict(result: Result, entries: dict[str, Json]) -> str:
    if "" in entries:
        return result.worded(entries[""]["verdict"])
    counts = Counter(result.worded(entry["verdict"]) for entry in entries.values())
    return f"{', '.join(f'{verdict} in {n}' for verdict, n in counts.items())} of {len(entries)} runs"


def _numbers(entries: dict[str, Json]) -> Iterator[str]:
    """The result's most prominent check, in ever fewer words. Of a sweep, where it comes closest to its bound."""
    ranked = [
        (prominence(check), place, abs((check["measured"] or 0) - check["bound"]) / abs(check["bound"] or 1), label)
        for label, entry in entries.items()
        for place, check in enumerate(entry["checks"])
    ]
    if not ranked:
        yield ""
        return
    _, place, _, label = min(ranked)
    check, where = entries[label]["checks"][place], f" at {label}" * bool(label)
    where += f" ({check['verdict']})" * (bool(label) and check["verdict"] != "holds")
    numbers = comparison(check, only_stable=True)
    yield f"Check{where}: {check['name']}, {numbers} ({qualities(check)})."
    yield f"Check{where}: {numbers}."


def _published(page_name: str, book: Book) -> Json:
    """How the book's own record was made, in the terms of a run's."""
    page = book.page(page_name)
    made = {"version": provenance.version(), "commit": provenance.commit()}
    return made | {"edited": page and provenance.were_edited([page]), "command": f"reservoir-book run {page_name}"}


def reference(result: Result, record: Json, book: Book) -> Reference:
    """A user's record says under "run" how it was made."""
    entries = {
        label: run["results"][result.id] for label, run in runs_in(record).items() if result.id in run["results"]
    }
    key, title = f"reservoir-companion-{result.id}", result.title
    if result.from_paper:
        title = f"{result.label} of Yasumoto and Tanaka"
        title = f"A variant of {title}" if result.is_variant else f"{title}, checked numerically"
    run = record.get("run") or _published(entries[""]["page"], book)
    if "run" in record:  # One manuscript may cite the same result from several runs.
        key += "-" + hashlib.sha256(json.dumps([run["command"], entries]).encode()).hexdigest()[:6]
    made_by = "Version not recorded."
    if "version" in run:
        made_by = f"Version {run['version']}, commit {run['commit'][:12]}{', edited' * bool(run['edited'])}."
    imprint = run.get("imprint") or book.imprint
    own = {} if result.id in RESULTS else imprint  # An author's own result is in their edition.
    edition = title_of(own), int(str(run.get("date", provenance.RELEASE_DATE))[:4])
    verdict = f"Verdict: {_verdict(result, entries)}{', stopped early' * ('reason' in entries.get('', {}))}."
    for numbers in _numbers(entries):
        note = " ".join(
            filter(None, [verdict, result.brief_caveat, numbers, made_by, "Reproduce with:", run["command"]])
        )
        found = Reference(key, authors.split(own.get("author") or AUTHOR), title, *edition, imprint["address"], note)
        if len(_entry(found)) <= _LONGEST_ENTRY:
            break
    return found


def bibtex(references: Sequence[Reference]) -> str:
    return "\n\n".join([_PAPER_BIBTEX, *map(_entry, references)])


def plain_text(references: Sequence[Reference]) -> str:
    lines = [f"H. Yasumoto and T. Tanaka (2024). {_PAPER_TITLE}. {_NUMBERING}."]
    for each in references:
        parts = [f"{' and '.join(each.authors)} ({each.year}). {each.title}. In: {each.book}.", each.address, each.note]
        lines.append(" ".join(filter(None, parts)))
    return "\n\n".join(lines)


def csl_json(references: Sequence[Reference]) -> str:
    items = [
        {
            "id": each.key,
            "type": "chapter",
            "author": list(map(authors.for_csl, each.authors)),
            "title": each.title,
            "container-title": each.book,
            "issued": {"date-parts": [[each.year]]},
            **({"URL": each.address} if each.address else {}),
            "note": each.note,
        }
        for each in references
    ]
    return json.dumps([_PAPER_CSL, *items], indent=2)


FORMATS = {"bibtex": bibtex, "text": plain_text, "csl-json": csl_json}
