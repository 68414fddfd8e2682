"""Experiments: compose → plan → run → journal → MLflow and report."""
