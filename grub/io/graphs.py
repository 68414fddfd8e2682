"""One entry point for every graph format."""

import re

import numpy as np

from grub.graph import Graph
from grub.io import formats
from grub.io.files import FilePath, extension, naming, open_file, read_text

_BINARY = {".npz": formats.read_npz, ".graphml": formats.read_graphml, ".gexf": formats.read_gexf}
_TEXT = {
    ".mtx": formats.parse_matrix_market,
    ".gml": formats.parse_gml,
    ".json": formats.parse_node_link,
}
_OPENINGS = {
    ".mtx": r"%+matrixmarket",
    ".graphml": r"(?=<)[\s\S]*<graphml",
    ".gexf": r"(?=<)[\s\S]*<gexf",
    ".gml": r"((#|creator |version ).*\s+)*graph\s*\[",
    ".json": r'\{\s*"',
}


def read_graph(path: FilePath, *, weight: str | bool = True) -> Graph:
    """Read a graph whose nodes are labelled by text, as typed in the file.

    The file is an edge list (CSV, TSV, SNAP, KONECT, Gephi), Matrix Market, SciPy `.npz`,
    GraphML, GML, GEXF, Pajek or node-link JSON, and may end in `.gz`, `.bz2` or `.xz`.
    Direction is ignored, a repeated pair keeps its largest weight, and self loops are dropped.

    Args:
        path: The file.
        weight: The column or attribute that holds the similarities, True to find it by its
            name, or False to give every edge the weight 1.
    """
    return read_graph_with_rows(path, weight)[0]


def read_graph_with_rows(path: FilePath, weight: str | bool) -> tuple[Graph, np.ndarray | None]:
    """Return the graph and, for an edge list, the row in which each node first appears."""
    from grub.io.edge_list import parse_edge_list  # here, so that `import grub` skips pyarrow

    with naming(path):
        kind, text = extension(path), ""
        if kind not in _BINARY:
            text = read_text(path)
            opening = text[:20_000].lstrip().lower()
            kind = next((k for k, start in _OPENINGS.items() if re.match(start, opening)), kind)
        if kind in _BINARY:
            with open_file(path) as file:
                return _BINARY[kind](file, weight), None
        if kind in _TEXT:
            return _TEXT[kind](text, weight), None
        if re.match(r"(%.*\n\s*)*\*(network|vertices)", opening):
            return formats.parse_pajek(text, weight), None
        if re.match(r"(#.*\n\s*)*\S+[ \t]\S+[ \t]\{('.*)?\}", opening):
            return formats.parse_networkx_edge_list(text, weight), None
        return parse_edge_list(text, weight)
