description: Simple regret against the budget, on the true graph and on a shuffled one.
# For your own data: instance=file instance.edges=edges.csv instance.means=means.csv
set: {seeds: 40, sigma: 0.3}
axes:
  budget: [25, 50, 100, 200, 400]
paired:
  - - {instance: grid, instance.rows: 25, instance.columns: 25, instance.gap: 0.05,
       instance.energy: 10.0}
parts:
  - axes:
      algorithm: [grub_budget, grub_pooled, grub_mvm, halving, random_search]
  - set: {algorithm: grub_budget, graph_error: shuffle, graph_error_fraction: 1.0}
report: {figure: budget, baseline: halving}
