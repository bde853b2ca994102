"""The library's reference and the command line's, made from the code itself."""

import argparse
import inspect
import re
import textwrap

import reservoir_universality as ru

from ..grammar import parser
from .markdown import escaped, fenced, table

_SECTIONS = {
    "systems": "Systems",
    "measure": "Distances",
    "theory": "The paper's constructions",
    "design": "Small reservoirs",
}
_FOR_SUBCLASSES = {
    "step",
    "pullback",
    "enclose",
    "trajectory",
    "backpropagate",
    "as_ridges",
    "start",
    "require_in_range",
    "floats_to_run",
    "spectrum_size",
    "select",
    "spectrum",
}


def anchor(name: str) -> str:
    """Labels ignore case, so `Cascade` and `cascade` need different prefixes."""
    return f"api-{'class-' * inspect.isclass(getattr(ru, name))}{name.lower().replace('_', '-')}"


def _signature(name: str, member: object) -> str:
    if not callable(member) or (inspect.isclass(member) and issubclass(member, Exception)):
        return name
    parameters = inspect.signature(member).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(plain)}".replace("<factory>", "…")


def _documentation(member: object) -> str:
    paragraphs = []
    for paragraph in inspect.cleandoc(member.__doc__ or "").split("\n\n"):
        pieces = re.split(r"(`[^`]+`)", paragraph)
        prose = "".join(piece if piece.startswith("`") else escaped(piece) for piece in pieces)
        is_code = paragraph.startswith((">>>", "    "))
        paragraphs.append(fenced(textwrap.dedent(paragraph), "python") if is_code else prose)
    return "\n\n".join(paragraphs)


def library_reference() -> str:
    parts = []
    members = {name: member for name in sorted(ru.__all__, key=str.lower) if callable(member := getattr(ru, name))}
    for folder, heading in _SECTIONS.items():
        parts.append(f"## {heading}")
        for name, member in members.items():
            if member.__module__.split(".")[1] != folder:
                continue
            parts += [
                f"({anchor(name)})=\n### `{name}`",
                fenced(_signature(f"ru.{name}", member), "text"),
                _documentation(member),
            ]
            own = [key for key in vars(member) if not key.startswith("_")] if inspect.isclass(member) else []
            for key in own:
                attribute = getattr(member, key, None)
                is_documented = (inspect.isroutine(attribute) or isinstance(attribute, property)) and attribute.__doc__
                if is_documented and (key not in _FOR_SUBCLASSES or member is ru.System):
                    summary = _documentation(attribute).replace("\n", "\n  ")
                    parts.append(f"- `.{_signature(key, attribute)}`: {summary}")
    return "\n\n".join(parts)


def command_reference() -> str:
    parts = []
    commands = next(action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        rows = [
            [
                f"`{', '.join(action.option_strings) or action.metavar or action.dest.upper()}`",
                escaped(action.help or ""),
            ]
            for action in command._actions
            if action.dest != "help"
        ]
        summary = f"{command.description[0].upper()}{escaped(command.description[1:])}."
        parts += [f"### `{name}`", summary, table([["Argument", "Meaning"], *rows])]
    return "\n\n".join(parts)
