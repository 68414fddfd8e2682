description: Cliques and an isolated best arm. Pulls grow with the cliques, not with their arms.
# The energy is low enough that Theorem 1 counts every clique's arms as non-competitive.
set: {seeds: 20, theory: true, instance: clusters, instance.energy: 0.0001, instance.redraw: none}
axes:
  algorithm: [grub_pooled, grub_mvm, grub_cyclic, ucb]
parts:
  - set: {instance.clusters: 5}
    axes:
      instance.size: [2, 5, 10, 20, 50, 100]
  - set: {instance.size: 10}
    axes:
      instance.clusters: [2, 5, 10, 20, 50]
report: {figure: graph_a, baseline: ucb}
