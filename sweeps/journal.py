"""The journal: an append-only file with one line of JSON for each finished batch of trials.

A line starts with a CRC-32 of its remainder, so one that a crash or a full disk cut short is
passed over, and its trials run again. Nothing in the file is ever rewritten.
"""

import base64
import json
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from grub.errors import InputError
from sweeps.columns import RESULTS

FORMAT = 1
JOURNAL = "journal.jsonl"
MIRROR = "journal"  # the folder of its segments among the parent run's artifacts
SCHEMA = pa.schema(RESULTS)
_SYNC_SECONDS = 1.0
_OPENING = b'{"crc":"'


def encode(rows: list[dict[str, Any]]) -> bytes:
    """Return the line for trials of one configuration: rows as zlib-compressed Arrow, in base64."""
    table = pa.Table.from_pylist(rows, SCHEMA)
    table = table.select([n for n in RESULTS if table[n].null_count < len(table)])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    record = {
        "format": FORMAT,
        "config_id": rows[0]["config_id"],
        "seeds": [row["seed"] for row in rows],
        "failed": [row["seed"] for row in rows if row["status"] == "failed"],
        "rows": base64.b64encode(zlib.compress(sink.getvalue(), 1)).decode(),
    }
    rest = json.dumps(record, separators=(",", ":"))[1:].encode() + b"\n"
    return _seal(rest) + rest


def _seal(rest: bytes) -> bytes:
    return _OPENING + b'%08x",' % zlib.crc32(rest)


def parse(line: bytes) -> dict[str, Any] | None:
    """Return a line's record, or None if the line is damaged."""
    size = len(_seal(b""))
    if line[:size] != _seal(line[size:]):
        return None
    record = json.loads(line)
    if record["format"] != FORMAT:
        raise InputError(f"the journal has format {record['format']}; this version reads {FORMAT}")
    return record


def is_journal(path: Path) -> bool:
    """Whether a file starts as a journal does, which may be empty or cut short."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return _OPENING.startswith(stream.readline(len(_OPENING)).rstrip(b"\n"))


def whole_lines(path: Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and bytes of each line from `start` on, but for one still being written."""
    with path.open("rb") as stream:
        stream.seek(start)
        for line in stream:
            if not line.endswith(b"\n"):
                return
            yield start, line
            start += len(line)


@dataclass
class Progress:
    """What the journal holds of one configuration."""

    done: np.ndarray  # for each seed, whether it has a result
    failed: set[int] = field(default_factory=set)  # seeds that failed in this run
    offsets: list[int] = field(default_factory=list)
    n_done: int = 0

    @property
    def complete(self) -> bool:
        """Whether every seed has a result or a failure."""
        return self.n_done + len(self.failed) == len(self.done)


class JournalReader:
    """An index of a plan's trials in a journal. Failures before the offset `since` do not count."""

    def __init__(self, path: Path, seeds: dict[str, int], since: int) -> None:
        self.path = path
        self.since = since
        self.progress = {key: Progress(np.zeros(count, bool)) for key, count in seeds.items()}
        self._end = 0

    def catch_up(self) -> None:
        """Take in the lines added since the last call."""
        for offset, line in whole_lines(self.path, self._end):
            if record := parse(line):
                self._take(record, offset)
            self._end = offset + len(line)

    def _new_results(self, record: dict[str, Any]) -> np.ndarray:
        progress = self.progress.get(record["config_id"])
        done = progress.done if progress else np.zeros(0, bool)
        seeds = np.array(list(set(record["seeds"]) - set(record["failed"])), int)
        seeds = seeds[seeds < len(done)]
        return seeds[~done[seeds]]

    def _take(self, record: dict[str, Any], offset: int) -> None:
        if progress := self.progress.get(record["config_id"]):
            new = self._new_results(record)
            failed = record["failed"] if offset >= self.since else []
            failed = [seed for seed in failed if seed < len(progress.done)]
            progress.done[new] = True
            progress.n_done += len(new)
            progress.failed.update(seed for seed in failed if not progress.done[seed])
            progress.failed.difference_update(new.tolist())
            if len(new) or failed:
                progress.offsets.append(offset)

    def results(self, config_id: str) -> pa.Table:
        """Return a configuration's trials in order of seed, each once."""
        progress = self.progress[config_id]
        tables = [SCHEMA.empty_table()]
        with self.path.open("rb") as stream:
            for offset in progress.offsets:
                stream.seek(offset)
                packed = base64.b64decode(json.loads(stream.readline())["rows"])
                tables.append(pa.ipc.open_stream(zlib.decompress(packed)).read_all())
        table = pa.concat_tables(tables, promote_options="default").select(SCHEMA.names)
        seeds = table["seed"].to_numpy()
        succeeded = table["status"].to_numpy() != "failed"
        wanted = np.where(
            succeeded, seeds < len(progress.done), np.isin(seeds, list(progress.failed))
        )
        rows = np.flatnonzero(wanted)
        return table.take(rows[np.unique(seeds[rows], return_index=True)[1]])


class Journal(JournalReader):
    """The journal of a running sweep. Its one writer must hold the lock on the folder."""

    def __init__(self, path: Path, seeds: dict[str, int]) -> None:
        self._file = path.open("ab", buffering=0)
        super().__init__(path, seeds, since=path.stat().st_size)
        self._synced, self._unsynced = 0.0, False
        self.catch_up()
        if self._end < self.since:
            self._write(b"\n")  # ends a torn line
            self.catch_up()

    def append(self, line: bytes) -> None:
        """Add a line that `encode` made. Once this returns, killing the process cannot lose it."""
        self._write(line)
        self._take(json.loads(line), self._end)
        self._end += len(line)

    def absorb(self, path: Path) -> None:
        """Add those lines of another journal that hold results missing here."""
        for _, line in whole_lines(path):
            if (record := parse(line)) and len(self._new_results(record)):
                self.append(line)

    def sync(self, *, now: bool = False) -> None:
        """Flush to the disk, at most once a second unless `now`."""
        if self._unsynced and (now or time.monotonic() - self._synced >= _SYNC_SECONDS):
            os.fsync(self._file.fileno())
            self._synced, self._unsynced = time.monotonic(), False

    def close(self) -> None:
        """Flush to the disk and close the file."""
        with self._file:
            self.sync(now=True)

    def _write(self, data: bytes) -> None:
        self._unsynced = True
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            error.filename = str(self.path)
            raise
