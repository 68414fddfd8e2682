"""What makes two trials the same: the config, the bytes of its files, and the code."""

import hashlib
import json
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import grub

LIBRARIES = ("numpy", "scipy", "numba", "networkx", "pyamg", "pymetis", "scikit-learn")
_SWEEPS = Path(__file__).parent


def digest(value: Any) -> str:
    """Return a hash of JSON-able data that ignores the order of keys and how a number is written.

    >>> digest({"rho": 1, "zeta": 0}) == digest({"zeta": 0.0, "rho": 1.0})
    True
    """
    return hashlib.sha256(json.dumps(_canonical(value), sort_keys=True).encode()).hexdigest()[:16]


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def file_digest(file: Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def source_digest(top: Path, files: Iterable[Path]) -> str:
    """Return a hash of source files, by their bytes and their names below `top`."""
    return digest({file.relative_to(top).as_posix(): file_digest(file) for file in files})


def code_digest() -> str:
    """Return a hash of the project's code that can change a trial's result, as it is on disk."""
    library = Path(grub.__file__).parent
    trial = [_SWEEPS / "trial.py", *(_SWEEPS / "instances").rglob("[!.]*.py")]
    return digest(
        [source_digest(library, library.rglob("[!.]*.py")), source_digest(_SWEEPS, trial)]
    )


def library_versions() -> dict[str, str]:
    """Return the versions of the libraries that can change a trial's result."""
    return {name: metadata.version(name) for name in LIBRARIES}


def code_version() -> dict[str, str]:
    """Return the project's version, and its commit if it runs from a checkout."""
    version = {"version": metadata.version("grub-bandits")}
    if (_SWEEPS.parent / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        try:
            found = subprocess.run(command, cwd=_SWEEPS, capture_output=True, text=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return version
        version["commit"] = found.stdout.strip()
    return version
