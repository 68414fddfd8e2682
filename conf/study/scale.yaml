description: Time and memory from 100 to 1,000,000 arms at the same degree.
set: {seeds: 1, instance: communities}
paired:
  - - {instance.clusters: 10, instance.size: 10}
report: {figure: scale}
