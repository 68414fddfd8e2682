# Searches the graph for a good arm within a fixed budget.
name: grub_budget
