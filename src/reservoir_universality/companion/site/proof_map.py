"""The graph of which result uses which, as an SVG whose nodes link to the statements."""

import html
from functools import cache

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


def _columns(rows: dict[str, int]) -> dict[str, int]:
    """Anneal toward short edges that pass behind no box. The seed is fixed, so the picture is too."""
    rng, ids = np.random.default_rng(0), list(rows)
    cells = {(rows[id], sum(rows[other] == rows[id] for other in ids[:i])): id for i, id in enumerate(ids)}

    def cost() -> float:
        column, total = {id: place[1] for place, id in cells.items()}, 0.0
        for a, b in _EDGES:
            rise, run = rows[b] - rows[a], column[b] - column[a]
            total += run**2 + 12 * sum(
                (rows[a] + k, round(column[a] + run * k / rise)) in cells for k in range(1, rise)
            )
        return total

    current = cost()
    for temperature in np.geomspace(6.0, 0.1, 4000):
        row, (i, j) = int(rng.integers(max(rows.values()) + 1)), rng.integers(_COLUMNS, size=2).tolist()
        before, swap = cells, {(row, i): (row, j), (row, j): (row, i)}
        cells = {swap.get(place, place): id for place, id in cells.items()}
        if (trial := cost()) <= current + temperature * rng.exponential():
            current = trial
        else:
            cells = before
    return {id: place[1] for place, id in cells.items()}


def proof_map(record: Json) -> str:
    rows = _rows()
    centres = {id: ((column + 0.5) * _WIDTH / _COLUMNS, 24 + rows[id] * _ROW) for id, column in _columns(rows).items()}
    parts = [_ARROW_TIP]
    for used, user in _EDGES:
        (x1, y1), (x2, y2) = centres[used], centres[user]
        lean = np.clip((x2 - x1) / 5, -40, 40)
        ends = f'x1="{x1 + lean:.0f}" y1="{y1 + _BOX_HEIGHT / 2}" x2="{x2 - lean:.0f}" y2="{y2 - _BOX_HEIGHT / 2}"'
        parts.append(f'<line {ends} marker-end="url(#tip)"/>')
    for result in _PAPER:
        (x, y), entry, kind = centres[result.id], record["results"][result.id], result.label.split()[0]
        mark, title = (
            "✓" if entry["verdict"] == "holds" else "✗",
            f"{result.label}: {result.title} ({entry['verdict']})",
        )
        parts.append(
            f'<a href="{entry["page"]}.html#{result.id}" class="{kind.lower()}"><title>{html.escape(title)}</title>'
            f'<rect x="{x - _BOX_WIDTH / 2}" y="{y - _BOX_HEIGHT / 2}" '
            f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="8"/>'
            f'<text x="{x}" y="{y + 6}">{_SHORT[kind]} {result.number} {mark}</text></a>'
        )
    height, label = 48 + max(rows.values()) * _ROW, "Graph of the paper's results; the table below says the same."
    return (
        f'<div><svg class="proof-map" viewBox="0 0 {_WIDTH} {height}" aria-label="{label}">{"".join(parts)}</svg></div>'
    )
