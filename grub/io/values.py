"""Tables of numbers by arm: means, measurements and features."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from grub.errors import InputError
from grub.graph import Graph, as_graph
from grub.io import names
from grub.io.files import FilePath, naming, quoted, read_text
from grub.io.graphs import read_graph_with_rows

if TYPE_CHECKING:
    import pandas as pd

    from grub.io.table import Table

_SUMMARY = "(grand|sub)?totals?|sum|average|mean"
_BITS = "[01]{8,}"


def read_means(path: FilePath) -> dict[str, float]:
    """Read a table `node,mean`, and return each arm's mean by label, in the file's order."""
    with naming(path):
        return _means(path, ())


def read_problem(
    graph: FilePath | Any, means: FilePath, *, weight: str | bool = True
) -> tuple[Graph, np.ndarray]:
    """Return a graph and its arms' means, both in the order of the means file.

    The means file lists every arm, so it may add arms that have no edges.

    Args:
        graph: A file that `read_graph` reads, or a graph.
        means: A table `node,mean`.
        weight: See `read_graph`.
    """
    is_file = isinstance(graph, str | os.PathLike)
    known, rows = read_graph_with_rows(graph, weight) if is_file else (as_graph(graph), None)
    identities = [names.identity(node) for node in known.nodes]
    with naming(means):
        by_label = _means(means, set(identities))
    position = {names.identity(label): at for at, label in enumerate(by_label)}
    nodes: list[Hashable] = list(by_label)
    for at, (node, identity) in enumerate(zip(known.nodes, identities, strict=True)):
        if identity not in position:
            place = f"{graph}{'' if rows is None else f', row {rows[at]}'}: " if is_file else ""
            hint = _nearest(identity, position.keys() - set(identities))
            raise InputError(
                f"{place}the node {quoted(node)} has no mean in {means}{hint}; add a row for it"
            )
        nodes[position[identity]] = node
    moved = np.array([position[identity] for identity in identities])
    sources, targets, weights = known.edges()
    return Graph(nodes, moved[sources], moved[targets], weights), np.array([*by_label.values()])


def read_measurements(path: FilePath, graph: Any) -> dict[Hashable, list[float]]:
    """Read a table `arm,reward` with a row for each pull. It may be empty.

    Returns each measured arm's rewards, with the arms in the order of `graph.nodes`.
    """
    nodes = as_graph(graph).nodes
    position = {names.identity(node): at for at, node in enumerate(nodes)}
    rewards: dict[int, list[float]] = {}
    with naming(path):
        table, labels, values = _labelled_numbers(path, "reward", names.REWARD, position)
        for at, (label, value) in enumerate(zip(labels, values, strict=True)):
            if (arm := position.get(names.identity(label))) is None:
                raise table.error(
                    at,
                    f"{quoted(label)} is not an arm of the graph{_nearest(label, position)}; "
                    "correct the label or remove the row",
                )
            rewards.setdefault(arm, []).append(value)
    return {nodes[arm]: rewards[arm] for arm in sorted(rewards)}


def read_features(path: FilePath) -> pd.DataFrame:
    """Read a table with a row for each arm: its label, then numbers that describe it."""
    import pandas as pd

    with naming(path):
        header, table = _feature_header(_read_table(path))
        table = table.body(len(header))
        arm, columns = feature_columns(header)
        labels = table.labels(arm or 0).to_pylist()
        if arm is None and all(map(names.is_number, labels)) and "." in "".join(labels):
            raise InputError(
                "the first column looks like a feature; "
                "put the arms' labels in a column named 'node'"
            )
        _check_one_row_each(table, labels, ())
        columns = [at for at in columns if at != (arm or 0)]
        if not columns or not labels:
            raise InputError("the table holds no features")
        top = table[:1]
        for at, cell in zip(columns, top.columns(*columns).to_pylist(), strict=True):
            if names.is_name(cell) and not table.is_numeric(at):
                raise top.error(
                    0,
                    f"the feature {quoted(header[at])} is {quoted(cell)}; "
                    "remove the column, or turn it into columns of 0 and 1",
                )
            if re.fullmatch(_BITS, cell) and table.all_fit(at, f"[01]{{{len(cell)}}}"):
                raise top.error(
                    0,
                    f"the feature {quoted(header[at])} is a string of bits; "
                    "give each bit a column of its own",
                )
        values = table.numbers(columns, [f"the feature {quoted(header[at])}" for at in columns])
    index = pd.Index(labels, name="arm")
    return pd.DataFrame(values, index, [header[at] for at in columns], copy=True)


def _feature_header(table: Table) -> tuple[list[str], Table]:
    """Return the columns' names and the rows below them."""

    def is_header(row: list[str]) -> bool:
        return len(row) > 1 and names.is_name(row[-1]) and bool(names.matching(row, *names.ARM))

    if len(table):
        table = table.from_header(is_header)
    if len(table) < 2 or table.widths[0] < 2:
        raise InputError("expected a header such as 'node,x1,x2', and a row for each arm")
    first, rest = table.row(0), table[1:]
    if names.matching(first[:1], "", *names.ARM):
        return first, rest
    if any(map(names.is_name, first[1:])) and not any(map(names.is_number, first)):
        return first, rest
    if header := table.commented_header(is_header):
        return header, table
    if not names.counts_columns(first) and names.resembles(first[0], rest.columns(0).to_pylist()):
        return [f"column {at + 1}" for at in range(len(first))], table
    raise table.refusal(0, "may be a header or an arm; start with a header such as 'node,x1,x2'")


def feature_columns(header: list[str]) -> tuple[int | None, list[int]]:
    """Return the column that is named as the labels, if any, and the columns of features."""
    arm = names.find(header, "arms' labels", *names.ARM)
    for at in names.matching(header, "truemeans?|rewards?" + "|means?" * (len(header) == 2)):
        raise InputError(f"{quoted(header[at])} is an outcome, not a feature; remove the column")
    skipped = {arm, *names.matching(header, "|".join([names.DESCRIPTION, *names.ARM]))}
    return arm, [at for at in range(len(header)) if at not in skipped]


def _read_table(path: FilePath) -> Table:
    from grub.io.table import Table  # pyarrow is slow to load, and `import grub` needs none of it

    return Table.parse(read_text(path))


def _means(path: FilePath, arms: Collection[str]) -> dict[str, float]:
    table, labels, values = _labelled_numbers(path, "mean", names.MEAN, arms)
    if not labels:
        raise InputError("the file lists no means; it needs a row 'node,mean' for each arm")
    _check_one_row_each(table, labels, arms)
    return dict(zip(labels, values, strict=True))


def _labelled_numbers(
    path: FilePath, what: str, patterns: tuple[str, ...], arms: Collection[str]
) -> tuple[Table, list[str], list[float]]:
    """Read a column of labels and a column of numbers, whose name fits one of `patterns`."""

    def is_header(row: list[str]) -> bool:
        return bool(names.matching(row, *names.ARM) and names.matching(row, *patterns))

    table = _read_table(path)
    if not len(table):
        return table, [], []
    if any(names.identity(cell) in arms for cell in table.row(0)):
        table = table.with_header_first(is_header)  # sorting a whole file moves its header
    table = table.from_header(is_header)
    first, rest = table.row(0), table[1:]
    if first == ["", "0"]:  # a pandas Series with no name
        header, table = ["arm", what], rest
    elif is_header(first) or (
        len(first) > 1
        and all(map(names.is_name, first[1:]))
        and names.identity(first[0]) not in arms
        and not names.resembles(first[0], arms or rest.columns(0).to_pylist())
    ):
        header, table = first, rest
    elif commented := table.commented_header(is_header):
        header = commented
    elif len(first) > 2:
        raise table.refusal(
            0,
            f"has {len(first)} cells and no column names; put a header with 'arm' and '{what}' "
            "in the first row, and write numbers like 1234.5",
        )
    else:
        header = ["", ""]
        needed = what == "mean" and "0" in arms  # a second mean for that arm is refused anyway
        if names.counts_columns(first) and not needed and not _like_arm_0(rest):
            raise table.refusal(
                0,
                "may be pandas' column numbers or an arm; "
                f"put the header 'arm,{what}' in its place, or above it",
            )
    arm, value = _label_and_number_columns(header, what, patterns)
    table = table.body(len(header))
    values = table.numbers([value], [f"the {what}"])[:, 0]
    labels = table.labels(arm).to_pylist()
    if not names.matching(header, *names.ARM) and table.holds_decimals(arm) and not arms:
        raise table.refusal(
            0, f"has decimals, not labels, in column {arm + 1}; name the columns 'arm' and '{what}'"
        )
    return table, labels, values.tolist()


def _like_arm_0(rest: Table) -> bool:
    """Whether the rows below `0,1` are like it. pandas writes a whole float as 1.0."""
    values = rest.columns(1).to_pylist()
    whole = any(re.fullmatch(names.WHOLE, value) for value in values)
    return not values or (whole and rest.all_fit(0, names.WHOLE))


def _label_and_number_columns(
    header: list[str], what: str, patterns: tuple[str, ...]
) -> tuple[int, int]:
    arm = names.find(header, "arms' labels", *names.ARM)
    value = names.find(header, what, *patterns)
    left = [at for at in range(len(header)) if at not in (arm, value)]
    if len(header) == 2:
        if arm is None and not names.matching([header[left[0]]], names.NO_LABELS):
            arm = left.pop(0)
        value = left.pop(0) if value is None else value
    if arm is None or value is None:
        raise InputError(
            f"the header {quoted(' | '.join(header))} needs a column 'arm' and a column '{what}'"
        )
    for at in names.matching(header, names.SEVERAL_PULLS) if what == "reward" else ():
        if at not in (arm, value):
            raise InputError(
                f"the column {quoted(header[at])} suggests several measurements in a row; "
                "give each its own row, or rename the column if it means something else"
            )
    return arm, value


def _check_one_row_each(table: Table, labels: list[str], arms: Collection[str]) -> None:
    seen: dict[str, int] = {}
    for at, label in enumerate(labels):
        if (first := seen.setdefault(names.identity(label), at)) != at:
            raise table.error(
                at, f"{quoted(label)} is also in row {table.rows[first]}; keep one row for each arm"
            )
    if labels and names.matching(labels[-1:], _SUMMARY) and labels[-1] not in arms:
        raise table.error(
            -1,
            f"{quoted(labels[-1])} looks like a summary; remove it or, if it is an arm, move it up",
        )


def _nearest(label: str, labels: Collection[str]) -> str:
    """Return a hint that names the label probably meant, if there is one."""

    def loose(text: str) -> str:
        return text.casefold().removesuffix(".0").lstrip("0")

    close = sorted(other for other in labels if loose(other) == loose(label))
    if not close and len(labels) <= 10_000:
        close = difflib.get_close_matches(label, labels, n=1, cutoff=0.8)
    return f" (the nearest label is {quoted(close[0])})" if close else ""
