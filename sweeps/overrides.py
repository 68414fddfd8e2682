"""Hydra's override grammar, read as axes."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, RangeSweep
from hydra.errors import HydraException

from grub.errors import InputError
from sweeps.limits import MAX_CONFIGURATIONS, refuse_past

Axes = dict[str, list[Any]]  # a key keeps its prefix: + adds it and ~ deletes it
_NAMES = ("out", "experiment")  # kept as typed: the folder 1.10 is not 1.1


def bare(key: str) -> str:
    """Return a key without its prefix."""
    return key.lstrip("+~")


def parse_overrides(texts: Sequence[str], choices: dict[str, list[str]]) -> Axes:
    """Return the values of each key. Of two overrides of one key, the later holds.

    >>> parse_overrides(["zeta=range(0,0.4,0.1)", "+algorithm.k=1,2"], {})
    {'zeta': [0.0, 0.1, 0.2, 0.3], '+algorithm.k': [1, 2]}
    """
    parser = OverridesParser.create()
    latest = {}
    for text in texts:
        try:
            (override,) = parser.parse_overrides([text])
        except HydraException:
            raise InputError(
                f"cannot read {text!r} as key=value, key=a,b or key=range(a,b,step); quote a "
                "value that holds accents, brackets, ~ or =: \"key='value'\""
            ) from None
        key = override.key_or_group
        if override.package is not None or override.is_interval_sweep():
            raise InputError(f"{text!r}: a sweep takes key=value, key=a,b or key=range(a,b,step)")
        values = _values(override, choices.get(key, []))
        if not values:
            raise InputError(f"{text!r} gives {key} no values")
        adds = override.is_add() or override.is_force_add()
        latest[key] = (("~" if override.is_delete() else "+" if adds else "") + key, values)
    return dict(latest.values())


def _values(override: Override, choices: list[str]) -> list[Any]:
    value = override.value()
    if isinstance(value, Glob):
        return value.filter(choices)
    if isinstance(value, RangeSweep):
        return _range(override.key_or_group, value)
    if override.is_sweep_override():
        return [_plain(item) for item in override.sweep_iterator()]
    if override.key_or_group in _NAMES and type(value) in (int, float):
        return [str(override.input_line).partition("=")[2].strip()]
    return [value]


def _range(key: str, sweep: RangeSweep) -> list[Any]:
    """Count in decimals, where Hydra's binary steps would reach the stop or miss 0.3."""
    given = (sweep.start, sweep.stop, sweep.step)
    start, stop, step = (Decimal(str(value)) for value in given)
    if step == 0 or not all(value.is_finite() for value in (start, stop, step)):
        raise InputError(f"the range of {key} needs finite ends and a step other than 0")
    count = math.ceil((stop - start) / step)
    refuse_past(MAX_CONFIGURATIONS, count, "configurations")
    kind = int if all(isinstance(value, int) for value in given) else float
    return [kind(start + index * step) for index in range(count)]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
