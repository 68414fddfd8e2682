# GRUB, pulling the arm of the largest marginal variance.
name: grub_mvm
