"""Hydra groups and studies, installed as `sweeps.conf`."""
