"""Jupyter Book's `execute` settings, as they apply to one page."""

import math
from typing import NamedTuple

from . import BookError
from .checks import Json
from .page import Page

# MyST-NB's name for each key of `execute`, in Sphinx's configuration and in a page's metadata.
MYST_NAMES = {
    "execute_notebooks": "execution_mode",
    "exclude_patterns": "execution_excludepatterns",
    "timeout": "execution_timeout",
    "allow_errors": "execution_allow_errors",
    "run_in_temp": "execution_in_temp",
}


def time_limit(name: str, seconds: object) -> float:
    if seconds is None or seconds == -1:
        return math.inf
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise BookError(f"{name} must be a positive number of seconds, or -1 for no limit, but it is {seconds!r}.")
    return seconds


class Settings(NamedTuple):
    is_executed: bool  # By papermill, in a build. MyST-NB decides on the other pages.
    is_forced: bool
    timeout: float
    allow_errors: bool
    run_in_temp: bool

    @classmethod
    def of(cls, page: Page, execute: Json) -> "Settings":
        """The page's own metadata comes before the book's `execute`."""
        old, own = (page.notebook.metadata.get(key) or {} for key in ("execution", "mystnb"))
        given = execute | old | {key: own[name] for key, name in MYST_NAMES.items() if name in own}
        mode = given.get("execute_notebooks", "auto")
        is_due = mode in ("cache", "force") or (mode == "auto" and not all(cell.outputs for cell in page.code))
        is_due &= not any(map(page.path.match, given.get("exclude_patterns") or ()))
        return cls(
            page.is_python and (is_due or page.keeps_a_record),  # Verdicts and numbers come only from a run.
            mode == "force",
            time_limit("execute.timeout", given.get("timeout", 1800)),
            bool(given.get("allow_errors")),
            bool(given.get("run_in_temp")),
        )
