# Disjoint clusters. With cliques and an isolated best arm, this is Graph A.
name: clusters
clusters: 10
size: 10                # arms in each
family: clique          # or erdos_renyi, barabasi_albert, tree, star, wheel, path
p: 0.5                  # erdos_renyi: the chance of each edge
m: 2                    # barabasi_albert: the edges that each new arm brings
isolated_best: true     # add the best arm as one more, with no edges

means_kind: smooth      # smooth, or constant in each cluster
gap: 0.5                # from the best arm to the runner-up
energy: null            # of smooth means; null derives it from the gap
spread: 0.4             # from the best cluster's level to the worst one's
top: 1.0                # the best mean
smoothing: 30           # steps of diffusion behind smooth means

redraw: all             # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
