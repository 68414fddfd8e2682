from pathlib import Path
from pkgutil import resolve_name

import pytest

from grub.conformance import check_algorithm
from grub.published import with_rule
from sweeps import trial
from sweeps.instances import load
from tests.sweeps.instances.configs import trial_config


@pytest.fixture(autouse=True)
def examples(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")


@pytest.mark.parametrize(
    ("algorithm", "options", "guarantee"),
    [
        ("custom", {"_target_": "my_plugins.Uniform"}, "proved"),
        ("custom_rule", {"_target_": "my_plugins.widest_rival", "boldness": 2}, "unproved"),
    ],
)
def test_plug_ins_run_in_a_trial(algorithm, options, guarantee):
    keys = {"_target_": "my_plugins.hill", "arms": 8}
    config = trial_config(algorithm, "custom", options, keys, sigma=0.1)
    trial.check(config)
    row = trial.run_trial(config, 1)
    assert (row["status"], row["correct"], row["guarantee"]) == ("certified", True, guarantee)
    assert (row["n_arms"], row["energy"]) == (8, pytest.approx(8 * 0.2**2))


def test_a_generator_is_seeded_and_its_arms_are_shuffled():
    instances = [load("custom", seed, _target_="my_plugins.hill") for seed in range(4)]
    assert len({one.graph.nodes[one.means.argmax()] for one in instances}) > 1
    assert len({one.graph.nodes for one in instances}) == 4


def test_the_algorithm_conforms():
    check_algorithm(resolve_name("my_plugins.Uniform"))


def test_the_rule_conforms():
    check_algorithm(with_rule(resolve_name("my_plugins.widest_rival")))
