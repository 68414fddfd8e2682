"""Dotted keys of a config, and its flat form in tables."""

from collections.abc import Iterator
from typing import Any

Config = dict[str, Any]
GROUPS = ("instance", "algorithm")


def leaves(config: Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key with its value."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def flatten(config: Config) -> Config:
    """Return a config as a table's row, with each group's choice under the group's own name.

    >>> flatten({"zeta": 0.1, "instance": {"name": "star", "size": 5}})
    {'instance': 'star', 'zeta': 0.1, 'instance.size': 5}
    """
    flat = dict(leaves(config))
    return {group: flat.pop(f"{group}.name") for group in GROUPS if f"{group}.name" in flat} | flat


def lookup(config: Config, key: str, default: Any = None) -> Any:
    """Return the value of a dotted key."""
    node: Any = config
    for part in key.split("."):
        if not isinstance(node, dict) or part not in node:
            return default
        node = node[part]
    return node


def replaced(config: Config, key: str, value: Any) -> Config:
    """Return `config` with a dotted key set. What did not change is shared, not copied."""
    head, _, rest = key.partition(".")
    if rest:
        inner = config.get(head)
        value = replaced(inner if isinstance(inner, dict) else {}, rest, value)
    return {**config, head: value}


def removed(config: Config, key: str) -> Config:
    """Return `config` without a dotted key that it has."""
    head, _, rest = key.partition(".")
    if rest:
        return {**config, head: removed(config[head], rest)}
    return {name: value for name, value in config.items() if name != head}


def varying(rows: list[Config]) -> list[str]:
    """Return the keys whose values differ between flat configs, or that some of them lack."""
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if len({repr(row.get(name, ...)) for row in rows}) > 1]
