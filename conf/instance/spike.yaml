# The best arm spends all the energy as a spike in a poor clique, beside an isolated decoy.
name: spike
clusters: 3
size: 10                # arms in each
gap: 0.3                # from the best arm to the decoy
spread: 0.5             # from the decoy to the cliques
top: 1.0                # the best mean

redraw: all             # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
