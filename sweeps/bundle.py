"""A plan packed into one folder, so that a job can run it on another machine."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from grub.errors import InputError
from sweeps.compose import Request
from sweeps.inputs import with_files_in
from sweeps.options import read_options
from sweeps.plan import Plan, make_plan

FORMAT = 1


def pack(plan: Plan, folder: Path) -> None:
    """Write the configs, input files and plug-ins of a plan. No address or secret goes in."""
    for kind, files in (("inputs", plan.inputs), ("plugins", plan.plugins)):
        for name, file in files.items():
            (folder / kind / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / kind / name)
    request = plan.request
    content = {
        "format": FORMAT,
        "name": plan.name,
        "study": request.study,
        "hints": request.hints,
        "command": request.command,
        "version": {k: v for k, v in plan.provenance.items() if k in ("version", "commit")},
        "options": asdict(request.options) | dict.fromkeys(["out", "tracking_uri", "ray_address"]),
        "configurations": [[each.row, each.config, each.seeds] for each in plan.configurations],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plan.json").write_text(json.dumps(content))


def unpack(folder: Path) -> Plan:
    """Return a packed plan, checked on this machine.

    Its results go to `folder`/out, and MLFLOW_TRACKING_URI and RAY_ADDRESS give the addresses.
    """
    folder = folder.resolve()
    content = json.loads((folder / "plan.json").read_bytes())
    if content["format"] != FORMAT:
        raise InputError(f"{folder} is a bundle of format {content['format']}, not {FORMAT}")
    rows, configs, seeds = map(list, zip(*content["configurations"], strict=True))
    request = Request(
        study=content["study"],
        hints=content["hints"],
        command=content["command"],
        options=read_options(content["options"] | {"out": str(folder / "out")}, content["study"]),
        configs=rows,
        seeds=seeds,
        plugin_folders=[folder / "plugins"],
    )
    prepared = [with_files_in(config, folder / "inputs") for config in configs]
    return replace(make_plan(request, prepared, content["version"]), name=content["name"])
