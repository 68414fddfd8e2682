"""A checked plan: each configuration once, with its identity, seeds, files and memory."""

import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from grub.errors import InputError
from sweeps import identity, trial
from sweeps.columns import RESULTS
from sweeps.compose import Request, compose_request
from sweeps.inputs import Inputs, with_home
from sweeps.keys import Config, flatten, lookup
from sweeps.plugins import Plugins


@dataclass(frozen=True)
class Configuration:
    """One point of the grid. Its trials are the seeds from 0 up to `seeds`."""

    id: str
    seeds: int
    row: Config  # flat, as the user wrote it
    config: Config  # for workers: each file is named by its key in `Plan.inputs`
    memory: int  # bytes that one trial needs


@dataclass(frozen=True)
class Plan:
    """All that a sweep needs. Trials are not listed, so a million of them cost nothing here."""

    request: Request
    name: str  # of the sweep in MLflow
    configurations: list[Configuration]
    inputs: dict[str, Path]  # by "<SHA-256>/<file name>"
    plugins: dict[str, Path]  # by path below the folder that they are imported from
    plugin_hashes: dict[str, str]
    provenance: dict[str, str]

    @property
    def seeds(self) -> dict[str, int]:
        """The number of seeds of each configuration, by its id."""
        return {each.id: each.seeds for each in self.configurations}

    @property
    def n_trials(self) -> int:
        """The number of trials in the whole grid."""
        return sum(self.seeds.values())

    @cached_property
    def input_hashes(self) -> dict[str, str]:
        """The SHA-256 of each input file, by its path as written or its data set's name."""
        return {
            str(each.row.get(key) or each.row["instance"]): name.split("/")[0]
            for each in self.configurations
            for key in trial.FILE_KEYS
            if (name := lookup(each.config, key))
        }

    @cached_property
    def digest(self) -> str:
        """A hash that two plans share if they hold the same trials."""
        return identity.digest(self.seeds)


def plan_sweep(overrides: Sequence[str], config_dir: Path | None = None) -> Plan:
    """Return the checked plan of a `grub-sweep` command line, or raise `InputError`."""
    return make_plan(compose_request(overrides, config_dir))


def make_plan(
    request: Request, prepared: list[Config] | None = None, version: dict[str, str] | None = None
) -> Plan:
    """Check and identify each config. A bundle brings its files `prepared`, and its `version`."""
    code = {"code": identity.code_digest(), **identity.library_versions()}
    plugins = Plugins(request.plugin_folders)
    sys.path[:0] = [str(folder) for folder in request.plugin_folders if str(folder) not in sys.path]
    inputs = Inputs()
    found: dict[str, Configuration] = {}
    configs = tqdm(request.configs, "Checking", unit=" configurations", delay=3, leave=False)
    for index, (written, seeds) in enumerate(zip(configs, request.seeds, strict=True)):
        row = flatten(written)
        if clash := row.keys() & RESULTS.keys():
            raise InputError(f"{min(clash)} is a column of the results, so it cannot be a key")
        local = prepared[index] if prepared else trial.prepare(with_home(written))
        sources = plugins.digests(local)
        with plugins.blamed():
            memory = trial.check(local)
        config, by_content = inputs.rename(local)
        key = identity.digest([by_content, sources, code])
        first = found.setdefault(key, Configuration(key, seeds, row, config, memory))
        if seeds > first.seeds:
            found[key] = replace(first, seeds=seeds)
    provenance = {"command": request.command, **(version or identity.code_version()), **code}
    return Plan(
        request=request,
        name=request.options.sweep_name,
        configurations=list(found.values()),
        inputs={name: Path(path).resolve() for path, name in inputs.names.items()},
        plugins=plugins.files,
        plugin_hashes={name: identity.file_digest(file) for name, file in plugins.files.items()},
        provenance=provenance | {"python": platform.python_version()},
    )
