"""`grub-sweep`: compose, plan, run, journal, MLflow and report."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from sweeps.errors import SweepError
from sweeps.redaction import one_line

FAILED, REFUSED, INTERRUPTED = 1, 2, 130
_EXAMPLE = """example:
  grub-sweep study=adhoc algorithm=grub_mvm,ucb zeta=0.1,0.2 seeds=50 out=runs/a"""
_AGAIN = "The same command again runs only what is missing."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, f"error: {one_line(message)}; see {self.prog} --help\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "grub-sweep",
        description="Run a grid of bandit trials on Ray, into a report and MLflow.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="key=value", help="a list a,b or a range(a,b) is an axis")
    add("-h", "--help", action="store_true", help="list the studies, choices and keys")
    add("--dry-run", action="store_true", help="check and print the plan, and run nothing")
    add("--config-dir", type=Path, metavar="DIR", help="your own study/, instance/ and algorithm/")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    try:
        return _guarded(argv)
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may be gone
            print(f"\nStopped. {_AGAIN}", file=sys.stderr, flush=True)
            sys.stdout.flush()
        os._exit(INTERRUPTED)  # all is cleaned up, and unloading modules would take a second


def _guarded(argv: Sequence[str] | None) -> int:
    from grub.errors import InputError

    try:
        _command(argv)
    except InputError as error:
        print(f"error: {one_line(error, 3000)}", file=sys.stderr)
        return REFUSED
    except (SweepError, OSError) as error:
        print(f"error: {one_line(error).rstrip('.')}. {_AGAIN}", file=sys.stderr)
        return FAILED
    return 0


def _command(argv: Sequence[str] | None) -> None:
    # Each step imports only what it needs, so that help and refusals come quickly.
    from sweeps import preview
    from sweeps.compose import compose_request

    parser = _parser()
    arguments = parser.parse_intermixed_args(argv)
    if arguments.help:
        return print(parser.format_help(), preview.offer(arguments.config_dir), sep="\n")
    request = compose_request(arguments.overrides, arguments.config_dir)
    from sweeps.plan import make_plan

    plan = make_plan(request)
    if arguments.dry_run:
        from sweeps import folder

        folder.check(Path(request.options.out))
        return print(preview.describe(plan))
    from sweeps.run import run_sweep

    run_sweep(plan)
