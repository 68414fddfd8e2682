"""Opening a user's file, and errors that name it."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from grub.errors import InputError

FilePath = str | os.PathLike[str]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class BadRow(InputError):
    """A fault in one row of the file being read. `naming` adds the file's name."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"row {row}: {problem}")


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Turn whatever is wrong with a file into an `InputError` that starts with its name."""
    name = os.fspath(path)
    try:
        yield
    except BadRow as error:
        raise InputError(f"{name}, {error}") from None
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{name}: this is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{name}: cannot read the file: {reason}") from None


def extension(path: FilePath) -> str:
    """Return the extension that gives a file's format.

    >>> extension("Web.MTX.gz")
    '.mtx'
    """
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


def open_file(path: FilePath, mode: str = "rb", **options: Any) -> IO[Any]:
    file = Path(path).expanduser()
    return _OPENERS.get(file.suffix.lower(), open)(file, mode, **options)


def read_text(path: FilePath) -> str:
    with open_file(path, "rt", encoding="utf-8-sig") as file:
        return file.read()


def quoted(value: object) -> str:
    """Return a user's value as it goes into a message: short, and on one line."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
