# top_two with a heuristic threshold, which has no guarantee.
name: top_two_heuristic
