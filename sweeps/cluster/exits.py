"""What a command prints: safe lines, and one line and an exit code if it ends early."""

import argparse
import sys
from collections.abc import Callable
from typing import NoReturn

from sweeps.cli import FAILED, INTERRUPTED, REFUSED
from sweeps.errors import SweepError
from sweeps.redaction import one_line, redact

ERROR = "error: "


class Parser(argparse.ArgumentParser):
    """Refuses a command line in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, plain(f"{ERROR}{one_line(message)}; see {self.prog} --help") + "\n")


def guarded(command: Callable[[], int]) -> int:
    """Return the command's exit code, or that of the error which ended it."""
    try:
        from grub.errors import InputError

        try:
            return command()
        except (InputError, SweepError, OSError) as error:
            tell(ERROR + one_line(error, 3000))
            return REFUSED if isinstance(error, InputError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED


def tell(text: str) -> None:
    """Print a remark, without secrets or control characters."""
    print(plain(text), file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Return a line that is safe to print."""
    return "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in redact(text))
