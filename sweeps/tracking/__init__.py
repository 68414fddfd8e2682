"""MLflow's one writer: a process that follows the journal while the sweep runs."""
