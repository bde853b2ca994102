"""A page's parameters: declared in its `parameters` cell, and given as text that is never executed.

A declaration is one line. The default's type is the parameter's type, and a number's comment is optional.

    N = 4096  # meaning; 1 to 100000
    shape = "round"  # meaning; round, square or flat
    sizes: list[int] = None  # meaning; 1 to 100000

The page works out a value for None, which a user spells `auto`.
"""

import ast
import math
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import yaml

from . import BookError

Text: TypeAlias = str | list[str]
Value: TypeAlias = int | float | str | list[int] | list[float] | None

AUTO = "auto"
_DECLARATION = re.compile(
    r"^(\w+) *(?:: *([\w\[\]]+) *)?= *([^#\n]+?) *(?:# *(.*?)(?:; ([-\d.]\S*) to (\S+))?)? *$", re.MULTILINE
)
_TYPES = ("int", "float", "list[int]", "list[float]")
_DOTTED_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(\.\d{3})+")
_LIST_LENGTHS = range(2, 17)
_MAX_FILE_BYTES = 100_000


def spelt(value: Value) -> str:
    """As a user would type it."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return AUTO if value is None else str(value).removesuffix(".0" * isinstance(value, float))


@dataclass(frozen=True)
class Parameter(ABC):
    name: str
    default: Value
    meaning: str

    @property
    @abstractmethod
    def allowed(self) -> str:
        """In words."""

    @abstractmethod
    def parse(self, text: Text) -> Value:
        """The value that `text` spells, if it is allowed."""

    def checked(self, value: Value) -> Value:
        """The same for a value that was worked out or stored."""
        return self.parse(from_command_line(self.name, spelt(value)))

    def refusal(self, text: Text) -> BookError:
        return BookError(f"{self.name} ({self.meaning}) must be {self.allowed}, but it is {text!r:.80}.")


@dataclass(frozen=True)
class Choice(Parameter):
    words: tuple[str, ...]

    @property
    def allowed(self) -> str:
        return f"{', '.join(self.words[:-1])} or {self.words[-1]}"

    def parse(self, text: Text) -> Value:
        def letters(word: str) -> str:
            return re.sub(r"[-_ ]", "", word.casefold())

        if isinstance(text, str) and (alike := [word for word in self.words if letters(word) == letters(text)]):
            return text if text in alike else alike[0]
        raise self.refusal(text)


@dataclass(frozen=True)
class Numbers(Parameter):
    """One number, or a list of them."""

    low: float
    high: float
    is_whole: bool
    is_list: bool

    @property
    def allowed(self) -> str:
        kind = "whole number" if self.is_whole else "number"
        span = f"from {self.low:.10g} to {self.high:.10g}"
        if self.is_list:
            return f"a list of {_LIST_LENGTHS[0]} to {_LIST_LENGTHS[-1]} different {kind}s {span}"
        return f"a {kind} {span}"

    def parse(self, text: Text) -> Value:
        if self.default is None and str(text).lower() == AUTO:
            return None
        if isinstance(text, list) != self.is_list:
            raise self.refusal(text)
        items = [text] if isinstance(text, str) else text
        if self.is_whole and (grouped := next(filter(_DOTTED_THOUSANDS.fullmatch, items), None)):
            raise BookError(
                f"{self.name} = {grouped} is ambiguous: its point could mark decimals or thousands. "
                f"Write whole numbers without one, such as {grouped.replace('.', '')}."
            )
        try:
            numbers = [float(re.sub(r"(?i)\.inf|∞", "inf", item)) for item in items]
        except ValueError:
            raise self.refusal(text) from None
        if not all(self.low <= x <= self.high and (x.is_integer() or not self.is_whole) for x in numbers):
            raise self.refusal(text)
        values = [int(number) for number in numbers] if self.is_whole else numbers
        if isinstance(text, str):
            return values[0]
        if len(set(values)) != len(values) or len(values) not in _LIST_LENGTHS:
            raise self.refusal(text)
        return values


def declared(source: str) -> dict[str, Parameter]:
    """The numbers, lists of numbers and choices that the source of a `parameters` cell assigns."""
    parameters: dict[str, Parameter] = {}
    for name, annotation, default, comment, low, high in _DECLARATION.findall(source):
        try:
            ends = float(low or "-inf"), float(high or "inf")
        except ValueError:
            raise BookError(f"The range of {name} must be two plain numbers, not `{low} to {high}`.") from None
        with suppress(ValueError, SyntaxError):
            value = math.inf if default == 'float("inf")' else ast.literal_eval(default)
            meaning, _, listed = comment.rpartition("; ")
            types = {*map(type, value if value and isinstance(value, list) else [value])}
            if value in (words := tuple(re.split(", | or ", listed))) and len(words) > 1:
                parameters[name] = Choice(name, value, meaning or name, words)
            elif value is None and annotation in _TYPES:
                kinds = "int" in annotation, "list" in annotation
                parameters[name] = Numbers(name, None, comment or name, *ends, *kinds)
            elif types <= {int, float}:
                kinds = types == {int} and "float" not in annotation, isinstance(value, list)
                parameters[name] = Numbers(name, value, comment or name, *ends, *kinds)
    return parameters


def _text(node: yaml.Node | None, name: str) -> Text:
    """YAML's own types would read 1e-3 as a word and 010 as eight, so only its structure is used."""
    if isinstance(node, yaml.ScalarNode):
        return str(node.value)
    if isinstance(node, yaml.SequenceNode) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
        _require_plain_commas(node.value, name)
        return [item.value for item in node.value]
    raise BookError(f"The value of {name} must be a number, a word or a flat list of numbers, such as [64, 256].")


def _require_plain_commas(items: list[yaml.ScalarNode], name: str) -> None:
    """Refuse a comma that may be inside a number: in [256, 1,024] and [16,384,65,536], but not in [64,256]."""
    gaps = [(a.value, b.value, b.start_mark.index - a.end_mark.index > 1) for a, b in pairwise(items)]
    rises = {(len(left), left) < (len(right), right) for left, right, _ in gaps}
    # Where other commas have a space, any without one is suspect. So is one before three digits in a list that zigzags.
    suspect = r"\d" if any(is_spaced for _, _, is_spaced in gaps) else r"0\d|\d{3}$" if len(rises) > 1 else r"0\d"
    for left, right, is_spaced in gaps:
        if not is_spaced and left.isdigit() and re.match(suspect, right):
            raise BookError(
                f"In {name}, {left},{right} is ambiguous: it could be one number or two. Write numbers without "
                "thousands separators and with a point for decimals, and put a space after each comma."
            )


def _compose(text: str, source: str) -> yaml.Node | None:
    try:
        return yaml.compose(text.replace("\u00a0", " ").expandtabs(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise BookError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def from_command_line(name: str, text: str) -> Text:
    return _text(_compose(text, f"The value of {name}"), name)


def from_file(path: Path) -> dict[str, Text]:
    """The lines `name: value` of a YAML file."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise BookError(f"{path} is larger than {_MAX_FILE_BYTES:,} bytes, which no list of parameters is.")
    if "\0" in (text := path.read_text("utf-8-sig", errors="replace")):
        raise BookError(f"{path} is not UTF-8 text, and may be UTF-16. Save it as UTF-8.")
    root = _compose(text, str(path))
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise BookError(f"{path} must hold lines of the form `name: value`, with a space after the colon.")
    given: dict[str, Text] = {}
    for key, node in root.value:
        if (name := str(key.value)) in given:
            raise BookError(f"{path} sets {name} twice; the second time is on line {key.start_mark.line + 1}.")
        given[name] = _text(node, name)
    return given
