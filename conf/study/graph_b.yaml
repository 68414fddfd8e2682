description: A star with the best arm at its centre. Pulls grow with the arms, graph or no graph.
set: {seeds: 20, theory: true, instance: star, instance.redraw: none}
axes:
  algorithm: [grub_pooled, grub_mvm, grub_cyclic, ucb]
  instance.arms: [11, 21, 51, 101, 201, 401]
report: {figure: graph_b, baseline: ucb}
