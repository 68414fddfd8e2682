"""A copy of the journal among the parent run's artifacts, for a driver that lost its folder."""

import hashlib
import tempfile
from pathlib import Path

from mlflow import MlflowClient

from sweeps.journal import MIRROR, parse, whole_lines

_SEGMENT_BYTES = 16 * 2**20


def _key(line: bytes) -> bytes:
    return hashlib.blake2b(line, digest_size=12).digest()


class Mirror:
    """Uploads new lines as segments, each a journal in its own right and named by its content."""

    def __init__(self, client: MlflowClient, journal: Path, config_ids: set[str]) -> None:
        self._client, self._journal, self._config_ids = client, journal, config_ids
        self._segments: dict[tuple[str, str], set[bytes]] = {}  # by run and path
        self._parent = ""
        self._uploaded: set[bytes] = set()
        self._end = 0

    def survey(self, parent: str, others: list[str], restored: Path | None) -> None:
        """Learn what `parent` holds. Add its lines, and those of `others`, to `restored`."""
        self._parent, self._uploaded, self._end = parent, set(), 0
        for run in dict.fromkeys([parent, *(others if restored else [])]):
            for segment in self._client.list_artifacts(run, MIRROR):
                if (run, segment.path) not in self._segments:
                    self._segments[run, segment.path] = self._download(run, segment.path, restored)
                if run == parent:
                    self._uploaded |= self._segments[run, segment.path]

    def _download(self, run: str, path: str, restored: Path | None) -> set[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(self._client.download_artifacts(run, path, folder))
            lines = [line for _, line in whole_lines(file)]
        if restored:
            with restored.open("ab") as stream:
                stream.writelines(lines)
        return set(map(_key, lines))

    def push(self) -> None:
        """Upload the lines of this plan's configurations that the parent lacks."""
        lines: list[bytes] = []
        size, end = 0, self._end
        for offset, line in whole_lines(self._journal, self._end):
            end = offset + len(line)
            record = None if _key(line) in self._uploaded else parse(line)
            if record and record["config_id"] in self._config_ids:
                lines.append(line)
                size += len(line)
            if size >= _SEGMENT_BYTES:
                self._upload(lines)
                lines, size = [], 0
        if lines:
            self._upload(lines)
        self._end = end

    def _upload(self, lines: list[bytes]) -> None:
        content = b"".join(lines)
        path = f"{MIRROR}/{_key(content).hex()}.jsonl"
        self._client.log_text(self._parent, content.decode(), path)
        self._segments[self._parent, path] = set(map(_key, lines))
        self._uploaded |= self._segments[self._parent, path]
