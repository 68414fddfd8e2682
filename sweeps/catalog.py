"""The studies and group choices on offer: the built-in ones, and the user's own over them."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from grub.errors import InputError
from sweeps.keys import GROUPS

BUILT_IN = Path(str(files("sweeps.conf")))

Catalog = dict[str, dict[str, Path]]  # kind, then name


def read_catalog(config_dir: Path | None) -> Catalog:
    """List the YAML files under study/, instance/ and algorithm/."""
    if config_dir is not None and not config_dir.is_dir():
        raise InputError(f"--config-dir: there is no folder {config_dir}")
    folders = [BUILT_IN, config_dir] if config_dir else [BUILT_IN]
    return {
        kind: {file.stem: file for top in folders for file in sorted((top / kind).glob("*.yaml"))}
        for kind in ("study", *GROUPS)
    }


def choices(catalog: Catalog, kind: str) -> list[str]:
    """Return the names to choose from. A file whose name starts with _ is only a shared part."""
    return [name for name in catalog[kind] if not name.startswith("_")]


def read_yaml(file: Path) -> Any:
    """Return a YAML file's content as Hydra reads it, so that 1e-4 is a number."""
    try:
        return OmegaConf.to_container(OmegaConf.load(file))
    except (OSError, UnicodeError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"cannot read {file}: {error}") from None
