# Cliques of equal arms. Set zeta or budget, since no arm is the best alone.
name: equal
clusters: 10
size: 50                # arms in each
top: 0.5                # every mean

redraw: none            # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
