"""Names, titles and notes as LaTeX that BibTeX and biber both take, and that prints as it was typed."""

import re
import unicodedata
from functools import cache
from typing import Any

from .formatting import SUPERSCRIPTS
from .results import title_parts

_LAST_LATIN = "\u024f"
_LATIN_ADDITIONS = "\u1e00-\u1eff"
_OTHER_LETTER = rf"(?![\0-{_LAST_LATIN}{_LATIN_ADDITIONS}{''.join(map(chr, SUPERSCRIPTS.values()))}])[^\W\d]"
_WORD_OF_ANOTHER_ALPHABET = rf"(?:{_OTHER_LETTER})+"
_SYMBOLS = re.compile("[Α-Ωα-ωϵϕϑℓℝℕℤℂ]{1,2}")  # Such as ε or ΛΓ. Outside a name, these are not taken for words.
_OWN_LETTER = re.compile(r"\{\\[a-zA-Z]{1,2}\}")  # Such as {\O} and {\ss}.
_ACCENTED = re.compile(r"\{?\\.\{?[a-zA-Z]\}*")
# A formula needs none of these, and with them a record from someone else could act on the manuscript that cites it.
_NO_FORMULA = re.compile(
    r"\^\^|(?<!\\)[%#]|\\@|\\(?:[a-zA-Z]*(?:input|include|read|write|def|command|lua|file|catcode|csname|package|tokens)"
    r"[a-zA-Z]*|open(?:in|out)|(?:future)?let|special|ExplSyntaxOn|UseName|makeatletter)(?![a-zA-Z])"
    r"|\\(?:begin|end)(?!\{(?:[a-z]*matrix|cases|array|aligned)\})",
    re.IGNORECASE,
)


@cache
def _encoder(only_non_ascii: bool) -> Any:
    from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

    # BibTeX counts escaped braces too, and the digits of an exponent should match.
    own = {ord("{"): r"\textbraceleft", ord("}"): r"\textbraceright", ord("|"): r"\textbar"}
    own |= {raised: rf"\ensuremath{{^{chr(plain)}}}" for plain, raised in SUPERSCRIPTS.items()}
    own |= {ord("≤"): r"\le" if only_non_ascii else r"$\le$"}
    return UnicodeToLatexEncoder(
        conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, own), "defaults"],
        non_ascii_only=only_non_ascii,
        unknown_char_warning=False,
    )


def _encoded(character: str) -> str:
    """BibTeX takes a letter beyond ASCII for one letter only as a command inside braces, such as {\\v{S}}."""
    tex = _encoder(False).unicode_to_latex(character)
    if character.isascii() or not unicodedata.name(character, "").startswith("LATIN"):
        return tex
    if _OWN_LETTER.fullmatch(tex):
        return tex
    # biber would turn an accent on the dotless \i into two characters, which pdfLaTeX cannot print.
    accented = re.sub(r"\\([ij])\b", r"\1", tex)
    if len(unicodedata.normalize("NFD", character)) == 2 and _ACCENTED.fullmatch(accented):
        return accented if accented.startswith("{") else f"{{{accented}}}"
    # LaTeX has no command for it. A capital may become an initial, which BibTeX would cut after its first byte.
    return rf"{{\relax{{}}{character}}}" if character.isupper() else character


def text(plain: str, *, is_name: bool = False) -> str:
    """Words in other alphabets stay UTF-8, since biber fails on LaTeX's commands for their letters."""
    parts = re.split(f"({_WORD_OF_ANOTHER_ALPHABET})", unicodedata.normalize("NFC", plain))
    for place, part in enumerate(parts):
        is_word = place % 2 == 1 and (is_name or not _SYMBOLS.fullmatch(part))
        if not is_word:
            parts[place] = "".join(map(_encoded, part))
    # A command must survive typesetting, which would join its hyphens and curl its quotes.
    return re.sub(r"(?<= )'(?=\[)|(?<=\])'", r"{\\textquotesingle}", re.sub("-(?=-)", "-{}", "".join(parts)))


def _is_formula(tex: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", tex):  # As BibTeX counts them, escaped or not.
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0 and not _NO_FORMULA.search(tex)


def title(typed: str) -> str:
    """As `text`, but mathematics between dollar signs stays mathematics."""
    parts = []
    for is_math, part in title_parts(typed):
        if is_math and _is_formula(part):
            parts.append(f"${_encoder(True).unicode_to_latex(part)}$")
        else:
            parts.append(text(f"${part}$" if is_math else part))
    return "".join(parts)
