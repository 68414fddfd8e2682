description: Simple regret against the budget, on the true graph and on a shuffled one.
# For your own data: instance=file instance.edges=edges.csv instance.means=means.csv
set: {seeds: 40, sigma: 0.3}
axes:
  budget: [25, 50, 100, 200, 400]
paired:
  - - {instance: grid, instance.rows: 30, instance.columns: 30, instance.gap: 0.05,
       instance.energy: 50.0}
    - {instance: clusters, instance.family: barabasi_albert, instance.clusters: 20,
       instance.size: 25, instance.isolated_best: false, instance.gap: 0.05, instance.spread: 2.0,
       instance.energy: 50.0, instance.redraw: means}
parts:
  - axes:
      algorithm: [grub_budget, grub_pooled, halving, random_search]
  - set: {algorithm: grub_budget, graph_error: shuffle, graph_error_fraction: 1.0}
report: {figure: budget, baseline: halving}
