# A stress test: grub_pooled's certificate, with a sampler that drops unlucky arms.
name: unlucky_sampler
