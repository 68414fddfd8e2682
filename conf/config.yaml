defaults:
  - instance: clusters
  - algorithm: grub_pooled
  - _self_

# The problem
sigma: 1.0          # noise of one pull
delta: 0.05         # allowed chance of a wrong certificate
zeta: 0.0           # any arm within zeta of the best is correct
noise: gaussian     # gaussian or bernoulli

# The learner
epsilon: null       # a number, unknown, or null for epsilon_factor times the true energy
epsilon_factor: 2.0
epsilon_graph: original  # the graph of that energy: original (stale if it is then changed) or seen
rho: null           # null chooses it
budget: null        # null is a million pulls for each arm
repeats: true       # false makes every step a single pull

# The graph that the learner sees
graph_error: none   # none, rewire, drop, add or shuffle
graph_error_fraction: 0.1
sparsify: null      # the distortion to aim for when sparsifying, above 0 and below 1

theory: false       # add the theorems and the limit to the results

# The sweep. These keys change no trial's result.
seeds: 20
out: null           # null is runs/<study>
workers: null       # trials at once; null is one for each CPU
time_limit: null    # seconds for one trial, compilation aside
fail_fast: false    # stop at the first failed trial
ray_address: null   # auto or host:port attaches to a cluster; null is RAY_ADDRESS, else local
tracking_uri: null  # null is MLFLOW_TRACKING_URI, else sqlite:///mlflow.db
experiment: grub-bandits
tracking_wait: 60   # seconds to keep trying, after the last trial, if MLflow is down
