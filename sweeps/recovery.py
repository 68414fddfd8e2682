"""The trials of a sweep that ended before it wrote its table."""

import tempfile
from pathlib import Path

import pandas as pd
import yaml

from grub.errors import InputError
from sweeps.journal import JOURNAL, MIRROR, JournalReader, whole_lines
from sweeps.table import CONFIG, FORMAT, TRIALS, Trials, read_trials


def recover_trials(folder: Path) -> pd.DataFrame:
    """Return the journalled trials in an `out` folder, or in a parent run's downloaded artifacts.

    Seeds that failed or never ran have no row.
    """
    journals = [*folder.glob(JOURNAL), *sorted((folder / MIRROR).glob("*.jsonl"))]
    if not journals or not (folder / CONFIG).is_file():
        raise InputError(f"{folder} holds no {CONFIG} and journal of a sweep")
    resolved = yaml.load((folder / CONFIG).read_bytes(), yaml.CSafeLoader)
    if resolved["format"] != FORMAT:
        raise InputError(f"{folder / CONFIG} has format {resolved['format']}, not {FORMAT}")
    own = {each.pop("config_id"): each for each in resolved["configurations"]}
    seeds = {config_id: each.pop("seeds") for config_id, each in own.items()}
    rows = {config_id: resolved["shared"] | each for config_id, each in own.items()}
    with tempfile.TemporaryDirectory() as scratch:
        joined, table = Path(scratch, JOURNAL), Path(scratch, TRIALS)
        with joined.open("wb") as stream:
            stream.writelines(line for file in journals for _, line in whole_lines(file))
        journal = JournalReader(joined, seeds, since=joined.stat().st_size)
        journal.catch_up()
        Trials(rows, journal).write(table)
        return read_trials(table)
