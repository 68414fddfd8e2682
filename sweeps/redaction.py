"""Keep tokens and passwords out of whatever a sweep prints or stores."""

import os
import re

_VARIABLES = (
    "RAY_AUTH_TOKEN",
    "MLFLOW_TRACKING_TOKEN",
    "MLFLOW_TRACKING_PASSWORD",
    "DATABRICKS_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
_IN_ADDRESS = re.compile(
    r"""(?: (?<=://) \S+
          | (?<=://) [\w.%+-]+ : (?!\d+\b) [^@\n]+    # a password with a space, not a port
          | (?<![^\s'"=]) [\w.%+-]+ : (?!//) \S+      # the scheme was left out
        ) (?=@)""",
    re.VERBOSE,
)
_IN_QUERY = re.compile(r"([?&;]\w*(?:token|password|pwd|secret|key|sig)\w*=)[^&;\s'\"]+", re.I)
HIDDEN = "***"


def redact(text: str) -> str:
    """Return `text` without the credentials in addresses or in the usual environment variables.

    >>> redact("http://ann:hunter2@lab:5000/?token=abc")
    'http://***@lab:5000/?token=***'
    """
    text = _IN_QUERY.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(HIDDEN, text))
    for name in _VARIABLES:
        if secret := os.environ.get(name):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
    return text


def one_line(error: BaseException | str, limit: int = 1000) -> str:
    """Return an error's message as one redacted line."""
    return " ".join(redact(str(error)).split())[:limit]
