# GRUB, pulling a random active arm.
name: grub_random
