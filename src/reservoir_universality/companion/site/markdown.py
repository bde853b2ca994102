"""Small pieces of MyST Markdown."""

import re
from collections.abc import Sequence

from ..results import Result, title_parts


def escaped(text: str) -> str:
    """Text that Markdown shows as it stands."""
    return re.sub(r"([\\`*_{}\[\]<>|$&])", r"\\\1", text)


def escaped_title(title: str) -> str:
    """As `escaped`, but its mathematics stays mathematics, also in a table."""
    return "".join(_formula(part) if is_math else escaped(part) for is_math, part in title_parts(title))


def _formula(tex: str) -> str:
    return "$" + tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ") + "$"


def _fence(mark: str, body: str) -> str:
    return mark * max([3, *(len(run) + 1 for run in re.findall(f"{mark}+", body))])


def fenced(code: str, language: str) -> str:
    fence = _fence("`", code)
    return f"{fence}{language}\n{code.strip()}\n{fence}"


def fold(title: str, body: str, style: str = "folded") -> str:
    fence = _fence(":", body)
    return f"{fence}{{dropdown}} {title}\n:class-container: {style}\n\n{body}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def badge(result: Result, verdict: str) -> str:
    colour = "danger" if verdict != "holds" else "warning" if result.is_variant else "success"
    return f"{{bdg-{colour}}}`{result.worded(verdict)}`"
