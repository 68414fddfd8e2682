description: Error rate and pulls on a wrong graph, with ε stale or recomputed, and a map against ε.
# False edges tie the isolated best arm to poor cliques, whose means then hide it.
set: {seeds: 50, instance: clusters, instance.clusters: 5, instance.energy: 0.01}
axes:
  algorithm: [grub_pooled, grub_pooled_unguarded, grub_mvm]
parts:
  - axes:
      graph_error: [rewire, drop, add, shuffle]
      graph_error_fraction: [0.0, 0.03, 0.1, 0.3, 1.0]
      epsilon_graph: [original, seen]
  - set: {graph_error: shuffle}
    axes:
      graph_error_fraction: [0.0, 0.03, 0.1, 0.3, 1.0]
      epsilon_factor: [0.2, 2.0, 20.0, 200.0, 2000.0]
report: {figure: misspec_graph}
