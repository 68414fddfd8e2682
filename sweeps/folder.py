"""The `out` folder: its lock, its manifest, and the results of earlier plans."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from grub.errors import InputError
from sweeps.journal import JOURNAL, is_journal
from sweeps.keys import varying
from sweeps.plan import Plan
from sweeps.redaction import redact
from sweeps.table import CONFIG, FORMAT, MANIFEST, RESULT_FILES

_OUTPUTS = (*RESULT_FILES, CONFIG, MANIFEST)  # the manifest moves last


def check(out: Path) -> None:
    """Refuse an `out` in which a sweep would overwrite files that are not a sweep's."""
    if out.exists() and not out.is_dir():
        raise InputError(f"out: {out} is not a folder")
    if _recorded_plan(out) is None and not is_journal(out / JOURNAL):
        for name in (*_OUTPUTS, JOURNAL):
            if (out / name).exists():
                raise InputError(f"out: {out} holds a {name} that no sweep wrote; choose another")


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Hold `out` for one sweep. Refuse a folder in use, or one whose files would be overwritten."""
    check(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".sweep.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another sweep is running in {out}; wait, or set another out") from None
    with held:
        yield


def begin(plan: Plan, out: Path) -> None:
    """Move another plan's results to earlier/, then record this plan."""
    present = [name for name in _OUTPUTS if (out / name).exists()]
    if set(present) & set(RESULT_FILES) and _recorded_plan(out) != plan.digest:
        stamp = time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
        archive = out / "earlier" / f"{stamp}-{os.urandom(2).hex()}"
        archive.mkdir(parents=True)
        for name in present:
            (out / name).rename(archive / name)
    write_manifest(plan, out, status="running")
    with drafting(out) as draft:
        text = yaml.dump(_resolved(plan), Dumper=yaml.CSafeDumper, sort_keys=False)
        (draft / CONFIG).write_text(text)


def _recorded_plan(out: Path) -> str | None:
    try:
        return json.loads((out / MANIFEST).read_bytes())["plan"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _resolved(plan: Plan) -> dict[str, Any]:
    rows = [each.row for each in plan.configurations]
    axes = varying(rows)
    options = asdict(plan.request.options)
    return {
        "format": FORMAT,
        "sweep": {k: redact(v) if isinstance(v, str) else v for k, v in options.items()},
        "inputs": plan.input_hashes,
        "plugins": plan.plugin_hashes,
        "shared": {key: value for key, value in rows[0].items() if key not in axes},
        "configurations": [
            {"config_id": each.id, "seeds": each.seeds}
            | {key: each.row[key] for key in axes if key in each.row}
            for each in plan.configurations
        ],
    }


def write_manifest(plan: Plan, out: Path, **outcome: Any) -> None:
    """Write sweep.json, which with the table is enough to rebuild the report."""
    manifest = {
        "format": FORMAT,
        "title": plan.request.study,
        "name": plan.name,
        "hints": plan.request.hints,
        "provenance": plan.provenance,
        "plan": plan.digest,
        "code": plan.provenance["code"],
        "inputs": plan.input_hashes,
        "configurations": len(plan.configurations),
        "trials": plan.n_trials,
    }
    with drafting(out) as draft:
        (draft / MANIFEST).write_text(json.dumps(manifest | outcome, indent=2) + "\n")


@contextmanager
def drafting(out: Path) -> Iterator[Path]:
    """Yield a folder whose files then replace those in `out`, so that none is seen half written."""
    draft = out / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        for file in [file for file in draft.rglob("*") if file.is_file()]:
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
            target = out / file.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
