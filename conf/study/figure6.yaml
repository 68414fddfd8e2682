description: Active arms against pulls on a GitHub sample, two blocks and Barabási–Albert clusters.
# The paper's means are not public. These are smooth, with a gap of 0.5, and ε is valid.
set: {seeds: 20}
axes:
  algorithm: [grub_pooled, grub_mvm, grub_jvm_n, grub_jvm_o, grub_cyclic, grub_random, ucb]
paired:
  - - {instance: github, instance.sample: 242}
    - {instance: sbm, instance.size: 100, instance.p_in: 0.3, instance.p_out: 0.001}
    - {instance: clusters, instance.family: barabasi_albert, instance.m: 2, instance.size: 20,
       instance.energy: 0.01}
report: {figure: figure6, baseline: ucb}
