# Your own make(rng, **keys) -> (graph, means). Add keys with +instance.key=value.
name: custom
_target_: null          # such as my_file.make

redraw: all             # all calls it for each seed, none only once
seed: 0                 # of that one call
