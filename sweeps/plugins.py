"""The source files behind a config's `_target_`s, so that they can be hashed and shipped."""

import ast
import importlib.util
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grub.errors import InputError
from sweeps.identity import digest, file_digest, source_digest
from sweeps.keys import Config, leaves

_PROJECT = ("grub", "sweeps")


class Plugins:
    """Finds the user's modules, and those of the user's that they import, without running them."""

    def __init__(self, folders: list[Path]) -> None:
        paths = [Path(entry).resolve() for entry in sys.path]
        self._folders = [*folders, *(path for path in paths if not _is_installed(path))]
        self._digests: dict[str, str] = {}
        self.files: dict[str, Path] = {}  # by path below the folder that they are imported from

    def digests(self, config: Config) -> dict[str, str]:
        """Return a hash of the source of each of the config's targets."""
        return {
            key: self._digest(value)
            for key, value in leaves(config)
            if key.endswith("_target_") and isinstance(value, str)
        }

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error that comes out of the user's code into a line that says where."""
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            own = {file.resolve() for file in self.files.values()}
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                if Path(frame.filename).resolve() in own:
                    place = f"{frame.filename}, line {frame.lineno}"
                    raise InputError(f"{place}: {type(error).__name__}: {error}") from error
            raise

    def _digest(self, target: str) -> str:
        if target not in self._digests:
            found: dict[str, Path] = {}
            self._follow(target.replace(":", "."), found)
            self.files |= found
            hashes = {name: file_digest(file) for name, file in found.items()}
            self._digests[target] = digest(hashes) if found else _installed_digest(target)
        return self._digests[target]

    def _follow(self, dotted: str, found: dict[str, Path]) -> None:
        parts = dotted.split(".")
        if parts[0] in _PROJECT or not all(part.isidentifier() for part in parts):
            return
        for length in range(1, len(parts) + 1):
            stem = "/".join(parts[:length])
            for name in (f"{stem}/__init__.py", f"{stem}.py"):
                file = next((top / name for top in self._folders if (top / name).is_file()), None)
                if file is not None and name not in found:
                    found[name] = file
                    for imported in _imports(file, package=name.split("/")[:-1]):
                        self._follow(imported, found)


def _is_installed(folder: Path) -> bool:
    is_standard = folder.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return is_standard or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)


def _imports(file: Path, package: list[str]) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes(), file.name)
    except SyntaxError as error:
        raise InputError(f"cannot import {file}: {error}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = package[: len(package) + 1 - node.level] if node.level else []
            parts += [node.module] if node.module else []
            yield ".".join(parts)
            yield from (".".join([*parts, alias.name]) for alias in node.names)


def _installed_digest(target: str) -> str:
    """Hash the installed package of a target. One that is missing is refused by the check."""
    top = target.replace(":", ".").split(".")[0]
    spec = importlib.util.find_spec(top) if top.isidentifier() and top not in _PROJECT else None
    if spec is None:
        return ""
    if folders := [Path(folder) for folder in spec.submodule_search_locations or []]:
        return digest([source_digest(folder, folder.rglob("*.py")) for folder in folders])
    return file_digest(Path(spec.origin)) if spec.has_location and spec.origin else ""
