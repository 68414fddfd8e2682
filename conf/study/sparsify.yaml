description: Edges kept, measured η, time, pulls and error rate on sparsified dense graphs.
# Each seed has its own graph, so every trial pays for its own sparsifier and set-up.
set: {seeds: 10}
axes:
  algorithm: [grub_pooled, grub_mvm]
  sparsify: [null, 0.3, 0.5, 0.7, 0.9]
paired:
  - - {instance: clusters, instance.clusters: 3, instance.size: 200, instance.energy: 1.0}
    - {instance: sbm, instance.size: 200, instance.p_in: 0.5, instance.p_out: 0.0005}
report: {figure: sparsify}
