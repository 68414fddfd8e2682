# Top-two sampling without the graph, with the proved threshold.
name: top_two
