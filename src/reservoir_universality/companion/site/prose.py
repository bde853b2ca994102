"""The book's own markup, which the web pages and the downloadable notebooks both expand.

`{{ name }}` is a parameter or a recorded value, and `{{ if name }}` … `{{ else }}` … `{{ end }}` picks a wording by
one. A block is fenced by three colons, and is one of `result`, `definition`, `plot`, `exercise`, `solution` and
`generated`; any other is left to MyST.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from .. import BookError
from ..checks import Json
from ..execution import Execution
from ..formatting import format_number

_BLOCK = re.compile(r"^:::\{(\w+)\} *(.*)\n((?::\w+:.*\n)*)((?s:.*?))^:::$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{ (\w+) \}\}")
_CHOICE = re.compile(r"\{\{ if (\w+) \}\}(.*?)(?:\{\{ else \}\}(.*?))?\{\{ end \}\}", re.DOTALL)
_MATH = re.compile(r"(\$\$.*?\$\$|\$[^$]+\$)", re.DOTALL)


class Block(NamedTuple):
    kind: str
    argument: str
    options: dict[str, str]
    body: str
    source: str


def expand_blocks(text: str, expand: Callable[[Block], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        options = dict(re.findall(r"^:(\w+): *(.*)$", match[3], re.MULTILINE))
        return expand(Block(match[1], match[2].strip(), options, match[4].strip(), match[0]))

    return _BLOCK.sub(replace, text)


def fill(text: str, run: Execution) -> str:
    """Put the numbers into the prose, as TeX inside mathematics and as plain text outside."""
    known: dict[str, Json] = {
        name: {"value": value, "rtol": 0.0} for name, value in run.parameters.items()
    } | run.values

    def number(name: str, tex: bool) -> str:
        if name not in known:
            if run.error:
                return r"\text{(not computed)}" if tex else "(not computed)"
            raise BookError(f"{run.page.name}: the prose asks for {{{{ {name} }}}}, but no cell records that value.")
        value = known[name]["value"]
        return "; ".join(
            format_number(x, known[name]["rtol"], tex=tex) for x in (value if isinstance(value, list) else [value])
        )

    def wording(choice: re.Match[str]) -> str:
        if choice[1] not in known:
            return number(choice[1], False)
        return choice[2] if known[choice[1]]["value"] else choice[3] or ""

    parts = _MATH.split(_CHOICE.sub(wording, text))
    return "".join(
        _PLACEHOLDER.sub(lambda match, i=i: number(match[1], i % 2 == 1), part) for i, part in enumerate(parts)
    )


def definition_heading(block: Block) -> tuple[list[str], str]:
    """The anchors and the title of a block such as `:::{definition} 14 and 17: Bounded networks`."""
    numbers, _, title = block.argument.partition(": ")
    found, kind = re.findall(r"\d+", numbers), block.options.get("kind", "Definition")
    return [f"{kind.lower()}-{number}" for number in found], f"{kind}{'s' * (len(found) > 1)} {numbers} · {title}"
