"""Cite the paper, and one result of the book."""

import re
import subprocess
import unicodedata
from functools import cache
from importlib import metadata

from .checks import Json, describe
from .results import Result
from .sources import PACKAGE

TITLE = "Universality of reservoir systems: an executable companion"
AUTHOR = "The project contributors"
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
_TEX = {
    "≤": r"$\le$", "<": "$<$", ">": "$>$", "×": r"$\times$", "−": "$-$", "√": r"$\surd$", "‖": r"$\|$", "|": "$|$",
    "·": r"$\cdot$", "∞": r"$\infty$", "′": "$'$", "\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}",
    "{": r"\textbraceleft{}", "}": r"\textbraceright{}",
}  # fmt: skip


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


def _tex_character(character: str) -> str:
    if character in "&%$#_":
        return "\\" + character
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if greek[1] == 'CAPITAL' else name}$"
    return _TEX.get(character, character)


def _tex(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    parts = re.split(r"([⁻⁰¹²³⁴-⁹]+)", text)
    parts[::2] = ["".join(map(_tex_character, part)) for part in parts[::2]]
    parts[1::2] = [f"$^{{{unicodedata.normalize('NFKC', part).replace('−', '-')}}}$" for part in parts[1::2]]
    return "".join(parts).replace("$$", "")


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


def bibtex(result: Result, entry: Json, repository: str) -> str:
    """Two entries: the paper, and this result in the book."""
    fields = {
        "author": f"{{{AUTHOR}}}",
        "title": f"{{{_tex(_subject(result))}}}",
        "howpublished": f"In: {TITLE}",
        "version": version(),
        "note": _tex(_note(result, entry)),
    }
    if repository:
        fields["url"] = repository
    body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return f"{_PAPER_BIBTEX}\n\n@misc{{reservoir-companion-{result.id},\n{body}\n}}"


def plain_text(result: Result, entry: Json, repository: str) -> str:
    paper = f"H. Yasumoto and T. Tanaka (2024). {_PAPER_TITLE}. arXiv:2403.01900v1. {_NUMBERING}."
    book = " ".join(filter(None, [f"{AUTHOR}. {_subject(result)}. In: {TITLE}.", repository, _note(result, entry)]))
    return f"{paper}\n\n{book}"
