# GRUB without the graph.
name: ucb
