"""What a job needs installed. It imports only what a cluster with Ray alone has."""

from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _needs(name: str, extra: str = "") -> list[Requirement]:
    listed = map(Requirement, metadata.requires(name) or [])
    where = _LINUX | {"extra": extra}
    return [each for each in listed if not each.marker or each.marker.evaluate(where)]


def required(exact: Iterable[str]) -> list[str]:
    """Return the project's own requirements, with those in `exact` at this machine's version."""
    own = {each.name: str(each.specifier) for each in _needs("grub-bandits")}
    own |= {name: f"=={metadata.version(name)}" for name in exact}
    return [name + specifier for name, specifier in own.items()]


def pins() -> list[str]:
    """Return all that the project needs on Linux, at the versions installed on this machine.

    In a checkout these are the versions of constraints.txt.
    """
    versions: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    waiting = _needs("grub-bandits")
    while waiting:
        each = waiting.pop()
        name = canonicalize_name(each.name)
        if version := _installed(name):  # pip chooses what Linux needs and this machine lacks
            versions[name] = version
            for extra in {"", *each.extras}:
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    waiting += _needs(name, extra)
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def unmet(requirements: Iterable[str]) -> list[str]:
    """Return the requirements that this machine does not meet, each with what it has."""
    found = [(each, _installed(each.name)) for each in map(Requirement, requirements)]
    return [
        f"{each} (it has {version})" if version else str(each)
        for each, version in found
        if version is None or not each.specifier.contains(version, prereleases=True)
    ]
