"""Input files, named by their content so that a path never decides a result."""

import os
from pathlib import Path

from grub.errors import InputError
from sweeps import identity, trial
from sweeps.keys import Config, lookup, replaced


class Inputs:
    """Names input files by their content, reading each once."""

    def __init__(self) -> None:
        self.names: dict[Path, str] = {}

    def rename(self, config: Config) -> tuple[Config, Config]:
        """Return the config for workers, and the one that stands for it in its identity."""
        by_content = config
        for key in trial.FILE_KEYS:
            if (value := lookup(config, key)) is not None:
                file = Path(str(value))
                name = self._name(key, file)
                config = replaced(config, key, name)
                # The extension picks the reader, so it counts. The rest of the name does not.
                extension = Path(file.name.lower().removesuffix(".gz")).suffix
                by_content = replaced(by_content, key, name.split("/")[0] + extension)
        return config, by_content

    def _name(self, key: str, file: Path) -> str:
        if file not in self.names:
            if not file.is_file():
                raise InputError(f"{key}: {file} is not a file")
            self.names[file] = f"{identity.file_digest(file)}/{file.name}"
        return self.names[file]


def with_home(config: Config) -> Config:
    """Return `config` with ~ expanded in its files' paths, as no shell does after a dotted key."""
    for key in trial.FILE_KEYS:
        if (path := lookup(config, key)) == "":
            raise InputError(f"{key} is empty; give the path of a file, or null")
        if isinstance(path, str) and path.startswith("~"):
            config = replaced(config, key, os.path.expanduser(path))
    return config


def with_files_in(config: Config, folder: Path) -> Config:
    """Return a `Configuration.config` that reads its files from copies below `folder`."""
    for key in trial.FILE_KEYS:
        if (name := lookup(config, key)) is not None:
            config = replaced(config, key, str(folder / name))
    return config
