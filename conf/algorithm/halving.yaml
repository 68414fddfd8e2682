# Sequential halving within a fixed budget, without the graph.
name: halving
