"""What a page will be executed with, known before any kernel starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import BookError
from .page import Page, tags_of
from .parameters import Value, spelt

# The library's errors that turn parameters down, and do not mean that anything failed.
REFUSALS = {"HypothesisError": "these parameters break a hypothesis. ", "TooLargeError": ""}


@dataclass(frozen=True)
class Plan:
    """`parameters` are all in effect, and `given` those that a user set. A plan with a `refusal` needs no kernel."""

    page: Page
    given: dict[str, Value]
    parameters: dict[str, Value]
    refusal: str | None = None


def plan(page: Page, overrides: Mapping[str, Value]) -> Plan:
    """Runs the page's cells that are tagged `defaults`, which work out the parameters that are None."""
    given = {name: value for name, value in overrides.items() if name in page.parameters}
    parameters = page.defaults | given
    names: dict[str, Any] = dict(parameters)
    try:
        for cell in page.code:
            if "defaults" in tags_of(cell):
                exec(cell.source, names)
    except Exception as error:
        kind = type(error).__name__  # The kernel will meet any other error, and report it in its place.
        return Plan(page, given, parameters, REFUSALS[kind] + str(error) if kind in REFUSALS else None)
    chosen = {}
    for name in (name for name, value in parameters.items() if value is None):
        try:
            chosen[name] = page.parameters[name].checked(names[name])
        except BookError:
            allowed = page.parameters[name].allowed
            refusal = f"these parameters call for {name} = {spelt(names[name])}, but it must be {allowed}."
            return Plan(page, given, parameters, refusal)
    return Plan(page, given, parameters | chosen)
