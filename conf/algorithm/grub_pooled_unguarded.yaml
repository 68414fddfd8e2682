# grub_pooled, trusting epsilon blindly.
name: grub_pooled_unguarded
guard: false
