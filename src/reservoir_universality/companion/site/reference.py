"""What autodoc and sphinx-argparse are asked to document."""

import inspect
import re
from typing import Any

from sphinx.pycode import ModuleAnalyzer
from sphinxarg.ext import ArgParseDomain

import reservoir_universality as ru

from ...theory import bounds
from .. import grammar
from .markdown import fenced

_SECTIONS = {
    "systems": "Systems",
    "measure": "Distances",
    "theory": "The paper's constructions",
    "design": "Small reservoirs",
}
_SETTINGS = {
    "add_module_names": False,
    "autodoc_inherit_docstrings": False,
    "autodoc_member_order": "bysource",
    "autodoc_typehints": "none",
    "copybutton_prompt_is_regexp": True,
    "copybutton_prompt_text": r">>> |\.\.\.(?: |$)",
    "default_role": "py:obj",
    "napoleon_preprocess_types": True,
    "napoleon_use_param": False,
    "napoleon_use_rtype": False,
    "toc_object_entries_show_parents": "hide",
}
# Autodoc finds a constant's docstring only in the module that defines it.
_KAPPA = f""".. py:data:: KAPPA
   :module: {ru.__name__}
   :value: {ru.KAPPA}

   {" ".join(ModuleAnalyzer.for_module(bounds.__name__).find_attr_docs()["", "KAPPA"])}"""


class _Commands(ArgParseDomain):
    def resolve_any_xref(self, *arguments: Any) -> list[Any]:  # type: ignore[override]
        return []  # The original warns of every MyST link that is not to a command.


def library() -> str:
    entries: dict[str, list[str]] = {folder: [] for folder in _SECTIONS}
    entries["theory"].append(_KAPPA)
    for name in sorted({*ru.__all__} - {"KAPPA"}, key=str.lower):
        if inspect.isclass(member := getattr(ru, name)):
            entry = f".. autoclass:: {ru.__name__}.{name}\n   :members:"
            entry += f"\n   :exclude-members: {', '.join(fields)}" if (fields := vars(member).get("_fields")) else ""
        else:
            entry = f".. autofunction:: {ru.__name__}.{name}"
        entries[member.__module__.split(".")[1]].append(entry)
    return "\n\n".join(
        f"## {heading}\n\n" + fenced("\n\n".join(entries[folder]), "{eval-rst}")
        for folder, heading in _SECTIONS.items()
    )


def command(name: str) -> str:
    return fenced(f".. argparse::\n   :ref: {grammar.__name__}.parser\n   :path: {name}\n   :nodefault:", "{eval-rst}")


def _keep_absolute_values(app: Any, kind: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """reStructuredText would read |x| as a substitution."""
    if name.startswith(ru.__name__):
        lines[:] = [line if re.match(r" *(>>>|\.\.\.) ", line) else line.replace("|", r"\|") for line in lines]


def _configure(app: Any, config: Any) -> None:
    for name, value in _SETTINGS.items():
        if name not in config.overrides:
            config[name] = value


def setup(app: Any) -> None:
    for name in ("sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode", "sphinxarg.ext"):
        app.setup_extension(name)
    app.add_domain(_Commands, override=True)
    app.connect("config-inited", _configure, priority=0)
    app.connect("autodoc-process-docstring", _keep_absolute_values)
