description: Pulls against ρ, with the default marked.
set: {seeds: 20, budget: 100000000000}  # high enough for the worst ρ to finish
paired:
  - - {instance: clusters, instance.energy: 0.01}
    - {instance: les_miserables}
parts:
  - axes:
      algorithm: [grub_mvm, grub_cyclic, grub_jvm_n]
      rho: [null, 0.01, 1.0, 10.0, 100.0, 1.0e+3, 1.0e+4, 1.0e+5, 1.0e+6, 1.0e+7]
  - axes:
      algorithm: [grub_pooled, ucb]  # neither has a ρ
report: {figure: rho, baseline: ucb}
