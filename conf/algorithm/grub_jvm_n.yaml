# GRUB, pulling for the largest drop in the trace of the covariance.
name: grub_jvm_n
