"""Several sweeps as one table: each trial once, and results of other code or inputs apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sweeps.columns import RESULTS, config_columns
from sweeps.identity import LIBRARIES, digest
from sweeps.keys import GROUPS
from sweeps.report.sources import Sweep
from sweeps.table import as_frame, config_table

_SHORT = 8  # characters of a hash


def combine(sweeps: Sequence[Sweep]) -> pd.DataFrame:
    """Return the trials of all sweeps. Of two copies of a trial, one that did not fail is kept.

    A config_id covers the code and the inputs, so it and the seed identify a trial. Where sweeps
    differ in something that no key shows, a new key shows it, and figures and ratios then treat
    it as any other: `code`, `instance.contents`, `algorithm.source` or `instance.source`.
    """
    if len(sweeps) == 1:
        return sweeps[0].trials
    configs = _configs(sweeps)
    schema = pa.schema(RESULTS)
    results = pa.concat_tables(
        pa.table(
            {n: pa.array(s.trials[n], t, from_pandas=True) for n, t in RESULTS.items()}, schema
        )
        for s in sweeps
    )
    keys = results.select(["config_id", "seed", "status"]).to_pandas()
    keys["config"] = pd.Index(list(configs)).get_indexer(keys["config_id"])
    keys["failed"] = keys["status"] == "failed"
    kept = keys.sort_values(["config", "seed", "failed"]).drop_duplicates(["config", "seed"])
    left = config_table(list(configs.values())).take(kept["config"].to_numpy())
    right = results.take(kept.index.to_numpy())
    return as_frame(pa.table([*left.columns, *right.columns], [*left.column_names, *RESULTS]))


def code_of(sweep: Sweep) -> str:
    """Return a short hash of the code and libraries behind a sweep's results."""
    libraries = [sweep.manifest["provenance"].get(name) for name in LIBRARIES]
    return digest([sweep.manifest["code"], libraries])[:_SHORT]


def _configs(sweeps: Sequence[Sweep]) -> dict[str, dict[str, Any]]:
    """Return the keys of each configuration, by its id."""
    codes = [code_of(sweep) for sweep in sweeps]
    changed_inputs = _changed(sweep.manifest["inputs"] for sweep in sweeps)
    changed_plugins = _changed(sweep.plugins for sweep in sweeps)
    configs: dict[str, dict[str, Any]] = {}
    for sweep, code in zip(sweeps, codes, strict=True):
        inputs = {k: v for k, v in sweep.manifest["inputs"].items() if k in changed_inputs}
        plugins = {k: v for k, v in sweep.plugins.items() if k in changed_plugins}
        modules = {PurePosixPath(path).with_suffix("").parts[0] for path in sweep.plugins}
        firsts = sweep.trials.iloc[np.flatnonzero(~sweep.trials["config_id"].duplicated())]
        rows = firsts[config_columns(firsts.columns)].to_dict("records")
        for config_id, row in zip(firsts["config_id"], rows, strict=True):
            row = {key: None if pd.isna(value) else value for key, value in row.items()}
            if hashes := [inputs[value] for value in row.values() if value in inputs]:
                row["instance.contents"] = digest(sorted(hashes))[:_SHORT]
            for group in GROUPS:
                if plugins and str(row.get(f"{group}._target_")).partition(".")[0] in modules:
                    row[f"{group}.source"] = digest(plugins)[:_SHORT]
            configs.setdefault(config_id, row | {"code": code} if len(set(codes)) > 1 else row)
    return configs


def _changed(listings: Iterable[Mapping[str, str]]) -> set[str]:
    """Return the files that have more than one hash."""
    hashes = defaultdict(set)
    for listing in listings:
        for path, content in listing.items():
            hashes[path].add(content)
    return {path for path, contents in hashes.items() if len(contents) > 1}
