"""All that a job takes to the cluster, gathered file by file so that nothing else goes."""

import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

import grub
import sweeps
from grub.errors import TooLargeError
from sweeps.bundle import pack
from sweeps.catalog import BUILT_IN
from sweeps.cluster import driver, site_hook
from sweeps.plan import Plan

ENTRYPOINT = f'exec "${{{site_hook.PYTHON_VARIABLE}:-python}}" -m {driver.__name__}'
MAX_BYTES = 100 * 2**20  # of one request to Ray's dashboard
_SOURCE = (".py", ".yaml", ".html", ".css")


@dataclass(frozen=True)
class Parcel:
    """The code is apart from the job, so nodes keep it, and what Numba compiled, for the next."""

    packages: list[Path]
    archive: Path


def make_parcel(plan: Plan, ticket: driver.Ticket, access: dict[str, str], folder: Path) -> Parcel:
    """Build a job's parcel in `folder`, which must be private: `access` holds secrets."""
    packages = [folder / "grub", folder / "sweeps"]
    _copy_source(Path(grub.__file__).parent, folder / "grub")
    _copy_source(Path(sweeps.__file__).parent, folder / "sweeps")
    _copy_source(BUILT_IN, folder / "sweeps" / "conf")
    job = folder / "job"
    pack(plan, job / driver.BUNDLE)
    ticket.write(job)
    shutil.copyfile(site_hook.__file__, job / "sitecustomize.py")
    # Not environment variables, which Ray's API gives back and its workers' command lines show.
    (job / driver.ACCESS).write_text(json.dumps(access))
    _compress(job, folder / "job.zip")
    return Parcel(packages, folder / "job.zip")


def _copy_source(package: Path, target: Path) -> None:
    for file in package.rglob("[!.]*"):
        if file.suffix in _SOURCE and file.is_file():
            copy = target / file.relative_to(package)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _compress(folder: Path, archive: Path) -> None:
    """Ray applies no ignore rules to an archive, and keeps its files' modes."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    size = sum(file.stat().st_size for file in files)
    bar = tqdm(desc="Packing", total=size, unit="B", unit_scale=True, delay=3, leave=False)
    with bar, zipfile.ZipFile(archive, "w") as packed:
        for file in files:
            entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100600 << 16
            with file.open("rb") as source, packed.open(entry, "w", force_zip64=True) as target:
                while chunk := source.read(2**20):
                    bar.update(target.write(chunk))
                    _check_size(archive)
    _check_size(archive)


def _check_size(archive: Path) -> None:
    if archive.stat().st_size >= MAX_BYTES:
        raise TooLargeError(
            f"the input files pass Ray's limit of {MAX_BYTES // 2**20} MiB, compressed, for a job; "
            "copy them to the head node and run `grub-sweep ray_address=auto` there"
        )
