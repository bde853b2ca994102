"""The variables that a page's cells use."""

import ast
from collections.abc import Sequence

from IPython.core.inputtransformer2 import TransformerManager


def _statements(source: str) -> list[ast.stmt]:
    """A cell's top-level statements. One with a syntax error has none, since no part of it runs."""
    try:
        return ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError:
        return []


def _names(statement: ast.stmt, context: type[ast.expr_context]) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _defined_by(statement: ast.stmt) -> set[str]:
    """The names that a statement binds for the whole page, which leaves out a function's local variables."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return _names(statement, ast.Store)


def names_in(source: str) -> set[str]:
    return {name for statement in _statements(source) for name in _names(statement, ast.expr_context)}


def may_check(source: str, page_sources: Sequence[str]) -> bool:
    """Whether this cell uses the page's `Chapter`, or any function or object that the page makes with it."""
    statements = [statement for cell in page_sources for statement in _statements(cell)]
    leading_to_chapter, count = {"Chapter"}, 0
    while len(leading_to_chapter) > count:
        count = len(leading_to_chapter)
        for statement in statements:
            attributes = {node.attr for node in ast.walk(statement) if isinstance(node, ast.Attribute)}
            if (_names(statement, ast.Load) | attributes) & leading_to_chapter:
                leading_to_chapter |= _defined_by(statement)
    return bool(names_in(source) & leading_to_chapter)
