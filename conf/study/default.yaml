description: Every GRUB variant on a clustered and a real graph, and a small wrong-graph and wrong-ε grid.
set: {seeds: 20}
parts:
  - axes:
      instance: [clusters, les_miserables]
      algorithm: [grub_pooled, grub_mvm, grub_jvm_n, grub_jvm_o, grub_cyclic, grub_random, ucb]
  - set: {instance: clusters, graph_error_fraction: 0.5}
    axes:
      algorithm: [grub_pooled, grub_mvm]
      graph_error: [none, rewire, shuffle]
      epsilon_factor: [0.01, 2.0]
report: {figure: default, baseline: ucb}
