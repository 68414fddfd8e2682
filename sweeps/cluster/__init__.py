"""Submit a sweep to a Ray cluster through the Jobs API, and follow it from afar."""
