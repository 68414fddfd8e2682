# GRUB, pulling for the largest drop in the covariance's top eigenvalue.
name: grub_jvm_o
