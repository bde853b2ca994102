"""The directives, labels, code and mathematics in a page's prose, found by MyST's own parser without Sphinx."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from docutils.parsers.rst import Directive
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from myst_parser.parsers.directives import parse_directive_text

VERBATIM = ("code", "code-block", "sourcecode", "eval-rst", "raw", "math")  # Their bodies are not Markdown.
_HEAD = re.compile(r"\{(\S+)\}(.*)")
_MATH = r"\$\$.*?\$\$|\$(?:(?!\n\n)[^$])+\$|\{math\}`[^`]+`|\\begin\{(?P<name>[\w*]+)\}.*?\\end\{(?P=name)\}"
_INLINE = re.compile(rf"(?P<math>{_MATH})|`[^`\n]+`|\\\$", re.DOTALL)
_PARSER = MarkdownIt().use(colon_fence_plugin).use(myst_block_plugin).enable("table").disable("inline")
_PARSER.use(dollarmath_plugin, allow_blank_lines=True).use(amsmath_plugin)


class _AnyDirective(Directive):
    has_content, option_spec = True, defaultdict(lambda: str, name=str)


class Block(NamedTuple):
    """A directive, a "label" such as `(name)=`, or a "comment"."""

    kind: str
    argument: str
    options: dict[str, str]
    body: str
    lines: slice


def blocks(text: str) -> Iterator[Block]:
    """The outermost ones."""
    for token in _PARSER.parse(text):
        lines = slice(*token.map or [0])
        if kind := {"myst_target": "label", "myst_line_comment": "comment"}.get(token.type):
            yield Block(kind, token.content, {}, "", lines)
        elif token.type.endswith("fence") and (head := _HEAD.fullmatch(token.info.strip())):
            gap = "\n" * token.content.startswith(":::")  # A nested fence is not an option.
            parsed = parse_directive_text(_AnyDirective, "", gap + token.content)
            yield Block(head[1], head[2].strip(), parsed.options, "\n".join(parsed.body), lines)


def all_blocks(text: str) -> Iterator[Block]:
    for block in blocks(text):
        yield block
        yield from () if block.kind in VERBATIM else all_blocks(block.body)


def spans(text: str) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with its kind: "prose", "math" or "code".

    As in MyST, mathematics stays within one paragraph, item of a list or cell of a table.
    """
    lines, done = re.findall(r".*\n|.+", text), 0
    for token in _PARSER.parse(text):
        if not token.map or token.map[0] < done:
            continue
        first, end = token.map
        yield from _inline_spans("".join(lines[done:first]))
        done = first
        if token.type == "tr_open":
            for cell in re.split(r"(?<=[^\\]\|)", lines[first]):
                yield from _inline_spans(cell)
            done = first + 1
        elif token.type.endswith("fence"):
            yield from _inline_spans(lines[first])
            done = max(end - 1, first + 1)
            body, head = "".join(lines[first + 1 : done]), _HEAD.fullmatch(token.info.strip())
            kind = head[1] if head else "code" if token.type == "fence" else "div"
            yield from [("math" if kind == "math" else "code", body)] if kind in VERBATIM else spans(body)
    yield from _inline_spans("".join(lines[done:]))


def _inline_spans(text: str) -> Iterator[tuple[str, str]]:
    done = 0
    for match in _INLINE.finditer(text):
        yield from [("prose", text[done : match.start()]), ("math" if match["math"] else "code", match[0])]
        done = match.end()
    yield "prose", text[done:]


class Definition(NamedTuple):
    """The heading of a block such as `:::{definition} 14 and 17: Bounded networks`. The numbers are optional."""

    heading: str
    title: str
    labels: dict[str, str]  # By anchor.

    @classmethod
    def parse(cls, argument: str, options: dict[str, str]) -> "Definition":
        kind = options.get("kind", "Definition")
        numbers, _, title = argument.partition(": ") if re.match(r"\d[^:]*: ", argument) else ("", "", argument)
        labels = {f"{kind.lower()}-{n}": f"{kind} {n}" for n in re.findall(r"\d+(?:\.\d+)*", numbers)}
        heading = f"{kind}{'s' * (len(labels) > 1)} {numbers}".strip()
        return cls(f"{heading} · {title}", title, labels or {re.sub(r"\W+", "-", f"{kind} {title}".lower()): kind})
