# Random arms within a fixed budget, without the graph.
name: random_search
