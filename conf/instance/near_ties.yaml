# Cliques. The best arm's own lies just below it.
name: near_ties
clusters: 3
size: 5                 # arms in each
gap: 0.1                # from the best arm to the rest of its clique
spread: 0.5             # from there to the other cliques
top: 1.0                # the best mean

redraw: all             # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
