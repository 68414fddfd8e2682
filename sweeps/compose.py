"""Turn a command line into resolved configs. Hydra composes once for each choice of groups."""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from tqdm import tqdm

from grub.errors import InputError, unknown_choice
from grub.settings import whole_number
from sweeps.catalog import BUILT_IN, Catalog, choices, read_catalog, read_yaml
from sweeps.idle import idle_keys
from sweeps.keys import GROUPS, Config, leaves, lookup, removed, replaced
from sweeps.limits import MAX_TRIALS, refuse_past
from sweeps.options import OPTION_KEYS, Options, read_options
from sweeps.overrides import Axes, bare, parse_overrides
from sweeps.redaction import redact
from sweeps.studies import Point, Study, read_study

_ABSENT = object()


@dataclass(frozen=True)
class Request:
    """What the user asked for, before any input file is read."""

    study: str
    hints: dict[str, Any]
    command: str  # without secrets
    options: Options
    configs: list[Config]
    seeds: list[int]  # for each config
    plugin_folders: list[Path]


def compose_request(overrides: Sequence[str], config_dir: Path | None = None) -> Request:
    """Return the configs of a study under Hydra `overrides`, or refuse them in one line."""
    catalog = read_catalog(config_dir)
    axes = parse_overrides(overrides, {group: choices(catalog, group) for group in GROUPS})
    for key, values in axes.items():
        if bare(key) in ("study", "seeds", *OPTION_KEYS) and len(values) > 1:
            raise InputError(f"{bare(key)} takes one value; it cannot be an axis")
    study = _find_study(str(axes.pop("study", ["default"])[0]), catalog)
    with _hydra_over(catalog):
        configs = _Composer(catalog, axes).configs(study)
    settings = [{key: config.pop(key) for key in OPTION_KEYS} for config in configs]
    for key in OPTION_KEYS:
        if any(values[key] != settings[0][key] for values in settings):
            raise InputError(f"{key} takes one value; it cannot differ between configurations")
    seeds = [whole_number("seeds", config.pop("seeds"), 1) for config in configs]
    refuse_past(MAX_TRIALS, sum(seeds), "trials")
    _check_baseline(study, catalog, configs)
    for warning in idle_keys(configs, axes):
        print(f"warning: {warning}", file=sys.stderr)
    flags = ["--config-dir", str(config_dir)] if config_dir else []
    return Request(
        study=study.name,
        hints=study.hints,
        command=shlex.join(["grub-sweep", *flags, *map(redact, overrides)]),
        options=read_options(settings[0], study.name),
        configs=configs,
        seeds=seeds,
        plugin_folders=[Path.cwd(), *([config_dir.resolve()] if config_dir else [])],
    )


def _find_study(name: str, catalog: Catalog) -> Study:
    if name.endswith((".yaml", ".yml")):
        return read_study(Path(name).expanduser())
    if name not in catalog["study"]:
        raise unknown_choice("study", name, choices(catalog, "study"))
    return read_study(catalog["study"][name])


def _check_baseline(study: Study, catalog: Catalog, configs: list[Config]) -> None:
    named = (str(lookup(config, "algorithm.name")) for config in configs)
    names = sorted({*choices(catalog, "algorithm"), *named})
    if study.hints.get("baseline") not in (None, *names):
        raise unknown_choice("report.baseline", study.hints["baseline"], names)


@contextmanager
def _hydra_over(catalog: Catalog) -> Iterator[None]:
    """Give Hydra one merged folder, since its search path would put built-in files first."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(BUILT_IN / "config.yaml", Path(folder, "config.yaml"))
        for group in GROUPS:
            Path(folder, group).mkdir()
            for file in catalog[group].values():
                shutil.copyfile(file, Path(folder, group, file.name))
        try:
            with hydra.initialize_config_dir(folder, version_base="1.3"):
                yield
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            reason = str(error).split("Config search path")[0].replace(f"{folder}/", "")
            raise InputError(f"cannot compose the config: {reason}") from None


class _Composer:
    """Applies points to composed configs. A key holds for the choices that have it."""

    def __init__(self, catalog: Catalog, axes: Axes) -> None:
        self._catalog = catalog
        self._axes = axes
        self._bases: dict[str, Config] = {}
        self._used: dict[str, bool] = {}

    def configs(self, study: Study) -> list[Config]:
        points = list(study.points(self._axes))
        shown = tqdm(points, "Composing", unit=" configurations", delay=3, leave=False)
        configs = [self._config(point) for point in shown]
        for key, used in self._used.items():
            if not used and not self._is_for_another_choice(key):
                raise self._unknown(bare(key))
        return configs

    def _is_for_another_choice(self, key: str) -> bool:
        """Whether a study's key belongs to a choice that the command line may have replaced."""
        group, _, own = bare(key).partition(".")
        if key in self._axes or group not in GROUPS or group not in self._axes:
            return False
        files = self._catalog[group].values()
        return any(lookup(read_yaml(file), own, _ABSENT) is not _ABSENT for file in files)

    def _config(self, point: Point) -> Config:
        config = self._base({group: point[group] for group in GROUPS if group in point})
        for key, value in point.items():
            if key not in GROUPS:
                config = self._apply(config, key, value)
        if "${" in repr(config) or "???" in repr(config):
            config = cast(
                Config,
                OmegaConf.to_container(
                    OmegaConf.create(config), resolve=True, throw_on_missing=True
                ),
            )
        return dict(config)

    def _base(self, picks: dict[str, Any]) -> Config:
        if repr(picks) not in self._bases:
            for group, name in picks.items():
                if name not in choices(self._catalog, group):
                    raise unknown_choice(group, name, choices(self._catalog, group))
            overrides = [f"{g}={json.dumps(n, ensure_ascii=False)}" for g, n in picks.items()]
            base = cast(Config, OmegaConf.to_container(hydra.compose("config", overrides)))
            for group, name in picks.items():
                base[group] = {"name": name} | base.get(group, {})
            self._bases[repr(picks)] = base
        return self._bases[repr(picks)]

    def _apply(self, config: Config, key: str, value: Any) -> Config:
        name = bare(key)
        if name in (*GROUPS, "study") or (key.startswith("~") and "." not in name):
            raise InputError(f"{key} is not allowed here; give {name}=<value> on the command line")
        old = lookup(config, name, _ABSENT)
        applies = old is not _ABSENT or key.startswith("+")
        self._used[key] = self._used.get(key, False) or applies
        if not applies:
            return config
        if key.startswith("~"):
            return removed(config, name)
        if isinstance(old, dict) and isinstance(value, dict):
            value = old | value
        elif isinstance(old, float) and type(value) is int and abs(value) < 2**53:
            value = float(value)
        return replaced(config, name, value)

    def _unknown(self, key: str) -> InputError:
        known = dict.fromkeys(name for base in self._bases.values() for name, _ in leaves(base))
        group = key.split(".")[0]
        if group in GROUPS:
            names = [n for n in known if n.startswith(f"{group}.") and n != f"{group}.name"]
            if not names:
                return InputError(f"unknown key {key!r}: this {group} has no keys of its own")
        else:
            names = ["study", *dict.fromkeys(name.split(".")[0] for name in known)]
        return unknown_choice("key", key, names)
