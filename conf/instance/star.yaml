# Graph B: a star with the best arm at its centre.
name: star
arms: 101

means_kind: constant    # smooth, or constant in each cluster
gap: 0.5                # from the best arm to the runner-up
energy: null            # of smooth means; null derives it from the gap
spread: 0.4             # from the best cluster's level to the worst one's
top: 1.0                # the best mean
smoothing: 30           # steps of diffusion behind smooth means

redraw: all             # what changes with the seed: all, means or none
seed: 0                 # draws whatever does not
