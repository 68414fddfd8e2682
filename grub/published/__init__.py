"""GRUB and ζ-GRUB (Thaker, Malu, Rao and Dasarathy, 2022), and the graph-free `ucb`."""

from grub.published.algorithm import Grub, Ucb, with_rule
from grub.published.confidence import beta, default_rho
from grub.published.view import View

__all__ = ["Grub", "Ucb", "View", "beta", "default_rho", "with_rule"]
