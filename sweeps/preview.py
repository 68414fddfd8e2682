"""What `--help` and `--dry-run` print."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from sweeps.catalog import BUILT_IN, choices, read_catalog, read_yaml
from sweeps.keys import GROUPS

if TYPE_CHECKING:
    from sweeps.plan import Plan

_LISTED = 200


def offer(config_dir: Path | None) -> str:
    """Return the studies, the choices of each group, and the keys with their defaults."""
    catalog = read_catalog(config_dir)
    lines = ["studies (study=<name>, or the path of a .yaml file):"]
    for name in choices(catalog, "study"):
        content = read_yaml(catalog["study"][name])
        about = content.get("description") if isinstance(content, dict) else None
        lines.append(f"  {name:<17} {about or ''}")
    for group in GROUPS:
        names = ", ".join(choices(catalog, group))
        lines += ["", f"{group}=", textwrap.indent(textwrap.fill(names, 96), "  ")]
    keys = (BUILT_IN / "config.yaml").read_text().partition("_self_\n")[2]
    lines += ["", "keys (--dry-run shows those of an instance or algorithm):"]
    return "\n".join([*lines, textwrap.indent(keys.strip(), "  ")])


def describe(plan: "Plan") -> str:
    """Return the plan: its size, the keys that are fixed, and each configuration's own."""
    from sweeps.journal import JOURNAL, JournalReader
    from sweeps.redaction import redact
    from sweeps.report.labels import printable
    from sweeps.table import as_text

    options, configurations = plan.request.options, plan.configurations
    journal = JournalReader(Path(options.out, JOURNAL), plan.seeds, since=0)
    if journal.path.exists():
        journal.catch_up()
    done = sum(progress.n_done for progress in journal.progress.values())
    # A key that has one value wherever it applies is shown once.
    shared = {key: value for each in configurations for key, value in each.row.items()}
    axes = {key for each in configurations for key in each.row if each.row[key] != shared[key]}
    shared = {key: value for key, value in shared.items() if key not in axes}

    def spelled(values: dict[str, object]) -> str:
        return printable(" ".join(f"{key}={as_text(value)}" for key, value in values.items()))

    lines = [
        f"{plan.request.study}: {len(configurations):,} configurations, {plan.n_trials:,} trials",
        f"{done:,} trials are in the journal, {plan.n_trials - done:,} to run",
        f"out: {options.out}",
        f"Ray: {options.ray_address or 'local'}",
        f"MLflow: experiment {options.experiment} in {options.tracking_uri}",
        f"memory of the largest trial: {max(each.memory for each in configurations) / 1e6:,.0f} MB",
        "",
        textwrap.fill(f"fixed: {spelled(shared)}", 100, subsequent_indent="  "),
        "",
    ]
    for each in configurations[:_LISTED]:
        own = {key: value for key, value in each.row.items() if key in axes}
        lines.append(f"  {spelled(own | {'seeds': each.seeds})}")
    if len(configurations) > _LISTED:
        lines.append(f"  and {len(configurations) - _LISTED:,} more")
    return redact("\n".join(lines))
