"""What the names of columns and attributes mean, and which labels are the same."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from grub.errors import InputError, unknown_choice
from grub.io.files import quoted

# Each pattern is matched against a whole `key`. In a tuple, earlier patterns win.
_END = "(node|vertex|arm|n)?(id|name|label|index)?"
SOURCE = f"(source|src|from){_END}|(node|id)(from|source)"
TARGET = f"(target|tgt|trg|dst|dest|destination|to){_END}|(node|id)(to|target)"
PAIRED = (
    "(id|node|vertex|arm|name|item|user|gene|protein|drug|compound|mol|molecule|sample|col|column)"
    "(id)?[12abijuv](id)?"
)
WEIGHT = (
    "(edge|link)?weights?",
    ".*(similarity|tanimoto|jaccard).*|w|wt|sim|strength|affinity|correlation|cosine",
    "value|(combined)?score|count",
)
DISTANCE = ".*(distance|dissimilarity).*|dist|cost|length"
BOOKKEEPING = (
    "|unnamed0|(edge|link|row)?(id|key|index)|networkxkey|row|label|name|type|kind|colou?r"
    "|(unix)?(time|timestamp|ts)|timeset|date|datetime|year|start|end"
)
ARM = (
    "arms?(id|name)?",
    "(nodes?|vertex)(id|name)?",
    "id",
    "(compound|molecule|sample|item|option|candidate|variant)(id|name)?",
    "name|label",
)
MEAN = ("(true)?means?|mu", "(mean|expected)?rewards?", "value")
REWARD = ("rewards?", "measurement|value|result|outcome|response")
NO_LABELS = "trial|run|pull|step|round|row|rep(licate)?|time(stamp)?|date|day|score|sd|std"
SEVERAL_PULLS = r"n|counts?|(n|num)?pulls|(n|num)(reps|replicates|repeats)|(reward|rep(licate)?)\d+"
DESCRIPTION = "|unnamed0|index|name|label|.*smiles|inchi(key)?|(note|comment|remark)s?|description"

NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"
WHOLE = r"[+-]?[0-9]+"
DECIMAL = r"-?\d*\.\d*[1-9]\d*"
MISSING = r"(?i:[+-]?(nan|inf|infinity)|n/a|#n/a|#\S+[!?])"  # `NA` may well be a label
_FAILED_NUMBER = rf"(?i)|{MISSING}|na|n\.?d\.?|null|none|[\d\W]+|(.*\W)?\d*[.,]\d+\W*"


def key(name: object) -> str:
    """Return a name without its case, punctuation and units.

    >>> key("Edge_Weight (a.u.)")
    'edgeweight'
    """
    return re.sub(r"(?<=.)[(\[].*[)\]]|[\W_]", "", str(name).lower())


def matching(names: Sequence[object], *patterns: str) -> list[int]:
    """Return the positions of the names that fit the first pattern that any name fits."""
    keys = [key(name) for name in names]
    for pattern in patterns:
        if found := [at for at, name in enumerate(keys) if re.fullmatch(pattern, name)]:
            return found
    return []


def find(names: Sequence[object], what: str, *patterns: str) -> int | None:
    """Return the position of the one name that stands for `what`, if there is one."""
    found = matching(names, *patterns)
    if len(found) > 1:
        first, second = (quoted(names[at]) for at in found[:2])
        raise InputError(f"both {first} and {second} could be the {what}; rename one of them")
    return found[0] if found else None


def find_weight(
    names: Sequence[str], is_numeric: Callable[[int], bool], weight: str | bool
) -> int | None:
    """Return which of the edges' columns or attributes is the weight, or None if none is.

    Numbers that might be weights are never dropped, or used, on a guess.
    """
    if weight is False:
        return None
    if weight is not True:
        if weight not in names:
            raise unknown_choice("weight", weight, map(repr, names))
        return names.index(weight)
    distances = matching(names, DISTANCE)
    others = ["" if at in distances else name for at, name in enumerate(names)]
    if (found := find(others, "weight", *WEIGHT)) is not None:
        return found
    for at, name in enumerate(names):
        if not matching([name], BOOKKEEPING) and is_numeric(at):
            fix = (
                "is a distance, and weights are similarities; convert it and name it 'weight'"
                if at in distances
                else "holds numbers; if they are similarities, name it 'weight'"
            )
            raise InputError(f"{quoted(name)} {fix}, or else remove it")
    return None


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def is_name(cell: str) -> bool:
    """Whether a cell could name a column, being neither a number nor a failed attempt at one.

    >>> [is_name(cell) for cell in ["pIC50", "0.5", "NaN", "about 5.1", "#DIV/0!", ""]]
    [True, False, False, False, False, False]
    """
    return not is_number(cell) and re.fullmatch(_FAILED_NUMBER, cell) is None


def counts_columns(row: list[str]) -> bool:
    """Whether a row is 0, 1, 2 and so on, which is what pandas calls unnamed columns."""
    return len(row) > 1 and row == [str(at) for at in range(len(row))]


def resembles(label: str, others: Iterable[str]) -> bool:
    """Whether a label is like any of the others, as `c12` is like `c7`, or `a` like `b`."""

    def kind(text: str) -> str:
        return "a" if len(text) == 1 and text.isalpha() else re.sub(r"\d+", "0", text)

    wanted = kind(label)
    return any(kind(other) == wanted for other in others)


def identity(label: object) -> str:
    """Return what labels are compared by, so that both of Unicode's ways to write é are one."""
    return unicodedata.normalize("NFC", str(label))
