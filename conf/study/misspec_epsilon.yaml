description: Error rate and pulls when ε is from 1e-4 to 100 times the true energy.
# Rewards can give away an ε that is too low on the grid, but hardly the hidden spike.
set: {seeds: 100}
axes:
  algorithm: [grub_pooled, grub_pooled_unguarded, grub_mvm]
  epsilon_factor: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0]
paired:
  - - {instance: spike}
    - {instance: grid, instance.rows: 7, instance.columns: 7}
report: {figure: misspec_epsilon}
