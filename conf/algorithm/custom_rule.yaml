# GRUB with your own sampling rule. Add options with +algorithm.key=value.
name: custom_rule
_target_: null          # such as my_file.my_rule
sampling_rule: true     # the target is a rule, not a whole algorithm
