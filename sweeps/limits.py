"""The largest grid that one sweep takes."""

from grub.errors import TooLargeError

MAX_CONFIGURATIONS = 20_000
MAX_TRIALS = 10_000_000


def refuse_past(limit: int, count: int, unit: str) -> None:
    """Refuse a grid of more than `limit` configurations or trials."""
    if count > limit:
        raise TooLargeError(
            f"this grid has {count:,} {unit} and the limit is {limit:,}; "
            "split it into several sweeps and combine them with grub-report"
        )
