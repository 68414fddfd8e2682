# Pools the pulls of nearby arms. Proved under any sampling.
name: grub_pooled
guard: true             # test epsilon against the rewards
