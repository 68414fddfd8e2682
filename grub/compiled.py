"""Numba kernels, cached on disk, and their link to the simulator's compiled loop.

An algorithm keeps its arrays in a NamedTuple and registers three kernels for that type. Its
Python methods call the same kernels, so ask/tell and the simulator share one implementation.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.extending import overload


@cache
def source_digest(module: str) -> str:
    """Return a hash of the subpackage that holds `module`, or of its file if it is in none."""
    path = Path(sys.modules[module].__file__ or "")
    files = [path] if path.parent == Path(__file__).parent else sorted(path.parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def kernel(function: Any = None, *, calls: str | None = None, **options: Any) -> Any:
    """Compile a function with Numba, on first use. `options` go to `numba.njit`.

    Numba's cache notices edits to a function's own file only. Naming the entry after the whole
    subpackage, and after the module `calls`, keeps edited callees from running stale.
    """
    if function is None:
        return lambda function: kernel(function, calls=calls, **options)
    copy = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    digests = [source_digest(module) for module in (function.__module__, calls) if module]
    copy.__qualname__ = "_".join([function.__name__, *digests])
    defaults: dict[str, Any] = {"cache": True, "error_model": "numpy", "_nrt": True}
    return numba.njit(**defaults | options)(copy)


# For kernels that allocate nothing: counting references would cost more than their work.
# Python must not pass one a random generator: Numba would take a reference and never release it.
lean = kernel(_nrt=False)


def select(state: Any, rng: Any, limit: int) -> tuple[int, int]:
    """Return the next arm and its repeats. A negative arm hands control back to Python."""
    raise TypeError("only a kernel can call this")


def update(state: Any, arm: int, count: int, total: float) -> None:
    """Take in the pulls of the arm that `select` returned."""
    raise TypeError("only a kernel can call this")


def count_active(state: Any) -> int:
    """Return how many arms are not ruled out."""
    raise TypeError("only a kernel can call this")


def register(state_type: type, on_select: Any, on_update: Any, on_count_active: Any) -> None:
    """Name the kernels that stand for `select`, `update` and `count_active` on `state_type`."""

    def link(generic: Callable[..., Any], specific: Any) -> None:
        @overload(generic, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
        def choose(state: Any, *rest: Any) -> Any:
            if getattr(state, "instance_class", None) is not state_type:
                return None

            def call(state: Any, *rest: Any) -> Any:
                return specific(state, *rest)

            return call

    link(select, on_select)
    link(update, on_update)
    link(count_active, on_count_active)
