# Your own subclass of grub.Algorithm. Add options with +algorithm.key=value.
name: custom
_target_: null          # such as my_file.MyAlgorithm
