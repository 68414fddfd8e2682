"""The theory columns of a trial."""

from typing import Any

import numpy as np

from grub.algorithm import GraphSize
from grub.errors import InputError
from grub.settings import Settings
from sweeps.instances.view import View


def footprint(size: GraphSize) -> int:
    raise InputError("theory=true is not available yet")


def columns(view: View, means: np.ndarray, settings: Settings | None) -> dict[str, Any]:
    return {}
