"""Edge lists: CSV, TSV, SNAP, KONECT and Gephi."""

import re
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grub.errors import InputError
from grub.graph import Graph
from grub.io import names
from grub.io.files import quoted
from grub.io.table import Table, fits

_ADD_HEADER = "put a header such as 'source,target' or 'source,target,weight' in the first row"
_REPLACE_OR_ADD = "put a header such as 'source,target' in its place, or above it"
_SAMPLE = 1000  # rows that show how a file is ordered


def parse_edge_list(text: str, weight: str | bool) -> tuple[Graph, np.ndarray]:
    """Return the graph, and the row in which each node first appears."""
    table = Table.parse(text)
    header: list[str] | None = None
    if len(table):
        _refuse_matrix(table)
        header, table = _split_header(table.from_header(_names_both_ends))
    declared = header is not None and _names_both_ends(header)
    if header is None and len(table):
        header = _implied_header(table, weight)
    if header is None or not len(table := table.body(len(header))):
        raise InputError("the file lists no edges")
    ends = _end_columns(header)
    for end in () if declared else ends:
        if table.holds_decimals(end):
            raise table.refusal(0, f"has decimals, not labels, in column {end + 1}; {_ADD_HEADER}")
    others = [at for at in range(len(header)) if at not in ends]
    found = names.find_weight(
        [header[at] for at in others], lambda at: table.is_numeric(others[at]), weight
    )
    nodes, positions = _encode(table.labels(*ends))
    _check_labels(table, ends, header, nodes, positions)
    weights = None if found is None else _weights(table, others[found])
    # Nodes are numbered as they appear, so the running maximum rises at each new one.
    first = np.searchsorted(np.maximum.accumulate(positions), np.arange(len(nodes)))
    return Graph(nodes, positions[::2], positions[1::2], weights), table.rows[first // 2]


def _refuse_matrix(table: Table) -> None:
    """Refuse a square, symmetric table of numbers, with or without labels around it."""
    for top, left in ((0, 0), (1, 0), (1, 1)):
        size = len(table) - top
        if size < 3 or (table.widths[top:] != size + left).any():
            continue
        corner = table[top:][:20]
        cells = corner.columns(*range(left, left + len(corner)))
        square = cells.to_numpy(zero_copy_only=False).reshape(len(corner), -1)
        even = (square == square.T).all() and len(set(square.diagonal())) == 1
        if even and fits(cells, names.NUMBER).all():
            raise InputError(
                "this is an adjacency matrix, not a list of edges; save it with "
                "scipy.io.mmwrite, or pass the array to grub.as_graph"
            )


def _names_both_ends(row: list[str]) -> bool:
    return bool(names.matching(row, names.SOURCE) and names.matching(row, names.TARGET))


def _pairs(header: list[str]) -> list[tuple[int, int]]:
    """Return the columns with names such as `id_1` and `id_2`, or `drug_a` and `drug_b`."""
    keys = [names.key(name) for name in header[:20]]
    return [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(keys), 2)
        if a[:-1] == b[:-1] and {a[-1:], b[-1:]} in map(set, ["12", "ab", "ij", "uv"])
    ]


def _split_header(table: Table) -> tuple[list[str] | None, Table]:
    """Return the columns' names, if the file gives them, and the rows below."""
    first = table.row(0)
    if _names_both_ends(first):
        return first, table[1:]
    if len(first) < 2:
        raise table.refusal(0, f"is not two labels; remove it, or {_ADD_HEADER}")
    if first == ["", "0", "1"]:  # pandas' index and two unnamed columns
        return ["", "source", "target"], table[1:]
    if _starts_with_header(table):
        return first, table[1:]
    if first[0].startswith(("#", "%")):
        fix = f"put a space after the {first[0][0]}, or {_ADD_HEADER}"
        raise table.refusal(0, f"may be a comment or an edge; {fix}")
    return table.commented_header(_names_columns), table


def _names_columns(row: list[str]) -> bool:
    return bool(_names_both_ends(row) or _pairs(row) or names.matching(row[2:], *names.WEIGHT))


def _starts_with_header(table: Table) -> bool:
    """Judge a first row whose words are not the usual ones, by how it differs from the rest."""
    first, rest = table.row(0), table[1:]
    if names.counts_columns(first) and not _opens_with_edge_0_1(table[:_SAMPLE]):
        raise table.refusal(0, f"may be pandas' column numbers or an edge; {_REPLACE_OR_ADD}")
    if not all(names.is_name(cell) for cell in first if cell):
        return False
    if any(rest.is_numeric(at) for at in range(2, min(len(first), 20))):
        return True
    columns = [pc.unique(rest.columns(at)) for at in (0, 1)]
    below = pa.concat_arrays(columns).to_pylist()
    if set(first[:2]) & set(below):
        return False
    conventional = first in (["u", "v"], ["i", "j"])
    if not conventional and all(names.resembles(label, below) for label in first[:2]):
        return False
    if _pairs(first) and len(names.matching(first, names.PAIRED)) == 2:
        return True
    if not below:
        return False
    if any(fits(column, names.NUMBER).all() for column in columns):
        return True
    raise table.refusal(0, f"may be a header or an edge; {_ADD_HEADER}")


def _opens_with_edge_0_1(table: Table) -> bool:
    """Whether a first row `0,1` stands where that edge would: atop rows in numerical order."""
    if table.rows[0] > 1 or table.spaced or len(table) == 1:  # pandas writes none of these
        return True
    ends = table.columns(0, 1)
    if table.widths[0] > 2 or not fits(ends, r"\d{1,18}").all():
        return False
    pairs = ends.cast(pa.int64()).to_numpy().reshape(-1, 2)
    repeated = (pairs[1:].sum(axis=1) == 1).any()  # then both readings give one graph
    return bool(repeated or (np.diff(pairs, axis=0) >= 0).all(axis=0).any())


def _starts_with_row_numbers(table: Table) -> bool:
    """Whether three columns of whole numbers may be an index and two ends. A path's are not."""
    if len(table) < 4 or table.row(0)[0] not in ("0", "1") or table.spaced:
        return False
    if not fits(cells := table.columns(0, 1, 2), r"\d{1,18}").all():
        return False
    steps = np.diff(cells.cast(pa.int64()).to_numpy().reshape(-1, 3), axis=0)
    return bool((steps[:, 0] == 1).all() and (steps[:-1, 1] != 1).any() and steps[:, 2].any())


def _implied_header(table: Table, weight: str | bool) -> list[str]:
    """Name the columns of a file that has no header, where there is one way to read them."""
    first = table.row(0)
    konect = re.match(r"% *(sym|asym|bip) +\w+$", table.comments[0]) if table.comments else None
    if konect and konect[1] == "bip":
        raise InputError(
            "this KONECT graph is bipartite, so one number names two nodes; give the two sides "
            f"different labels, remove the line {quoted(konect[0])}, and {_ADD_HEADER}"
        )
    width = int(table.widths.max()) if konect or weight is False else len(first)
    header = ["source", "target", "weight", *["time"] * (width - 3)][:width]
    if not konect and width == 3 and _starts_with_row_numbers(table[:_SAMPLE]):
        raise table.error(
            0,
            "the first column looks like row numbers; put the header 'row,source,target' above "
            "it to ignore it, or 'source,target,weight' to use it",
        )
    if konect or weight is False:
        return header
    if width > 3:
        raise table.refusal(0, f"has {width} cells and no column names; {_ADD_HEADER}")
    if width == 3 and weight is True:
        third = table.body(3).numbers([2], ["the weight"])[:, 0]
        dates = third.min() >= 1e7 or (third.min() >= 1900 and third.max() <= 2100)
        counter = len(third) >= 10 and (np.diff(third) == 1).all()
        if (dates or counter) and (third.min() >= 1e9 or (third == third.round()).all()):
            raise table.error(
                0,
                f"the third column ({quoted(first[2])}) looks like {'times' if dates else 'ids'}; "
                "put the header 'source,target,time' above it to ignore it, or "
                "'source,target,weight' to use it",
            )
    return header


def _end_columns(header: list[str]) -> tuple[int, int]:
    source = names.find(header, "source", "source", names.SOURCE)
    target = names.find(header, "target", "target", names.TARGET)
    if source is not None and target is not None:
        return source, target
    if len(pairs := _pairs(header)) == 1:
        return pairs[0]
    left = list(range(len(header)))
    for pattern in ("|".join([*names.WEIGHT, *names.MEAN, names.DISTANCE]), names.BOOKKEEPING):
        taken = names.matching(header, pattern)
        left = [at for at in left if at not in taken]
        if len(left) == 2:
            return left[0], left[1]
    raise InputError(
        f"the header {quoted(' | '.join(header))} does not say which columns are an edge's two "
        "ends; name them 'source' and 'target'"
    )


def _encode(labels: pa.Array) -> tuple[list[str], np.ndarray]:
    """Return the distinct labels in order of appearance, and each cell's position among them."""
    encoded = labels.dictionary_encode()
    nodes, positions = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    if pc.all(pc.string_is_ascii(encoded.dictionary)).as_py():
        return nodes, positions
    same = pa.array(map(names.identity, nodes)).dictionary_encode().indices.to_numpy()
    return [nodes[at] for at in np.unique(same, return_index=True)[1]], same[positions]


def _check_labels(
    table: Table, ends: tuple[int, int], header: list[str], nodes: list[str], positions: np.ndarray
) -> None:
    """Refuse the rows that would add arms which the file's author never meant."""
    sources, targets = positions[::2], positions[1::2]
    labels = pa.array(nodes)
    if _names_both_ends([header[at] for at in ends]):
        source, target = (fits(labels, f"(?i)\ufeff?{re.escape(header[at])}") for at in ends)
        for at in np.flatnonzero(source[sources] & target[targets])[:1]:
            raise table.refusal(at, "repeats the header; remove the row")
    whole, floating = fits(labels, r"\d+"), fits(labels, r"\d+\.0+|[\d.]+[eE]\+\d+")
    for one, other in ((sources, targets), (targets, sources)):
        if whole[one].all() and floating[other].all():
            raise table.refusal(
                0, "writes its two ends differently; write labels like 12, not 12.0"
            )
    worded = np.flatnonzero(~whole[sources] | ~whole[targets])
    if len(table) > 3 and 0 < len(worded) < len(table) / 2:
        at = worded[0]
        if (whole | fits(labels, names.MISSING)).all():
            raise table.refusal(at, "has a missing value among numbered nodes; remove the row")
        if len(worded) == 1 and not whole[sources[at]] and not whole[targets[at]]:
            raise table.refusal(at, "has words where every other row has numbers; remove the row")
    if len(table) > 10 and nodes[targets[0]] == str(len(table) - 1):
        n_nodes = np.count_nonzero(np.bincount(positions[2:]))
        if nodes[sources[0]] == str(n_nodes):
            raise table.refusal(
                0, "looks like counts of nodes and edges; remove it or move it down"
            )


def _weights(table: Table, column: int) -> np.ndarray:
    weights = table.numbers([column], ["the weight"])[:, 0]
    for at in np.flatnonzero(weights < 0)[:1]:
        raise table.error(
            at,
            f"the weight {table.row(at)[column]} is negative; weights are similarities, "
            "so remove such edges or rescale them",
        )
    return weights
