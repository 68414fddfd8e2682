"""The errors that a user can fix."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A setting, graph or file is not valid. The message names the value and the fix."""


class TooLargeError(InputError):
    """A request is past a stated limit. The message gives the limit and what to use instead."""


def unknown_choice(kind: str, given: object, choices: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the valid ones.

    >>> print(unknown_choice("noise", "gausian", ["gaussian", "bernoulli"]))
    unknown noise 'gausian' (did you mean 'gaussian'?); choose from gaussian, bernoulli
    """
    names = list(choices)
    close = difflib.get_close_matches(str(given), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {kind} {given!r}{hint}; choose from {', '.join(names)}")
