"""Graph files with a structure of their own: matrices, XML, GML, Pajek and JSON."""

import io
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

from scipy import sparse

from grub.errors import InputError, TooLargeError
from grub.graph import Graph
from grub.io import names
from grub.io.files import BadRow, quoted

MAX_NODES = 20_000_000  # for files that state a size, where a few bytes could ask for any number

Edge = tuple[int, int, Mapping[str, Any]]


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """Report a library's failure to parse as one line. They raise nearly every kind of error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, OSError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"this is not valid {kind} ({type(error).__name__}: {reason})") from None


def _numbered(count: int, first: int) -> list[str]:
    if count > MAX_NODES:
        raise TooLargeError(f"the file declares {count:,} nodes, and the limit is {MAX_NODES:,}")
    return [str(node) for node in range(first, first + count)]


def _from_matrix(matrix: sparse.coo_array, first: int, weight: str | bool) -> Graph:
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(f"an adjacency matrix must be square, not {rows} by {columns}")
    names.find_weight(["weight"], lambda _: True, weight)
    values = matrix.data != 0 if weight is False else matrix.data
    return Graph(_numbered(rows, first), matrix.row, matrix.col, values)


def parse_matrix_market(text: str, weight: str | bool) -> Graph:
    from scipy.io import mminfo, mmread

    text = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", text, flags=re.IGNORECASE) + "\n"
    with _parsing("Matrix Market"):
        rows, _, entries, layout, field, _ = mminfo(io.StringIO(text))
    if entries > 2 * len(text) + rows:
        raise InputError(f"the file declares {entries:,} entries and is too short to hold them")
    # SciPy reads a number up to the first character that does not fit, so that 2,5 becomes 2.
    value = {"pattern": "", "integer": r"[+-]?\d+", "real": names.NUMBER.replace(",", "")}
    if field not in value:
        raise InputError(f"the entries are {field}, and weights must be real numbers")
    entry = (r"\d+[ \t]+\d+[ \t]*" if layout == "coordinate" else "") + value[field]
    odd = re.compile(rf"(?m)^(?![ \t]*({entry}|%.*)?[ \t]*$).*")
    size = re.search(r"(?m)^[ \t]*\d.*", text)
    if size and (found := odd.search(text, size.end())):
        raise BadRow(
            text.count("\n", 0, found.start()) + 1,
            f"{quoted(found[0])} is not an entry of a {field} matrix, which the first line "
            "declares; correct one or the other",
        )
    with _parsing("Matrix Market"):
        return _from_matrix(sparse.coo_array(mmread(io.StringIO(text))), 1, weight)


def read_npz(file: IO[bytes], weight: str | bool) -> Graph:
    with _parsing("output of scipy.sparse.save_npz"):
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        entries = sparse.coo_array(matrix)
        entries.sum_duplicates()
        return _from_matrix(entries, 0, weight)


def _from_edges(labels: Sequence[str], edges: Sequence[Edge], weight: str | bool) -> Graph:
    """Build a graph from edges with attributes. An edge that lacks the weight has weight 1."""
    attributes = list(dict.fromkeys(name for *_, data in edges for name in data))

    def is_numeric(at: int) -> bool:
        return any(names.is_number(str(data.get(attributes[at]))) for *_, data in edges)

    found = names.find_weight(attributes, is_numeric, weight)
    weights = []
    for u, v, data in edges:
        value = 1 if found is None else data.get(attributes[found], 1)
        try:
            weights.append(float(value))
        except (TypeError, ValueError):
            raise InputError(
                f"the edge {quoted(labels[u])} – {quoted(labels[v])} has the weight "
                f"{quoted(value)}; write a number like 1234.5"
            ) from None
    return Graph(labels, [edge[0] for edge in edges], [edge[1] for edge in edges], weights)


def _from_networkx(graph: Any, weight: str | bool, labels: Sequence[Any] | None = None) -> Graph:
    position = {node: at for at, node in enumerate(graph)}
    defaults = graph.graph.get("edge_default")  # in GEXF, this is the edges' direction
    defaults = defaults if isinstance(defaults, dict) else {}
    edges = [(position[u], position[v], defaults | data) for u, v, data in graph.edges(data=True)]
    return _from_edges([str(label) for label in labels or graph], edges, weight)


def read_graphml(file: IO[bytes], weight: str | bool) -> Graph:
    import networkx as nx

    with _parsing("GraphML"):
        return _from_networkx(nx.read_graphml(file, force_multigraph=True), weight)


def read_gexf(file: IO[bytes], weight: str | bool) -> Graph:
    import networkx as nx

    with _parsing("GEXF"):
        return _from_networkx(nx.read_gexf(file), weight)


def parse_gml(text: str, weight: str | bool) -> Graph:
    import networkx as nx

    # networkx refuses a repeated edge unless the graph says that it has some.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # It reads 1e-05, as igraph writes it, as 1 and an attribute e. Quoted text is left alone.
    text = re.sub(
        r'"[^"]*"|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d)', lambda m: m[1] + "." if m[1] else m[0], text
    )
    text = re.sub(r"(\slabel\s+)(0\d+)(?=[\s\]])", r'\1"\2"', text)  # or 007 would become 7
    with _parsing("GML"):
        graph = nx.parse_gml(text, label="id")
        labels = [label for _, label in graph.nodes(data="label")]
        return _from_networkx(graph, weight, labels if _are_labels(labels) else None)


def parse_networkx_edge_list(text: str, weight: str | bool) -> Graph:
    """Read lines such as `a b {'weight': 2}`, which `networkx.write_edgelist` writes."""
    import networkx as nx

    text = re.sub(r": np\.(?:float|u?int)\d+\(([^()]*)\)", r": \1", text)  # NumPy's own spelling
    lines = [line for line in text.split("\n") if not line.startswith("# ")]
    with _parsing("output of networkx.write_edgelist"):
        graph = nx.parse_edgelist(lines, comments=None, create_using=nx.MultiGraph)
        return _from_networkx(graph, weight)


def _are_labels(values: Sequence[Any]) -> bool:
    return None not in values and len(set(map(str, values))) == len(values)


def parse_node_link(text: str, weight: str | bool) -> Graph:
    with _parsing("JSON"):
        document = json.loads(text)
    with _parsing("node-link JSON, which has 'nodes' and either 'links' or 'edges'"):
        links = document["links"] if "links" in document else document["edges"]
        nodes = [node if isinstance(node, dict) else {"id": node} for node in document["nodes"]]
        ends = [link[end] for link in links for end in ("source", "target")]
        ends = [end.get("id", end.get("index")) if isinstance(end, dict) else end for end in ends]
    field = "id" if any("id" in node for node in nodes) else "name"
    given = [node.get(field) for node in nodes]
    if field == "id" and not _are_labels(given):
        raise InputError("every node needs an 'id' of its own")
    labels = [str(label) for label in (given if _are_labels(given) else range(len(nodes)))]
    position = {label: at for at, label in enumerate(labels)}
    # D3 gives an edge's ends as positions in the list of nodes.
    if all(isinstance(end, int) for end in ends) and (
        field == "name" or not any(str(end) in position for end in ends)
    ):
        position = {str(at): at for at in range(len(nodes))}
    for at, end in enumerate(ends):
        if str(end) not in position:
            raise InputError(f"link {at // 2 + 1} names {quoted(end)}, which is not among 'nodes'")
    edges = [
        (position[str(u)], position[str(v)], _link_attributes(link))
        for u, v, link in zip(ends[::2], ends[1::2], links, strict=True)
    ]
    return _from_edges(labels, edges, weight)


def _link_attributes(link: dict[str, Any]) -> dict[str, Any]:
    """Return a link's attributes, with those that it nests under `data` or the like."""
    nested = [link.get(key) for key in ("data", "attributes", "metadata", "properties")]
    layers = [*(layer for layer in nested if isinstance(layer, dict)), link]
    return {k: v for layer in layers for k, v in layer.items() if k not in ("source", "target")}


def parse_pajek(text: str, weight: str | bool) -> Graph:
    """Read Pajek.

    networkx's reader drops a weight that it cannot parse, takes `*Edgeslist` for weighted edges
    and needs every vertex to be listed, so this one format is parsed here.
    """
    labels: list[str] = []
    edges: list[Edge] = []
    section, matrix_row = "", 0

    def position(word: str) -> int:
        if not (word.isdecimal() and 1 <= int(word) <= len(labels)):
            raise BadRow(row, f"{quoted(word)} is not a vertex; they run from 1 to {len(labels)}")
        return int(word) - 1

    def weighted(word: str) -> dict[str, float]:
        if "," in word or not names.is_number(word):
            raise BadRow(row, f"the weight is {quoted(word)}; write a number like 1234.5")
        return {"weight": float(word)}

    for row, line in enumerate(text.split("\n"), start=1):
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]
        if not words or words[0].startswith("%"):
            continue
        if words[0].startswith("*"):
            section, matrix_row = words[0].lower(), 0
            if section == "*vertices":
                if labels:
                    break  # a project file goes on with partitions and vectors
                if len(words) < 2 or not words[1].isdecimal():
                    raise BadRow(row, "*Vertices must be followed by their number")
                labels = _numbered(int(words[1]), 1)
        elif section == "*vertices":
            labels[position(words[0])] = words[:2][-1]
        elif section in ("*edges", "*arcs") and len(words) > 1:
            data = weighted(words[2]) if len(words) > 2 and words[2] not in ("c", "l") else {}
            edges.append((position(words[0]), position(words[1]), data))
        elif section in ("*edgeslist", "*arcslist"):
            edges += [(position(words[0]), position(word), {}) for word in words[1:]]
        elif section == "*matrix" and matrix_row < len(words) == len(labels):
            edges += [
                (matrix_row, at, weighted(word))
                for at, word in enumerate(words)
                if not re.fullmatch(r"0(\.0*)?", word)
            ]
            matrix_row += 1
        else:
            raise BadRow(row, f"{quoted(line)} is not valid Pajek here; correct or remove it")
    return _from_edges(labels, edges, weight)
