from importlib.resources import files

import yaml

CONF = files("sweeps.conf")


def read(*path):
    return yaml.safe_load(CONF.joinpath(*path).read_bytes())


def trial_config(algorithm="top_two", instance="clusters", options=None, keys=None, **top):
    """A trial's config, put together without Hydra. `keys` go to the instance."""
    groups = {
        "algorithm": read("algorithm", f"{algorithm}.yaml") | (options or {}),
        "instance": read("instance", f"{instance}.yaml") | (keys or {}),
    }
    return read("config.yaml") | groups | top
