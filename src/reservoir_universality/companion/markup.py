"""The directives and labels in a page's prose, found by MyST's own parser without Sphinx."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from docutils.parsers.rst import Directive
from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from myst_parser.parsers.directives import parse_directive_text

VERBATIM = ("code", "code-block", "sourcecode", "eval-rst", "raw", "math")  # Their bodies are not Markdown.
_PARSER = MarkdownIt().use(colon_fence_plugin).use(myst_block_plugin).disable("inline")


class _AnyDirective(Directive):
    has_content, option_spec = True, defaultdict(lambda: str, name=str)


class Block(NamedTuple):
    """A directive, or a line `(name)=`, whose kind is "label"."""

    kind: str
    argument: str
    options: dict[str, str]
    body: str
    lines: slice


def blocks(text: str) -> Iterator[Block]:
    """The outermost ones."""
    for token in _PARSER.parse(text):
        lines = slice(*token.map or [0])
        if token.type == "myst_target":
            yield Block("label", token.content, {}, "", lines)
        elif token.type.endswith("fence") and (head := re.fullmatch(r"\{(\S+)\}(.*)", token.info.strip())):
            gap = "\n" * token.content.startswith(":::")  # A nested fence is not an option.
            parsed = parse_directive_text(_AnyDirective, "", gap + token.content)
            yield Block(head[1], head[2].strip(), parsed.options, "\n".join(parsed.body), lines)


def all_blocks(text: str) -> Iterator[Block]:
    for block in blocks(text):
        yield block
        yield from () if block.kind in VERBATIM else all_blocks(block.body)


class Definition(NamedTuple):
    """The heading of a block such as `:::{definition} 14 and 17: Bounded networks`. The numbers are optional."""

    heading: str
    title: str
    labels: dict[str, str]  # By anchor.

    @classmethod
    def parse(cls, argument: str, kind: str = "Definition") -> "Definition":
        numbers, _, title = argument.partition(": ") if re.match(r"\d[^:]*: ", argument) else ("", "", argument)
        labels = {f"{kind.lower()}-{n}": f"{kind} {n}" for n in re.findall(r"\d+(?:\.\d+)*", numbers)}
        heading = f"{kind}{'s' * (len(labels) > 1)} {numbers}".strip()
        return cls(f"{heading} · {title}", title, labels or {re.sub(r"\W+", "-", f"{kind} {title}".lower()): kind})
