"""Numbers in the prose. MyST's own substitutions cannot do this, because they stop at mathematics.

`{{ name }}` is a parameter or a recorded value, and `{{ if name }}` … `{{ else }}` … `{{ end }}` picks a wording by
one. Any other name is left to MyST.
"""

import re
from functools import partial

from .. import BookError
from ..checks import Json
from ..execution import Execution
from ..formatting import format_number
from ..markup import spans

_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
_CHOICE = re.compile(r"\{\{ if (\w+) \}\}(.*?)(?:\{\{ else \}\}(.*?))?\{\{ end \}\}", re.DOTALL)


def fill(text: str, run: Execution) -> str:
    """Put the numbers in, as TeX inside mathematics and as plain text outside."""
    known: dict[str, Json] = {name: {"value": value, "rtol": 0.0} for name, value in run.parameters.items()}
    known = {name: entry for name, entry in known.items() if entry["value"] is not None} | run.values

    def number(match: re.Match[str], tex: bool) -> str:
        if entry := known.get(match[1]):
            values = entry["value"] if isinstance(entry["value"], list) else [entry["value"]]
            digits = "; ".join(format_number(value, entry["rtol"], tex=tex) for value in values)
            return f"{{{digits}}}" if tex and " " not in match[0] else digits  # As in 10^{{n}}.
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
