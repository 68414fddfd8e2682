description: Pulls and the achieved gap against ζ.
# The gap is small, so that near-best arms exist for every ζ above 0.
set: {seeds: 50}
axes:
  algorithm: [grub_pooled, grub_mvm, grub_cyclic, top_two, ucb]
  zeta: [0.0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6]
paired:
  - - {instance: clusters, instance.gap: 0.1, instance.spread: 1.8, instance.energy: 0.001}
    - {instance: path, instance.gap: 0.1, instance.energy: 0.1}
report: {figure: satisficing, baseline: ucb}
