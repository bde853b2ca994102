"""Numbers in the prose. MyST's own substitutions cannot do this, because they stop at mathematics.

`{{ name }}` is a parameter or a recorded value, and `{{ if name }}` … `{{ else }}` … `{{ end }}` picks a wording by
one. Any other name is left to MyST.
"""

import re
from functools import partial

from .. import BookError
from ..checks import Json
from ..execution import Execution
from ..formatting import format_quantity
from ..markup import spans

_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
_BRACE = re.compile(r"\\(?:text[a-z]*|mbox) *\{|\\?[{}]")
_MARKUP = re.compile(r"""[\\`*{}\[\]<>|$&"]|(?<![^\W_])_|_(?![^\W_])""")  # An underscore inside a word is none.
_CHOICE = re.compile(r"\{\{ if (\w+) \}\}(.*?)(?:\{\{ else \}\}(.*?))?\{\{ end \}\}", re.DOTALL)


def quantities(run: Execution) -> dict[str, Json]:
    """What the prose can name: the parameters that have a value, and the recorded values."""
    known = {name: {"value": value, "rtol": 0.0} for name, value in run.parameters.items() if value is not None}
    return known | run.values


def _as_text(word: str) -> str:
    """Character references are text both in Markdown and in raw HTML, where a backslash would show."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", word)


def _is_in_text(before: str) -> bool:
    """Whether a formula that begins like this has an open \\text."""
    groups: list[bool] = []
    for mark in _BRACE.findall(before):
        if mark == "}":
            del groups[-1:]
        elif mark not in (r"\{", r"\}"):
            groups.append(mark != "{")
    return any(groups)


def _in_formula(entry: Json, placeholder: re.Match[str]) -> str:
    is_group = " " not in placeholder[0]  # As in 10^{{n}}, whose braces TeX needs.
    plain, tex = format_quantity(entry), format_quantity(entry, tex=True)
    if _is_in_text(placeholder.string[: placeholder.start()] + "{" * is_group):
        # MathJax takes no command inside \text, but it takes a formula.
        tex = plain if re.fullmatch(r"(?:[^\W_]|[ .,-])*", plain, re.ASCII) else rf"\({tex}\)"
    return f"{{{tex}}}" if is_group else tex


def fill(text: str, run: Execution) -> str:
    """Put the numbers in, as TeX inside mathematics and as text outside, where a word is never read as markup."""
    known = quantities(run)

    def number(match: re.Match[str], tex: bool) -> str:
        if entry := known.get(match[1]):
            return _in_formula(entry, match) if tex else _as_text(format_quantity(entry))
        if " " not in match[0]:  # Doubled braces are ordinary TeX too.
            return match[0]
        if run.error:
            return r"\text{(not computed)}" if tex else "(not computed)"
        if tex and run.page.keeps_a_record:  # MathJax would print the name without complaint.
            raise BookError(f"{run.page.name}: the prose asks for {match[0]}, but no cell records that value.")
        return match[0]

    def wording(choice: re.Match[str]) -> str:
        if choice[1] not in known:
            return "" if run.error and choice[3] is None else number(choice, False)
        return choice[2] if known[choice[1]]["value"] else choice[3] or ""

    pieces = spans(_CHOICE.sub(wording, text))
    return "".join(
        piece if kind == "code" else _PLACEHOLDER.sub(partial(number, tex=kind == "math"), piece)
        for kind, piece in pieces
    )
