"""Config values, configurations and numbers as text."""

import math
from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from sweeps.columns import config_columns

GROUPS = ("algorithm", "instance")
_FILE_KEYS = ("instance.edges", "instance.means", "instance.features")
MISSING = "–"


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey and a font cannot draw."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def value_text(value: Any) -> str:
    """Return a config value as it would be typed, and null as the empty string."""
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{','.join(map(value_text, value))}]"
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else printable(str(value))


def config_text(configs: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """Return these keys as text, the groups first. A file goes by its name where that is clear."""
    columns = {}
    for key in sorted(keys, key=lambda key: (*GROUPS, key).index(key)):
        texts = [value_text(value) for value in configs[key].tolist()]
        short = {text: PurePath(text).name or text for text in set(texts)}
        is_clear = key in _FILE_KEYS and len(set(short.values())) == len(short)
        columns[key] = [short[text] for text in texts] if is_clear else texts
    return pd.DataFrame(columns, index=configs.index, dtype=object)


def telling_keys(text: pd.DataFrame) -> list[str]:
    """Return keys that tell the rows apart, leaving out each that earlier ones determine."""
    keys, groups = [], np.zeros(len(text), dtype=np.int64)
    for key in text:
        codes, values = pd.factorize(text[key])
        finer = pd.factorize(groups * len(values) + codes)[0]
        if finer.max(initial=0) > groups.max(initial=0) or (key in GROUPS and len(values) > 1):
            keys.append(key)
            groups = finer
    return keys


def describe(values: Mapping[Any, str]) -> str:
    """Return keys and their values in a line, such as `clusters size=10 zeta=0.1`."""
    words = []
    for key, value in values.items():
        group, _, option = key.partition(".")
        is_clear = (
            group in GROUPS
            and group in values
            and option
            and option not in (*values, values[group])
        )
        if value:
            words.append(value if key in GROUPS else f"{option if is_clear else key}={value}")
    return " ".join(words)


def describe_rows(text: pd.DataFrame) -> list[str]:
    """Return `describe` of each row."""
    return [describe(dict(zip(text.columns, row, strict=True))) for row in text.to_numpy()]


def config_names(configs: pd.DataFrame) -> pd.Series:
    """Return a unique name for each row, made of its groups and of the keys that vary."""
    text = config_text(configs, config_columns(configs.columns))
    telling = telling_keys(text)
    shown = text[[key for key in text if key in GROUPS or key in telling]]
    names = pd.Series(describe_rows(shown), index=configs.index, dtype=object).replace(
        "", "default"
    )
    copy = names.groupby(names.to_numpy()).cumcount() + 1
    return names.where(~names.duplicated(keep=False), names + " #" + copy.astype(str))


def number_text(value: float) -> str:
    """Return three significant figures, with k, M, G or T from 10,000 up."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞"
    if 999.5 <= abs(value) < 9999.5:
        return f"{value:,.0f}"
    rounded = float(f"{value:.3g}")
    for suffix, unit in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if unit <= abs(rounded) < 1000 * unit:
            return f"{rounded / unit:g}{suffix}"
    return f"{rounded:g}".replace("e-0", "e-").replace("e+", "e")


def percent_text(share: float) -> str:
    """Return a share as a percentage that is 0 or 100 only if the share is."""
    if math.isnan(share):
        return MISSING
    if 0.995 <= share < 1:
        return ">99%"
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"


def seconds_text(seconds: float) -> str:
    """Return a time in the unit that suits it."""
    seconds = float(f"{seconds:.3g}")
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= size or (unit == "ns" and seconds >= 0):
            return number_text(seconds / size) + unit
    return MISSING


def bounded_text(value: float, at_least: float, at_most: float = math.nan) -> str:
    """Return an estimate, or what is known of it where censoring hides it."""
    if not math.isnan(value):
        return number_text(value)
    least = number_text(_rounded(at_least, ROUND_FLOOR)) if at_least > 0 else ""
    most = number_text(_rounded(at_most, ROUND_CEILING)) if math.isfinite(at_most) else ""
    if least and most:
        return f"{least} to {most}"
    return f"≥{least}" if least else f"≤{most}" if most else MISSING


def _rounded(bound: float, rounding: str) -> float:
    """Round a bound outwards to the figures shown, so that it stays true."""
    figures = 4 if 1000 <= bound < 10_000 else 3
    return float(Context(figures, rounding).create_decimal(f"{bound:.12g}"))


def interval_text(low: float, high: float, text: Any = number_text) -> str:
    """Return an interval's two ends."""
    return MISSING if math.isnan(low) else f"{text(low)}–{text(high)}"
