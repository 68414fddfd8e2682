"""Delimited text as rows of text cells that remember their row numbers."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grub.io.files import BadRow, quoted
from grub.io.names import DECIMAL, NUMBER, is_number

TOP_ROWS = 50  # a header is looked for this far down

# `#python` may be a label, so a mark with text right after it is judged by `Table.body`.
_COMMENT = r"[ \t]*(?:[#%]+(?:[ \t].*)?|```\w*|sep=.)"
_ROWS = pa.large_list(pa.large_string())


@dataclass(frozen=True)
class Table:
    """The rows of a file that are neither blank nor comments.

    Attributes:
        cells: Every cell of the file, trimmed, followed by one empty cell.
        starts: Where each row begins in `cells`.
        widths: Each row's length, up to its last filled cell.
        rows: Each row's number in the file, from 1.
        comments: The comment lines above the first row.
        spaced: Whether spaces separate the cells of the first line.
    """

    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    rows: np.ndarray
    comments: list[str]
    spaced: bool

    @classmethod
    def parse(cls, text: str) -> Table:
        comments = []
        for line in (match[0] for match in re.finditer(".+", text)):
            if re.fullmatch(_COMMENT, line):
                comments.append(line.strip())
            elif line.strip():
                break
        if any(mark in text for mark in ("#", "%", "```", "sep=")):
            text = re.sub(f"(?m)^{_COMMENT}$", "", text)
        lists = _split(text, _separator(text))
        cells = pc.utf8_trim_whitespace(lists.flatten())
        offsets = lists.offsets.to_numpy()
        # For each row, the last filled cell before its end; a blank row gets an earlier row's.
        filled = np.append(-1, np.flatnonzero(pc.binary_length(cells).to_numpy()))
        widths = filled[np.searchsorted(filled, offsets[1:]) - 1] + 1 - offsets[:-1]
        cells = pa.concat_arrays([cells, pa.array([""], cells.type)])
        kept = np.flatnonzero(widths > 0)
        return cls(
            cells, offsets[kept], widths[kept], kept + 1, comments, bool(re.match(r"\w+ ", text))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | np.ndarray) -> Table:
        return replace(
            self, starts=self.starts[chosen], widths=self.widths[chosen], rows=self.rows[chosen]
        )

    def row(self, at: int) -> list[str]:
        return self.cells.slice(self.starts[at], self.widths[at]).to_pylist()

    def error(self, at: int, problem: str) -> BadRow:
        return BadRow(self.rows[at], problem)

    def refusal(self, at: int, problem: str) -> BadRow:
        """Return an error that starts by quoting the row."""
        return self.error(at, f"{quoted(' | '.join(self.row(at)))} {problem}")

    def columns(self, *columns: int) -> pa.Array:
        """Return the cells of these columns, row after row. A short row gives empty cells."""
        chosen = np.array(columns)
        cells = self.starts[:, None] + chosen
        cells[chosen >= self.widths[:, None]] = len(self.cells) - 1
        return self.cells.take(cells.ravel())

    def from_header(self, is_header: Callable[[list[str]], bool]) -> Table:
        """Drop the titles, and comments such as `#made today`, that stand above the table."""
        top = self[:TOP_ROWS]
        marked = top._marked()
        apart = np.append(np.diff(top.rows) > 1, False)  # a blank row follows
        for at in range(len(top)):
            if not is_header(top.row(at)):
                continue
            for above in np.flatnonzero(~marked[:at]).tolist():
                cells = [cell for cell in top.row(above) if cell]
                like_data = len(cells) == top.widths[at] and not apart[at - 1]
                if like_data or (len(cells) > 1 and all(map(is_number, cells))):
                    raise top.refusal(at, "looks like the header; remove the rows above it")
            return self[at:]
        usual = Counter(top.widths[::-1].tolist()).most_common(1)[0][0]
        titles = (top.widths != usual) & (marked | (apart & (top.widths == 1)))
        return self[int(np.argmin(titles)) :]

    def with_header_first(self, is_header: Callable[[list[str]], bool]) -> Table:
        """Move the header to the top from among the data, if there is one."""
        numeric = fits(self.columns(0, 1), NUMBER).reshape(-1, 2).any(axis=1)
        for at in np.flatnonzero(~numeric).tolist():
            if is_header(self.row(at)):
                return self[np.r_[at, :at, at + 1 : len(self)]]
        return self

    def commented_header(self, is_header: Callable[[list[str]], bool]) -> list[str] | None:
        """Return the columns' names from a comment above the rows, as `numpy.savetxt` writes."""
        for comment in reversed(self.comments):
            words = re.split(r"\s*[,;\t]\s*|\s+", comment.lstrip("#% \t"))
            if len(words) == self.widths[0] and is_header(words):
                return words
        return None

    def _marked(self) -> np.ndarray:
        first = self.columns(0)
        return np.asarray(pc.or_(pc.starts_with(first, "#"), pc.starts_with(first, "%")))

    def body(self, width: int) -> Table:
        """Return the data rows of a table that is `width` cells wide, and refuse wider ones."""
        odd = np.flatnonzero(self.widths != width)
        kept = np.ones(len(self), dtype=bool)
        kept[odd[self[odd]._marked() & (self.widths[odd] == 1)]] = False
        for at in odd[self.widths[odd] > width][:1]:
            raise self.refusal(
                at,
                f"has {self.widths[at]} cells where the table has {width}; remove any title or "
                "note, write numbers like 1234.5, and quote a label that holds the separator",
            )
        return self if kept.all() else self[kept]

    def is_numeric(self, column: int) -> bool:
        """Whether at least half of a column's filled cells are numbers."""
        cells = self.columns(column)
        filled = cells.filter(pc.not_equal(cells, ""))[:1000].to_pylist()
        return 2 * sum(map(is_number, filled)) >= len(filled) > 0

    def all_fit(self, column: int, pattern: str) -> bool:
        return bool(fits(self.columns(column), pattern).all())

    def holds_decimals(self, column: int) -> bool:
        """Whether most of a column is numbers such as 0.5, which are hardly labels."""
        return bool(len(self) and fits(self[:1000].columns(column), DECIMAL).mean() > 0.5)

    def labels(self, *columns: int) -> pa.Array:
        """Return these columns as labels, row after row."""
        cells = self.columns(*columns)
        if (empty := pc.index(cells, "").as_py()) >= 0:
            at, column = divmod(empty, len(columns))
            raise self.refusal(
                at, f"has no label in column {columns[column] + 1}; fill it in or remove the row"
            )
        return cells

    def numbers(self, columns: Sequence[int], names: Sequence[str]) -> np.ndarray:
        """Return these columns as a matrix of finite numbers. Errors call them by `names`."""
        cells = self.columns(*columns)

        def refuse(bad: np.ndarray, problem: str) -> None:
            for cell in np.flatnonzero(bad)[:1]:
                at, column = divmod(int(cell), len(columns))
                value = cells[cell].as_py()
                shown = quoted(value) if value else "empty"
                raise self.error(at, f"{names[column]} is {shown}, {problem}")

        not_a_number = "not a finite number; write one like 1234.5, or remove the row"
        try:
            values = cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            refuse(~fits(cells, NUMBER), not_a_number)
            commas = fits(cells, ".*,.*")
            if (
                fits(cells, r".*\..*").any()
                or not (commas & ~fits(cells, r"[+-]?[1-9]\d{0,2},\d{3}")).any()
            ):
                refuse(commas, "whose comma may mark decimals or thousands; write it like 1234.5")
            values = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
        refuse(~np.isfinite(values), not_a_number)
        return values.reshape(len(self), len(columns))


def fits(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return whether each cell, as a whole, matches a regular expression."""
    return np.asarray(pc.match_substring_regex(cells, f"^({pattern})$"))


def _separator(text: str) -> str:
    """Return the separator that cuts the most of the first lines into equally many cells."""
    lines = [match[0] for match in islice(re.finditer(r".*\S.*", text), 4 * TOP_ROWS)]
    lines = [line for line in lines if line[0] not in "#%"] or lines
    if all(re.fullmatch(r"[\d\s.eE+-]*", line) for line in lines):
        return " "  # numbers, perhaps with both spaces and tabs between them
    lines = [re.sub(r'"[^"]*"', "_", line) for line in lines]

    def agreeing(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max("\t;,", key=agreeing)
    if best == "," and all(re.fullmatch(r"[^,\s]+( +[^,\s]+)+ +\d+(,\d+)?\s*", x) for x in lines):
        return " "  # the commas are decimal ones
    present = sum(best in line for line in lines)
    return best if 2 * present >= len(lines) or " " not in lines[-1].strip() else " "


def _split(text: str, separator: str) -> pa.Array:
    """Return a list of cells for each row. A space as the separator means any run of blanks."""
    whole = pa.array([text], pa.large_string())
    if '"' in text:
        # Quotes around cells that do not need them, as R writes, can simply go.
        cell = f'("[^"{separator}\\n]*"|[^"{separator}\\n]*)'
        if separator == " " or not fits(whole, f"{cell}([{separator}\\n]{cell})*")[0]:
            return pa.concat_arrays([pa.array([], _ROWS), *_split_quoted(text, separator)])
        whole = pa.array([text.replace('"', "")], pa.large_string())
    lines = pc.split_pattern(whole, "\n").flatten()
    if separator == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return pc.split_pattern(lines, separator)


def _split_quoted(text: str, separator: str) -> Iterator[pa.Array]:
    if separator == " ":
        text = re.sub("(?m)^ +", "", text.replace("\t", " "))
    else:
        text = re.sub(f'" +(?={separator}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        while batch := list(islice(reader, 500)):
            yield pa.array(batch, _ROWS)
    except csv.Error as error:
        raise BadRow(
            reader.line_num, f"a quotation mark here or above is not paired ({error}); correct it"
        ) from None
