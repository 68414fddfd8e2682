"""Algorithms that spend a fixed budget of pulls and recommend an arm, with no certificate."""

from grub.budget.baselines import Halving, RandomSearch
from grub.budget.search import GraphSearch

__all__ = ["GraphSearch", "Halving", "RandomSearch"]
