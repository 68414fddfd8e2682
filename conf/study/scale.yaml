description: Time and memory from 100 to 1,000,000 arms at the same degree.
# For the whole GitHub graph: instance=github
# One seed, since a second would reuse the first one's work on the graph.
set: {seeds: 1}
parts:
  - set: {algorithm: grub_pooled}
    paired:
      - - &e2 {instance: communities, instance.clusters: 10, instance.size: 10}
        - &e3 {instance: communities, instance.clusters: 10, instance.size: 100}
        - &e4 {instance: communities, instance.clusters: 10, instance.size: 1000}
        - &e5 {instance: communities, instance.clusters: 100, instance.size: 1000}
        - {instance: communities, instance.clusters: 1000, instance.size: 1000}
  - set: {algorithm: top_two}
    paired: [[*e2, *e3, *e4, *e5]]
  - set: {budget: 1000}
    axes:
      algorithm: [grub_mvm, grub_budget]
    paired: [[*e2, *e3, *e4, *e5]]
report: {figure: scale}
