# Mutual followers among 37,700 GitHub developers (Rozemberczki, Allen and Sarkar, 2021).
name: github
sample: null            # arms in a breadth-first sample; null is the whole graph
folder: null            # holds the data; null is GRUB_DATA_DIR, or else a download
edges: null             # the sweep fills this in

means_kind: smooth      # smooth, or constant in each cluster
gap: 0.5                # from the best arm to the runner-up
energy: null            # of smooth means; null derives it from the gap
spread: 0.4             # from the best cluster's level to the worst one's
top: 1.0                # the best mean
smoothing: 30           # steps of diffusion behind smooth means

redraw: means           # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
