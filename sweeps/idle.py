"""Keys that another key switches off, whose flat curves would pass for a finding."""

from collections.abc import Callable, Collection, Iterator

from sweeps.keys import Config, lookup

_OF_MEANS = ("means_kind", "gap", "energy", "spread", "top", "smoothing")
# The keys, when they are off, and that in words
_SWITCHES: list[tuple[list[str], Callable[[Config], bool], str]] = [
    (["graph_error_fraction"], lambda c: c["graph_error"] == "none", "graph_error is none"),
    (["epsilon_factor", "epsilon_graph"], lambda c: c["epsilon"] is not None, "epsilon is set"),
    (
        [f"instance.{key}" for key in _OF_MEANS],
        lambda c: lookup(c, "instance.name") == "file" and bool(lookup(c, "instance.means")),
        "instance.means gives the means",
    ),
]


def idle_keys(configs: list[Config], typed: Collection[str]) -> Iterator[str]:
    """Yield a sentence for each key that was typed or varies, and is off in every config."""
    for keys, is_off, reason in _SWITCHES:
        if all(map(is_off, configs)):
            for key in keys:
                if key in typed or len({repr(lookup(config, key)) for config in configs}) > 1:
                    yield f"{key} changes nothing here, since {reason}"
