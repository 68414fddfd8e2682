"""Checks of an instance's keys. A key means the same in every instance that has it."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from grub.errors import InputError, unknown_choice
from grub.settings import number, whole_number

Check = Callable[[str, Any], Any]

FAMILIES = ("clique", "erdos_renyi", "barabasi_albert", "tree", "star", "wheel", "path")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return value


def share(name: str, value: Any) -> float:
    return number(name, value, "a number from 0 to 1", lambda x: 0 <= x <= 1)


def not_negative(name: str, value: Any) -> float:
    return number(name, value, "a number of at least 0", lambda x: x >= 0)


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if value not in choices:
            raise unknown_choice(name, value, choices)
        return value

    return check


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}")
    return value


def _whole(least: int, most: int = 10**9) -> Check:
    return lambda name, value: whole_number(name, value, least, most)


def _optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


_CHECKS: dict[str, Check] = {
    "redraw": one_of("all", "means", "none"),
    "seed": _whole(0),
    **dict.fromkeys(["clusters", "size", "rows", "columns", "m", "k", "bridges"], _whole(1)),
    **dict.fromkeys(["arms", "degree"], _whole(2)),
    **dict.fromkeys(["p", "p_in", "p_out"], share),
    "family": one_of(*FAMILIES),
    "isolated_best": flag,
    "bridge_weight": lambda name, value: number(name, value, "a positive number", lambda x: x > 0),
    "sample": _optional(_whole(2)),
    **dict.fromkeys(["edges", "features", "means", "folder"], _optional(_text)),
    "metric": _text,
    "weight": lambda name, value: value if isinstance(value, bool) else _text(name, value),
    "means_kind": one_of("smooth", "constant"),
    "energy": _optional(not_negative),
    **dict.fromkeys(["gap", "spread"], not_negative),
    "top": lambda name, value: number(name, value, "a finite number", lambda _: True),
    "smoothing": _whole(0, 1_000_000),
}


def checked(spec: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """Return the values of `keys`, or refuse one that is missing or out of range."""
    for key in keys:
        if key not in spec:
            raise InputError(f"instance.{key} is missing")
    return {key: _CHECKS[key](f"instance.{key}", spec[key]) for key in keys}
