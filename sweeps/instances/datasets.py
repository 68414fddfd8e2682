"""Public graphs that are downloaded on first use and checked against their hashes."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from grub.errors import InputError

FOLDER_VARIABLE = "GRUB_DATA_DIR"
_SOURCE = (
    "https://raw.githubusercontent.com/benedekrozemberczki/datasets/"
    "8ac937178d60da00e56c9ba7b1d672dca31877b2"
)


class DataSet(NamedTuple):
    url: str
    sha256: str


DATA_SETS = {
    "github": DataSet(
        f"{_SOURCE}/git_web_ml/git_edges.csv",
        "34c57382246949d1b3b7fa641a8532672001ecae8e9558f0b3c113cc035bd781",
    ),
    "lastfm_asia": DataSet(
        f"{_SOURCE}/lasftm_asia/lastfm_asia_edges.csv",
        "548eacff61bff564ab5007831fa4a7a30e1a3956075ffd24e43310ed33555842",
    ),
}


def locate(name: str, folder: str | None = None) -> Path:
    """Return a data set's checked file, from `folder`, from `GRUB_DATA_DIR` or from the cache.

    A folder holds the file itself, or a subfolder named after the data set that does. Nothing is
    downloaded if a folder is given.
    """
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    if folder:
        return _from_folder(name, Path(folder).expanduser().absolute())
    import platformdirs

    return _downloaded(DATA_SETS[name], platformdirs.user_cache_path("grub-bandits") / name)


@cache
def verify(name: str, path: str | Path) -> None:
    """Refuse a file that is not, byte for byte, the named data set."""
    wanted = DATA_SETS[name].sha256
    try:
        with open(path, "rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if found != wanted:
        raise InputError(
            f"{path} is not the {name} data set, whose SHA-256 is {wanted}; "
            "use instance=file for a graph of your own"
        )


def _from_folder(name: str, folder: Path) -> Path:
    url = DATA_SETS[name].url
    file = Path(url).name
    for path in (folder / name / file, folder / file):
        if path.is_file():
            verify(name, path)
            return path
    raise InputError(f"{folder} holds neither {file} nor {name}/{file}; get it from {url}")


@cache
def _downloaded(data: DataSet, folder: Path) -> Path:
    import pooch

    file = Path(data.url).name
    try:
        return Path(pooch.retrieve(data.url, f"sha256:{data.sha256}", file, folder))
    except (OSError, ValueError) as error:
        cause = "its hash is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"could not download {data.url} ({cause}); put {file} in a folder, and name that "
            f"folder in {FOLDER_VARIABLE} or instance.folder"
        ) from error
