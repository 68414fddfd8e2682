"""The error that ends a sweep after it has started."""


class SweepError(RuntimeError):
    """The sweep cannot go on. The message says why; journalled trials are kept."""


def root_cause(error: BaseException) -> BaseException:
    """Return "Connection refused", not the four errors around it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
