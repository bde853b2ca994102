"""Cite the paper, and one result of the book."""

import subprocess
from functools import cache
from importlib import metadata

from .checks import Json, describe
from .formatting import SUPERSCRIPTS
from .results import RESULTS, Result
from .sources import PACKAGE, Book

TITLE = "Universality of reservoir systems: an executable companion"
AUTHOR = "The project contributors"
PAPER_URL = "https://arxiv.org/abs/2403.01900v1"
_PAPER_TITLE = "Universality of reservoir systems with recurrent neural networks"
_NUMBERING = "Results are numbered as in this preprint, and not as in the journal version (Neural Networks, 2025)"
_PAPER_BIBTEX = f"""@misc{{yasumoto2024universality,
  author = {{Yasumoto, Hiroki and Tanaka, Toshiyuki}},
  title = {{{_PAPER_TITLE}}},
  year = {{2024}},
  eprint = {{2403.01900v1}},
  archivePrefix = {{arXiv}},
  note = {{{_NUMBERING}}}
}}"""


def version() -> str:
    return metadata.version("reservoir-universality")


@cache
def commit() -> str:
    """The commit that is stamped into a wheel, or the one that the checkout is on."""
    if (stamp := PACKAGE / "_commit.txt").exists():
        return stamp.read_text().strip()
    command = ["git", "--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(
            command, cwd=PACKAGE.parents[1], capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def _tex(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

    # BibTeX counts escaped braces too, and the digits of an exponent should match.
    own = {ord("{"): r"\textbraceleft", ord("}"): r"\textbraceright", ord("|"): r"\textbar"}
    own |= {raised: rf"\ensuremath{{^{chr(plain)}}}" for plain, raised in SUPERSCRIPTS.items()}
    rules = [UnicodeToLatexConversionRule(RULE_DICT, own), "defaults"]
    return str(UnicodeToLatexEncoder(conversion_rules=rules, unknown_char_warning=False).unicode_to_latex(text))


def _note(result: Result, entry: Json) -> str:
    checks = "; ".join(describe(check) for check in entry["checks"])
    verdict = f"{result.worded(entry['verdict'])}. {result.caveat}".rstrip()
    return (
        f"Result {result.id}, verdict: {verdict} Checks: {checks}. Version {version()}, commit {commit()}. "
        f"Reproduce with: reservoir-book run {entry['page']}"
    )


def _subject(result: Result) -> str:
    if not result.from_paper:
        return result.title
    return f"{'A variant of ' * result.is_variant}{result.label} of Yasumoto and Tanaka, checked numerically"


def _imprint(result: Result, book: Book) -> tuple[str, str]:
    """The author and the title. An author's own result is in their edition."""
    own = {} if result.id in RESULTS else book.config
    return str(own.get("author") or AUTHOR), str(own.get("title") or TITLE)


def bibtex(result: Result, entry: Json, book: Book) -> str:
    """Two entries: the paper, and this result in the book."""
    author, title = _imprint(result, book)
    fields = {
        "author": f"{{{AUTHOR}}}" if author == AUTHOR else _tex(author),
        "title": f"{{{_tex(_subject(result))}}}",
        "howpublished": f"In: {_tex(title)}",
        "version": version(),
        "note": _tex(_note(result, entry)),
    }
    if book.repository:
        fields["url"] = book.repository
    body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return f"{_PAPER_BIBTEX}\n\n@misc{{reservoir-companion-{result.id},\n{body}\n}}"


def plain_text(result: Result, entry: Json, book: Book) -> str:
    paper = f"H. Yasumoto and T. Tanaka (2024). {_PAPER_TITLE}. arXiv:2403.01900v1. {_NUMBERING}."
    author, title = _imprint(result, book)
    parts = [f"{author}. {_subject(result)}. In: {title}.", book.repository, _note(result, entry)]
    return f"{paper}\n\n{' '.join(filter(None, parts))}"
