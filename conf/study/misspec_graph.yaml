description: Error rate and pulls on a wrong graph, with ε stale or recomputed, and a map against ε.
# A false edge ties the isolated best arm to a poor tree, whose means then hide it. The budget is
# high so that a misled run ends in a certificate and is counted.
set:
  seeds: 60
  budget: 100000000000
  instance: clusters
  instance.family: tree
  instance.clusters: 8
  instance.size: 5
  instance.gap: 0.2
  instance.spread: 2.0
  instance.energy: 0.0001
axes:
  algorithm: [grub_pooled, grub_pooled_unguarded, grub_mvm]
  graph_error_fraction: [0.0, 0.1, 0.3, 0.6, 1.0]
parts:
  - axes:
      graph_error: [rewire, drop, add, shuffle]
      epsilon_graph: [original, seen]
  - set: {graph_error: rewire}
    axes:
      epsilon_factor: [0.2, 2.0, 20.0, 200.0, 2000.0, 20000.0]
report: {figure: misspec_graph}
