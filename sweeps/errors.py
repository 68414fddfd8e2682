"""The error that ends a sweep after it has started."""


class SweepError(RuntimeError):
    """The sweep cannot go on. The message says why; journalled trials are kept."""
