description: Error rate against δ, with ε exactly the energy, on instances built to break a proof.
# The budget is high enough for every run to end in a certificate, which can then be wrong.
set: {seeds: 1000, epsilon_factor: 1.0, budget: 1000000000}
parts:
  - axes:
      algorithm: [grub_pooled, top_two, grub_cyclic]
      delta: [0.01, 0.05, 0.3]
    paired: &hard
      - - {instance: spike, instance.clusters: 1, instance.size: 5}
        - {instance: near_ties, instance.clusters: 1, instance.size: 2}
        - {instance: clusters, instance.clusters: 2, instance.size: 3, instance.top: 0.7,
           instance.gap: 0.2, instance.spread: 0.2, noise: bernoulli, sigma: 0.5}
  - set: {algorithm: unlucky_sampler}
    axes:
      delta: [0.05, 0.3]
    paired: *hard
  # No arm is wrong here, but each refuted ε is a false alarm.
  - set: {instance: equal, algorithm: grub_pooled, zeta: 0.4}
    axes:
      delta: [0.05, 0.3]
report: {figure: calibration}
