"""`grub-report`: rebuild a sweep's report, or combine several, from MLflow or from folders."""

import argparse
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweeps.cluster.exits import Parser
from sweeps.redaction import one_line

if TYPE_CHECKING:
    from sweeps.report.sources import Store, Sweep

_EXAMPLES = """examples:
  grub-report --list
  grub-report runs/a runs/b --out runs/both
  grub-report --all --tracking-uri http://lab:5000"""


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        "grub-report",
        description="Rebuild a sweep's report, or combine several sweeps into one.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sweeps", nargs="*", metavar="SWEEP", help="an out folder, or an MLflow run's id or name")
    add("--all", action="store_true", help="add every sweep of the experiment")
    add("--list", action="store_true", help="list the sweeps of the experiment, and stop")
    add("--mlflow", action="store_true", help="read a name from MLflow even if it is a folder too")
    add("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db")
    add("--experiment", default="grub-bandits", metavar="NAME", help="default: %(default)s")
    add("--out", type=Path, default=Path("runs/report"), metavar="DIR", help="default: %(default)s")
    add("--title", help="default: the studies' names")
    add("--baseline", metavar="ALGORITHM", help="for speed-ups; default: the study's")
    add("--figure", action="append", metavar="STUDY", help="draw this study's figure")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    parser = _parser()
    arguments = parser.parse_intermixed_args(argv)
    if not (arguments.sweeps or arguments.all or arguments.list):
        parser.error("name a sweep, or give --all or --list")
    from grub.errors import InputError

    try:
        _list(arguments) if arguments.list else _report(arguments)
    except (InputError, OSError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


def _open(arguments: argparse.Namespace) -> "Store":
    from sweeps.report.sources import Store

    return Store(arguments.tracking_uri, arguments.experiment)


def _list(arguments: argparse.Namespace) -> None:
    from sweeps.report.labels import printable

    runs = _open(arguments).runs
    print(f"{'run id':32}  {'started (UTC)':16}  {'status':8}  name (study)")
    for run in runs:
        info, study = run.info, run.data.tags.get("grub.study")
        started = time.strftime("%Y-%m-%d %H:%M", time.gmtime(info.start_time / 1000))
        print(printable(f"{info.run_id}  {started}  {info.status:8}  {info.run_name} ({study})"))


def _gather(arguments: argparse.Namespace) -> tuple[list["Sweep"], list[str]]:
    """Return the sweeps asked for, and why any of `--all` was passed over."""
    from tqdm import tqdm

    from grub.errors import InputError
    from sweeps.report.sources import NoTrialsError, read_folder
    from sweeps.table import MANIFEST

    sweeps, passed, store = [], [], None
    for wanted in dict.fromkeys(arguments.sweeps):
        if (Path(wanted) / MANIFEST).is_file() and not arguments.mlflow:
            sweeps.append(read_folder(Path(wanted)))
            continue
        try:
            store = store or _open(arguments)
        except InputError as error:
            raise InputError(f"{wanted!r} is not read as a sweep's folder, and {error}") from None
        sweeps.append(store.read(store.find(wanted)))
    if arguments.all:
        store = store or _open(arguments)
        for run in tqdm(store.runs[::-1], "Reading", unit=" sweeps", delay=3, leave=False):
            try:
                sweeps.append(store.read(run))
            except NoTrialsError as error:
                passed.append(str(error))
    if not sweeps:
        raise InputError(f"no sweep of the experiment {arguments.experiment!r} holds any trials")
    return sweeps, passed


def _check_out(out: Path, arguments: argparse.Namespace) -> bool:
    """Refuse to overwrite anything but a report of this command, or a sweep's own.

    Return whether `out` is that sweep's folder.
    """
    from grub.errors import InputError
    from sweeps.report.build import CAPTIONS
    from sweeps.table import MANIFEST, RESULT_FILES

    if out.exists() and not out.is_dir():
        raise InputError(f"--out: {out} is not a folder")
    if (out / MANIFEST).exists():
        is_own = [Path(name).resolve() for name in arguments.sweeps] == [out.resolve()]
        if not is_own or arguments.all or arguments.mlflow:
            raise InputError(f"--out: {out} holds another sweep's results; choose another")
        return True
    for name in RESULT_FILES:
        if (out / name).exists() and not (out / "figures" / CAPTIONS).exists():
            raise InputError(f"--out: {out} holds a {name} that is no report's; choose another")
    return False


def _hints(arguments: argparse.Namespace, sweeps: list["Sweep"]) -> dict[str, Any]:
    from grub.errors import unknown_choice
    from sweeps.report.studies import STUDIES, named_figures

    for name in arguments.figure or ():
        if name not in STUDIES:
            raise unknown_choice("figure", name, STUDIES)
    algorithms = sorted({name for sweep in sweeps for name in sweep.trials["algorithm"].unique()})
    if arguments.baseline and arguments.baseline not in algorithms:
        raise unknown_choice("baseline", arguments.baseline, algorithms)
    own = [sweep.manifest["hints"] for sweep in sweeps]
    baselines = [arguments.baseline, *(hints.get("baseline") for hints in own)]
    figures = arguments.figure or [name for hints in own for name in named_figures(hints)]
    return {"figure": figures, "baseline": next(filter(None, baselines), None)}


def _provenance(sweeps: list["Sweep"]) -> dict[str, str]:
    from sweeps.report.combine import code_of

    if len(sweeps) == 1:
        return {"sweep": sweeps[0].name} | sweeps[0].manifest["provenance"]
    facts = {}
    for sweep in sweeps:
        own = sweep.manifest["provenance"] | {"code": code_of(sweep)}
        facts[sweep.name] = "; ".join(f"{key}: {value}" for key, value in own.items())
    return facts


def _report(arguments: argparse.Namespace) -> None:
    from rich.console import Console

    from sweeps import folder
    from sweeps.report.build import write_report
    from sweeps.report.combine import combine
    from sweeps.report.labels import printable
    from sweeps.report.summary import summarize
    from sweeps.report.terminal import print_summary

    out = arguments.out
    in_place = _check_out(out, arguments)
    sweeps, warnings = _gather(arguments)
    warnings += [
        f"{sweep.name} has only {len(sweep.trials):,} of its {planned:,} trials. Quick trials "
        "finish first, so its pulls may be too low."
        for sweep in sweeps
        if len(sweep.trials) < (planned := sweep.manifest["trials"])
    ]
    hints = _hints(arguments, sweeps)
    title = arguments.title or ", ".join(dict.fromkeys(s.manifest["title"] for s in sweeps))
    provenance, trials = _provenance(sweeps), combine(sweeps)
    del sweeps
    summary = summarize(trials, hints["baseline"])
    with folder.claimed(out) if in_place else nullcontext():
        write_report(
            trials,
            out,
            title=title,
            hints=hints,
            provenance=provenance,
            summary=summary,
            warnings=warnings,
        )
    print_summary(summary, Console())
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    print(f"\nReport  {out / 'report.html'}")
