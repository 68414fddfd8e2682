"""From a table of trials to statistics, a terminal table, figures and a page."""
