description: No axes of its own; the command line gives them.
