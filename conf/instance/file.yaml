# Your own graph: give edges or features.
name: file
edges: null             # a graph file in any format that grub.read_graph reads
weight: true            # edges: the column of weights; true finds it, false ignores weights
features: null          # a table with a row for each arm
k: 10                   # features: the neighbours of each arm
metric: auto            # features: auto, tanimoto, cosine, euclidean or standardized
means: null             # a table of node and mean; null makes means from the keys below

means_kind: smooth      # smooth, or constant in each cluster
gap: 0.5                # from the best arm to the runner-up
energy: null            # of smooth means; null derives it from the gap
spread: 0.4             # from the best cluster's level to the worst one's
top: 1.0                # the best mean
smoothing: 30           # steps of diffusion behind smooth means

redraw: means           # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
