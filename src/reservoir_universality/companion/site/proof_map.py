"""The graph of which result uses which, laid out by Graphviz, as an SVG whose boxes link to the statements."""

import html
from collections.abc import Mapping

from pygraphviz import AGraph

from ..checks import Json
from ..results import RESULTS, result_of

_WIDTH, _HEIGHT = 108, 32  # Of a box, in points.
_SHORT = {"Proposition": "Prop.", "Corollary": "Cor.", "Theorem": "Thm", "Section": "§", "Lemma": "Lem."}
_ARROW_TIP = (
    '<marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
    '<path d="M0 0L8 4L0 8z"/></marker>'
)


def proof_map(record: Json, addresses: Mapping[str, str]) -> str:
    """`addresses` has each page's, by its name."""
    entries = {id: entry for id, entry in record["results"].items() if result_of(id).from_paper}
    graph = AGraph(directed=True, nodesep=0.12, ranksep=0.45, rankdir="BT")  # Its y points up, and an SVG's down.
    graph.add_nodes_from(entries, label="", shape="box", fixedsize=True, width=_WIDTH / 72, height=_HEIGHT / 72)
    graph.add_edges_from([(used, id) for id in entries for used in RESULTS[id].uses if used in entries], dir="none")
    graph.layout("dot")
    parts = [_ARROW_TIP]
    for edge in graph.edges():
        parts.append(f'<path d="M{edge.attr["pos"].replace(" ", "C", 1)}" marker-end="url(#tip)"/>')
    for id, entry in entries.items():
        (x, y), result = map(float, graph.get_node(id).attr["pos"].split(",")), RESULTS[id]
        kind, title = result.label.split()[0], f"{result.label}: {result.title} ({result.worded(entry['verdict'])})"
        mark = "✗" if entry["verdict"] != "holds" else "✓*" if result.is_variant else "✓"
        parts.append(
            f'<a href="{addresses[entry["page"]]}#{id}" class="{kind.lower()}"><title>{html.escape(title)}</title>'
            f'<rect x="{x - _WIDTH / 2}" y="{y - _HEIGHT / 2}" width="{_WIDTH}" height="{_HEIGHT}" rx="8"/>'
            f'<text x="{x}" y="{y + 6}">{_SHORT[kind]} {result.number} {mark}</text></a>'
        )
    width, height = (float(size) + 8 for size in graph.graph_attr["bb"].split(",")[2:])
    label, view = "Graph of the paper's results; the table below says the same.", f"-4 -4 {width} {height}"
    return f'<div><svg class="proof-map" viewBox="{view}" aria-label="{label}">{"".join(parts)}</svg></div>'
