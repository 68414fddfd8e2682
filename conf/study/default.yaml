description: Every GRUB variant on a clustered and a real graph, then a wrong graph and a wrong ε.
set: {seeds: 20}
parts:
  - axes:
      algorithm: [grub_pooled, grub_mvm, grub_jvm_n, grub_jvm_o, grub_cyclic, grub_random, ucb]
    paired:
      - - {instance: clusters, instance.energy: 0.01}
        - {instance: les_miserables}
  - set: {instance: clusters, instance.energy: 0.01}
    axes:
      algorithm: [grub_pooled, grub_mvm]
      graph_error: [none, rewire, shuffle]
      epsilon_factor: [0.01, 2.0, 100.0]
report: {figure: default, baseline: ucb}
