"""`grub_pooled`: a certificate from pooled bounds, proved under any sampling in docs/pooled.md."""

from grub.pooled.algorithm import Pooled

__all__ = ["Pooled"]
