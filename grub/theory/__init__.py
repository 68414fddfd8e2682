"""What theory says about a graph and known means. Learners never call this."""

from grub.theory.allocation import NotConvergedError
from grub.theory.explanation import Explanation, explain
from grub.theory.limits import MAX_LIMIT_ARMS, Limit, check_size, limit
from grub.theory.resistance import (
    MAX_RESISTANCE_ARMS,
    influence_factors,
    resistance_distance,
    resistance_matrix,
)
from grub.theory.summary import theory_columns
from grub.theory.theorems import Sufficient, necessary_pulls, sufficient_pulls

__all__ = [
    "MAX_LIMIT_ARMS",
    "MAX_RESISTANCE_ARMS",
    "Explanation",
    "Limit",
    "NotConvergedError",
    "Sufficient",
    "check_size",
    "explain",
    "influence_factors",
    "limit",
    "necessary_pulls",
    "resistance_distance",
    "resistance_matrix",
    "sufficient_pulls",
    "theory_columns",
]
