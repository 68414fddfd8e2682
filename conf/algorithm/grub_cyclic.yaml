# GRUB, pulling components and their arms in turn.
name: grub_cyclic
