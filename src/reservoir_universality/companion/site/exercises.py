"""sphinx-exercise, with a solution that needs no label, folds, and takes in the `solution` cell before it."""

from typing import Any

from docutils import nodes
from sphinx_exercise.directive import SolutionDirective
from sphinx_exercise.nodes import solution_node


class Solution(SolutionDirective):
    required_arguments, optional_arguments = 0, 1
    arguments: list[str]

    def run(self) -> list[nodes.Node]:
        if not self.arguments:
            entries = getattr(self.env, "sphinx_exercise_registry", {}).items()
            here = [
                key for key, entry in entries if (entry["type"], entry["docname"]) == ("exercise", self.env.docname)
            ]
            if not here:
                raise self.error("This solution follows no exercise.")
            self.arguments = here[-1:]
            self.options.setdefault("class", ["dropdown"])
        return list(super().run())


def _take_in_cells(app: Any, document: nodes.document) -> None:
    for solution in list(document.findall(solution_node)):
        while isinstance(cell := solution.previous_sibling(), nodes.container) and "tag_solution" in cell["classes"]:
            cell.parent.remove(cell)
            solution.insert(1, cell)


def _restore_single_page(app: Any) -> None:
    """sphinx-exercise has visitors of its own for singlehtml, and then Sphinx takes none from html."""
    visitors = app.registry.translation_handlers
    visitors["singlehtml"] = visitors["html"] | visitors["singlehtml"]


def setup(app: Any) -> None:
    app.setup_extension("sphinx_exercise")
    app.add_directive("solution", Solution, override=True)
    app.connect("builder-inited", _restore_single_page)
    app.connect("doctree-read", _take_in_cells)
