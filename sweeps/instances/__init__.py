"""The problems that a sweep poses: graphs, true means, and wrong graphs."""

from sweeps.instances.catalog import INSTANCES, Instance, defaults, load, recipe

__all__ = ["INSTANCES", "Instance", "defaults", "load", "recipe"]
