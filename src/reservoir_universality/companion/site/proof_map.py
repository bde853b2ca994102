"""The graph of which result uses which, as an SVG whose nodes link to the statements."""

import html
from functools import cache
from typing import Any

import numpy as np

from ..checks import Json
from ..results import RESULTS

_WIDTH, _ROW, _BOX_WIDTH, _BOX_HEIGHT, _COLUMNS = 620, 74, 108, 32, 5
_SHORT = {"Proposition": "Prop.", "Corollary": "Cor.", "Theorem": "Thm", "Section": "§", "Lemma": "Lem."}
_ARROW_TIP = (
    '<marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
    '<path d="M0 0L8 4L0 8z"/></marker>'
)
_PAPER = [result for result in RESULTS.values() if result.from_paper]
_EDGES = [(used, result.id) for result in _PAPER for used in result.uses]


@cache
def _depth(id: str) -> int:
    return max((_depth(used) + 1 for used in RESULTS[id].uses), default=0)


def _rows() -> dict[str, int]:
    """Each result stands below what it uses, and as close above its first user as there is room for."""
    rows: dict[str, int] = {}
    for result in sorted(_PAPER, key=lambda result: -_depth(result.id)):
        users = [rows[user] for used, user in _EDGES if used == result.id]
        row = min(users) - 1 if users else _depth(result.id)
        while list(rows.values()).count(row) >= _COLUMNS:
            row -= 1
        rows[result.id] = row
    return {id: row - min(rows.values()) for id, row in rows.items()}


def _lean(run: Any) -> Any:
    """How far from a box's middle an edge starts, so that the edges of one box fan out."""
    return np.clip(run / 6, -36, 36)


def _centres() -> dict[str, tuple[float, float]]:
    """Anneal toward short edges that lead downward and pass behind no box. The seed is fixed, so the picture is too."""
    rng, rows = np.random.default_rng(0), _rows()
    ids, height = list(rows), max(rows.values()) + 2
    cell = np.array(
        [rows[id] * _COLUMNS + sum(rows[other] == rows[id] for other in ids[:i]) for i, id in enumerate(ids)]
    )
    used, user = np.array([(ids.index(a), ids.index(b)) for a, b in _EDGES]).T[:, :, None]

    def places(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (cell % _COLUMNS + 0.5) * _WIDTH / _COLUMNS, 24 + cell // _COLUMNS * _ROW

    def cost(cell: np.ndarray) -> float:
        x, y = places(cell)
        run, rise = x[user] - x[used], y[user] - y[used]
        if rise.min() <= 0:
            return np.inf
        slope = (run - 2 * _lean(run)) / (rise - _BOX_HEIGHT)
        miss = np.abs(x[used] + _lean(run) + slope * (y - y[used] - _BOX_HEIGHT / 2) - x)
        hidden = (y > y[used]) & (y < y[user]) & (miss < (_BOX_WIDTH + np.abs(slope) * _BOX_HEIGHT) / 2 + 2)
        return float(np.hypot(run, rise).sum() / _ROW + 8 * hidden.sum())

    current = cost(cell)
    for temperature in np.geomspace(3.0, 0.1, 30_000):
        old = cell[rng.integers(len(ids))]
        new = (old + rng.integers(-2 * _COLUMNS, 2 * _COLUMNS + 1)) % (height * _COLUMNS)
        moved = np.where(cell == old, new, np.where(cell == new, old, cell))
        if (trial := cost(moved)) <= current + temperature * rng.exponential():
            cell, current = moved, trial
    return dict(zip(ids, zip(*places(cell - cell.min() // _COLUMNS * _COLUMNS), strict=True), strict=True))


def proof_map(record: Json) -> str:
    centres = _centres()
    parts = [_ARROW_TIP]
    for used, user in _EDGES:
        (x1, y1), (x2, y2) = centres[used], centres[user]
        lean = _lean(x2 - x1)
        ends = f'x1="{x1 + lean:.0f}" y1="{y1 + _BOX_HEIGHT / 2}" x2="{x2 - lean:.0f}" y2="{y2 - _BOX_HEIGHT / 2}"'
        parts.append(f'<line {ends} marker-end="url(#tip)"/>')
    for result in _PAPER:
        (x, y), entry, kind = centres[result.id], record["results"][result.id], result.label.split()[0]
        mark, title = (
            "✗" if entry["verdict"] != "holds" else "✓*" if result.is_variant else "✓",
            f"{result.label}: {result.title} ({result.worded(entry['verdict'])})",
        )
        parts.append(
            f'<a href="{entry["page"]}.html#{result.id}" class="{kind.lower()}"><title>{html.escape(title)}</title>'
            f'<rect x="{x - _BOX_WIDTH / 2}" y="{y - _BOX_HEIGHT / 2}" '
            f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="8"/>'
            f'<text x="{x}" y="{y + 6}">{_SHORT[kind]} {result.number} {mark}</text></a>'
        )
    height, label = (
        24 + max(y for _, y in centres.values()),
        "Graph of the paper's results; the table below says the same.",
    )
    return (
        f'<div><svg class="proof-map" viewBox="0 0 {_WIDTH} {height}" aria-label="{label}">{"".join(parts)}</svg></div>'
    )
