"""A sweep's private folder on each node, for Ray's files, input files and the shared cache.

Every process that uses it holds a shared lock on it. A folder that nobody holds was left by a
sweep that was killed, and the next sweep on that node removes it.
"""

import fcntl
import os
import secrets
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_MARK = ".grub-scratch"
_LONGEST_PARENT = 22  # Ray's sockets go below, and a socket's path has at most 103 bytes
_IDLE_SECONDS = 600


def new_name() -> str:
    """Return a name for one sweep's folders."""
    return f"grub-{secrets.token_hex(5)}"


def location(name: str) -> Path:
    """Return where this node keeps the folder."""
    return Path(os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()) / name


def hold(folder: Path) -> Path:
    """Make the folder if need be, and hold it until this process ends."""
    for mark in folder.parent.glob(f"grub-*/{_MARK}"):
        with suppress(OSError), mark.open("rb") as stream:
            if mark.parent != folder and time.time() - mark.stat().st_mtime > _IDLE_SECONDS:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(mark.parent)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    (folder / _MARK).touch()
    fcntl.flock(os.open(folder / _MARK, os.O_RDONLY), fcntl.LOCK_SH)
    return folder


def short_location(name: str) -> Path:
    """Return a place for the folder whose path leaves room for Ray's sockets."""
    folder = location(name)
    return folder if len(os.fsencode(folder.parent)) <= _LONGEST_PARENT else Path("/tmp") / name


def remove(folder: Path) -> None:
    """Delete the folder, if it is there."""
    shutil.rmtree(folder, ignore_errors=True)
