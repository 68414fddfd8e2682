"""trials.parquet: a row for each trial, with its config's keys and its results."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from grub.errors import InputError
from sweeps.journal import SCHEMA, JournalReader
from sweeps.keys import Config

FORMAT = 1
TRIALS = "trials.parquet"
MANIFEST = "sweep.json"
CONFIG = "config.yaml"
RESULT_FILES = (TRIALS, "summary.csv", "report.html", "figures")
_FORMAT_KEY = b"grub.format"
_ROWS_AT_ONCE = 20_000


def config_table(rows: list[Config]) -> pa.Table:
    """Return flat configs as a table. A column that mixes numbers and words holds text."""
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: _column([row.get(name) for row in rows]) for name in names})


def _column(values: list[Any]) -> pa.Array:
    given = [value for value in values if value is not None]
    kinds = set(map(type, given))
    if kinds == {bool} or (kinds == {int} and all(abs(value) < 2**63 for value in given)):
        return pa.array(values)
    if kinds <= {int, float}:
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def as_text(value: Any) -> str:
    """Return a config's value as text: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Trials:
    """Joins a plan's configs to their results in the journal, a few configurations at a time."""

    def __init__(self, rows: dict[str, Config], journal: JournalReader) -> None:
        self.configs = config_table(list(rows.values()))
        self._positions = {config_id: index for index, config_id in enumerate(rows)}
        self._journal = journal
        self._schema = pa.schema([*self.configs.schema, *SCHEMA], {_FORMAT_KEY: str(FORMAT)})

    def chunks(self, config_ids: Iterable[str]) -> Iterator[pa.Table]:
        """Yield the trials of these configurations, never splitting one between tables."""
        held: dict[int, pa.Table] = {}
        size = 0
        for config_id in config_ids:
            results = held[self._positions[config_id]] = self._journal.results(config_id)
            size += max(len(results), 50)  # a small table costs as much as some rows
            if size >= _ROWS_AT_ONCE:
                yield self._join(held)
                held, size = {}, 0
        if held:
            yield self._join(held)

    def _join(self, held: dict[int, pa.Table]) -> pa.Table:
        configs = self.configs.take(np.repeat(list(held), [len(t) for t in held.values()]))
        results = pa.concat_tables(held.values()).combine_chunks()
        return pa.table([*configs.columns, *results.columns], schema=self._schema)

    def write(self, path: Path) -> None:
        """Write every trial, in the order of the plan and then of seeds."""
        with pq.ParquetWriter(path, self._schema, compression="zstd") as writer:
            for chunk in self.chunks(self._positions):
                writer.write_table(chunk)


def read_trials(path: Path | str, *, compact: bool = False) -> pd.DataFrame:
    """Return the table that a sweep wrote.

    If `compact`, a column of one repeated value takes no memory, and cannot be written to.
    """
    try:
        file = pq.ParquetFile(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    with file:
        if (file.schema_arrow.metadata or {}).get(_FORMAT_KEY) != str(FORMAT).encode():
            raise InputError(f"{path} is not a table of trials in format {FORMAT}")
        if not compact or file.metadata.num_rows <= _ROWS_AT_ONCE:
            return as_frame(file.read())
        columns = {}
        for name in file.schema_arrow.names:
            columns[name] = _compact(file.read([name], use_threads=False).select([name]))
            pa.default_memory_pool().release_unused()
        return pd.DataFrame(columns, copy=False)


def _compact(table: pa.Table) -> pd.Series:
    column, rows = table.column(0), len(table)
    if pa.types.is_list(column.type) or len(column.unique()) > 1:
        return as_frame(table).iloc[:, 0]
    block = as_frame(table.take(np.zeros(_ROWS_AT_ONCE, int))).iloc[:, 0]
    if isinstance(block.dtype, np.dtype):
        return pd.Series(np.broadcast_to(block.to_numpy()[:1], rows), dtype=block.dtype, copy=False)
    return pd.concat([block] * (rows // len(block) + 1), ignore_index=True)[:rows]  # shares chunks


def as_frame(table: pa.Table) -> pd.DataFrame:
    """Return trials as a DataFrame. Lists stay in Arrow, at a fraction of the memory."""
    return table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None,
        split_blocks=True,
    )
